package seaway.vm;

import java.util.Arrays;

/** Converts between strings and UTF-8, the library's only charset. */
public final class Utf8 {
    private static final char REPLACEMENT = '\uFFFD';

    private Utf8() {}

    /** An unpaired surrogate becomes a question mark. */
    public static byte[] encode(String text) {
        byte[] bytes = new byte[text.length()];
        int size = 0;
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            if (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE) {
                c = '?';
            }
            int following = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
            if (size + following >= bytes.length) {
                bytes = Arrays.copyOf(bytes, size + (size >> 1) + 4);
            }
            bytes[size++] = (byte) (following == 0 ? c : 0xFF80 >> following | c >> 6 * following);
            while (following-- > 0) {
                bytes[size++] = (byte) (0x80 | c >> 6 * following & 0x3F);
            }
        }
        return size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
    }

    /** Each malformed sequence becomes one replacement character. */
    public static char[] decode(byte[] bytes, int from, int to) {
        StringBuilder text = new StringBuilder(to - from);
        for (int i = from; i < to; ) {
            int lead = bytes[i++] & 0xFF;
            if (lead < 0xC2 || lead > 0xF4) {
                text.append(lead < 0x80 ? (char) lead : REPLACEMENT);
                continue;
            }
            int missing = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
            int c = lead & 0x3F >> missing;
            // The second byte's range rules out overlong forms and code points past the last.
            int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
            int high = lead == 0xF4 ? 0x8F : 0xBF;
            for (; missing > 0 && i < to && (bytes[i] & 0xFF) >= low && (bytes[i] & 0xFF) <= high; missing--) {
                c = c << 6 | bytes[i++] & 0x3F;
                low = 0x80;
                high = 0xBF;
            }
            boolean malformed = missing > 0 || c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE;
            text.appendCodePoint(malformed ? REPLACEMENT : c);
        }
        return text.toString().toCharArray();
    }
}
