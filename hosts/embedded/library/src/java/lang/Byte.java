package java.lang;

import java.lang.constant.Constable;
import seaway.vm.Vm;

public final class Byte extends Number implements Comparable<Byte>, Constable {
    public static final byte MIN_VALUE = -128;
    public static final byte MAX_VALUE = 127;
    public static final int SIZE = 8;
    public static final int BYTES = 1;
    public static final Class<Byte> TYPE = (Class<Byte>) Vm.primitiveClass('B');

    /** The boxes of -128 to 127. Compiled code reads this in place of calling {@code valueOf}. */
    static final Byte[] CACHE = new Byte[256];

    static {
        for (int i = 0; i < CACHE.length; i++) {
            CACHE[i] = new Byte((byte) (i - 128));
        }
    }

    private final byte value;

    public Byte(byte value) {
        this.value = value;
    }

    public static Byte valueOf(byte value) {
        return CACHE[value + 128];
    }

    @Override
    public byte byteValue() { return value; }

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
        return other instanceof Byte that && value == that.value;
    }

    @Override
    public int hashCode() { return hashCode(value); }

    @Override
    public int compareTo(Byte other) { return compare(value, other.value); }

    @Override
    public String toString() { return toString(value); }

    public static int hashCode(byte value) { return value; }

    public static int compare(byte a, byte b) { return a - b; }

    public static int compareUnsigned(byte a, byte b) { return toUnsignedInt(a) - toUnsignedInt(b); }

    public static int toUnsignedInt(byte value) { return value & 0xFF; }

    public static long toUnsignedLong(byte value) { return toUnsignedInt(value); }

    public static String toString(byte value) { return Integer.toString(value); }

    public static byte parseByte(String text) { return parseByte(text, 10); }

    public static byte parseByte(String text, int radix) {
        return (byte) IntegerText.parseNarrow(text, radix, MIN_VALUE, MAX_VALUE);
    }

    public static Byte valueOf(String text) { return valueOf(parseByte(text)); }

    public static Byte valueOf(String text, int radix) { return valueOf(parseByte(text, radix)); }
}
