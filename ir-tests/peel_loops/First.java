// The first round is copied if that settles something for the others.
class First {
    //> method First::aFlag
    //> warmup [1; 50]
    //> decided peeled (flag) = 1
    //> after peel_loops: If = 2, Load(element int) = 2
    //> run [5, 1, 2] => 47
    //> run [] => 0
    static int aFlag(int[] values) {
        int result = 0;
        boolean isFirst = true;
        for (int value : values) {
            result = isFirst ? 10 * value : result - value;
            isFirst = false;
        }
        return result;
    }

    //> method First::anExitThatNeverChanges
    //> warmup [1; 50], 1
    //> warmup [1; 50], 0
    //> decided peeled (test) = 1
    //> run [1, 2, 3], 1 => [2, 3, 4]
    //> run [1, 2, 3], 0 => [2, 2, 3]
    static int[] anExitThatNeverChanges(int[] values, int goesOn) {
        for (int i = 0; i < values.length; i++) {
            values[i]++;
            if (goesOn == 0) {
                break;
            }
        }
        return values;
    }
}
