import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

// Each stub of the VM's must be given the right arguments in the right order. The interpreter runs the Java bodies.
public class LibraryStubs {
    static final int WILD_CALLS = 60, CALLS = 16_000;
    static final byte[] BYTES = new byte[2400];
    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(BYTES.length);
    static final String[] DIGESTS = {"MD5", "SHA-1", "SHA-256", "SHA-512", "SHA-224", "SHA-384"};
    static final String[] MODES = {"AES/ECB/NoPadding", "AES/CBC/NoPadding", "AES/CTR/NoPadding", "AES/GCM/NoPadding", "ChaCha20-Poly1305"};
    static boolean wild;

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

    // Mostly short, which is quick to warm up with.
    static int length(int i, int usual) { return wild || i % 97 == 0 ? i * 7 % 2300 : i % usual; }

    static int start(int i) { return wild && i % 10 == 0 ? 2390 : i % 13; }

    static long check(Checksum sum, int i) {
        sum.update(BYTES, start(i), length(i, 70));
        sum.update(i);
        sum.update(DIRECT.slice(i % 5, length(i, 40) + 3).position(3));
        return sum.getValue();
    }

    static long testChecksums(int i) { return mix(mix(check(new CRC32(), i), check(new CRC32C(), i)), check(new Adler32(), i)); }

    static long testDigest(MessageDigest digest, int i) {
        digest.update(BYTES, start(i), wild ? length(i, 0) : 64 + i % 90);
        return wild || i % 16 < 3 ? Arrays.hashCode(digest.digest()) : 0;
    }

    static Cipher cipher(String mode, int direction, int i) throws Exception {
        byte[] nonce = ByteBuffer.allocate(mode.contains("/C") ? 16 : 12).putInt(i).putInt(-1).putInt(-3).array();
        AlgorithmParameterSpec parameters = mode.contains("GCM") ? new GCMParameterSpec(128, nonce) : new IvParameterSpec(nonce);
        boolean isAes = mode.startsWith("AES");
        Cipher cipher = Cipher.getInstance(mode);
        cipher.init(direction, new SecretKeySpec(BYTES, i % 9, isAes ? 16 + i % 3 * 8 : 32, isAes ? "AES" : "ChaCha20"), mode.contains("ECB") ? null : parameters);
        return cipher;
    }

    // The ciphers are set up anew only now and then, since that is slow.
    static void sweepCipher(String mode) {
        boolean isSealed = mode.contains("GCM") || mode.contains("Poly"), hasBlocks = mode.contains("CB");
        Cipher[] pair = new Cipher[2];
        sweep(mode, isSealed ? 7_000 : CALLS, i -> {
            if (wild || i % 1000 == 0) for (int way = 0; way < 2; way++) pair[way] = cipher(mode, Cipher.ENCRYPT_MODE + way, i);
            int length = wild ? length(i, 0) : mode.contains("GCM") ? 512 + i % 2 * 16 : 16 + i % 40;
            if (hasBlocks) length &= -16;
            byte[] sealed = wild ? pair[0].doFinal(BYTES, start(i), length) : pair[0].update(BYTES, start(i), length);
            byte[] opened = wild ? pair[1].doFinal(sealed) : isSealed ? null : pair[1].update(sealed);
            return mix(Arrays.hashCode(sealed), Arrays.hashCode(opened));
        });
    }

    static long testBase64(int i) {
        byte[] plain = Arrays.copyOfRange(BYTES, i % 13, i % 13 + length(i, 140));
        byte[] text = (i % 3 == 0 ? Base64.getEncoder() : i % 3 == 1 ? Base64.getUrlEncoder() : Base64.getMimeEncoder()).encode(plain);
        if (wild && i % 4 == 0 && text.length > 0) text[i % text.length] = '*';
        byte[] back = (i % 3 == 0 ? Base64.getDecoder() : i % 3 == 1 ? Base64.getUrlDecoder() : Base64.getMimeDecoder()).decode(text);
        return mix(Arrays.hashCode(text), Arrays.hashCode(back));
    }

    static long testBigIntegers(int i) {
        BigInteger x = new BigInteger(BYTES, i % 50, 9 + length(i, 90) % 300), y = new BigInteger(1, BYTES, i % 31, 8 + i % 40);
        long sum = mix(x.multiply(y).hashCode(), x.multiply(x).hashCode());
        sum = mix(sum, x.shiftLeft(i % 70).hashCode() + x.shiftRight(i % 45).hashCode());
        return wild || i % 8 == 0 ? mix(sum, x.modPow(BigInteger.valueOf(i), y.setBit(0)).hashCode()) : sum;
    }

    static long testSort(int i) {
        int length = wild || i % 16 == 0 ? 100 + i % 300 : i % 12;
        int[] ints = new int[length + 2];
        float[] floats = new float[length];
        long[] longs = new long[length];
        for (int at = 0; at < length; at++) floats[at] = ints[at] = (int) (longs[at] = random(i + at) >> i);
        if (length > 3) floats[3] = i % 3 == 0 ? Float.NaN : -0f;
        Arrays.sort(ints, 1, length + 1);
        Arrays.sort(floats);
        Arrays.sort(longs);
        return mix(mix(Arrays.hashCode(ints), Arrays.hashCode(floats)), Arrays.hashCode(longs));
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < BYTES.length; i++) BYTES[i] = (byte) random(i);
        DIRECT.put(0, BYTES);
        sweep("checksums", CALLS, LibraryStubs::testChecksums);
        MessageDigest[] digests = new MessageDigest[DIGESTS.length];
        for (int i = 0; i < digests.length; i++) digests[i] = MessageDigest.getInstance(DIGESTS[i]);
        sweep("digests", CALLS, i -> testDigest(digests[i % digests.length], i));
        MessageDigest keccak = MessageDigest.getInstance("SHA3-512");
        sweep("SHA-3", 6_000, i -> testDigest(keccak, i));
        for (String mode : MODES) sweepCipher(mode);
        sweep("Base64", CALLS, LibraryStubs::testBase64);
        sweep("big integers", CALLS, LibraryStubs::testBigIntegers);
        sweep("sort", CALLS, LibraryStubs::testSort);
    }
}
