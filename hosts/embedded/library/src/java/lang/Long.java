package java.lang;

import java.lang.constant.Constable;
import java.lang.constant.ConstantDesc;
import seaway.vm.Vm;

public final class Long extends Number implements Comparable<Long>, Constable, ConstantDesc {
    public static final long MIN_VALUE = 0x8000000000000000L;
    public static final long MAX_VALUE = 0x7FFFFFFFFFFFFFFFL;
    public static final int SIZE = 64;
    public static final int BYTES = 8;
    public static final Class<Long> TYPE = (Class<Long>) Vm.primitiveClass('J');

    /** The boxes of -128 to 127. Compiled code reads this in place of calling {@code valueOf}. */
    static final Long[] CACHE = new Long[256];

    static {
        for (int i = 0; i < CACHE.length; i++) {
            CACHE[i] = new Long(i - 128);
        }
    }

    private final long value;

    public Long(long value) {
        this.value = value;
    }

    public static Long valueOf(long value) {
        return value >= -128 && value <= 127 ? CACHE[(int) value + 128] : new Long(value);
    }

    @Override
    public int intValue() { return (int) value; }

    @Override
    public long longValue() { return value; }

    @Override
    public float floatValue() { return value; }

    @Override
    public double doubleValue() { return value; }

    @Override
    public boolean equals(Object other) {
        return other instanceof Long that && value == that.value;
    }

    @Override
    public int hashCode() { return hashCode(value); }

    @Override
    public int compareTo(Long other) { return compare(value, other.value); }

    @Override
    public String toString() { return toString(value); }

    public static int hashCode(long value) { return (int) (value ^ value >>> 32); }

    public static String toString(long value) { return IntegerText.decimal(value); }

    public static String toString(long value, int radix) {
        return IntegerText.inRadix(value < 0, Math.abs(value), radix);
    }

    public static String toUnsignedString(long value, int radix) {
        return IntegerText.inRadix(false, value, radix);
    }

    public static long parseLong(String text) { return parseLong(text, 10); }

    public static long parseLong(String text, int radix) {
        return IntegerText.parse(text, radix, MIN_VALUE, MAX_VALUE);
    }

    public static Long valueOf(String text) { return valueOf(parseLong(text)); }

    public static Long valueOf(String text, int radix) { return valueOf(parseLong(text, radix)); }

    public static long parseUnsignedLong(String text, int radix) {
        return IntegerText.parseUnsigned(text, radix, -1, "long");
    }

    public static int compare(long a, long b) { return a < b ? -1 : a == b ? 0 : 1; }

    public static int compareUnsigned(long a, long b) { return compare(a + MIN_VALUE, b + MIN_VALUE); }

    public static int signum(long value) { return (int) (value >> 63 | -value >>> 63); }

    public static long sum(long a, long b) { return a + b; }

    public static long min(long a, long b) { return Math.min(a, b); }

    public static long max(long a, long b) { return Math.max(a, b); }

    public static String toUnsignedString(long value) { return toUnsignedString(value, 10); }

    public static String toHexString(long value) { return toUnsignedString(value, 16); }

    public static String toOctalString(long value) { return toUnsignedString(value, 8); }

    public static String toBinaryString(long value) { return toUnsignedString(value, 2); }

    public static long parseUnsignedLong(String text) { return parseUnsignedLong(text, 10); }

    public static long rotateLeft(long value, int distance) { return value << distance | value >>> -distance; }

    public static long rotateRight(long value, int distance) { return value >>> distance | value << -distance; }

    public static long lowestOneBit(long value) { return value & -value; }

    public static long highestOneBit(long value) { return value & MIN_VALUE >>> numberOfLeadingZeros(value); }

    public static int numberOfTrailingZeros(long value) { return bitCount(~value & value - 1); }

    public static int numberOfLeadingZeros(long value) {
        value |= value >>> 1;
        value |= value >>> 2;
        value |= value >>> 4;
        value |= value >>> 8;
        value |= value >>> 16;
        return bitCount(~(value | value >>> 32));
    }

    public static int bitCount(long value) {
        long pairs = value - (value >>> 1 & 0x5555555555555555L);
        long nibbles = (pairs & 0x3333333333333333L) + (pairs >>> 2 & 0x3333333333333333L);
        long bytes = nibbles + (nibbles >>> 4) & 0x0F0F0F0F0F0F0F0FL;
        return (int) (bytes * 0x0101010101010101L >>> 56);
    }

    public static long reverse(long value) {
        long pairs = swapGroups(value, 1, 0x5555555555555555L);
        long nibbles = swapGroups(pairs, 2, 0x3333333333333333L);
        return reverseBytes(swapGroups(nibbles, 4, 0x0F0F0F0F0F0F0F0FL));
    }

    public static long reverseBytes(long value) {
        return rotateLeft(swapGroups(swapGroups(value, 8, 0x00FF00FF00FF00FFL), 16, 0x0000FFFF0000FFFFL), 32);
    }

    /** Exchanges each group of bits in the mask with the group above it. */
    private static long swapGroups(long value, int width, long mask) {
        return (value & mask) << width | value >>> width & mask;
    }

    public static long compress(long value, long mask) {
        long result = 0;
        for (long bit = 1; mask != 0; mask &= mask - 1, bit <<= 1) {
            result |= (value & lowestOneBit(mask)) == 0 ? 0 : bit;
        }
        return result;
    }

    public static long expand(long value, long mask) {
        long result = 0;
        for (; mask != 0; mask &= mask - 1, value >>>= 1) {
            result |= -(value & 1) & lowestOneBit(mask);
        }
        return result;
    }

    public static long divideUnsigned(long a, long b) {
        // Halving makes the dividend fit a signed division, and leaves the quotient at most one short.
        long estimate = b < 0 ? 0 : (a >>> 1) / b << 1;
        return compareUnsigned(a - estimate * b, b) >= 0 ? estimate + 1 : estimate;
    }

    public static long remainderUnsigned(long a, long b) { return a - divideUnsigned(a, b) * b; }
}
