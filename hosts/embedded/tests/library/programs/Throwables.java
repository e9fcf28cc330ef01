import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;

/** Causes, suppressed exceptions and stack traces behave and print as Java's, up to an uncaught exception. */
public class Throwables {
    static class Quiet extends RuntimeException {
        Quiet() {
            super("quiet", null, false, false);
        }
    }

    static class Cheap extends RuntimeException {
        @Override
        public Throwable fillInStackTrace() {
            return this;
        }

        @Override
        public String getLocalizedMessage() {
            return "localized";
        }
    }

    record Resource(String name) implements AutoCloseable {
        @Override
        public void close() throws IOException {
            throw new IOException(name, new Error("below " + name));
        }
    }

    static class Broken {
        static int value = 1 / "".length();
    }

    static void useResources() {
        try (Resource first = new Resource("first"); Resource second = new Resource("second")) {
            throw new IOException("body");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void message(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            System.out.println(e + " / " + e.getCause());
        }
    }

    public static void main(String[] args) {
        Throwable quiet = new Quiet();
        quiet.addSuppressed(new Error());
        quiet.setStackTrace(new Error().getStackTrace());
        quiet.fillInStackTrace().printStackTrace(System.out);
        new Cheap().printStackTrace();

        Exception outer = new Exception("outer");
        Exception inner = new Exception("inner", outer);
        outer.initCause(inner);
        for (int i = 0; i < 10; i++) {
            outer.addSuppressed(i % 3 == 0 ? inner : new Error("number " + i));
        }
        outer.printStackTrace(System.out);
        message(() -> outer.initCause(null));
        message(() -> outer.addSuppressed(outer));
        message(() -> outer.addSuppressed(null));
        message(() -> outer.setStackTrace(new StackTraceElement[1]));
        message(() -> Objects.requireNonNull(null, "named"));
        message(() -> Objects.requireNonNull(null, () -> "supplied"));
        message(() -> Objects.requireNonNullElseGet(null, () -> null));
        message(() -> Integer.class.cast("text"));

        StackTraceElement top = outer.getStackTrace()[0];
        System.out.println(top.getClassName() + " " + top.getMethodName() + " " + top.getFileName() + " "
                + top.getLineNumber() + " " + top.isNativeMethod() + " " + top.equals(outer.getStackTrace()[0]));
        Throwable invented = new Error();
        invented.setStackTrace(new StackTraceElement[] {
            new StackTraceElement("A", "a", null, 1), new StackTraceElement("B", "b", "B.java", -1),
            new StackTraceElement("C", "c", "C.java", -2),
        });
        invented.printStackTrace(System.out);
        invented.fillInStackTrace().printStackTrace(System.out);

        try {
            System.out.println(Broken.value);
        } catch (ExceptionInInitializerError e) {
            e.printStackTrace(System.out);
            System.out.println(e.getException());
        }
        System.out.print("unfinished");
        Runnable lambda = () -> useResources();
        lambda.run();
    }
}
