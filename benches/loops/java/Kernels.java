import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;

/** Small loops of different shapes, each with {@code n} trips. Run by itself, it prints a checksum of each for many {@code n}. */
final class Kernels {
    interface Kernel extends Operation {
        @Override
        long run(int salt);
    }

    private final int n;
    private final byte[] bytes, otherBytes, byteResults;
    private final short[] shorts, otherShorts, shortResults;
    private final char[] chars, charResults;
    private final int[] ints, otherInts, intResults, sameInts, indices, table = new int[256];
    private final long[] longs, otherLongs, longResults;
    private final float[] floats, otherFloats, floatResults;
    private final double[] doubles, otherDoubles, doubleResults;
    private final String[] strings;
    private long total;

    Kernels(int n, long seed) {
        Random random = new Random(seed);
        int room = 3 * n + 2;
        this.n = n;
        random.nextBytes(bytes = new byte[room]);
        random.nextBytes(otherBytes = new byte[room]);
        ints = random.ints(room).toArray();
        otherInts = random.ints(room, -1000, 1000).toArray();
        sameInts = ints.clone();
        indices = random.ints(room, 0, Math.max(n, 1)).toArray();
        longs = random.longs(room).toArray();
        otherLongs = random.longs(room).toArray();
        doubles = random.doubles(room, -100, 100).toArray();
        otherDoubles = random.doubles(room, 1, 2).toArray();
        byteResults = new byte[room];
        shorts = new short[room];
        otherShorts = new short[room];
        shortResults = new short[room];
        chars = new char[room];
        charResults = new char[room];
        intResults = new int[room];
        longResults = new long[room];
        floats = new float[room];
        otherFloats = new float[room];
        floatResults = new float[room];
        doubleResults = new double[room];
        strings = new String[room];
        for (int i = 0; i < room; i++) {
            shorts[i] = (short) random.nextInt();
            otherShorts[i] = (short) random.nextInt();
            chars[i] = (char) random.nextInt('A', 'z');
            floats[i] = random.nextFloat(-100, 100);
            otherFloats[i] = random.nextFloat(1, 2);
            strings[i] = "a few words".substring(i % 8);
        }
        Arrays.setAll(table, i -> random.nextInt());
    }

