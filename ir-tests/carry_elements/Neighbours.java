// What one round stores, the next gets in a register.
class Neighbours {
    //> method Neighbours::prefixSums
    //> warmup [0; 10]
    //> decided eliminated (the round before) = 1
    //> match carry_elements
    //> check Loop
    //> check Load(element byte)
    //> not Load(element byte)
    //> check Store(element byte)
    //> run [100, 100, 100] => [100, -56, 44]
    //> run [] => []
    static byte[] prefixSums(byte[] values) {
        for (int i = 1; i < values.length; i++) {
            values[i] += values[i - 1];
        }
        return values;
    }

    //> method Neighbours::anotherStoreComesBetween
    //> warmup [0; 10], 0
    //> decided eliminated (the round before) = 0
    //> run [1, 1, 1, 1], 1 => [1, 9, 10, 11]
    static int[] anotherStoreComesBetween(int[] values, int at) {
        for (int i = 1; i < values.length; i++) {
            values[i] += values[i - 1];
            values[at] = 9;
        }
        return values;
    }
}
