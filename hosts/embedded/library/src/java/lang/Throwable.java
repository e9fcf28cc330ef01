package java.lang;

import java.io.PrintStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Objects;
import seaway.vm.Vm;

/**
 * The VM throws without running Java code: it allocates an instance and sets the first three fields. So zero is a
 * valid value of every field, and no throwable in the library has a static initializer.
 */
public class Throwable implements Serializable {
    private String detailMessage;
    private Throwable cause;
    /** Pairs of method id and bytecode index, decoded only if somebody looks. */
    private int[] backtrace;

    private StackTraceElement[] stackTrace;
    private Throwable[] suppressed;
    private int suppressedCount;
    private boolean causeGiven;
    private boolean suppressionDisabled;
    private boolean traceDisabled;

    public Throwable() {
        fillInStackTrace();
    }

    public Throwable(String message) {
        fillInStackTrace();
        detailMessage = message;
    }

    public Throwable(String message, Throwable cause) {
        this(message, cause, true, true);
    }

    public Throwable(Throwable cause) {
        this(cause == null ? null : cause.toString(), cause, true, true);
    }

    protected Throwable(String message, Throwable cause, boolean suppression, boolean writableTrace) {
        if (writableTrace) {
            fillInStackTrace();
        }
        this.detailMessage = message;
        this.cause = cause;
        causeGiven = true;
        suppressionDisabled = !suppression;
        traceDisabled = !writableTrace;
    }

    public String getMessage() { return detailMessage; }

    public String getLocalizedMessage() { return getMessage(); }

    public Throwable getCause() { return cause; }

    public Throwable initCause(Throwable cause) {
        if (causeGiven || this.cause != null) {
            throw new IllegalStateException("Can't overwrite cause with " + Objects.toString(cause, "a null"), this);
        }
        if (cause == this) {
            throw new IllegalArgumentException("Self-causation not permitted", this);
        }
        this.cause = cause;
        causeGiven = true;
        return this;
    }

    public Throwable fillInStackTrace() {
        if (!traceDisabled) {
            backtrace = Vm.backtrace(this);
            stackTrace = null;
        }
        return this;
    }

    public StackTraceElement[] getStackTrace() {
        return frames().clone();
    }

    StackTraceElement[] frames() {
        if (stackTrace == null) {
            StackTraceElement[] decoded = new StackTraceElement[backtrace == null ? 0 : backtrace.length / 2];
            for (int i = 0; i < decoded.length; i++) {
                decoded[i] = StackTraceElement.of(backtrace[2 * i], backtrace[2 * i + 1]);
            }
            stackTrace = decoded;
        }
        return stackTrace;
    }

    public void setStackTrace(StackTraceElement[] frames) {
        StackTraceElement[] copy = frames.clone();
        for (int i = 0; i < copy.length; i++) {
            if (copy[i] == null) {
                throw new NullPointerException("stackTrace[" + i + "]");
            }
        }
        if (!traceDisabled) {
            stackTrace = copy;
        }
    }

    public final void addSuppressed(Throwable other) {
        if (other == this) {
            throw new IllegalArgumentException("Self-suppression not permitted", other);
        }
        Objects.requireNonNull(other, "Cannot suppress a null exception.");
        if (suppressionDisabled) {
            return;
        }
        if (suppressed == null) {
            suppressed = new Throwable[1];
        } else if (suppressedCount == suppressed.length) {
            suppressed = Arrays.copyOf(suppressed, 2 * suppressedCount);
        }
        suppressed[suppressedCount++] = other;
    }

    public final Throwable[] getSuppressed() {
        return suppressed == null ? new Throwable[0] : Arrays.copyOf(suppressed, suppressedCount);
    }

    public void printStackTrace() {
        printStackTrace(System.err);
    }

    public void printStackTrace(PrintStream out) {
        new TracePrinter(out).print(this, "", "", new StackTraceElement[0]);
    }

    @Override
    public String toString() {
        String message = getLocalizedMessage();
        return message == null ? getClass().getName() : getClass().getName() + ": " + message;
    }
}
