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

    //> method Checks::aLongCounter
    //> warmup [1; 100], 5000000000L, 5000000100L, 3
    //> after predicate_loops: no Guard(range_check)
    //> run [0..10], 5000000000L, 5000000010L, 3 => 18
    //> run [0..10], 0L, 4294967301L, 1073741824 => trap loop_range then throw java.lang.ArrayIndexOutOfBoundsException
    static int aLongCounter(int[] values, long low, long high, int step) {
        int sum = 0;
        for (long at = low; at < high; at += step) {
            sum += values[(int) (at - low)];
        }
        return sum;
    }

    //> method Checks::aSecondIndex
    //> warmup [1; 90], [0; 30]
    //> after predicate_loops: no Guard(range_check)
    //> run [0..7], [0; 3] => [0, 3, 6]
    //> run [0..7], [0; 2] => trap loop_range then throw java.lang.ArrayIndexOutOfBoundsException
    static int[] aSecondIndex(int[] from, int[] to) {
        for (int i = 0, at = 0; i < from.length; i += 3) {
            to[at++] = from[i];
        }
        return to;
    }

    //> method Checks::aTableAndWords
    //> warmup [1; 100], [1; 16]
    //> after predicate_loops: no Guard(range_check)
    //> run [1, 17], [0..16] => 2
    //> run [1, 2], [0..3] => trap loop_likely then 3
    static int aTableAndWords(int[] keys, int[] table) {
        int sum = 0;
        for (int i = 0; i < keys.length; i++) {
            sum += table[keys[i] & 15] + table[i >> 3];
        }
        return sum;
    }

    //> method Checks::beforeTheTest
    //> warmup [1; 100], 100
    //> after predicate_loops: no Guard(range_check), OpaqueInitializedAssertionPredicate = 1
    //> after eliminate_opaque_looplimit_macro_nodes: no OpaqueInitializedAssertionPredicate
    //> run [1, 2, 3], 3 => 6
    //> run [5], 0 => 5
    //> run [], 0 => trap loop_range then throw java.lang.ArrayIndexOutOfBoundsException
    static int beforeTheTest(int[] values, int count) {
        int sum = 0, i = 0;
        do {
            sum += values[i];
        } while (++i < count);
        return sum;
    }

    //> method Checks::checkedIndices
    //> warmup 100, 100
    //> match predicate_loops
    //> check Loop
    //> not Guard
    //> check Return
    //> run 4, 4 => 6
    //> run 0, -1 => 0
    //> run 1, -1 => trap loop_range then throw java.lang.IndexOutOfBoundsException
    static int checkedIndices(int count, int length) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            sum += java.util.Objects.checkIndex(i, length);
        }
        return sum;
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
