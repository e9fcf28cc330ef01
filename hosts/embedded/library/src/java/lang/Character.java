package java.lang;

import java.io.Serializable;
import java.lang.constant.Constable;
import seaway.vm.Bounds;
import seaway.vm.Vm;

public final class Character implements Serializable, Comparable<Character>, Constable {
    public static final char MIN_VALUE = 0;
    public static final char MAX_VALUE = 0xFFFF;
    public static final int MIN_RADIX = 2;
    public static final int MAX_RADIX = 36;
    public static final char MIN_SURROGATE = 0xD800;
    public static final char MIN_LOW_SURROGATE = 0xDC00;
    public static final char MAX_SURROGATE = 0xDFFF;
    public static final int MIN_SUPPLEMENTARY_CODE_POINT = 0x10000;
    public static final int MAX_CODE_POINT = 0x10FFFF;
    public static final byte UPPERCASE_LETTER = 1;
    public static final byte OTHER_LETTER = 5;
    public static final byte NON_SPACING_MARK = 6;
    public static final byte DECIMAL_DIGIT_NUMBER = 9;
    public static final byte SPACE_SEPARATOR = 12;
    public static final byte PARAGRAPH_SEPARATOR = 14;
    public static final int SIZE = 16;
    public static final int BYTES = 2;
    public static final Class<Character> TYPE = (Class<Character>) Vm.primitiveClass('C');

    /** The boxes of 0 to 127. Compiled code reads this in place of calling {@code valueOf}. */
    static final Character[] CACHE = new Character[128];

    static {
        for (int i = 0; i < CACHE.length; i++) {
            CACHE[i] = new Character((char) i);
        }
    }

    private final char value;

    public Character(char value) {
        this.value = value;
    }

    public static Character valueOf(char value) {
        return value <= 127 ? CACHE[value] : new Character(value);
    }

    public char charValue() { return value; }

    @Override
    public boolean equals(Object other) {
        return other instanceof Character that && value == that.value;
    }

    @Override
    public int hashCode() { return hashCode(value); }

    @Override
    public int compareTo(Character other) { return compare(value, other.value); }

    @Override
    public String toString() { return toString(value); }

    public static int hashCode(char value) { return value; }

    public static int compare(char a, char b) { return a - b; }

    public static String toString(char value) { return String.valueOf(value); }

    public static String toString(int codePoint) { return String.wrap(toChars(codePoint)); }

    public static char reverseBytes(char value) { return (char) (value << 8 | value >> 8); }

    private static boolean within(int value, int low, int high) {
        return value >= low && value <= high;
    }

    private static boolean isAscii(int c) {
        return c >>> 7 == 0;
    }

    public static int getType(char c) { return getType((int) c); }

    public static int getType(int c) { return Unicode.category(c); }

    public static boolean isDigit(char c) { return isDigit((int) c); }

    public static boolean isDigit(int c) {
        return isAscii(c) ? within(c, '0', '9') : getType(c) == DECIMAL_DIGIT_NUMBER;
    }

    public static boolean isLetter(char c) { return isLetter((int) c); }

    public static boolean isLetter(int c) {
        return isAscii(c) ? within(c | 0x20, 'a', 'z') : within(getType(c), UPPERCASE_LETTER, OTHER_LETTER);
    }

    public static boolean isLetterOrDigit(char c) { return isLetterOrDigit((int) c); }

    public static boolean isLetterOrDigit(int c) { return isLetter(c) || isDigit(c); }

    public static boolean isUpperCase(char c) { return isUpperCase((int) c); }

    public static boolean isUpperCase(int c) {
        return isAscii(c) ? within(c, 'A', 'Z') : Unicode.letterCase(c) > 0;
    }

    public static boolean isLowerCase(char c) { return isLowerCase((int) c); }

    public static boolean isLowerCase(int c) {
        return isAscii(c) ? within(c, 'a', 'z') : Unicode.letterCase(c) < 0;
    }

    public static boolean isSpaceChar(char c) { return isSpaceChar((int) c); }

    public static boolean isSpaceChar(int c) { return within(getType(c), SPACE_SEPARATOR, PARAGRAPH_SEPARATOR); }

    public static boolean isISOControl(char c) { return isISOControl((int) c); }

    public static boolean isISOControl(int c) { return within(c, 0, 0x1F) || within(c, 0x7F, 0x9F); }

    public static boolean isWhitespace(char c) { return isWhitespace((int) c); }

