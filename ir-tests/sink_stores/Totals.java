// A store that each round repeats is made once, after the loop.
class Totals {
    static double total = 0.5;
    static int last = -1;

    //> method Totals::intoAField
    //> warmup [0.0; 50]
    //> decided sunk = 1
    //> match sink_stores
    //> check Loop
    //> not Store
    //> check IfFalse
    //> run [1.0, 2.0] => 3.5
    //> run [] => 3.5
    static double intoAField(double[] values) {
        for (double value : values) {
            total += value;
        }
        return total;
    }

    //> method Totals::withoutARoundThereIsNoStore
    //> warmup [3; 50]
    //> decided sunk = 1
    //> run [4, 5] => 5
    //> run [] => 5
    static int withoutARoundThereIsNoStore(int[] values) {
        for (int value : values) {
            last = value;
        }
        return last;
    }

    //> method Totals::aCheckCouldSeeIt
    //> warmup [0; 50]
    //> decided sunk = 0
    static int aCheckCouldSeeIt(int[] values) {
        for (int value : values) {
            last = values[value];
        }
        return last;
    }
}
