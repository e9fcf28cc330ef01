// A loop with a few rounds, known in number, becomes a copy of each.
class Short {
    //> method Short::bits
    //> warmup 5
    //> after unroll_short_loops: no Loop
    //> run 1 => 1996959894
    static int bits(int crc) {
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >>> 1 ^ -(crc & 1) & 0xEDB88320;
        }
        return crc;
    }

    //> method Short::aNestOverALocalArray
    //> warmup 2
    //> after escape_analysis: no Loop, no Allocate
    //> run 10 => 96
    static int aNestOverALocalArray(int x) {
        int[] sums = new int[3];
        for (int row = 0; row <= 2; row++) {
            for (int column = 4; column > 0; column -= 2) {
                sums[row] += x * row + column;
            }
        }
        return sums[0] + sums[1] + sums[2] + 18;
    }

    //> method Short::leavesEarly
    //> warmup [0, 0, 1]
    //> warmup [0, 0, 0, 0]
    //> after unroll_short_loops: no Loop
    //> run [0, 7, 7, 7] => 1
    //> run [0, 0, 0, 0, 1] => -1
    //> run [0, 0] => trap range_check then throw java.lang.ArrayIndexOutOfBoundsException
    static int leavesEarly(int[] values) {
        for (int i = 0; i < 4; i++) {
            if (values[i] != 0) {
                return i;
            }
        }
        return -1;
    }

    //> method Short::tooMany
    //> warmup 2
    //> after unroll_short_loops: Loop = 1
    static int tooMany(int x) {
        for (int i = 0; i < 9; i++) {
            x *= x + i;
        }
        return x;
    }
}
