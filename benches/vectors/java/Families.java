import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What is timed: each of the {@link VectorKernels} on short and on long arrays. */
final class Families {
    record Family(String name, boolean isBuiltIn, int... lengths) {}

    static final List<Family> ALL = List.of(new Family("vectors", true, 203, 4099));
    static final List<String> FLAGS = List.of("--add-modules=jdk.incubator.vector");
    static final double LEAST_SPEED = 0.8, LEAST_MEAN = 1, MOST_BYTES = 0;
    /** Each row is the median over so many pairs of VMs. */
    static final int PAIRS = 5;
    static final long LONGEST_WARM_UP_NANOS = 1_000_000_000;

    static Map<String, Operation> make(String family, int length) {
        return new LinkedHashMap<>(new VectorKernels(length).all());
    }
}
