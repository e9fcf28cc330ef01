// A fold that starts from an existing object allocates nothing.
class Folds {
    static final class Pair {
        static final Pair ZERO = new Pair(0, 0);
        final int sum, count;

        Pair(int sum, int count) {
            this.sum = sum;
            this.count = count;
        }

        Pair with(int value) {
            return new Pair(sum + value, count + 1);
        }
    }

    //> method Folds::fromAConstant
    //> warmup [1; 10]
    //> decided peeled (new objects) = 1
    //> after escape_analysis: no Allocate
    //> run [1, 2, 3] => 603
    //> run [] => trap empty_loop then 0
    static int fromAConstant(int[] values) {
        Pair total = Pair.ZERO;
        for (int value : values) {
            total = total.with(value);
        }
        return 100 * total.sum + total.count;
    }

    //> method Folds::sometimesEmpty
    //> warmup [1; 20]
    //> warmup []
    //> after escape_analysis: no Guard(empty_loop), Allocate <= 1
    //> run [1, 2, 3] => 6
    //> run [] => -1
    static int sometimesEmpty(int[] values) {
        Pair total = Pair.ZERO;
        for (int value : values) {
            total = total.with(value);
        }
        return total == Pair.ZERO ? -1 : total.sum;
    }
}
