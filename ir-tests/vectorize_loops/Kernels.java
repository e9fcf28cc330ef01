// Each method is called with a length that leaves a tail.
class Kernels {
    //> method Kernels::scaled
    //> warmup [1.0; 200], [1.0; 200], 2.0
    //> after vectorize_loops: Sequence = 1
    //> run [1.0; 6], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 0.5 => [1.5, 2.0, 2.5, 3.0, 3.5, 4.0]
    static double[] scaled(double[] out, double[] row, double scale) {
        for (int i = 0; i < out.length; i++) {
            out[i] += scale * row[i];
        }
        return out;
    }

    //> method Kernels::widenedSum
    //> warmup [1; 200]
    //> decided vectorized = 1
    //> run [2000000000; 11] => 22000000000L
    //> run [1, 2, 3] => 6L
    static long widenedSum(int[] values) {
        long sum = 0;
        for (int value : values) {
            sum += value;
        }
        return sum;
    }

    //> method Kernels::spread
    //> warmup [1; 200]
    //> decided vectorized = 1
    //> run [-7..12] => 18
    static int spread(int[] values) {
        int least = Integer.MAX_VALUE, most = Integer.MIN_VALUE;
        for (int value : values) {
            least = Math.min(least, value);
            most = Math.max(most, value);
        }
        return most - least;
    }

    //> method Kernels::bytes
    //> warmup [1; 200]
    //> decided vectorized = 1
    //> run [100; 10] => [100, 110, 120, -126, -116, -106, -96, -86, -76, -66]
    static byte[] bytes(byte[] values) {
        for (int i = 0; i < values.length; i++) {
            values[i] += i * 10;
        }
        return values;
    }

    //> method Kernels::shortsFromLongs
    //> warmup [1; 200], [1L; 200]
    //> decided vectorized = 1
    //> run [0; 5], [2L, 4L, 131074L, -2L, 10L] => [1, 2, 1, -1, 5]
    static short[] shortsFromLongs(short[] out, long[] values) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) (values[i] >>> 1);
        }
        return out;
    }

    //> method Kernels::overlapping
    //> warmup [1; 200], 50
    //> decided vectorized = 1
    //> run [1; 12], 1 => [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    //> run [1; 12], 0 => [2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2]
    //> run [1; 17], 8 => [1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3]
    static int[] overlapping(int[] values, int distance) {
        for (int i = 0; i < values.length - distance; i++) {
            values[i + distance] = values[i] + 1;
        }
        return values;
    }

    //> method Kernels::swapped
    //> warmup [1; 200], [2; 200]
    //> decided vectorized = 1
    //> run [1; 9], [0..9] => 27
    static int swapped(int[] left, int[] right) {
        int sum = 0;
        for (int i = 0; i < left.length; i++) {
            int old = left[i];
            left[i] = right[i];
            right[i] = old;
            sum += left[i] - old;
        }
        return sum;
    }

    //> method Kernels::anOrderedSum
    //> warmup [1.0; 200]
    //> decided not vectorized (keep their order) = 1
    static double anOrderedSum(double[] values) {
        double sum = 0;
        for (double value : values) {
            sum += value;
        }
        return sum;
    }
}
