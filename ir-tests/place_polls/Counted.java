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