    Map<String, Kernel> all() {
        Map<String, Kernel> all = new LinkedHashMap<>();
        all.put("add ints", salt -> {
            for (int i = 0; i < n; i++) intResults[i] = ints[i] + otherInts[i];
            return 0;
        });
        all.put("update in place", salt -> {
            for (int i = 0; i < n; i++) intResults[i] += ints[i] * salt;
            return 0;
        });
        all.put("axpy", salt -> {
            for (int i = 0; i < n; i++) doubleResults[i] += 0.5 * doubles[i];
            return 0;
        });
        all.put("polynomial", salt -> {
            for (int i = 0; i < n; i++) floatResults[i] = ((floats[i] * 0.25f + 1.5f) * floats[i] - 2) * floats[i] + 7;
            return 0;
        });
        all.put("root and quotient", salt -> {
            for (int i = 0; i < n; i++) doubleResults[i] = Math.sqrt(otherDoubles[i]) / doubles[i];
            return 0;
        });
        all.put("xor bytes", salt -> {
            for (int i = 0; i < n; i++) byteResults[i] = (byte) (bytes[i] ^ otherBytes[i]);
            return 0;
        });
        all.put("average bytes", salt -> {
            for (int i = 0; i < n; i++) byteResults[i] = (byte) (((bytes[i] & 0xff) + (otherBytes[i] & 0xff) + 1) >> 1);
            return 0;
        });
        all.put("scale shorts", salt -> {
            for (int i = 0; i < n; i++) shortResults[i] = (short) (shorts[i] * 3 + (otherShorts[i] >> 2));
            return 0;
        });
        all.put("mix longs", salt -> {
            for (int i = 0; i < n; i++) longResults[i] = (longs[i] ^ longs[i] >>> 31) * 0x9e3779b97f4a7c15L;
            return 0;
        });
        all.put("divide by a constant", salt -> {
            for (int i = 0; i < n; i++) intResults[i] = ints[i] / 10;
            return 0;
        });
        all.put("rotate and swap", salt -> {
            for (int i = 0; i < n; i++) intResults[i] = Integer.rotateLeft(Integer.reverseBytes(ints[i]), 5) >> salt;
            return 0;
        });
        all.put("fill", salt -> {
            for (int i = 0; i < n; i++) intResults[i] = salt;
            return 0;
        });
        all.put("copy", salt -> {
            for (int i = 0; i < n; i++) longResults[i] = longs[i];
            return 0;
        });
        all.put("shift down", salt -> {
            for (int i = 0; i < n; i++) intResults[i] = intResults[i + 1];
            return intResults[n] = salt;
        });
        all.put("shift up", salt -> {
            for (int i = n; i > 0; i--) intResults[i] = intResults[i - 1];
            return intResults[0] = salt;
        });
        all.put("reverse", salt -> {
            for (int i = 0; i < n; i++) charResults[i] = chars[n - 1 - i];
            return 0;
        });
        all.put("ramp", salt -> {
            for (int i = 0; i < n; i++) intResults[i] = 3 * i + salt;
            return 0;
        });
        all.put("stencil", salt -> {
            for (int i = 1; i <= n; i++) floatResults[i] = (floats[i - 1] + floats[i] + floats[i + 1]) * 0.33f;
            return 0;
        });
        all.put("widen", salt -> {
            for (int i = 0; i < n; i++) floatResults[i] = (bytes[i] & 0xff) * otherFloats[i];
            return 0;
        });
        all.put("narrow", salt -> {
            for (int i = 0; i < n; i++) shortResults[i] = (short) (doubles[i] * 1000);
            return 0;
        });
        all.put("clamp", salt -> {
            for (int i = 0; i < n; i++) byteResults[i] = (byte) Math.min(Math.max(otherInts[i], 0), 255);
            return 0;
        });
        all.put("rectify", salt -> {
            for (int i = 0; i < n; i++) floatResults[i] = floats[i] > 0 ? floats[i] : floats[i] * 0.01f;
            return 0;
        });
        all.put("upper case", salt -> {
            for (int i = 0; i < n; i++) charResults[i] = chars[i] >= 'a' && chars[i] <= 'z' ? (char) (chars[i] - 32) : chars[i];
            return 0;
        });
        all.put("store if", salt -> {
            for (int i = 0; i < n; i++) if (otherInts[i] > 0) intResults[i] = ints[i];
            return 0;
        });
        all.put("complex product", salt -> {
            for (int i = 0; i < 2 * n; i += 2) {
                float a = floats[i], b = floats[i + 1], c = otherFloats[i], d = otherFloats[i + 1];
                floatResults[i] = a * c - b * d;
                floatResults[i + 1] = a * d + b * c;
            }
            return 0;
        });
        all.put("grey", salt -> {
            for (int i = 0, at = 0; i < n; i++, at += 3) {
                byteResults[i] = (byte) (77 * (bytes[at] & 0xff) + 150 * (bytes[at + 1] & 0xff) + 29 * (bytes[at + 2] & 0xff) >> 8);
            }
            return 0;
        });
        all.put("sum", salt -> {
            int sum = 0;
            for (int i = 0; i < n; i++) sum += ints[i];
            return sum;
        });
        all.put("sum into a field", salt -> {
            for (int i = 0; i < n; i++) total += ints[i];
            return total;
        });
        all.put("dot of shorts", salt -> {
            int sum = 0;
            for (int i = 0; i < n; i++) sum += shorts[i] * otherShorts[i];
            return sum;
        });
        all.put("dot of doubles", salt -> {
            double sum = 0;
            for (int i = 0; i < n; i++) sum += doubles[i] * otherDoubles[i];
            return Double.doubleToLongBits(sum);
        });
        all.put("least and greatest", salt -> {
            int least = Integer.MAX_VALUE, greatest = Integer.MIN_VALUE;
            for (int i = 0; i < n; i++) {
                least = Math.min(least, ints[i]);
                if (ints[i] > greatest) greatest = ints[i];
            }
            return (long) greatest - least;
        });
        all.put("greatest float", salt -> {
            float greatest = Float.NEGATIVE_INFINITY;
            for (int i = 0; i < n; i++) greatest = Math.max(greatest, floats[i]);
            return Float.floatToIntBits(greatest);
        });
        all.put("count if", salt -> {
            int count = 0;
            for (int i = 0; i < n; i++) if (bytes[i] > otherBytes[i]) count++;
            return count;
        });
        all.put("count bits", salt -> {
            int count = 0;
            for (int i = 0; i < n; i++) count += Long.bitCount(longs[i] ^ otherLongs[i]);
            return count;
        });
        all.put("long counter", salt -> {
            long sum = 0, start = 5_000_000_000L + salt;
            for (long at = start; at < start + n; at++) sum += longs[(int) (at - start)] ^ at;
            return sum;
        });
        all.put("search", salt -> {
            for (int i = 0; i < n; i++) if (chars[i] == ' ' || i == n - 1 - (salt & 1)) return i;
            return -1;
        });
        all.put("mismatch", salt -> {
            int i = 0;
            while (i < n && ints[i] == sameInts[i]) i++;
            return i;
        });
        all.put("hash", salt -> {
            int hash = salt;
            for (int i = 0; i < n; i++) hash = 31 * hash + chars[i];
            return hash;
        });
        all.put("table checksum", salt -> {
            int crc = salt;
            for (int i = 0; i < n; i++) crc = table[(crc ^ bytes[i]) & 0xff] ^ crc >>> 8;
            return crc;
        });
        all.put("translate", salt -> {
            for (int i = 0; i < n; i++) intResults[i] = table[bytes[i] & 0xff];
            return 0;
        });
        all.put("prefix sum", salt -> {
            for (int i = 1; i <= n; i++) intResults[i] = intResults[i - 1] + otherInts[i];
            return 0;
        });
        all.put("histogram", salt -> {
            for (int i = 0; i < n; i++) intResults[indices[i]]++;
            return 0;
        });
        all.put("gather", salt -> {
            long sum = 0;
            for (int i = 0; i < n; i++) sum += longs[indices[i]];
            return sum;
        });
        all.put("filter", salt -> {
            int found = 0;
            for (int i = 0; i < n; i++) if (otherInts[i] > 900) intResults[found++] = i;
            return found;
        });
        all.put("by a flag", salt -> {
            boolean adds = (salt & 1) == 0;
            for (int i = 0; i < n; i++) {
                if (adds) longResults[i] += longs[i];
                else longResults[i] -= otherLongs[i];
            }
            return 0;
        });
        all.put("lengths of strings", salt -> {
            int sum = 0;
            for (int i = 0; i < n; i++) sum += strings[i].length();
            return sum;
        });
        return all;
    }

    private long checksum() {
        return Arrays.deepHashCode(
                new Object[] {byteResults, shortResults, charResults, intResults, longResults, floatResults, doubleResults});
    }

    /** The argument is how often each runs with 300 trips first. */
    public static void main(String[] args) {
        Map<String, Long> sums = new LinkedHashMap<>();
        new Kernels(300, 0).all().values().forEach(kernel -> {
            for (int salt = 0; salt < Integer.parseInt(args[0]); salt++) kernel.run(salt);
        });
        for (int n = 0; n < 30_000; n += n < 140 ? 1 : n) {
            Kernels kernels = new Kernels(n, n);
            int salt = n;
            kernels.all().forEach((name, kernel) -> sums.merge(name, kernel.run(salt) + kernels.checksum(), (a, b) -> 31 * a + b));
        }
        sums.forEach((name, sum) -> System.out.println(name + ": " + sum));
    }
}
