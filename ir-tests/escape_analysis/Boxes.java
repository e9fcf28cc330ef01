// Boxes go through phis and loops as their values, and keep the identity that the interpreter would give them.
class Boxes {
    static Object kept;

    //> method Boxes::summed
    //> warmup 10
    //> after escape_analysis: Call = 0, Box = 0
    //> run 1000 => 499500L
    static long summed(int n) {
        Long sum = 0L;
        for (int i = 0; i < n; i++) {
            sum += i;
        }
        return sum;
    }

    //> method Boxes::madeOnlyAtTheEnd
    //> warmup 10
    //> after escape_analysis: Call = 0, Box = 1
    //> run 4 => 3.0
    static Double madeOnlyAtTheEnd(int n) {
        Double sum = 0.0;
        for (int i = 0; i < n; i++) {
            sum += 0.5 * i;
        }
        return sum;
    }

    // The state at the last merge holds the first comparison, which needs its boxes before that.
    //> method Boxes::comparedEarly
    //> warmup 1, 1
    //> warmup 1000, 0
    //> run 127, 1 => 3
    //> run 128, 0 => 0
    static int comparedEarly(int n, int flag) {
        Integer a = n, b = n;
        Long c = (long) n, d = (long) n;
        int bits = (a == b ? 1 : 0) | (flag > 0 ? 2 : 0);
        return c == d ? bits : bits & 1;
    }

    //> method Boxes::compared
    //> warmup 1
    //> warmup -1000
    //> run 127 => 1
    //> run 128 => 0
    //> run -128 => 0
    //> run -127 => 1
    static int compared(int n) {
        Integer magnitude = n < 0 ? Integer.valueOf(-n) : Integer.valueOf(n);
        return magnitude == Integer.valueOf(Math.abs(n)) ? 1 : 0;
    }
}
