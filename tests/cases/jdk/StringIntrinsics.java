import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

// Vectorized searches, comparisons and conversions of strings must be right in both codings, at every length around the
// widths of vectors, with the odd character in every place.
public class StringIntrinsics {
    static final int WILD_CALLS = 300, CALLS = 20_000, LENGTHS = 73;
    static final char[] ODD = {'z', '\u0080', '\u00ff', '\u0100', '\u6161', '\u6200', '\uffff', 0};
    static final char[] LETTERS = new char[400];
    static final Charset[] CHARSETS = {StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII, StandardCharsets.UTF_8};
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

    static int length(int i) { return i % 29 == 0 ? 70 + i % 131 : i % LENGTHS; }

    static int pick(int i, int salt, int bound) { return (int) (random(31L * i + salt) >>> 33) % bound; }

    // The first letters, mostly with one changed.
    static char[] characters(int i, int salt, int length) {
        char[] text = Arrays.copyOf(LETTERS, length);
        int place = pick(i, salt, length + 1 + length / 3);
        if (place < length) text[place] = ODD[pick(i, salt + 1, ODD.length)];
        return text;
    }

    static String text(int i, int salt) { return new String(characters(i, salt, length(i) + pick(i, salt + 2, 9) / 8)); }

    static long testCompare(int i) {
        String a = text(i, 0), b = text(i, 3), same = new String(a.toCharArray());
        int equal = (a.equals(b) ? 1 : 0) + (a.equals(same) ? 2 : 0) + (a.equals("bab") ? 4 : 0);
        return mix(mix(equal, a.compareTo(b)), a.compareTo(same)) + a.hashCode();
    }

    static long testFindChar(int i) {
        String text = text(i, 0);
        int wanted = ODD[pick(i, 1, ODD.length)], from = pick(i, 4, text.length() + 3) - 1;
        long sum = mix(mix(text.indexOf(wanted), text.indexOf('b', from)), text.indexOf(wanted, from));
        return mix(sum, text.indexOf(wanted, 0, wild ? from : text.length() / 2)) + text.indexOf(0x10000 + wanted);
    }

    static long testFind(int i) {
        String text = text(i, 0), source = i % 3 == 0 ? text(i, 3) : text;
        int start = pick(i, 6, source.length() + 1), end = start + pick(i, 7, source.length() - start + 1);
        String wanted = source.substring(start, end);
        int from = pick(i, 8, text.length() + 3) - 1;
        long sum = mix(text.indexOf(wanted), text.indexOf(wanted, from));
        return mix(sum, text.indexOf(wanted, wild ? from : 0, text.length() * 3 / 4));
    }

    static long testBuild(int i) {
        String text = text(i, 0);
        char[] into = new char[text.length() + 3];
        text.getChars(pick(i, 3, 3) % (text.length() + 1), text.length(), into, wild ? i % 7 - 1 : i % 3);
        StringBuilder builder = new StringBuilder(text).append(ODD[i % 8]).append(into);
        builder.setCharAt(0, builder.charAt(text.length()));
        return mix(builder.toString().hashCode(), (text + i + ODD[i / 8 % 8]).hashCode());
    }

    static long testEncode(int i) {
        Charset charset = CHARSETS[i % 3];
        String text = text(i, 0);
        byte[] bytes = text.getBytes(charset), room = new byte[length(i) + i % 5];
        ByteBuffer out = ByteBuffer.wrap(room).position(i % 5);
        charset.newEncoder().encode(CharBuffer.wrap(text.toCharArray()), out, true);
        String decoded = new String(bytes, wild ? i % 4 - 1 : 0, bytes.length, charset);
        return mix(mix(decoded.hashCode(), Arrays.hashCode(room)), out.position());
    }

    public static void main(String[] args) {
        for (int i = 0; i < LETTERS.length; i++) LETTERS[i] = (char) ('a' + pick(i, 0, 2));
        sweep("compare", CALLS, StringIntrinsics::testCompare);
        sweep("find char", CALLS, StringIntrinsics::testFindChar);
        sweep("find", CALLS, StringIntrinsics::testFind);
        sweep("build", CALLS, StringIntrinsics::testBuild);
        sweep("encode", CALLS, StringIntrinsics::testEncode);
    }
}
