// The interpreter repeats what merged range checks stand for, so an exception still comes at its own place.
class Merged {
    //> method Merged::fill
    //> warmup [0; 8], 2
    //> decided merged (range checks) = 1
    //> run [0; 3], 0 => [1, 2, 3]
    //> run [0; 3], 1 => trap merged_range_checks then [0, 1, 2]
    static int[] fill(int[] values, int at) {
        try {
            values[at] = 1;
            values[at + 1] = 2;
            values[at + 2] = 3;
        } catch (ArrayIndexOutOfBoundsException e) {
            return values;
        }
        return values;
    }
}
