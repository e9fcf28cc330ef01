// Loads and guards that are the same in every round move before their loop.
class Invariants {
    static int[] table = {1, 2, 3, 4};
    static int total;

    //> method Invariants::aStaticArray
    //> warmup [1; 50]
    //> match hoist_invariants
    //> check Load(Invariants::table)
    //> check Guard(loop_invariant
    //> check Loop
    //> not Load(Invariants::table)
    //> check Return
    //> run [0..4] => 10
    static int aStaticArray(int[] indices) {
        int sum = 0;
        for (int index : indices) {
            sum += table[index];
        }
        return sum;
    }

    //> method Invariants::aFieldGoesRoundInARegister
    //> warmup [0; 50]
    //> decided preloaded = 1
    //> match hoist_invariants
    //> check Loop
    //> not Load(Invariants::total)
    //> check Store(Invariants::total)
    //> run [1, 2, 3] => 6
    static int aFieldGoesRoundInARegister(int[] values) {
        for (int value : values) {
            total += value;
        }
        return total;
    }

    //> method Invariants::anElementThatOthersMayBe
    //> warmup [1; 50], 3
    //> run [1, 1, 1, 1], 2 => [0, 0, 0, 0]
    static int[] anElementThatOthersMayBe(int[] values, int at) {
        for (int i = 0; i < values.length; i++) {
            values[at] += values[i];
            values[i] = 0;
        }
        values[at] = 0;
        return values;
    }

    //> method Invariants::aRowWhoseCheckIsSettled
    //> warmup [[1; 50], [2; 50]], 50
    //> match hoist_invariants
    //> check Loop
    //> check Load(element ref)
    //> check Loop
    //> not Load(element ref)
    //> check Load(element int)
    //> run [[1, 2], [3, 4]], 2 => 10
    static int aRowWhoseCheckIsSettled(int[][] matrix, int columns) {
        int sum = 0;
        for (int row = 0; row < matrix.length; row++) {
            if (row >= 0) {
                for (int column = 0; column < columns; column++) {
                    sum += matrix[row][column];
                }
            }
        }
        return sum;
    }

    //> method Invariants::untilItMeetsItsLimit
    //> warmup [1; 50], 0, 50
    //> after predicate_loops: no Guard(range_check)
    //> run [1, 2, 3], 1, 3 => 5
    //> run [1, 2, 3], 2, 1 => trap loop_counter then throw java.lang.ArrayIndexOutOfBoundsException
    static int untilItMeetsItsLimit(int[] values, int from, int to) {
        int sum = 0;
        for (int i = from; i != to; i++) {
            sum += values[i];
        }
        return sum;
    }
}
