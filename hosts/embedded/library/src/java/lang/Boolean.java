package java.lang;

import java.io.Serializable;
import java.lang.constant.Constable;
import seaway.vm.Vm;

public final class Boolean implements Serializable, Comparable<Boolean>, Constable {
    public static final Boolean TRUE = new Boolean(true);
    public static final Boolean FALSE = new Boolean(false);
    public static final Class<Boolean> TYPE = (Class<Boolean>) Vm.primitiveClass('Z');

    /** Compiled code reads this in place of calling {@code valueOf}. */
    static final Boolean[] CACHE = {FALSE, TRUE};

    private final boolean value;

    public Boolean(boolean value) {
        this.value = value;
    }

    public static Boolean valueOf(boolean value) {
        return value ? TRUE : FALSE;
    }

    public boolean booleanValue() { return value; }

    @Override
    public boolean equals(Object other) {
        return other instanceof Boolean that && value == that.value;
    }

    @Override
    public int hashCode() { return hashCode(value); }

    @Override
    public int compareTo(Boolean other) { return compare(value, other.value); }

    @Override
    public String toString() { return toString(value); }

    public static int hashCode(boolean value) { return value ? 1231 : 1237; }

    public static int compare(boolean a, boolean b) { return a == b ? 0 : a ? 1 : -1; }

    public static String toString(boolean value) { return String.valueOf(value); }

    public static boolean parseBoolean(String text) { return "true".equalsIgnoreCase(text); }

    public static Boolean valueOf(String text) { return valueOf(parseBoolean(text)); }

    public static boolean logicalAnd(boolean a, boolean b) { return a && b; }

    public static boolean logicalOr(boolean a, boolean b) { return a || b; }

    public static boolean logicalXor(boolean a, boolean b) { return a ^ b; }
}
