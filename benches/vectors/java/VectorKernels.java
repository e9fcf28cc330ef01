import static jdk.incubator.vector.VectorOperators.*;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import jdk.incubator.vector.*;

/** Kernels of the Vector API over {@code n} elements. Run by itself, it prints a checksum of each for many {@code n}. */
final class VectorKernels {
    interface Kernel extends Operation {
        @Override
        long run(int salt);
    }

    private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Short> SHORTS = ShortVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_PREFERRED;
    /** It has a byte for each int. */
    private static final VectorSpecies<Byte> FEW_BYTES = BYTES.withShape(VectorShape.forBitSize(Math.max(64, 8 * INTS.length())));
    private static final VectorShuffle<Integer> REVERSED = VectorShuffle.fromOp(INTS, i -> INTS.length() - 1 - i);
    private static final ByteVector DIGITS = ByteVector.fromArray(BYTES, "0123456789abcdef".repeat(4).getBytes(), 0);

    private final int n;
    private final byte[] text, byteResults;
    private final short[] shorts;
    private final int[] ints, indices, intResults;
    private final long[] longs;
    private final float[] floats, otherFloats, floatResults;
    private final double[] doubles, doubleResults;
    private final MemorySegment segment;

    /** The floating-point numbers are small and whole, so that the order of a sum does not matter. */
    VectorKernels(int n) {
        Random random = new Random(n);
        this.n = n;
        ints = random.ints(n, -1000, 1000).toArray();
        indices = random.ints(n, 0, Math.max(n, 1)).toArray();
        longs = random.longs(n).toArray();
        doubles = random.doubles(n, -2, 1).toArray();
        text = new byte[n];
        shorts = new short[n];
        floats = new float[n];
        otherFloats = new float[n];
        for (int i = 0; i < n; i++) {
            text[i] = (byte) (i == n - 3 ? '\n' : random.nextInt(' ', 127));
            shorts[i] = (short) random.nextInt();
            floats[i] = random.nextInt(8);
            otherFloats[i] = random.nextInt(8);
        }
        byteResults = new byte[n];
        intResults = new int[n];
        floatResults = new float[Math.max(n, 64)];
        doubleResults = new double[n];
        segment = Arena.global().allocate(4L * n).copyFrom(MemorySegment.ofArray(ints));
    }

    Map<String, Kernel> all() {
        Map<String, Kernel> all = new LinkedHashMap<>();
        all.put("dot product", salt -> (long) dot(floats, otherFloats));
        all.put("cosine", salt -> (long) cosine(floats, otherFloats));
        all.put("matrix tile", salt -> tile(floats, otherFloats, floatResults));
        all.put("masked tail", salt -> scale(salt, floats, otherFloats, floatResults));
        all.put("masked throughout", salt -> square(doubles, doubleResults));
        all.put("byte search", salt -> find(text, (byte) '\n'));
        all.put("count bytes", salt -> count(text, (byte) ('a' + (salt & 7))));
        all.put("lower case", salt -> lowerCase(text, byteResults));
        all.put("filter", salt -> filter(ints, salt, intResults));
        all.put("widening sum", salt -> widen(text));
        all.put("narrowing", salt -> quantize(floats, byteResults));
        all.put("shuffle", salt -> reverse(ints, intResults));
        all.put("table look-up", salt -> hexadecimal(text, byteResults));
        all.put("peak of shorts", salt -> peak(shorts));
        all.put("mix longs", salt -> mix(longs, salt));
        all.put("escape times", salt -> escapes(doubles));
        all.put("gather", salt -> gather(ints, indices));
        all.put("segment", salt -> sum(segment));
        return all;
    }

    static float dot(float[] a, float[] b) {
        FloatVector sums = FloatVector.zero(FLOATS);
        int i = 0;
        for (; i < FLOATS.loopBound(a.length); i += FLOATS.length()) {
            sums = FloatVector.fromArray(FLOATS, a, i).fma(FloatVector.fromArray(FLOATS, b, i), sums);
        }
        float sum = sums.reduceLanes(ADD);
        for (; i < a.length; i++) sum += a[i] * b[i];
        return sum;
    }

