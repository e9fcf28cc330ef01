package java.lang;

import java.lang.constant.Constable;
import java.lang.constant.ConstantDesc;
import seaway.vm.Vm;

public final class Integer extends Number implements Comparable<Integer>, Constable, ConstantDesc {
    public static final int MIN_VALUE = 0x80000000;
    public static final int MAX_VALUE = 0x7FFFFFFF;
    public static final int SIZE = 32;
    public static final int BYTES = 4;
    public static final Class<Integer> TYPE = (Class<Integer>) Vm.primitiveClass('I');

    /** The boxes of -128 to 127. Compiled code reads this in place of calling {@code valueOf}. */
    static final Integer[] CACHE = new Integer[256];

    static {
        for (int i = 0; i < CACHE.length; i++) {
            CACHE[i] = new Integer(i - 128);
        }
    }

    private final int value;

    public Integer(int value) {
        this.value = value;
    }

    public static Integer valueOf(int value) {
        return value >= -128 && value <= 127 ? CACHE[value + 128] : new Integer(value);
    }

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
        return other instanceof Integer that && value == that.value;
    }

    @Override
    public int hashCode() { return hashCode(value); }

    @Override
    public int compareTo(Integer other) { return compare(value, other.value); }

    @Override
    public String toString() { return toString(value); }

    public static int hashCode(int value) { return value; }

    public static String toString(int value) { return Long.toString(value); }

    public static String toString(int value, int radix) { return Long.toString(value, radix); }

    public static String toUnsignedString(int value, int radix) {
        return Long.toString(toUnsignedLong(value), radix);
    }

    public static int parseInt(String text) { return parseInt(text, 10); }

    public static int parseInt(String text, int radix) {
        return (int) IntegerText.parse(text, radix, MIN_VALUE, MAX_VALUE);
    }

    public static Integer valueOf(String text) { return valueOf(parseInt(text)); }

    public static Integer valueOf(String text, int radix) { return valueOf(parseInt(text, radix)); }

    public static int parseUnsignedInt(String text, int radix) {
        return (int) IntegerText.parseUnsigned(text, radix, 0xFFFFFFFFL, "int");
    }

    public static int compare(int a, int b) { return a < b ? -1 : a == b ? 0 : 1; }

    public static int compareUnsigned(int a, int b) { return compare(a + MIN_VALUE, b + MIN_VALUE); }

    public static int signum(int value) { return value >> 31 | -value >>> 31; }

    public static int sum(int a, int b) { return a + b; }

    public static int min(int a, int b) { return Math.min(a, b); }

    public static int max(int a, int b) { return Math.max(a, b); }

    public static String toUnsignedString(int value) { return toUnsignedString(value, 10); }

    public static String toHexString(int value) { return toUnsignedString(value, 16); }

    public static String toOctalString(int value) { return toUnsignedString(value, 8); }

    public static String toBinaryString(int value) { return toUnsignedString(value, 2); }

    public static int parseUnsignedInt(String text) { return parseUnsignedInt(text, 10); }

    public static int rotateLeft(int value, int distance) { return value << distance | value >>> -distance; }

    public static int rotateRight(int value, int distance) { return value >>> distance | value << -distance; }

    public static int lowestOneBit(int value) { return value & -value; }

    public static int highestOneBit(int value) { return value & MIN_VALUE >>> numberOfLeadingZeros(value); }

    public static int numberOfTrailingZeros(int value) { return bitCount(~value & value - 1); }

    public static int numberOfLeadingZeros(int value) {
        return Long.numberOfLeadingZeros(toUnsignedLong(value)) - 32;
    }

    public static int bitCount(int value) { return Long.bitCount(toUnsignedLong(value)); }

    public static int reverse(int value) { return (int) (Long.reverse(value) >>> 32); }

    public static int reverseBytes(int value) {
        return value << 24 | (value & 0xFF00) << 8 | value >>> 8 & 0xFF00 | value >>> 24;
    }

    public static int compress(int value, int mask) { return (int) Long.compress(value, toUnsignedLong(mask)); }

    public static int expand(int value, int mask) { return (int) Long.expand(value, toUnsignedLong(mask)); }

    public static long toUnsignedLong(int value) { return value & 0xFFFFFFFFL; }

    public static int divideUnsigned(int a, int b) { return (int) (toUnsignedLong(a) / toUnsignedLong(b)); }

    public static int remainderUnsigned(int a, int b) { return (int) (toUnsignedLong(a) % toUnsignedLong(b)); }
}
