import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.time.Duration;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/** Hot code for a debugger, an agent and a profiler to look at. */
public class Watched {
    record Point(int x, int y) {}

    static int entries;
    static Instrumentation instrumentation;

    static void probe(int round) {}

    static void pause() {}

    static int inner(int round, int divisor) {
        entries++;
        int unused = round * 3;
        Point point = new Point(round, round + 1);
        int overwritten = -5;
        for (int i = 0; i < 2; i++) {
            probe(round);
            overwritten = round + i;
        }
        try {
            return point.x() / divisor; // division
        } catch (ArithmeticException e) {
            return point.y();
        }
    }

    static int outer(int round, int divisor) {
        long twice = 2L * round;
        return inner(round, divisor) + 1;
    }

    /** Before each of the debugger's steps the code gets hot again, and throws often. */
    static void debugged() {
        for (int step = 0; step < 3; step++) {
            for (int i = 0; i < 40_000; i++) outer(i, i & 1);
            pause();
            entries = 0;
            System.out.println(outer(70, 0) + " after " + entries);
        }
    }

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static class Greeter {
        static String word() { return "old word"; }
    }

    static String greet() { return Greeter.word(); }

    static void retransformed() throws Exception {
        for (int i = 0; i < 50_000; i++) greet();
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                String text = new String(bytes, StandardCharsets.ISO_8859_1);
                return old == Greeter.class ? text.replace("old word", "new word").getBytes(StandardCharsets.ISO_8859_1) : null;
            }
        }, true);
        instrumentation.retransformClasses(Greeter.class);
        System.out.println(greet());
    }

    static int scramble(int seed) {
        for (int i = 0; i < 1000; i++) seed = (seed ^ seed >>> 7) * 77777 + i; // scrambling
        return seed;
    }

    static int caller(int seed) { return scramble(seed) + 1; }

    /** Prints the top frame of each of 50 samples or more. */
    static void profiled() throws Exception {
        for (int i = 0; i < 30_000; i++) entries += caller(i);
        List<RecordedFrame> tops = List.of();
        for (int calls = 200_000; tops.size() < 50; calls *= 2) {
            Path file = Files.createTempFile(Path.of("."), "samples", ".jfr");
            try (Recording recording = new Recording()) {
                recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(2));
                recording.start();
                for (int i = 0; i < calls; i++) entries += caller(i);
                recording.dump(file);
            }
            tops = RecordingFile.readAllEvents(file).stream().filter(event -> event.getStackTrace() != null)
                    .map(event -> event.getStackTrace().getFrames().getFirst())
                    .filter(frame -> frame.getMethod().getType().getName().equals("Watched")).toList();
        }
        for (RecordedFrame top : tops) System.out.println(top.getMethod().getName() + ":" + top.getLineNumber() + " " + top.getType());
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "debugged" -> debugged();
            case "retransformed" -> retransformed();
            default -> profiled();
        }
    }
}

/** The embedded VM can run this one too. */
class Logged {
    static Object kept;

    static int helper(int value) { return value + 1; }

    static int work(int[] values, int index) {
        kept = new int[] {index}; // escape
        for (int i = 0; i < values.length; i++) values[i] += 3; // vector
        return helper(values[index]); // check
    }

    public static void main(String[] arguments) {
        int[] values = new int[100];
        for (int i = 0; i < 80_000; i++) {
            try {
                work(values, i == 40_000 ? -1 : 1);
            } catch (ArrayIndexOutOfBoundsException e) {
                System.out.println("caught");
            }
        }
    }
}
