import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import jdk.incubator.vector.*;

/**
 * One set of inputs for the operations on vectors, and the program that runs them all.
 *
 * <p>Its arguments are the number of passes to warm up with, and the classes that have the operations. It prints a hash
 * of each operation's results, and whether that allocates once it is warm.
 */
final class Lanes {
    static final int SETS = 48, LENGTH = 80;
    private static final long[] EDGES = {
        0, 1, -1, 2, 7, 8, 15, 16, 31, 32, 63, 64, 127, -128, 255, 32767, -32768, 65535,
        Integer.MAX_VALUE, Integer.MIN_VALUE, 0xffffffffL, Long.MAX_VALUE, Long.MIN_VALUE
    };
    private static final double[] FLOAT_EDGES = {
        0.0, -0.0, 1, -1, 0.5, -2.5, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Float.MIN_VALUE,
        Float.MAX_VALUE, Double.MIN_VALUE, -Double.MAX_VALUE, 0x1p31, -0x1p31, 0x1p63, -0x1p63, 300.7, 0x1p31 - 1, 1e10
    };
    private static final double[] EXACT = {1, -1, 2, -2, 0.5, -0.5, 0.0, -0.0};
    private static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Three rows of any values, one without zeros, and one whose sums and products are exact in any order. */
    final byte[][] bytes = new byte[5][LENGTH];
    final short[][] shorts = new short[5][LENGTH];
    final int[][] ints = new int[5][LENGTH];
    final long[][] longs = new long[5][LENGTH];
    final float[][] floats = new float[5][LENGTH];
    final double[][] doubles = new double[5][LENGTH];
    final boolean[][] booleans = new boolean[2][LENGTH];
    final char[] chars = new char[LENGTH];
    final int[] places = new int[LENGTH];
    final MemorySegment offHeap = Arena.global().allocate(LENGTH), onHeap = MemorySegment.ofArray(longs[0]);
    final int number;
    final long bits;

    static final byte[] byteResults = new byte[LENGTH];
    static final short[] shortResults = new short[LENGTH];
    static final int[] intResults = new int[LENGTH];
    static final long[] longResults = new long[LENGTH];
    static final float[] floatResults = new float[LENGTH];
    static final double[] doubleResults = new double[LENGTH];
    static final boolean[] booleanResults = new boolean[LENGTH];
    static final char[] charResults = new char[LENGTH];
    static final MemorySegment offHeapResults = Arena.global().allocate(LENGTH);
    static final MemorySegment onHeapResults = MemorySegment.ofArray(byteResults);
    static Object escaped;
    /** Set for the last run of an operation, in which compiled code meets what it has not seen. */
    static boolean disturbs;

    Lanes(int set) {
        Random random = new Random(set);
        number = set < 20 ? set - 2 : random.nextInt(200) - 60;
        bits = set < 2 ? -set : random.nextLong();
        for (int i = 0; i < LENGTH; i++) {
            for (int row = 0; row < 3; row++) {
                boolean isEdge = random.nextInt(3) < set % 4;
                long integer = isEdge ? EDGES[random.nextInt(EDGES.length)] : random.nextLong() >> random.nextInt(64);
                double real = isEdge ? FLOAT_EDGES[random.nextInt(FLOAT_EDGES.length)] : integer * random.nextDouble();
                boolean repeats = row == 1 && random.nextInt(4) == 0;
                set(row, i, repeats ? longs[0][i] : integer, repeats ? doubles[0][i] : real);
            }
            set(3, i, longs[1][i] | 1, doubles[1][i]);
            set(4, i, longs[0][i] | set % 2, set == 7 ? -0.0 : EXACT[random.nextInt(set % 2 == 0 ? 6 : 8)]);
            booleans[0][i] = random.nextInt(4) < set % 5;
            booleans[1][i] = random.nextBoolean();
            chars[i] = (char) longs[0][i];
            places[i] = random.nextInt(LENGTH - 8);
            offHeap.set(ValueLayout.JAVA_BYTE, i, (byte) random.nextInt());
        }
    }

    private void set(int row, int i, long integer, double real) {
        bytes[row][i] = (byte) integer;
        shorts[row][i] = (short) integer;
        ints[row][i] = (int) integer;
        longs[row][i] = integer;
        floats[row][i] = (float) real;
        doubles[row][i] = real;
    }

    static void put(ByteVector v) { v.intoArray(byteResults, 1); }
    static void put(ShortVector v) { v.intoArray(shortResults, 1); }
    static void put(IntVector v) { v.intoArray(intResults, 1); }
    static void put(LongVector v) { v.intoArray(longResults, 1); }
    static void put(FloatVector v) { v.intoArray(floatResults, 1); }
    static void put(DoubleVector v) { v.intoArray(doubleResults, 1); }
    static void put(long number) { longResults[0] = 31 * longResults[0] + number; }
    static void put(double number) { doubleResults[0] = number; }
    static void put(boolean truth) { put(truth ? 1 : 2); }

    /** The compiler is told not to inline this. */
    static void pause(Runnable disturbance) {
        if (disturbs) {
            disturbance.run();
        }
    }

    private static long takeResults() {
        long hash = Arrays.hashCode(new int[] {
            Arrays.hashCode(byteResults), Arrays.hashCode(shortResults), Arrays.hashCode(intResults),
            Arrays.hashCode(floatResults), Arrays.hashCode(doubleResults), Arrays.hashCode(booleanResults),
            Arrays.hashCode(charResults), offHeapResults.asByteBuffer().hashCode(), String.valueOf(escaped).hashCode()
        });
        for (long result : longResults) {
            hash = 1_000_003 * hash + result;
        }
        Arrays.fill(byteResults, (byte) 5);
        Arrays.fill(shortResults, (short) 5);
        Arrays.fill(intResults, 5);
        Arrays.fill(longResults, 5);
        Arrays.fill(floatResults, 5);
        Arrays.fill(doubleResults, 5);
        Arrays.fill(booleanResults, false);
        Arrays.fill(charResults, 'x');
        offHeapResults.fill((byte) 5);
        escaped = null;
        return hash;
    }

    /** The last set is disturbed. */
    private static long hash(Consumer<Lanes> operation, List<Lanes> sets) {
        takeResults();
        long hash = 0;
        for (Lanes set : sets) {
            disturbs = set == sets.getLast();
            try {
                operation.accept(set);
            } catch (RuntimeException e) {
                escaped = e.getClass().getName();
            }
            hash = 31 * hash + takeResults();
        }
        disturbs = false;
        return hash;
    }

    private static long allocatedBy(Consumer<Lanes> operation, Lanes[] sets) {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        for (Lanes set : sets) {
            try {
                operation.accept(set);
            } catch (RuntimeException e) {
                continue;
            }
        }
        return THREADS.getCurrentThreadAllocatedBytes() - before;
    }

    public static void main(String[] args) throws Exception {
        List<Lanes> sets = IntStream.range(0, SETS).mapToObj(Lanes::new).toList();
        Lanes[] all = sets.toArray(Lanes[]::new);
        for (String name : Arrays.asList(args).subList(1, args.length)) {
            Map<String, Consumer<Lanes>> operations = new LinkedHashMap<>();
            Class.forName(name).getDeclaredMethod("addAll", Map.class).invoke(null, operations);
            operations.forEach((operation, code) -> {
                long bytes = 0;
                for (int pass = 0; pass < Integer.parseInt(args[0]); pass++) {
                    bytes = allocatedBy(code, all);
                }
                System.out.println(name + " " + operation + " " + hash(code, sets) + (bytes > 0 ? " allocates" : ""));
            });
        }
    }
}
