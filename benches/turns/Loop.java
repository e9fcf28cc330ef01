import java.util.function.LongSupplier;

/**
 * Repeats one operation. Each operation gets its own copy of this class, so that the call in the loop is inlined. As in
 * JMH, the loop reads a volatile field, so that neither compiler unrolls it or takes work out of it.
 */
final class Loop implements LongSupplier {
    static final int REPEATS = 64;

    private final Operation operation;
    private volatile int repeats = REPEATS;

    Loop(Operation operation) {
        this.operation = operation;
    }

    @Override
    public long getAsLong() {
        long sum = 0;
        try {
            for (int i = 0; i < repeats; i++) {
                sum += operation.run(i);
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
        return sum;
    }
}