    static double cosine(float[] a, float[] b) {
        FloatVector products = FloatVector.zero(FLOATS), left = products, right = products;
        for (int i = 0; i < FLOATS.loopBound(a.length); i += FLOATS.length()) {
            FloatVector x = FloatVector.fromArray(FLOATS, a, i), y = FloatVector.fromArray(FLOATS, b, i);
            products = products.add(x.mul(y));
            left = left.add(x.mul(x));
            right = right.add(y.mul(y));
        }
        return 1e6 * products.reduceLanes(ADD) / Math.sqrt((double) left.reduceLanes(ADD) * right.reduceLanes(ADD));
    }

    /** Four rows of a product of matrices, one vector wide. */
    static long tile(float[] a, float[] b, float[] results) {
        int width = FLOATS.length(), depth = a.length / Math.max(width, 4);
        FloatVector first = FloatVector.zero(FLOATS), second = first, third = first, fourth = first;
        for (int k = 0; k < depth; k++) {
            FloatVector row = FloatVector.fromArray(FLOATS, b, k * width);
            first = row.fma(FloatVector.broadcast(FLOATS, a[k]), first);
            second = row.fma(FloatVector.broadcast(FLOATS, a[depth + k]), second);
            third = row.fma(FloatVector.broadcast(FLOATS, a[2 * depth + k]), third);
            fourth = row.fma(FloatVector.broadcast(FLOATS, a[3 * depth + k]), fourth);
        }
        first.intoArray(results, 0);
        second.intoArray(results, width);
        third.intoArray(results, 2 * width);
        fourth.intoArray(results, 3 * width);
        return 0;
    }

    static long scale(float factor, float[] a, float[] b, float[] results) {
        int i = 0;
        for (; i < FLOATS.loopBound(a.length); i += FLOATS.length()) {
            FloatVector.fromArray(FLOATS, a, i).mul(factor).add(FloatVector.fromArray(FLOATS, b, i)).intoArray(results, i);
        }
        VectorMask<Float> rest = FLOATS.indexInRange(i, a.length);
        FloatVector.fromArray(FLOATS, a, i, rest).mul(factor).add(FloatVector.fromArray(FLOATS, b, i, rest)).intoArray(results, i, rest);
        return 0;
    }

    static long square(double[] a, double[] results) {
        for (int i = 0; i < a.length; i += DOUBLES.length()) {
            VectorMask<Double> some = DOUBLES.indexInRange(i, a.length);
            DoubleVector x = DoubleVector.fromArray(DOUBLES, a, i, some);
            x.mul(x).neg().intoArray(results, i, some);
        }
        return 0;
    }

    static int find(byte[] text, byte wanted) {
        int i = 0;
        for (; i < BYTES.loopBound(text.length); i += BYTES.length()) {
            VectorMask<Byte> found = ByteVector.fromArray(BYTES, text, i).eq(wanted);
            if (found.anyTrue()) return i + found.firstTrue();
        }
        for (; i < text.length; i++) if (text[i] == wanted) return i;
        return -1;
    }

    static int count(byte[] text, byte wanted) {
        int count = 0;
        for (int i = 0; i < BYTES.loopBound(text.length); i += BYTES.length()) {
            count += ByteVector.fromArray(BYTES, text, i).eq(wanted).trueCount();
        }
        return count;
    }

    static long lowerCase(byte[] text, byte[] results) {
        for (int i = 0; i < BYTES.loopBound(text.length); i += BYTES.length()) {
            ByteVector letters = ByteVector.fromArray(BYTES, text, i);
            letters.add((byte) 32, letters.compare(GE, 'A').and(letters.compare(LE, 'Z'))).intoArray(results, i);
        }
        return 0;
    }

    static int filter(int[] a, int least, int[] results) {
        int kept = 0;
        for (int i = 0; i < INTS.loopBound(a.length); i += INTS.length()) {
            IntVector x = IntVector.fromArray(INTS, a, i);
            VectorMask<Integer> passes = x.compare(GT, least);
            x.compress(passes).intoArray(results, kept);
            kept += passes.trueCount();
        }
        return kept;
    }

