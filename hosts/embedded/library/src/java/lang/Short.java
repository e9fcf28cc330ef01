package java.lang;

import java.lang.constant.Constable;
import seaway.vm.Vm;

public final class Short extends Number implements Comparable<Short>, Constable {
    public static final short MIN_VALUE = -32768;
    public static final short MAX_VALUE = 32767;
    public static final int SIZE = 16;
    public static final int BYTES = 2;
    public static final Class<Short> TYPE = (Class<Short>) Vm.primitiveClass('S');

    /** The boxes of -128 to 127. Compiled code reads this in place of calling {@code valueOf}. */
    static final Short[] CACHE = new Short[256];

    static {
        for (int i = 0; i < CACHE.length; i++) {
            CACHE[i] = new Short((short) (i - 128));
        }
    }

    private final short value;

    public Short(short value) {
        this.value = value;
    }

    public static Short valueOf(short value) {
        return value >= -128 && value <= 127 ? CACHE[value + 128] : new Short(value);
    }

    @Override
    public short shortValue() { return value; }

    @Override
    public int intValue() { return value; }

    @Override
    public long longValue() { return value; }

    @Override
    public float floatValue() { return value; }

    @Override
    public double doubleValue() { return value; }

    @Override
    public boolean equals(Object other) {
        return other instanceof Short that && value == that.value;
    }

    @Override
    public int hashCode() { return hashCode(value); }

    @Override
    public int compareTo(Short other) { return compare(value, other.value); }

    @Override
    public String toString() { return toString(value); }

    public static int hashCode(short value) { return value; }

    public static int compare(short a, short b) { return a - b; }

    public static int compareUnsigned(short a, short b) { return toUnsignedInt(a) - toUnsignedInt(b); }

    public static int toUnsignedInt(short value) { return value & 0xFFFF; }

    public static long toUnsignedLong(short value) { return toUnsignedInt(value); }

    public static String toString(short value) { return Integer.toString(value); }

    public static short parseShort(String text) { return parseShort(text, 10); }

    public static short parseShort(String text, int radix) {
        return (short) IntegerText.parseNarrow(text, radix, MIN_VALUE, MAX_VALUE);
    }

    public static Short valueOf(String text) { return valueOf(parseShort(text)); }

    public static Short valueOf(String text, int radix) { return valueOf(parseShort(text, radix)); }

    public static short reverseBytes(short value) { return (short) Character.reverseBytes((char) value); }
}
