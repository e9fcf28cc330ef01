// Each way of an invariant branch gets its own loop.
class Ways {
    //> method Ways::byMode
    //> warmup [1; 50], 0
    //> warmup [1; 50], 1
    //> after unswitch_loops: Loop = 2, If = 3
    //> run [1, 2, 3], 0 => [3, 6, 9]
    //> run [1, 2, 3], 1 => [0, 1, 2]
    static int[] byMode(int[] values, int mode) {
        for (int i = 0; i < values.length; i++) {
            if (mode == 0) {
                values[i] *= 3;
            } else {
                values[i]--;
            }
        }
        return values;
    }

    //> method Ways::anArrayThatMayBeMissing
    //> warmup [1; 50], [2; 50]
    //> warmup [1; 50], null
    //> decided unswitched = 1
    //> after predicate_loops: no Guard(range_check)
    //> run [1, 2, 3], [10, 10, 0] => 30
    //> run [1, 2, 3], null => 6
    static int anArrayThatMayBeMissing(int[] values, int[] weights) {
        int sum = 0;
        for (int i = 0; i < values.length; i++) {
            sum += weights == null ? values[i] : values[i] * weights[i];
        }
        return sum;
    }
}
