import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.function.ToIntFunction;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Compiled loops over segments meet an arena that is closed, or another thread's. */
final class Segments {
    static final VectorSpecies<Integer> S = IntVector.SPECIES_PREFERRED;
    /** Freeing so much gives it back to the system, so that a late access faults. */
    static final long LARGE = 64 << 20;

    static int vectors(MemorySegment segment) {
        IntVector sum = IntVector.zero(S);
        for (long at = 0; at < segment.byteSize(); at += S.vectorByteSize()) {
            sum = sum.add(IntVector.fromMemorySegment(S, segment, at, ByteOrder.nativeOrder()));
        }
        return sum.reduceLanes(VectorOperators.ADD);
    }

    static int scalars(MemorySegment segment) {
        int sum = 0;
        for (long at = 0; at < segment.byteSize(); at += 4) {
            sum += segment.get(JAVA_INT, at);
        }
        return sum;
    }

    /** Sums until that fails. */
    static Thread reader(ToIntFunction<MemorySegment> sum, MemorySegment segment) {
        return Thread.ofPlatform().start(() -> {
            try {
                while (sum.applyAsInt(segment) == 0) {}
            } catch (RuntimeException e) {
                System.out.println(e.getClass().getSimpleName());
            }
        });
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println(S.vectorByteSize());
        ToIntFunction<MemorySegment> sum = args[0].equals("vectors") ? Segments::vectors : Segments::scalars;
        boolean isShared = args[1].equals("shared");
        Arena arena = isShared ? Arena.ofShared() : Arena.ofConfined();
        MemorySegment segment = arena.allocate(LARGE), start = segment.asSlice(0, 1024);
        for (int i = 0; i < 5000; i++) {
            sum.applyAsInt(start);
        }
        Thread reader = reader(sum, segment);
        if (isShared) {
            Thread.sleep(100);
            arena.close();
        }
        reader.join();
    }
}
