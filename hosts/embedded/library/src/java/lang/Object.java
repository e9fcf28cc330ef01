package java.lang;

import seaway.vm.Vm;

public class Object {
    public Object() {}

    public final native Class<?> getClass();

    public native int hashCode();

    public boolean equals(Object other) {
        return this == other;
    }

    protected native Object clone() throws CloneNotSupportedException;

    public String toString() {
        return getClass().getName() + "@" + Integer.toHexString(hashCode());
    }

    public final native void notify();

    public final native void notifyAll();

    public final void wait() throws InterruptedException {
        wait(0);
    }

    /** With one thread nobody can notify, so this only lets the time pass; zero means for ever. */
    public final void wait(long millis) throws InterruptedException {
        if (millis < 0) {
            throw new IllegalArgumentException("timeout value is negative");
        }
        notify(); // Throws unless the monitor is held.
        Vm.flush();
        Vm.sleep(millis == 0 ? Long.MAX_VALUE : millis);
    }
}
