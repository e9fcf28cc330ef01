/** Spends its time at the bottom of a recursion, for a profiler or a debugger to look at. */
public class Walk {
    static int mix(int value) {
        return value * 31 ^ value >>> 7;
    }

    static int churn(int value) {
        for (int round = 0; round < 500; round++) {
            value = mix(value) + round;
        }
        return value;
    }

    static int descend(int depth, int value) {
        if (depth == 0) {
            return churn(value);
        }
        return descend(depth - 1, value) + 1;
    }

    public static void main(String[] args) {
        int value = 1;
        for (int walk = 0; walk < 500_000; walk++) {
            value = descend(6, value);
        }
        System.out.println(value);
    }
}
