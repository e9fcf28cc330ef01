import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The operations. Each family runs in VMs of its own for each length, so that profiles are those of that length. */
final class Families {
    interface Maker {
        void add(Families to) throws Exception;
    }

    record Family(String name, boolean isBuiltIn, Maker maker, int... lengths) {}

    static final List<Family> ALL = List.of(
            new Family("copies", true, Families::copies, 12, 1000),
            new Family("classes", true, Families::classes, 1),
            new Family("memory", true, Families::memory, 1),
            new Family("numbers", true, Families::numbers, 1),
            new Family("strings", true, Families::strings, 12, 1000),
            new Family("arrays", true, Families::arrays, 12, 1000),
            new Family("stubs", true, Families::stubs, 64, 2048),
            new Family("java", false, Families::leftAsJava, 64));
    static final List<String> FLAGS = List.of();
    static final double LEAST_SPEED = 0.8, LEAST_MEAN = LEAST_SPEED, MOST_BYTES = Double.POSITIVE_INFINITY;
    /** Each row is the median over so many pairs of VMs. */
    static final int PAIRS = 3;
    static final long LONGEST_WARM_UP_NANOS = 1_500_000_000;

    static class Cell implements Cloneable {
        int count;
        byte tiny;
        Object owner = "owner";

        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    static final class WideCell extends Cell {
        long total;
    }

    private static final VarHandle COUNT = field("count", int.class), TINY = field("tiny", byte.class);
    private static final VarHandle INT_VIEW = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final int INPUTS = 8;

    /** Makes a result escape. */
    static Object kept;

    private final Map<String, Operation> operations = new LinkedHashMap<>();
    private final Random random = new Random(1);
    private final int length;

    private Families(int length) {
        this.length = length;
    }

    static Map<String, Operation> make(String name, int length) throws Exception {
        Families made = new Families(length);
        ALL.stream().filter(family -> family.name().equals(name)).findFirst().orElseThrow().maker().add(made);
        return made.operations;
    }

