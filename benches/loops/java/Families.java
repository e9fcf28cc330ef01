import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What is timed: each of the {@link Kernels} at three trip counts. */
final class Families {
    record Family(String name, boolean isBuiltIn, int... lengths) {}

    static final List<Family> ALL = List.of(new Family("loops", true, 7, 100, 100_000));
    static final List<String> FLAGS = List.of();
    static final double LEAST_SPEED = 0.9, LEAST_MEAN = LEAST_SPEED, MOST_BYTES = Double.POSITIVE_INFINITY;
    /** Each row is the median over so many pairs of VMs. */
    static final int PAIRS = 5;
    static final long LONGEST_WARM_UP_NANOS = 150_000_000;

    static Map<String, Operation> make(String family, int length) {
        return new LinkedHashMap<>(new Kernels(length, 1).all());
    }
}
