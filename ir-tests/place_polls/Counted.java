// A counted loop polls between strips of its rounds, or not at all if it is short.
class Counted {
    //> method Counted::brief
    //> warmup 3
    //> after place_polls: Poll = 0
    //> run 2 => 9900
    static int brief(int factor) {
        int sum = 0;
        for (int i = 0; i < 100; i++) {
            sum += i * factor;
        }
        return sum;
    }

    //> method Counted::inStrips
    //> warmup 0, 1000
    //> decided no poll (strips) = 1
    //> after place_polls: Loop = 2, OuterStripMinedLoop = 1, Opaque1 = 1, Poll = 0
    //> after eliminate_opaque_looplimit_macro_nodes: OuterStripMinedLoop = 0, Poll = 1
    //> run 0, 100000 => 4999950000L
    //> run 5, 5 => 0L
    //> run 2147483645, 2147483647 => 4294967291L
    static long inStrips(int start, int limit) {
        long sum = 0;
        for (int i = start; i < limit; i++) {
            sum += i;
        }
        return sum;
    }

    //> method Counted::usuallyShort
    //> warmup 10
    //> after place_polls: no Poll, Loop = 1, Guard(long_loop) = 1
    //> run 8192 => 33550336
    //> run 8193 => trap long_loop then 33558528
    static int usuallyShort(int limit) {
        int sum = 0;
        for (int i = 0; i < limit; i++) {
            sum += i;
        }
        return sum;
    }

    //> method Counted::aShortNest
    //> warmup 3
    //> after place_polls: no Poll, Loop = 2
    static int aShortNest(int x) {
        for (int row = 0; row < 50; row++) {
            for (int column = 0; column < 50; column++) {
                x = x * x + column;
            }
        }
        return x;
    }

    //> method Counted::aLongNest
    //> warmup 3
    //> after place_polls: Poll = 1, Loop = 2
    static int aLongNest(int x) {
        for (int row = 0; row < 100; row++) {
            for (int column = 0; column < 100; column++) {
                x = x * x + column;
            }
        }
        return x;
    }

    //> method Counted::ofLongs
    //> warmup 0L, 1000L
    //> after place_polls: OuterStripMinedLoop = 1, MinL > 0
    //> run 0L, 1000000L => 499999500000L
    //> run 9223372036854775805L, 9223372036854775807L => -5L
    static long ofLongs(long start, long limit) {
        long sum = 0;
        for (long i = start; i < limit; i++) {
            sum += i;
        }
        return sum;
    }

    //> method Counted::down
    //> warmup 1000, 0
    //> decided no poll (strips) = 1
    //> run 100000, 0 => 5000050000L
    //> run -2147483646, -2147483648 => -4294967293L
    static long down(int start, int limit) {
        long sum = 0;
        for (int i = start; i > limit; i--) {
            sum += i;
        }
        return sum;
    }
}