    private static VarHandle field(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(Cell.class, name, type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static long keep(Object result) {
        kept = result;
        return 0;
    }

    private void add(String name, Operation operation) {
        operations.put(name, operation);
    }

    /** An input for each repetition. They are a few different ones, whose lengths are up to 3 less than the family's. */
    private <T> T[] inputs(IntFunction<T[]> newArray, IntFunction<T> ofLength) {
        T[] inputs = newArray.apply(Loop.REPEATS);
        Arrays.setAll(inputs, i -> i < INPUTS ? ofLength.apply(length - i % 4) : inputs[i % INPUTS]);
        return inputs;
    }

    private byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }

    private String letters(int count) {
        return new String(random.ints(count, 'a', 'y').toArray(), 0, count);
    }

    private void copies() {
        byte[][] bytes = inputs(byte[][]::new, this::bytes);
        int[][] ints = inputs(int[][]::new, int[]::new);
        Object[][] objects = inputs(Object[][]::new, n -> letters(n).chars().mapToObj(Character::toString).toArray());
        Object[] unknown = Arrays.copyOf(ints, ints.length, Object[].class), unknownTarget = {new int[length]};
        byte[] byteTarget = new byte[length];
        Object[] objectTarget = new Object[length];
        String[] narrowTarget = new String[length];
        int count = length - 3;
        add("arraycopy bytes", i -> {
            System.arraycopy(bytes[i], 0, byteTarget, 0, bytes[i].length);
            return 0;
        });
        add("arraycopy references", i -> {
            System.arraycopy(objects[i], 0, objectTarget, 1, count);
            return 0;
        });
        add("arraycopy with checks", i -> {
            System.arraycopy(objects[i], 0, narrowTarget, 1, count);
            return 0;
        });
        add("arraycopy of unknown arrays", i -> {
            System.arraycopy(unknown[i], 0, unknownTarget[0], 1, count);
            return 0;
        });
        add("copyOf bytes", i -> keep(Arrays.copyOf(bytes[i], 2 * count)));
        add("copyOf references", i -> keep(Arrays.copyOf(objects[i], 2 * count)));
        add("copyOfRange ints", i -> keep(Arrays.copyOfRange(ints[i], 1, count)));
        add("clone ints", i -> keep(ints[i].clone()));
        add("clone references", i -> keep(objects[i].clone()));
        add("newInstance", i -> keep(Array.newInstance(objects[i][0].getClass(), count)));
    }

    private void classes() {
        Cell[] cells = inputs(Cell[]::new, n -> n % 2 == 0 ? new Cell() : new WideCell());
        Class<?>[] classes = inputs(Class<?>[]::new, n -> n % 2 == 0 ? Cell.class : Object.class);
        int[] limits = random.ints(Loop.REPEATS, 100, 200).toArray();
        add("getClass", i -> cells[i].getClass() == cells[i >> 1].getClass() ? 1 : 0);
        add("isInstance", i -> classes[i].isInstance(cells[i]) ? 1 : 0);
        add("cast", i -> ((Cell) classes[i].cast(cells[i])).count);
        add("isAssignableFrom", i -> classes[i].isAssignableFrom(classes[i >> 1]) ? 1 : 0);
        add("identityHashCode", i -> System.identityHashCode(cells[i]));
        add("clone", i -> keep(cells[i].copy()));
        add("checkIndex", i -> Objects.checkIndex(limits[i] - 100, limits[i >> 1]));
        add("getCallerClass", i -> keep(MethodHandles.lookup()));
    }

    private void memory() {
        Cell[] cells = inputs(Cell[]::new, n -> new Cell());
        byte[][] arrays = inputs(byte[][]::new, n -> bytes(100));
        ByteBuffer[] heap = inputs(ByteBuffer[]::new, n -> ByteBuffer.allocate(100));
        ByteBuffer[] direct = inputs(ByteBuffer[]::new, n -> ByteBuffer.allocateDirect(100));
        MemorySegment[] segments = inputs(MemorySegment[]::new, n -> Arena.global().allocate(1000, 8));
        AtomicInteger counter = new AtomicInteger();
        AtomicReference<Object> reference = new AtomicReference<>();
        add("field handle", i -> (int) COUNT.get(cells[i]));
        add("array view", i -> (int) INT_VIEW.get(arrays[i], i));
        add("heap buffer", i -> heap[i].putInt(i, i).getLong(i));
        add("direct buffer", i -> direct[i].putInt(i, i).getInt(i + 8));
        add("segment", i -> segments[i].getAtIndex(JAVA_INT, i));
        add("getAndAdd", counter::getAndAdd);
        add("getAndSet", i -> reference.getAndSet(cells[i]) == null ? 1 : 0);
        add("compareAndSet of a byte", i -> TINY.compareAndSet(cells[i], (byte) 0, (byte) 0) ? 1 : 0);
        add("copyMemory", i -> direct[i].get(0, arrays[i]).capacity());
        add("setMemory", i -> segments[i].fill((byte) i).byteSize());
    }

    private void numbers() {
        double[] reals = random.doubles(Loop.REPEATS, -1000, 1000).toArray();
        long[] longs = random.longs(Loop.REPEATS).toArray();
        int[] ints = random.ints(Loop.REPEATS, 1, 30_000).toArray();
        add("sqrt", i -> (long) Math.sqrt(ints[i]));
        add("fma", i -> (long) Math.fma(reals[i], reals[i >> 1], 0.5));
        add("floor and ceil and rint", i -> (long) (Math.floor(reals[i]) + Math.ceil(reals[i]) + Math.rint(reals[i])));
        add("round", i -> Math.round(reals[i]));
        add("min and max", i -> (long) Math.min(Math.max(reals[i], -500), reals[63 - i]));
        add("exact", i -> Math.addExact(Math.multiplyExact((long) ints[i], longs[i] >> 20), Math.subtractExact(ints[i], i)));
        add("multiplyHigh", i -> Math.multiplyHigh(longs[i], longs[i >> 1]) + Math.unsignedMultiplyHigh(longs[i], i));
        add("bit counts", i -> Long.bitCount(longs[i]) + Long.numberOfLeadingZeros(longs[i]));
        add("reverseBytes", i -> Long.reverseBytes(longs[i]) + Integer.reverseBytes(ints[i]));
        add("compress and expand", i -> Long.expand(Long.compress(longs[i], longs[i >> 1]), longs[i]));
        add("compareUnsigned", i -> Long.compareUnsigned(longs[i], longs[i >> 1]));
        add("divideUnsigned", i -> Long.divideUnsigned(longs[i], ints[i]) + Integer.remainderUnsigned(-i, ints[i]));
    }

    private void strings() {
        String[] texts = inputs(String[]::new, n -> letters(n - 3) + "xyz");
        String[] wide = inputs(String[]::new, n -> "\u0416" + letters(n - 4) + "xyz");
        String[] twins = Arrays.stream(texts).map(text -> new String(text.toCharArray())).toArray(String[]::new);
        String[] wideTwins = Arrays.stream(wide).map(text -> text.replace('z', 'y')).toArray(String[]::new);
        char[][] characters = inputs(char[][]::new, n -> letters(n).toCharArray());
        byte[][] ascii = inputs(byte[][]::new, n -> letters(n).getBytes(ISO_8859_1));
        char[] target = new char[length];
        add("equals", i -> texts[i].equals(twins[i]) ? 1 : 0);
        add("compareTo", i -> texts[i].compareTo(twins[i]));
        add("compareTo UTF-16", i -> wide[i].compareTo(wideTwins[i]));
        add("indexOf a character", i -> texts[i].indexOf('z'));
        add("indexOf a string", i -> texts[i].indexOf("xyz"));
        add("indexOf UTF-16", i -> wide[i].indexOf("xyz"));
        add("charAt UTF-16", i -> wide[i].charAt(i & 7));
        add("inflate", i -> {
            texts[i].getChars(0, texts[i].length(), target, 0);
            return 0;
        });
        add("compress", i -> keep(new String(characters[i])));
        add("decode UTF-8", i -> keep(new String(ascii[i], UTF_8)));
        add("encode ISO-8859-1", i -> keep(wide[i].getBytes(ISO_8859_1)));
        add("concatenate", i -> keep(texts[i] + twins[i]));
    }

    private void arrays() {
        byte[][] bytes = inputs(byte[][]::new, this::bytes);
        byte[][] twins = Arrays.stream(bytes).map(byte[]::clone).toArray(byte[][]::new);
        int[][] ints = inputs(int[][]::new, n -> random.ints(n).toArray());
        int[][] targets = inputs(int[][]::new, int[]::new);
        add("equals", i -> Arrays.equals(bytes[i], twins[i]) ? 1 : 0);
        add("mismatch", i -> Arrays.mismatch(bytes[i], twins[i]));
        add("hashCode of bytes", i -> Arrays.hashCode(bytes[i]));
        add("hashCode of ints", i -> Arrays.hashCode(ints[i]));
        add("fill", i -> {
            Arrays.fill(targets[i], i);
            return 0;
        });
        add("sort", i -> {
            System.arraycopy(ints[i], 0, targets[i], 0, ints[i].length);
            Arrays.sort(targets[i]);
            return 0;
        });
    }

    private void stubs() throws Exception {
        byte[] data = bytes(length), target = new byte[2 * length + 32], text = Base64.getEncoder().encode(data);
        CRC32 crc = new CRC32();
        CRC32C castagnoli = new CRC32C();
        Adler32 adler = new Adler32();
        add("CRC32", i -> {
            crc.update(data, 0, data.length);
            return 0;
        });
        add("CRC32C", i -> {
            castagnoli.update(data, 0, data.length);
            return 0;
        });
        add("Adler32", i -> {
            adler.update(data, 0, data.length);
            return 0;
        });
        for (String name : List.of("MD5", "SHA-1", "SHA-256", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            add(name, i -> digest.digest(data)[0]);
        }
        for (String mode : List.of("ECB", "CBC", "CTR")) {
            Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(16), "AES"));
            add("AES-" + mode, i -> cipher.update(data, 0, data.length, target));
        }
        Cipher galois = Cipher.getInstance("AES/GCM/NoPadding"), chacha = Cipher.getInstance("ChaCha20-Poly1305");
        SecretKeySpec aesKey = new SecretKeySpec(bytes(16), "AES"), chachaKey = new SecretKeySpec(bytes(32), "ChaCha20");
        byte[][] nonces = inputs(byte[][]::new, n -> bytes(12));
        add("AES-GCM", i -> {
            galois.init(Cipher.ENCRYPT_MODE, aesKey, new GCMParameterSpec(128, nonces[i]));
            return galois.doFinal(data, 0, data.length, target);
        });
        add("ChaCha20-Poly1305", i -> {
            chacha.init(Cipher.ENCRYPT_MODE, chachaKey, new IvParameterSpec(nonces[i]));
            return chacha.doFinal(data, 0, data.length, target);
        });
        add("Base64 encode", i -> Base64.getEncoder().encode(data, target));
        add("Base64 decode", i -> Base64.getDecoder().decode(text, target));
        BigInteger x = new BigInteger(length, random), y = new BigInteger(length, random).setBit(0);
        add("BigInteger multiply", i -> keep(x.multiply(y)));
        add("BigInteger modPow", i -> keep(x.modPow(BigInteger.valueOf(65537), y)));
    }

    private void leftAsJava() {
        double[] reals = random.doubles(Loop.REPEATS, -1000, 1000).toArray();
        int[] ints = random.ints(Loop.REPEATS).toArray();
        String[] texts = inputs(String[]::new, n -> letters(n % 8));
        Object[] mixed = inputs(Object[]::new, n -> List.of(new Object(), new Cell(), "text", 5).get(n % 4));
        add("copySign and signum", i -> (long) Math.copySign(Math.signum(reals[i]), reals[i >> 1]));
        add("reverse", i -> Integer.reverse(ints[i]));
        add("doubleToLongBits", i -> Double.doubleToLongBits(reals[i]));
        add("virtual hashCode", i -> mixed[i].hashCode());
        add("notify", i -> {
            synchronized (mixed[i]) {
                mixed[i].notify();
            }
            return 0;
        });
        add("StringBuilder chain", i -> keep(new StringBuilder().append(texts[i]).append(i).append(texts[i]).toString()));
    }
}
