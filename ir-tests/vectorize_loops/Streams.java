// Indices may fall, skip elements, or stay where they are.
class Streams {
    //> method Streams::fill
    //> warmup [0L; 200], 1L
    //> decided vectorized (fills) = 1
    //> run [0L; 3], 7L => [7, 7, 7]
    static long[] fill(long[] values, long value) {
        for (int i = 0; i < values.length; i++) {
            values[i] = value;
        }
        return values;
    }

    //> method Streams::insertAtTheFront
    //> warmup [0; 200]
    //> decided vectorized (copies) = 1
    //> run [0..11] => [0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    static int[] insertAtTheFront(int[] values) {
        for (int i = values.length - 1; i > 0; i--) {
            values[i] = values[i - 1];
        }
        return values;
    }

    //> method Streams::reverseInPlace
    //> warmup [0; 400]
    //> decided vectorized = 1
    //> run [0..11] => [10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]
    static short[] reverseInPlace(short[] values) {
        for (int i = 0, j = values.length - 1; i < values.length / 2; i++, j--) {
            short first = values[i];
            values[i] = values[j];
            values[j] = first;
        }
        return values;
    }

    //> method Streams::swapChannels
    //> warmup [0; 900]
    //> decided vectorized = 1
    //> run [0..15] => [2, 1, 0, 5, 4, 3, 8, 7, 6, 11, 10, 9, 14, 13, 12]
    static byte[] swapChannels(byte[] pixels) {
        byte[] swapped = new byte[pixels.length];
        for (int i = 0; i < pixels.length; i += 3) {
            swapped[i] = pixels[i + 2];
            swapped[i + 1] = pixels[i + 1];
            swapped[i + 2] = pixels[i];
        }
        return swapped;
    }

    //> method Streams::aFactorThatTheLoopOverwrites
    //> warmup [1.0; 200], 100, 150
    //> decided vectorized = 1
    //> run [2.0; 6], 5, 5 => [4.0, 4.0, 4.0, 4.0, 4.0, 2.0]
    //> run [2.0; 6], 5, 2 => [4.0, 4.0, 4.0, 8.0, 8.0, 2.0]
    static double[] aFactorThatTheLoopOverwrites(double[] values, int count, int at) {
        for (int i = 0; i < count; i++) {
            values[i] *= values[at];
        }
        return values;
    }

    //> method Streams::saturates
    //> warmup [1.0f; 400], [0; 400]
    //> decided vectorized = 1
    //> run [NaNf, 3e9f, -3e9f, -1.9f, 2.5f], [0; 5] => [0, 2147483647, -2147483648, -1, 2]
    static int[] saturates(float[] from, int[] to) {
        for (int i = 0; i < from.length; i++) {
            to[i] = (int) from[i];
        }
        return to;
    }

    //> method Streams::gaps
    //> warmup [0; 400]
    //> decided not vectorized (gaps) = 1
    static int[] gaps(int[] values) {
        for (int i = 0; i < values.length; i += 2) {
            values[i] = i;
        }
        return values;
    }
}
