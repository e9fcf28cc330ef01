// Branches become masks. The kernel stops before a round that would leave the loop or throw.
class Control {
    //> method Control::choices
    //> warmup [-50..50]
    //> decided vectorized = 1
    //> run [-3..4] => [9, 4, 1, 0, 11, 12, -3]
    static int[] choices(int[] values) {
        for (int i = 0; i < values.length; i++) {
            int x = values[i];
            values[i] = x <= 0 ? x * x : x < 3 ? x + 10 : -x;
        }
        return values;
    }

    //> method Control::countAndGreatest
    //> isa avx2
    //> warmup [-100..100]
    //> warmup [0; 200]
    //> decided vectorized = 1
    //> run [-9, -3, -7, -4, -8] => -298
    static int countAndGreatest(byte[] values) {
        int count = 0, greatest = Byte.MIN_VALUE;
        for (byte value : values) {
            if (value > -5) {
                count++;
            }
            if (value > greatest) {
                greatest = value;
            }
        }
        return 100 * greatest + count;
    }

    //> method Control::indexOf
    //> warmup [0..200], 190
    //> warmup [0..200], -1
    //> decided vectorized (searches) = 1
    //> run [0..100], 70 => 70
    //> run [0..100], 99 => 99
    //> run [0..100], 100 => -1
    static int indexOf(short[] values, int wanted) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] == wanted) {
                return i;
            }
        }
        return -1;
    }

    //> method Control::lastIndexOf
    //> warmup [0..200], 3
    //> decided vectorized (searches) = 1
    //> run [7; 50], 7 => 49
    //> run [0..100], 21 => 21
    static int lastIndexOf(int[] values, int wanted) {
        int i = values.length - 1;
        while (i >= 0 && values[i] != wanted) {
            i--;
        }
        return i;
    }

    //> method Control::throwsHalfway
    //> warmup [1; 200]
    //> decided vectorized = 1
    //> run [1, 2, 3, 4, 5, -6, 7, 8, 9] => trap unreached then [2, 4, 6, 8, 10, -6, 7, 8, 9]
    static int[] throwsHalfway(int[] values) {
        try {
            for (int i = 0; i < values.length; i++) {
                if (values[i] < 0) {
                    throw new IllegalArgumentException();
                }
                values[i] *= 2;
            }
        } catch (IllegalArgumentException e) {
            return values;
        }
        return values;
    }

    //> method Control::greatestFloat
    //> isa avx2
    //> warmup [1.0f; 400]
    //> decided vectorized = 1
    //> run [-0.0f, -0.0f, 0.0f, -0.0f, -1.0f] => 0.0f
    //> run [1.0f, NaNf, 3.0f, 4.0f, 5.0f] => NaNf
    static float greatestFloat(float[] values) {
        float greatest = Float.NEGATIVE_INFINITY;
        for (float value : values) {
            greatest = Math.max(greatest, value);
        }
        return greatest;
    }
}
