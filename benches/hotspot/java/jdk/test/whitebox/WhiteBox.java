package jdk.test.whitebox;

import java.lang.reflect.Executable;

/** The VM's testing interface. It binds natives by these names to a class of this name on the boot class path. */
public final class WhiteBox {
    static {
        registerNatives();
    }

    private static native void registerNatives();

    public native boolean enqueueMethodForCompilation0(Executable method, int tier, int entryBci);

    public native int getMethodCompilationLevel0(Executable method, boolean osr);

    public native int deoptimizeMethod0(Executable method, boolean osr);
}