    public static boolean isWhitespace(int c) {
        if (isAscii(c)) {
            return within(c, '\t', '\r') || within(c, 0x1C, ' ');
        }
        boolean nonBreaking = c == 0xA0 || c == 0x2007 || c == 0x202F;
        return !nonBreaking && isSpaceChar(c);
    }

    public static char toUpperCase(char c) { return (char) toUpperCase((int) c); }

    public static int toUpperCase(int c) {
        return !isAscii(c) ? Unicode.upper(c) : within(c, 'a', 'z') ? c - 0x20 : c;
    }

    public static char toLowerCase(char c) { return (char) toLowerCase((int) c); }

    public static int toLowerCase(int c) {
        return !isAscii(c) ? Unicode.lower(c) : within(c, 'A', 'Z') ? c + 0x20 : c;
    }

    public static int digit(char c, int radix) { return digit((int) c, radix); }

    public static int digit(int c, int radix) {
        int digit = within(c, '0', '9') ? c - '0' : within(c | 0x20, 'a', 'z') ? (c | 0x20) - 'a' + 10
                : Unicode.digit(c);
        return digit < radix && isRadix(radix) ? digit : -1;
    }

    public static int getNumericValue(char c) { return getNumericValue((int) c); }

    public static int getNumericValue(int c) { return within(c, '0', '9') ? c - '0' : Unicode.numericValue(c); }

    public static boolean isAlphabetic(int c) { return isAscii(c) ? isLetter(c) : Unicode.isAlphabetic(c); }

    public static char forDigit(int digit, int radix) {
        if (digit < 0 || digit >= radix || !isRadix(radix)) {
            return 0;
        }
        return (char) (digit < 10 ? '0' + digit : 'a' + digit - 10);
    }

    static boolean isRadix(int radix) {
        return within(radix, MIN_RADIX, MAX_RADIX);
    }

    public static boolean isValidCodePoint(int c) { return within(c, 0, MAX_CODE_POINT); }

    public static boolean isBmpCodePoint(int c) { return c >>> 16 == 0; }

    public static boolean isSupplementaryCodePoint(int c) {
        return within(c, MIN_SUPPLEMENTARY_CODE_POINT, MAX_CODE_POINT);
    }

    public static boolean isSurrogate(char c) { return within(c, MIN_SURROGATE, MAX_SURROGATE); }

    public static boolean isHighSurrogate(char c) { return within(c, MIN_SURROGATE, MIN_LOW_SURROGATE - 1); }

    public static boolean isLowSurrogate(char c) { return within(c, MIN_LOW_SURROGATE, MAX_SURROGATE); }

    public static boolean isSurrogatePair(char high, char low) {
        return isHighSurrogate(high) && isLowSurrogate(low);
    }

    public static int charCount(int c) { return c >= MIN_SUPPLEMENTARY_CODE_POINT ? 2 : 1; }

    public static char highSurrogate(int c) {
        return (char) (MIN_SURROGATE + (c - MIN_SUPPLEMENTARY_CODE_POINT >> 10));
    }

    public static char lowSurrogate(int c) { return (char) (MIN_LOW_SURROGATE + (c & 0x3FF)); }

    public static int toCodePoint(char high, char low) {
        return MIN_SUPPLEMENTARY_CODE_POINT + (high - MIN_SURROGATE << 10) + low - MIN_LOW_SURROGATE;
    }

    public static char[] toChars(int c) {
        if (!isValidCodePoint(c)) {
            throw new IllegalArgumentException(
                    "Not a valid Unicode code point: 0x" + Integer.toHexString(c).toUpperCase());
        }
        return isBmpCodePoint(c) ? new char[] {(char) c} : new char[] {highSurrogate(c), lowSurrogate(c)};
    }

    public static int codePointAt(CharSequence text, int index) {
        char c = text.charAt(index);
        boolean paired = isHighSurrogate(c) && index + 1 < text.length() && isLowSurrogate(text.charAt(index + 1));
        return paired ? toCodePoint(c, text.charAt(index + 1)) : c;
    }

    public static int codePointBefore(CharSequence text, int index) {
        char c = text.charAt(index - 1);
        return index > 1 && isSurrogatePair(text.charAt(index - 2), c) ? toCodePoint(text.charAt(index - 2), c) : c;
    }

    public static int codePointCount(CharSequence text, int begin, int end) {
        Bounds.checkRange(begin, end, text.length());
        int count = end - begin;
        for (int i = begin; i < end - 1; i++) {
            if (isSurrogatePair(text.charAt(i), text.charAt(i + 1))) {
                count--;
            }
        }
        return count;
    }
}
