// A method of Math, Integer or Long that becomes an instruction must give the same bits as its bytecode for every edge
// value, and throw where that does. The cases are numbered, since this runs without lambdas.
public class NumericIntrinsics {
    static final long[] INTEGERS = {
        0, 1, -1, 2, -2, 3, 127, 128, 255, 0x8000, 0xffff, 46340, 46341, -46341, 0x7fffffffL, 0x80000000L, 0x80000001L,
        0xffffffffL, 0x100000000L, 3037000499L, 3037000500L, -3037000500L, Long.MAX_VALUE, Long.MIN_VALUE,
        Long.MIN_VALUE + 1, 0x0123456789abcdefL,
    };
    static final double[] REALS = {
        0.0, -0.0, 0.5, -0.5, 1.5, -1.5, 2.5, 0.49999999999999994, -0.49999999999999994, -0.5000000000000001,
        0.49999997f, -0.50000006f, 1e-300, -1e-30, Double.MIN_VALUE, 4503599627370495.5, 4503599627370497.0, 8388607.5,
        8388609, 2147483647.5, -2147483648.5, 9.223372036854775807e18, -1e19, Double.MAX_VALUE, Float.MAX_VALUE,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN,
    };

    static long mix(long sum, long value) {
        long x = (sum + value + 1) * 0x9E3779B97F4A7C15L;
        return x ^ (x >>> 29);
    }

    static long bits(double x) { return Double.doubleToLongBits(x); }

    static long testBits(long x, long y) {
        int i = (int) x, j = (int) y;
        long sum = mix(Long.reverseBytes(x), Integer.reverseBytes(i));
        sum = mix(mix(sum, Short.reverseBytes((short) i)), Character.reverseBytes((char) j));
        sum = mix(mix(sum, Long.compress(x, y)), Integer.compress(i, j));
        sum = mix(mix(sum, Long.expand(x, y)), Integer.expand(i, j));
        sum = mix(mix(sum, Long.compareUnsigned(x, y)), Integer.compareUnsigned(i, j));
        return mix(sum, Math.multiplyHigh(x, y));
    }

    static long testRounding(double x, double y) {
        long sum = mix(mix(bits(Math.floor(x)), bits(Math.ceil(x))), bits(Math.rint(x)));
        sum = mix(mix(sum, Math.round(x)), Math.round((float) x));
        sum = mix(mix(sum, bits(Math.min(x, y))), bits(Math.max(x, y)));
        return mix(mix(sum, bits(Math.min((float) x, (float) y))), bits(Math.max((float) x, (float) y)));
    }

    static long testFma(double x, double y) {
        return mix(bits(Math.fma(x, y, -(x * y))), bits(Math.fma((float) x, (float) y, (float) x)));
    }

    static long testThrowing(int which, long x, long y) {
        int i = (int) x, j = (int) y;
        switch (which) {
            case 0: return Math.addExact(x, y);
            case 1: return Math.addExact(i, j);
            case 2: return Math.subtractExact(x, y);
            case 3: return Math.subtractExact(i, j);
            case 4: return Math.multiplyExact(x, y);
            case 5: return Math.multiplyExact(i, j);
            case 6: return Math.incrementExact(x) ^ Math.decrementExact(j);
            case 7: return Math.incrementExact(i) ^ Math.decrementExact(y);
            case 8: return Math.negateExact(x) ^ Math.negateExact(j);
            case 9: return Long.divideUnsigned(x, y) ^ Long.remainderUnsigned(x, y);
            case 10: return Integer.divideUnsigned(i, j) ^ (long) Integer.remainderUnsigned(i, j) << 32;
            case 11: return java.util.Objects.checkIndex(i, j);
            default: return java.util.Objects.checkIndex(x, y);
        }
    }

    // Each pair of edge values in turn, and random ones between those.
    static long integer(int i, int place) {
        long random = mix(i, place);
        return i % 2 == 0 ? INTEGERS[i / place % INTEGERS.length] : random >> random;
    }

    static double real(int i, int place) {
        return i % 2 == 0 ? REALS[i / place % REALS.length] : integer(i, place) / 4.0;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum = mix(sum, testBits(integer(i, 2), integer(i, 2 * INTEGERS.length)));
        System.out.println("bits " + sum);
        for (int i = 0; i < 20_000; i++) sum = mix(sum, testRounding(real(i, 2), real(i, 2 * REALS.length)));
        System.out.println("rounding " + sum);
        for (int i = 0; i < 20_000; i++) sum = mix(sum, testFma(real(i, 2), real(i, 2 * REALS.length)));
        System.out.println("fma " + sum);
        for (int which = 0; which < 13; which++) {
            int thrown = 0;
            for (int i = 0; i < 16_000; i++) {
                int tame = i % 13;
                boolean divides = tame == 9 || tame == 10;
                long x = divides ? integer(i, 2) : i % 100, y = divides ? integer(i, 14) | 1 : 100 + i;
                sum = mix(sum, testThrowing(tame, x, y));
            }
            for (int i = 0; i < 2 * INTEGERS.length * INTEGERS.length; i += 2) {
                try {
                    sum = mix(sum, testThrowing(which, integer(i, 2), integer(i, 2 * INTEGERS.length)));
                } catch (ArithmeticException | IndexOutOfBoundsException e) {
                    thrown++;
                }
            }
            System.out.println(which + " " + sum + ", thrown " + thrown);
        }
    }
}
