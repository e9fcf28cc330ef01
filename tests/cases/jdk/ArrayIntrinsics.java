import java.lang.reflect.Array;
import java.util.Arrays;

// Copies, clones, fills, comparisons and hashes of arrays must be right at every length around the widths of vectors and
// of inline copies, leave no old memory in a new array, and throw as their bytecode does.
public class ArrayIntrinsics {
    static final int WILD_CALLS = 400, CALLS = 17_000, LENGTHS = 71;
    static boolean wild;

    static class Sheep implements Cloneable {
        byte legs = 4;
        String name = "Dolly";

        Sheep copy() throws CloneNotSupportedException { return (Sheep) clone(); }

        @Override public int hashCode() { return legs + name.hashCode(); }
    }

    static class Ram extends Sheep {
        long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
        Object last = "horns";

        @Override public int hashCode() { return super.hashCode() + (int) (a + h) + last.hashCode(); }
    }

    static final byte[] BYTES = new byte[300];
    static final char[] CHARS = new char[300];
    static final short[] SHORTS = new short[300];
    static final int[] INTS = new int[300];
    static final long[] LONGS = new long[300];
    static final String[] WORDS = new String[300];
    static final Object[] OBJECTS = new Object[300];
    static final Sheep[] FLOCK = {new Sheep(), new Ram(), new Ram() { int tag = 9; }};
    static final Class<?>[] TYPES = {byte.class, String.class, long.class, char.class, int[].class, float.class};

    interface Test { long run(int i) throws Exception; }

    static long mix(long sum, long value) {
        long x = (sum + value + 1) * 0x9E3779B97F4A7C15L;
        return x ^ (x >>> 29);
    }

    static long random(long seed) { return mix(mix(seed, seed), 7); }

    // Runs `count` calls that throw nothing, so that the last ones are compiled, and then some with `wild` set.
    static void sweep(String name, int count, Test test) {
        long sum = 0;
        int thrown = 0;
        for (int i = 0; i < count + WILD_CALLS; i++) {
            wild = i >= count;
            try {
                sum = mix(sum, test.run(i));
            } catch (Exception e) {
                sum = mix(sum, e.getClass().getName().hashCode());
                thrown++;
            }
        }
        System.out.println(name + " " + sum + ", thrown " + thrown);
    }

    static int length(int i) { return wild && i % 5 == 0 ? -1 : i % 211 == 0 ? 130 + i % 140 : i % LENGTHS; }

    static int start(int i) { return wild && i % 3 == 0 ? 310 - i % 330 : i / LENGTHS % 9; }

    static long testOverlap(int i) {
        byte[] bytes = Arrays.copyOf(BYTES, length(i) + 9);
        System.arraycopy(bytes, start(i), bytes, 4, length(i));
        char[] chars = Arrays.copyOf(CHARS, length(i) / 2 + 9);
        System.arraycopy(chars, 4, chars, start(i), length(i) / 2);
        int[] ints = Arrays.copyOf(INTS, length(i) / 3 + 9);
        System.arraycopy(ints, start(i), ints, 4, length(i) / 3);
        System.arraycopy(LONGS, start(i), LONGS, 4, length(i) / 6);
        LONGS[i % 20] += i;
        System.arraycopy(bytes, 0, bytes, 2, 7);
        return mix(mix(Arrays.hashCode(bytes), Arrays.hashCode(chars)), Arrays.hashCode(ints)) + LONGS[4 + i % 12];
    }

    static long testNewTarget(int i) {
        byte[] padded = new byte[length(i) + i % 40];
        System.arraycopy(BYTES, start(i), padded, 0, length(i));
        short[] seen = new short[length(i) + 1];
        int before = seen[0];
        System.arraycopy(SHORTS, start(i), seen, 0, length(i));
        int[] tail = Arrays.copyOfRange(INTS, 290 + start(i), 290 + start(i) + length(i) / 3);
        return mix(mix(Arrays.hashCode(padded), Arrays.hashCode(seen.clone())), Arrays.hashCode(tail)) + before;
    }

    static long ends(Object[] array) {
        int n = array.length;
        return array.getClass().getName().length() + (n == 0 ? 0 : Arrays.hashCode(new Object[] {array[0], array[n / 2], array[n - 1]}));
    }

    static long testReferences(int i) {
        Object[] from = i % 2 == 0 ? WORDS : OBJECTS, part = Arrays.copyOfRange(from, 270 + start(i), 270 + start(i) + length(i));
        Object[] wider = new Object[length(i) + 2];
        System.arraycopy(from, start(i), wider, i % 3, length(i));
        return mix(mix(ends(part), ends(part.clone())), ends(Arrays.copyOf(part, i % 50))) + ends(wider);
    }

