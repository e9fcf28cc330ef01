package java.lang;

import java.io.PrintStream;
import seaway.vm.StandardStream;
import seaway.vm.Vm;

public final class System {
    public static final PrintStream out = new PrintStream(new StandardStream(1));
    public static final PrintStream err = new PrintStream(new StandardStream(2));

    private System() {}

    public static native void arraycopy(Object source, int sourceStart, Object target, int targetStart, int length);

    public static native long nanoTime();

    public static native long currentTimeMillis();

    public static native int identityHashCode(Object object);

    public static String lineSeparator() {
        return "\n";
    }

    public static void gc() {
        Vm.collect();
    }

    public static void exit(int status) {
        Vm.flush();
        Vm.halt(status);
    }
}
