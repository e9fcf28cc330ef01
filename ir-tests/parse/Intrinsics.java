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
    //> after parse: ArrayCopy(ref) = 1, SubTypeCheck = 1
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
    //> after parse: PureCall(exp) = 1, no Call
    //> run 0.0 => 1.0
    static double builtByTheHost(double x) {
        return Math.exp(x);
    }

    //> method Intrinsics::rounded
    //> warmup 1.5
    //> after parse: Round(down) = 1, Round(up) = 1, FloatMax = 1, no Call, no If
    //> run -2.5 => -2.0
    //> run 0.49999999999999994 => 1.0
    static double rounded(double x) {
        return Math.max(Math.round(x), Math.ceil(x));
    }

    //> method Intrinsics::fusedByCall
    //> warmup 1.5
    //> after parse: PureCall(fma) = 1, no Call
    //> run 0.1 => 5.551115123125783E-17
    static double fusedByCall(double x) {
        return Math.fma(x, 10, -1);
    }

    //> method Intrinsics::exact
    //> warmup 1, 2
    //> after parse: MulOverflows = 1, AddOverflows = 1, Guard(intrinsic) = 2, no Call
    //> run 6, 7 => 43
    //> run 65536, 32768 => trap intrinsic then throw java.lang.ArithmeticException
    static int exact(int x, int y) {
        return Math.incrementExact(Math.multiplyExact(x, y));
    }

    //> method Intrinsics::unsigned
    //> warmup 1L, 2L
    //> after parse: UnsignedDiv = 1, UnsignedRem = 1, no Call
    //> run -1L, 10L => [1844674407370955161, 5, 1]
    //> run 1L, 0L => trap intrinsic then throw java.lang.ArithmeticException
    static long[] unsigned(long x, long y) {
        return new long[] {Long.divideUnsigned(x, y), Long.remainderUnsigned(x, y), Long.compareUnsigned(x, y)};
    }

    //> method Intrinsics::checkedOnce
    //> warmup [0..4], 1
    //> after parse: Guard(range_check) = 2, no Call
    //> after dominated_tests: Guard(range_check) = 1
    //> run [4..9], 2 => 6
    //> run [4..9], -1 => trap range_check then throw java.lang.IndexOutOfBoundsException
    static int checkedOnce(int[] values, int index) {
        return values[java.util.Objects.checkIndex(index, values.length)];
    }

    //> method Intrinsics::sameClass
    //> warmup "a", "b"
    //> after gvn: no MirrorOf, ClassConst = 1, no Call
    //> run "a", "b" => 1
    //> run new Intrinsics, new Intrinsics => trap unreached then 0
    static boolean sameClass(Object a, Object b) {
        return a.getClass() == b.getClass() & a.getClass() == String.class;
    }
}
