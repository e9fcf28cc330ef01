// Each reason for inlining a call, and against it.
class Inlining {
    static int trivial(int x) {
        return x + 1;
    }

    static int small(int x) {
        return x * x + 3 * x + 7;
    }

    static int medium(int x) {
        x = x * 1001 + (x >>> 7) ^ x * 2001 + (x >>> 9) ^ x * 3001 + (x >>> 3);
        return x * 1003 + (x >>> 7) ^ x * 2003 + (x >>> 9) ^ x * 3003 + (x >>> 3);
    }

    static int large(int x) {
        x = x * 1001 + (x >>> 7) ^ x * 2001 + (x >>> 9) ^ x * 3001 + (x >>> 3);
        x = x * 1003 + (x >>> 7) ^ x * 2003 + (x >>> 9) ^ x * 3003 + (x >>> 3);
        x = x * 1005 + (x >>> 7) ^ x * 2005 + (x >>> 9) ^ x * 3005 + (x >>> 3);
        x = x * 1007 + (x >>> 7) ^ x * 2007 + (x >>> 9) ^ x * 3007 + (x >>> 3);
        x = x * 1009 + (x >>> 7) ^ x * 2009 + (x >>> 9) ^ x * 3009 + (x >>> 3);
        x = x * 1011 + (x >>> 7) ^ x * 2011 + (x >>> 9) ^ x * 3011 + (x >>> 3);
        x = x * 1013 + (x >>> 7) ^ x * 2013 + (x >>> 9) ^ x * 3013 + (x >>> 3);
        x = x * 1015 + (x >>> 7) ^ x * 2015 + (x >>> 9) ^ x * 3015 + (x >>> 3);
        x = x * 1017 + (x >>> 7) ^ x * 2017 + (x >>> 9) ^ x * 3017 + (x >>> 3);
        x = x * 1019 + (x >>> 7) ^ x * 2019 + (x >>> 9) ^ x * 3019 + (x >>> 3);
        x = x * 1021 + (x >>> 7) ^ x * 2021 + (x >>> 9) ^ x * 3021 + (x >>> 3);
        x = x * 1023 + (x >>> 7) ^ x * 2023 + (x >>> 9) ^ x * 3023 + (x >>> 3);
        x = x * 1025 + (x >>> 7) ^ x * 2025 + (x >>> 9) ^ x * 3025 + (x >>> 3);
        x = x * 1027 + (x >>> 7) ^ x * 2027 + (x >>> 9) ^ x * 3027 + (x >>> 3);
        x = x * 1029 + (x >>> 7) ^ x * 2029 + (x >>> 9) ^ x * 3029 + (x >>> 3);
        x = x * 1031 + (x >>> 7) ^ x * 2031 + (x >>> 9) ^ x * 3031 + (x >>> 3);
        x = x * 1033 + (x >>> 7) ^ x * 2033 + (x >>> 9) ^ x * 3033 + (x >>> 3);
        x = x * 1035 + (x >>> 7) ^ x * 2035 + (x >>> 9) ^ x * 3035 + (x >>> 3);
        x = x * 1037 + (x >>> 7) ^ x * 2037 + (x >>> 9) ^ x * 3037 + (x >>> 3);
        x = x * 1039 + (x >>> 7) ^ x * 2039 + (x >>> 9) ^ x * 3039 + (x >>> 3);
        x = x * 1041 + (x >>> 7) ^ x * 2041 + (x >>> 9) ^ x * 3041 + (x >>> 3);
        x = x * 1043 + (x >>> 7) ^ x * 2043 + (x >>> 9) ^ x * 3043 + (x >>> 3);
        x = x * 1045 + (x >>> 7) ^ x * 2045 + (x >>> 9) ^ x * 3045 + (x >>> 3);
        x = x * 1047 + (x >>> 7) ^ x * 2047 + (x >>> 9) ^ x * 3047 + (x >>> 3);
        return x;
    }

