package seaway.vm;

/** The library's private door to the VM: what it asks of the VM, and what the VM calls in return. */
public final class Vm {
    private Vm() {}

    /** Writes the first {@code length} bytes to descriptor 1 or 2, unbuffered. */
    public static native void write(int descriptor, byte[] bytes, int length);

    /** Ends the program at once, running no handlers. */
    public static native void halt(int status);

    public static native void sleep(long millis);

    public static native void collect();

    /** The name as {@link Class#getName} gives it. */
    public static native String className(Class<?> type);

    /** The name in the source of a nested class, empty if it is anonymous, and null for any other class. */
    public static native String simpleName(Class<?> type);

    public static native Class<?> primitiveClass(char descriptor);

    /** The length must not be negative. */
    public static native Object newArray(Class<?> component, int length);

    /** The enum's own array of its constants, which must not be changed. */
    public static native Object[] enumValues(Class<?> type);

    /** The fewest digits that identify the value, as in {@code 1.25e-3}. */
    public static native String shortestDouble(double value);

    /** The fewest digits that identify the value, as in {@code 1.25e-3}. */
    public static native String shortestFloat(float value);

    /** The value in the same notation, rounded half to even to {@code precision} digits after the point. */
    public static native String rounded(double value, int precision);

    /** The text must be a plain decimal number, with or without an exponent. */
    public static native double parseDouble(String text);

    /** The text must be a plain decimal number, with or without an exponent. */
    public static native float parseFloat(String text);

    /** Pairs of method id and bytecode index, innermost first, without the frames that construct the throwable. */
    public static native int[] backtrace(Throwable throwable);

    public static native Class<?> methodClass(int method);

    public static native String methodName(int method);

    public static native String methodFile(int method);

    /** Gives -1 for an unknown line and -2 for a native method. */
    public static native int methodLine(int method, int bci);

    /** Called when the program ends, to write a last unfinished line. */
    public static void flush() {
        StandardStream.drain();
    }

    /** Called with the exception that ended {@code main}. */
    public static void uncaught(Throwable thrown) {
        try {
            System.err.print("Exception in thread \"main\" ");
            thrown.printStackTrace(System.err);
        } finally {
            flush();
        }
    }

    /** Whether a pattern switch's target matches an integer label. */
    public static boolean matchesInt(Object target, int label) {
        return target instanceof Number number && number.intValue() == label
                || target instanceof Character character && character.charValue() == label;
    }

    /** Whether a pattern switch's target matches a string label. */
    public static boolean matchesString(Object target, String label) {
        return label.equals(target);
    }

    /** Whether a pattern switch's target is the named constant; a null class name stands for any enum. */
    public static boolean matchesEnum(Object target, String className, String name) {
        return target instanceof Enum<?> constant
                && constant.name().equals(name)
                && (className == null || constant.getDeclaringClass().getName().equals(className));
    }
}