    static long testNarrowing(int i) {
        Object[] from = Arrays.copyOf(WORDS, length(i), Object[].class);
        String[] to = new String[from.length];
        if (wild && from.length > 2) from[2] = i;
        String first = to.length > 0 ? to[0] : null;
        try {
            System.arraycopy(from, 0, to, 0, from.length);
        } catch (ArrayStoreException e) {
            return ends(to) + (first == null ? 1 : 2);
        }
        return mix(ends(to), ends(Arrays.copyOf(from, i % 9, String[].class)));
    }

    static long testUnknown(int i) {
        Object from = i % 3 == 0 ? BYTES : i % 3 == 1 ? WORDS : LONGS;
        Class<?> type = wild && i % 7 == 0 ? void.class : TYPES[wild ? i % 6 : i % 3];
        Object to = Array.newInstance(type, length(i) + 2), empty = Array.newInstance(TYPES[i % 6], i % 30 + 1);
        System.arraycopy(from, start(i), wild && i % 11 == 0 ? "no array" : to, 1, length(i));
        return mix(Arrays.deepHashCode(new Object[] {to, empty}), ((int[]) Array.newInstance(int.class, 3))[2]);
    }

    static long testFill(int i) {
        int n = length(i), from = start(i);
        byte[] bytes = new byte[n + 10];
        char[] chars = new char[n / 2 + 10];
        int[] ints = new int[n / 3];
        double[] doubles = new double[n / 8 + 10];
        boolean[] flags = new boolean[n + 1];
        Arrays.fill(bytes, from, from + n, (byte) i);
        Arrays.fill(chars, from, from + n / 2, (char) -i);
        Arrays.fill(ints, -i);
        Arrays.fill(doubles, 1, wild ? n / 8 : 2 + n / 8, i / 3.0);
        Arrays.fill(flags, true);
        return mix(mix(Arrays.hashCode(bytes), Arrays.hashCode(chars)), Arrays.hashCode(ints)) + Arrays.hashCode(doubles) + (flags[n] ? 1 : 0);
    }

    static long testEquals(int i) {
        int n = length(i), changed = (int) (random(i) >>> 40) % (n + 3);
        byte[] bytes = Arrays.copyOf(BYTES, n), otherBytes = Arrays.copyOf(BYTES, changed == n + 2 ? n + 1 : n);
        char[] chars = Arrays.copyOf(CHARS, n), otherChars = wild && i % 2 == 0 ? null : chars.clone();
        if (changed < n) otherBytes[changed] ^= 1 << i % 8;
        if (changed < n && otherChars != null) otherChars[changed] ^= 1 << i % 16;
        // A hash in one header must not make the arrays differ.
        if (i % 4 == 0) bytes.hashCode();
        int equal = (Arrays.equals(bytes, otherBytes) ? 1 : 0) + (Arrays.equals(chars, otherChars) ? 2 : 0);
        return mix(equal, Arrays.mismatch(bytes, otherBytes)) + Arrays.compare(chars, otherChars);
    }

    static long testClasses(int i) throws Exception {
        Object a = FLOCK[i % 3].copy(), b = wild ? OBJECTS[i % 300] : FLOCK[i / 3 % 3];
        int tests = (a.getClass() == b.getClass() ? 1 : 0) + (a.getClass() == Ram.class ? 2 : 0)
                + ((Object) a.getClass() == int.class ? 4 : 0) + (a.getClass().isInstance(b) ? 8 : 0)
                + ((Object) a.getClass() == "Ram" ? 16 : 0);
        return mix(tests, a.hashCode()) + (Sheep.class.cast(i % 5 == 0 ? null : b) == null ? 0 : 32);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 300; i++) {
            INTS[i] = (int) (LONGS[i] = random(i));
            BYTES[i] = (byte) (SHORTS[i] = (short) (CHARS[i] = (char) INTS[i]));
            WORDS[i] = "w" + i;
            OBJECTS[i] = i % 2 == 0 ? i : WORDS[i];
        }
        sweep("overlap", CALLS, ArrayIntrinsics::testOverlap);
        sweep("new target", CALLS, ArrayIntrinsics::testNewTarget);
        sweep("references", CALLS, ArrayIntrinsics::testReferences);
        sweep("narrowing", CALLS, ArrayIntrinsics::testNarrowing);
        sweep("unknown", CALLS, ArrayIntrinsics::testUnknown);
        sweep("fill", CALLS, ArrayIntrinsics::testFill);
        sweep("equals", CALLS, ArrayIntrinsics::testEquals);
        sweep("classes", CALLS, ArrayIntrinsics::testClasses);
    }
}
