package fuzz;

/** Runs a generated program round by round. It is never compiled or inlined, so the compiler cannot see through it. */
abstract class Harness {
    static final int ROUNDS = 96;
    /** Until this round the inputs are small, so that profiles mislead. */
    static final int TAME_ROUNDS = 32;

    private static final long[] INTEGERS = {
        0, 1 << 7, 1 << 8, 1 << 15, 1 << 16, 1L << 31, 1L << 32, 1L << 63, 32, 64, 1 << 30, 1L << 53, 1L << 62, 0,
    };
    private static final double[] FRACTIONS = {
        0, 1, 0.5, Double.NaN, Double.POSITIVE_INFINITY, Double.MIN_VALUE, Double.MAX_VALUE, Float.MIN_VALUE,
        Float.MAX_VALUE, 0x1p31, 0x1p63, 0x1p24 + 1, 2.5, 0.49999999999999994,
    };

    static int round;
    static long sum;
    static Object escaped;

    private static long random;
    private static int garbageBytes;
    private static int churns;
    private static int pendingGarbage;
    private static byte[] garbage;

    abstract void round();

    /** The one argument, if any, is the size of the garbage that brings on collections. */
    final void run(String[] arguments) {
        garbageBytes = arguments.length == 0 ? 0 : Integer.parseInt(arguments[0]);
        for (round = 0; round < ROUNDS; round++) {
            churns = 0;
            round();
            for (; pendingGarbage > 0; pendingGarbage -= 1 << 16) {
                garbage = new byte[1 << 16];
            }
            mix(Cell.digest(escaped, 2));
            churn();
            if (round % 32 == 31) {
                System.out.println(sum);
            }
        }
    }

    static void mix(long value) {
        sum = (sum ^ value ^ sum >>> 29) * 0x9e3779b97f4a7c15L + 1;
    }

    static void escape(Object object) {
        mix(Cell.digest(object, 1));
        escaped = object;
    }

    static int opaque(int value) {
        return value;
    }

    static Object opaque(Object object) {
        return object;
    }

    static void churn() {
        if (churns++ < 3) {
            garbage = new byte[garbageBytes];
        }
    }

    /** In a few rounds this makes every object old, and has the young generation collected before the round is summed up. */
    static void age() {
        if (garbageBytes > 0 && round % 27 == 14 && round > TAME_ROUNDS && pendingGarbage == 0) {
            System.gc();
            pendingGarbage = 6 << 20;
        }
    }

    static Cell young(int value) {
        return new Cell(value, round, null);
    }

    /** Tells exceptions apart without their messages, which differ among VMs. */
    static int kindOf(Throwable thrown) {
        return thrown instanceof Failure failure ? failure.code : thrown.getClass().getName().length();
    }

    static void seed(long seed) {
        random = seed;
    }

    private static long next() {
        random = random * 6364136223846793005L + 1442695040888963407L;
        return random ^ random >>> 32;
    }

    /** A number below the bound. */
    static int choice(int bound) {
        return (int) (next() >>> 33) % bound;
    }

    static long integer() {
        long bits = next();
        int kind = (int) (bits >>> 61);
        if (round < TAME_ROUNDS || kind < 2) {
            return (bits & 63) - 8;
        }
        if (kind < 5) {
            long near = INTEGERS[choice(INTEGERS.length)] + (bits & 3) - 2;
            return (bits & 4) == 0 ? near : -near;
        }
        return next() >> (kind == 5 ? bits : 0);
    }

    static double fraction() {
        if (round < TAME_ROUNDS || choice(4) != 0) {
            return integer() / 3.0;
        }
        return FRACTIONS[choice(FRACTIONS.length)] * (choice(2) * 2 - 1);
    }
}

final class Failure extends RuntimeException {
    final int code;

    Failure(int code) {
        this.code = code;
    }
}