    static int widen(byte[] a) {
        IntVector sums = IntVector.zero(INTS);
        for (int i = 0; i <= a.length - FEW_BYTES.length(); i += INTS.length()) {
            IntVector wide = (IntVector) ByteVector.fromArray(FEW_BYTES, a, i).convertShape(B2I, INTS, 0);
            sums = sums.add(wide.mul(wide));
        }
        return sums.reduceLanes(ADD);
    }

    static long quantize(float[] a, byte[] results) {
        for (int i = 0; i <= a.length - FEW_BYTES.length(); i += FLOATS.length()) {
            Vector<Integer> whole = FloatVector.fromArray(FLOATS, a, i).mul(12.5f).convert(F2I, 0);
            ((ByteVector) whole.castShape(FEW_BYTES, 0)).intoArray(results, i);
        }
        return 0;
    }

    static long reverse(int[] a, int[] results) {
        for (int i = 0; i < INTS.loopBound(a.length); i += INTS.length()) {
            IntVector.fromArray(INTS, a, i).rearrange(REVERSED).intoArray(results, a.length - i - INTS.length());
        }
        return 0;
    }

    static long hexadecimal(byte[] a, byte[] results) {
        for (int i = 0; i < BYTES.loopBound(a.length); i += BYTES.length()) {
            ByteVector.fromArray(BYTES, a, i).lanewise(LSHR, 4).selectFrom(DIGITS).intoArray(results, i);
        }
        return 0;
    }

    static int peak(short[] a) {
        ShortVector peaks = ShortVector.zero(SHORTS);
        for (int i = 0; i < SHORTS.loopBound(a.length); i += SHORTS.length()) {
            peaks = peaks.max(ShortVector.fromArray(SHORTS, a, i).abs());
        }
        return peaks.reduceLanes(MAX);
    }

    static long mix(long[] a, long seed) {
        LongVector state = LongVector.broadcast(LONGS, seed);
        for (int i = 0; i < LONGS.loopBound(a.length); i += LONGS.length()) {
            state = state.add(LongVector.fromArray(LONGS, a, i).mul(0x9e3779b97f4a7c15L)).lanewise(ROL, 31);
        }
        return state.reduceLanes(XOR);
    }

    /** How long the points of the real axis stay near the Mandelbrot set. */
    static long escapes(double[] points) {
        long total = 0;
        for (int i = 0; i < DOUBLES.loopBound(points.length); i += DOUBLES.length()) {
            DoubleVector c = DoubleVector.fromArray(DOUBLES, points, i), z = c;
            for (int round = 0; round < 8; round++) {
                VectorMask<Double> near = z.abs().lt(2);
                if (!near.anyTrue()) break;
                z = z.blend(z.mul(z).add(c), near);
                total += near.trueCount();
            }
        }
        return total;
    }

    static int gather(int[] table, int[] indices) {
        IntVector sums = IntVector.zero(INTS);
        for (int i = 0; i < INTS.loopBound(indices.length); i += INTS.length()) {
            sums = sums.add(IntVector.fromArray(INTS, table, 0, indices, i));
        }
        return sums.reduceLanes(ADD);
    }

    static int sum(MemorySegment segment) {
        IntVector sums = IntVector.zero(INTS);
        for (long at = 0; at <= segment.byteSize() - INTS.vectorByteSize(); at += INTS.vectorByteSize()) {
            sums = sums.add(IntVector.fromMemorySegment(INTS, segment, at, ByteOrder.nativeOrder()));
        }
        return sums.reduceLanes(ADD);
    }

    /** The argument is how often each runs on 300 elements first. */
    public static void main(String[] args) {
        Map<String, Long> sums = new LinkedHashMap<>();
        new VectorKernels(300).all().values().forEach(kernel -> {
            for (int salt = 0; salt < Integer.parseInt(args[0]); salt++) kernel.run(salt);
        });
        for (int n = 0; n < 3000; n += n < 140 ? 7 : n) {
            VectorKernels kernels = new VectorKernels(n);
            Object[] results = {kernels.byteResults, kernels.intResults, kernels.floatResults, kernels.doubleResults};
            kernels.all().forEach((name, kernel) -> sums.merge(name, kernel.run(kernels.n) + Arrays.deepHashCode(results), (a, b) -> 31 * a + b));
        }
        sums.forEach((name, sum) -> System.out.println(name + ": " + sum));
    }
}
