// Checks leave counted loops. One that fails before its loop lets the interpreter throw in the right round.
class Checks {
    //> method Checks::wholeArray
    //> warmup [1; 100]
    //> after predicate_loops: no Guard(range_check), no Guard(loop_range)
    //> run [0..5] => 10
    //> run [] => 0
    static int wholeArray(int[] values) {
        int sum = 0;
        for (int i = 0; i < values.length; i++) {
            sum += values[i];
        }
        return sum;
    }

    //> method Checks::pairs
    //> warmup [1; 100], 100
    //> after predicate_loops: no Guard(range_check), Guard(loop_range) > 0
    //> run [1, 2, 3, 4], 4 => [1, 1, 3, 3]
    //> run [1, 2, 3, 4], 3 => [1, 1, 3, 3]
    //> run [1], 0 => [1]
    //> run [1, 2, 3], 3 => trap loop_range then [1, 1, 3]
    static int[] pairs(int[] values, int count) {
        try {
            for (int i = 0; i < count; i += 2) {
                values[i + 1] = values[i];
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return values;
        }
        return values;
    }

    //> method Checks::downwards
    //> warmup [1; 300], 99, 3
    //> after predicate_loops: no Guard(range_check)
    //> run [0..10], 3, 3 => 18
    //> run [0..10], 3, -1 => trap loop_range then throw java.lang.ArrayIndexOutOfBoundsException
    static int downwards(int[] values, int last, int scale) {
        int sum = 0;
        for (int i = last; i >= 0; i--) {
            sum += values[i * scale];
        }
        return sum;
    }

    //> method Checks::wraps
    //> warmup 0, 1000, 7
    //> run 2147483640, 2147483647, 5 => trap loop_counter then 10
    static int wraps(int start, int limit, int stride) {
        int rounds = 0;
        for (int i = start; i < limit && rounds < 10_000; i += stride) {
            rounds++;
        }
        return rounds / 1000;
    }

    //> method Checks::rows
    //> warmup [[1; 50], [2; 50]]
    //> decided hoisted
    //> match predicate_loops
    //> check Loop
    //> check Loop
    //> not Guard
    //> check Load(element int)
    //> run [[1, 2], [3, 4]] => 10
    static int rows(int[][] matrix) {
        int sum = 0;
        for (int row = 0; row < matrix.length; row++) {
            for (int column = 0; column < matrix[row].length; column++) {
                sum += matrix[row][column];
            }
        }
        return sum;
    }
}
