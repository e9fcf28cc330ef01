// Methods whose meaning the compiler knows. A warm-up loads their classes.
class Intrinsics {
    //> method Intrinsics::clamp
    //> warmup 1, 1L
    //> decided inlined (intrinsic) = 4
    //> after parse: Min = 1, Max = 1, MinL = 1, MaxL = 1, no Call
    //> run 50, -50L => -11L
    static long clamp(int x, long y) {
        return Math.max(Math.min(x, 9), -9) + Math.max(Math.min(y, 20), -20);
    }

    //> method Intrinsics::floating
    //> warmup 1.0, 1.0
    //> after parse: Abs = 1, Sqrt = 1, PowD = 1, no Call
    //> run -4.0, 3.0 => 8.0
    static double floating(double x, double y) {
        return Math.pow(Math.sqrt(Math.abs(x)), y);
    }

    //> method Intrinsics::rawBits
    //> warmup 1
    //> after parse: Reinterpret = 2, no Call
    //> run 0x3f800000 => 0x3ff0000000000000L
    static long rawBits(int bits) {
        return Double.doubleToRawLongBits(Float.intBitsToFloat(bits));
    }

    //> method Intrinsics::countBits
    //> warmup 1L
    //> after parse: BitCount = 1, LeadingZeros = 1, TrailingZeros = 1, no Call
    //> run 12L => [2, 60, 2]
    //> run 0L => [0, 64, 64]
    static int[] countBits(long x) {
        return new int[] {Long.bitCount(x), Long.numberOfLeadingZeros(x), Long.numberOfTrailingZeros(x)};
    }

    //> method Intrinsics::shift
    //> warmup [0..4], 2
    //> after parse: ArrayCopy(int) = 1, no Call
    //> run [0..5], 3 => [0, 0, 1, 2, 4]
    //> run [7; 2], 2 => trap intrinsic then throw java.lang.ArrayIndexOutOfBoundsException
    static int[] shift(int[] values, int count) {
        System.arraycopy(values, 0, values, 1, count);
        return values;
    }

    //> method Intrinsics::copyReferences
    //> warmup ["a"], ["b"]
    //> after parse: ArrayCopy(ref) = 1, ClassOf = 2
    //> run ["a, b"], [null, "c"] => "[a, b, c]"
    static Object[] copyReferences(Object[] from, Object[] to) {
        System.arraycopy(from, 0, to, 0, 1);
        return to;
    }

    //> method Intrinsics::copyUnknown
    //> warmup "a"
    //> after parse: no ArrayCopy, Call(java.lang.System::arraycopy) = 1
    //> run "a" => throw java.lang.ArrayStoreException
    static void copyUnknown(Object array) {
        System.arraycopy(array, 0, array, 0, 0);
    }

    //> method Intrinsics::builtByTheHost
    //> warmup 1.5
    //> after parse: PureSequence(floor) = 1, no Call
    //> run -0.5 => -1.0
    static double builtByTheHost(double x) {
        return Math.floor(x);
    }
}
