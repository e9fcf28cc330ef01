// A small loop with many rounds runs several for each test, and the loop itself does the rest.
class Rounds {
    //> method Rounds::hash
    //> warmup [1; 100]
    //> after unroll_loops: Loop = 2, Load(element int) = 9
    //> run [1..8] => 947656708
    //> run [1, 2] => 33
    static int hash(int[] values) {
        int hash = 0;
        for (int value : values) {
            hash = 31 * hash + value;
        }
        return hash;
    }

    //> method Rounds::atTheEndsOfTheType
    //> warmup 0, 100
    //> decided unrolled = 1
    //> run -2147483648, -2147483647 => 10L
    //> run 2147483640, 2147483646 => 2460L
    static long atTheEndsOfTheType(int start, int last) {
        long digits = 1;
        for (int i = start; i <= last; i++) {
            digits = 3 * digits + (i & 1);
        }
        return digits;
    }

    //> method Rounds::failsInTheMiddle
    //> warmup [0; 100], [0; 2]
    //> decided unrolled = 1
    //> run [0, 1, 1, 0, 1, 1, 5, 0, 0], [0, 0] => trap range_check then [2, 4]
    static int[] failsInTheMiddle(int[] keys, int[] counts) {
        try {
            for (int i = 0; i < keys.length; i++) {
                counts[keys[i]]++;
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return counts;
        }
        return counts;
    }
}
