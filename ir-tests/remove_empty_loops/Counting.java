// A loop that only counts is replaced by the values with which it ends.
class Counting {
    //> method Counting::inSteps
    //> warmup 0, 100
    //> after remove_empty_loops: no Loop, LoopLimit = 1
    //> run 1, 8 => 10015L
    //> run 5, 5 => 5000L
    //> run -2147483648, 2147483645 => 2154641925825L
    static long inSteps(int start, int limit) {
        int i = start;
        long other = 0;
        for (; i < limit; i += 3) {
            other += 5;
        }
        return 1000L * i + other;
    }

    //> method Counting::longsDownwards
    //> warmup 100L, 3L
    //> after remove_empty_loops: no Loop
    //> run 10L, 3L => 4
    //> run -1L, 3L => 0
    //> run 4000000000000000000L, 1000000000000000000L => 5
    static int longsDownwards(long start, long step) {
        int rounds = 0;
        for (long at = start; at >= 0; at -= step) {
            rounds++;
        }
        return rounds;
    }

    //> method Counting::aNest
    //> warmup 20, 20
    //> after remove_empty_loops: no Loop
    //> run 6, 7 => 0
    static int aNest(int rows, int columns) {
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < columns; column++) {}
        }
        return 0;
    }
}