    //> method Inlining::withoutAProfile
    //> decided inlined (trivial) = 1, inlined (small) = 1, not inlined (no profile) = 1, not inlined (too large) = 1
    //> after parse: no Call(Inlining::small), Call(Inlining::medium) = 1, Call(Inlining::large) = 1
    //> run 0 => 8
    static int withoutAProfile(int x) {
        return trivial(x) + small(x) + medium(x) + large(x);
    }

    //> method Inlining::hot
    //> warmup 1
    //> decided inlined (the call is hot) = 1, not inlined = 0
    //> run 0 => 0
    static int hot(int x) {
        return medium(x);
    }

    //> method Inlining::cold
    //> profile branch 1: 100000, 1
    //> decided not inlined (cold) = 1, inlined (trivial) = 1
    //> run 0 => 8
    static int cold(int x) {
        return x == 0 ? small(x) + trivial(x) : x;
    }

    static int tenTimes(int x) {
        return medium(medium(medium(medium(medium(medium(medium(medium(medium(medium(x))))))))));
    }

    static int hundredTimes(int x) {
        return tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(tenTimes(x))))))))));
    }

    //> method Inlining::overTheBudget
    //> warmup 1
    //> decided inlined (the call is hot), not inlined (hotter calls have filled the graph)
    //> run 0 => 0
    static int overTheBudget(int x) {
        return hundredTimes(hundredTimes(x));
    }

    // The budget runs out among the calls that come first.
    //> method Inlining::theHottestGoesFirst
    //> warmup 1
    //> after inline: no Call(Inlining::lastButHottest), Call > 0
    static int theHottestGoesFirst(int x) {
        x = hundredTimes(hundredTimes(x));
        for (int i = 0; i < 1000; i++) {
            x = lastButHottest(x);
        }
        return x;
    }

    static int lastButHottest(int x) {
        return x * 1005 + (x >>> 7) ^ x * 2005 + (x >>> 9) ^ x * 3005 + (x >>> 3) ^ x * 4005 + (x >>> 5);
    }

    //> method Inlining::factorial
    //> decided inlined = 2, not inlined (recursive) = 1
    //> run 5 => 120
    static int factorial(int n) {
        return n < 2 ? 1 : n * factorial(n - 1);
    }

    //> method Inlining::level0
    //> decided inlined = 24, not inlined (nested too deeply) = 1
    //> run 3 => 3
    static int level0(int x) { return level1(x); }
    static int level1(int x) { return level2(x); }
    static int level2(int x) { return level3(x); }
    static int level3(int x) { return level4(x); }
    static int level4(int x) { return level5(x); }
    static int level5(int x) { return level6(x); }
    static int level6(int x) { return level7(x); }
    static int level7(int x) { return level8(x); }
    static int level8(int x) { return level9(x); }
    static int level9(int x) { return level10(x); }
    static int level10(int x) { return level11(x); }
    static int level11(int x) { return level12(x); }
    static int level12(int x) { return level13(x); }
    static int level13(int x) { return level14(x); }
    static int level14(int x) { return level15(x); }
    static int level15(int x) { return level16(x); }
    static int level16(int x) { return level17(x); }
    static int level17(int x) { return level18(x); }
    static int level18(int x) { return level19(x); }
    static int level19(int x) { return level20(x); }
    static int level20(int x) { return level21(x); }
    static int level21(int x) { return level22(x); }
    static int level22(int x) { return level23(x); }
    static int level23(int x) { return level24(x); }
    static int level24(int x) { return level25(x); }
    static int level25(int x) { return x; }

    //> method Inlining::callsNative
    //> warmup
    //> decided not inlined (no bytecode) = 1
    static long callsNative() {
        return System.nanoTime();
    }

    static synchronized int locked(int x, int y) {
        return x / y;
    }

    //> method Inlining::keepsTheCalleesLock
    //> warmup 1, 1
    //> warmup 1, 0
    //> after parse: no Call(Inlining::locked), Lock = 1, Unlock = 2
    //> run 6, 3 => 2
    //> run 6, 0 => -1
    static int keepsTheCalleesLock(int x, int y) {
        try {
            return locked(x, y);
        } catch (ArithmeticException e) {
            return -1;
        }
    }
}
