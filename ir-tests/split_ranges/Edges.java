// Where a bet on the indices would be lost, the rounds in range get a loop without checks.
class Edges {
    //> method Edges::skipsTheFirst
    //> warmup [1; 100], 1
    //> decided eliminated (a loop of their own) = 1
    //> after split_ranges: Loop = 3
    //> run [1, 2, 3, 4], 1 => 20
    //> run [7], 1 => 0
    //> run [1, 2], -1 => trap range_check then throw java.lang.ArrayIndexOutOfBoundsException
    static int skipsTheFirst(int[] values, int gap) {
        int sum = 0;
        for (int i = 0; i < values.length; i++) {
            if (i >= gap) {
                sum += values[i - gap] * values[i];
            }
        }
        return sum;
    }

    //> method Edges::afterALostBet
    //> warmup [1; 100], 100
    //> warmup [1, 0], 100
    //> decided eliminated (a loop of their own) = 1
    //> after split_ranges: no Guard(loop_range), Loop = 2
    //> run [1, 2, 0, 4], 100 => 2
    //> run [1, 2, 3], 3 => 3
    //> run [1, 2, 3], 4 => trap range_check then throw java.lang.ArrayIndexOutOfBoundsException
    static int afterALostBet(int[] values, int limit) {
        int i = 0;
        while (i < limit && values[i] != 0) {
            i++;
        }
        return i;
    }

    //> method Edges::downwards
    //> warmup [1; 100], 2
    //> decided eliminated (a loop of their own) > 0
    //> run [1, 2, 3, 4, 5], 2 => [4, 6, 3, 4, 5]
    //> run [1, 2, 3], 2147483647 => [1, 2, 3]
    static int[] downwards(int[] values, int gap) {
        int[] old = values.clone();
        for (int i = values.length - 1; i >= 0; i--) {
            if (i < values.length - gap - 1) {
                values[i] += old[i + gap];
            }
        }
        return values;
    }
}
