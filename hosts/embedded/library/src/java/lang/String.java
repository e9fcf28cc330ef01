package java.lang;

import java.io.Serializable;
import java.lang.constant.Constable;
import java.lang.constant.ConstantDesc;
import java.util.Arrays;
import seaway.vm.Bounds;
import seaway.vm.Utf8;

/** The VM makes strings by setting {@code value} alone, so this class has no static initializer. */
public final class String implements Serializable, Comparable<String>, CharSequence, Constable, ConstantDesc {
    final char[] value;
    /** Zero until it is computed. */
    private int hash;

    public String() {
        value = "".value;
    }

    public String(String original) {
        value = original.value;
    }

    public String(char[] chars) {
        value = Arrays.copyOf(chars, chars.length);
    }

    public String(char[] chars, int offset, int count) {
        Bounds.checkTextSlice(offset, count, chars.length);
        value = Arrays.copyOfRange(chars, offset, offset + count);
    }

    public String(int[] codePoints, int offset, int count) {
        Bounds.checkTextSlice(offset, count, codePoints.length);
        StringBuilder text = new StringBuilder(count);
        for (int i = offset; i < offset + count; i++) {
            if (!Character.isValidCodePoint(codePoints[i])) {
                throw new IllegalArgumentException(Integer.toString(codePoints[i]));
            }
            text.appendCodePoint(codePoints[i]);
        }
        value = text.toString().value;
    }

    public String(byte[] bytes) {
        this(bytes, 0, bytes.length);
    }

    public String(byte[] bytes, int offset, int count) {
        Bounds.checkTextSlice(offset, count, bytes.length);
        value = Utf8.decode(bytes, offset, offset + count);
    }

    public String(StringBuilder builder) {
        this(builder.toString());
    }

    private String(char[] owned, Void marker) {
        value = owned;
    }

    /** Takes the array without copying it: the caller must let go of it. */
    static String wrap(char[] owned) {
        return new String(owned, null);
    }

    public native String intern();

    @Override
    public int length() { return value.length; }

    @Override
    public boolean isEmpty() { return value.length == 0; }

    @Override
    public String toString() { return this; }

    @Override
    public char charAt(int index) {
        Bounds.checkTextIndex(index, value.length);
        return value[index];
    }

    public int codePointAt(int index) {
        return Character.codePointAt(this, index);
    }

    public int codePointBefore(int index) {
        return Character.codePointBefore(this, index);
    }

    public int codePointCount(int begin, int end) {
        return Character.codePointCount(this, begin, end);
    }

    public char[] toCharArray() {
        return Arrays.copyOf(value, value.length);
    }

    public void getChars(int begin, int end, char[] target, int targetBegin) {
        Bounds.checkTextRange(begin, end, value.length);
        Bounds.checkTextSlice(targetBegin, end - begin, target.length);
        System.arraycopy(value, begin, target, targetBegin, end - begin);
    }

    public byte[] getBytes() {
        return Utf8.encode(this);
    }

    @Override
    public int hashCode() {
        int known = hash;
        return known != 0 ? known : computeHash();
    }

    private int computeHash() {
        int result = 0;
        for (char c : value) {
            result = 31 * result + c;
        }
        return hash = result;
    }

    @Override
    public boolean equals(Object other) {
        return this == other || other instanceof String that && sameChars(that.value);
    }

    private boolean sameChars(char[] other) {
        return value.length == other.length && TextSearch.matchesAt(value, 0, other);
    }

    public boolean contentEquals(CharSequence other) {
        return CharSequence.compare(this, other) == 0;
    }

    public boolean equalsIgnoreCase(String other) {
        return other != null && value.length == other.value.length && compareToIgnoreCase(other) == 0;
    }

    @Override
    public int compareTo(String other) {
        char[] a = value;
        char[] b = other.value;
        for (int i = 0, shared = Math.min(a.length, b.length); i < shared; i++) {
            if (a[i] != b[i]) {
                return a[i] - b[i];
            }
        }
        return a.length - b.length;
    }

    public int compareToIgnoreCase(String other) {
        return Casing.compareFolded(this, other);
    }

    public boolean regionMatches(int start, String other, int otherStart, int length) {
        return regionMatches(false, start, other, otherStart, length);
    }

    public boolean regionMatches(boolean ignoreCase, int start, String other, int otherStart, int length) {
        if (start < 0 || otherStart < 0
                || (long) start + length > value.length || (long) otherStart + length > other.length()) {
            return false;
        }
        if (length <= 0) {
            return true;
        }
        String region = other.substring(otherStart, otherStart + length);
        return ignoreCase ? substring(start, start + length).equalsIgnoreCase(region) : startsWith(region, start);
    }

    public boolean startsWith(String prefix, int start) {
        return start >= 0 && start <= value.length - prefix.length()
                && TextSearch.matchesAt(value, start, prefix.value);
    }

    public boolean startsWith(String prefix) { return startsWith(prefix, 0); }

    public boolean endsWith(String suffix) { return startsWith(suffix, value.length - suffix.length()); }

    public boolean contains(CharSequence part) { return indexOf(part.toString()) >= 0; }

    public int indexOf(int codePoint) { return indexOf(codePoint, 0); }

    public int indexOf(int codePoint, int from) { return find(codePoint, from, value.length); }

    public int indexOf(int codePoint, int begin, int end) {
        Bounds.checkTextRange(begin, end, value.length);
        return find(codePoint, begin, end);
    }

    private int find(int codePoint, int from, int end) {
        if (Character.isSupplementaryCodePoint(codePoint)) {
            return TextSearch.first(value, end, Character.toChars(codePoint), from);
        }
        for (int i = Math.max(from, 0); i < end; i++) {
            if (value[i] == codePoint) {
                return i;
            }
        }
        return -1;
    }

    public int indexOf(String part) { return indexOf(part, 0); }

    public int indexOf(String part, int from) { return TextSearch.first(value, value.length, part.value, from); }

    public int indexOf(String part, int begin, int end) {
        char[] pattern = part.value;
        Bounds.checkTextRange(begin, end, value.length);
        return TextSearch.first(value, end, pattern, begin);
    }

    public int lastIndexOf(int codePoint) { return lastIndexOf(codePoint, value.length); }

    public int lastIndexOf(int codePoint, int from) {
        return Character.isValidCodePoint(codePoint)
                ? TextSearch.last(value, value.length, Character.toChars(codePoint), from)
                : -1;
    }

    public int lastIndexOf(String part) { return lastIndexOf(part, value.length); }

    public int lastIndexOf(String part, int from) { return TextSearch.last(value, value.length, part.value, from); }

    public String substring(int begin) { return substring(begin, value.length); }

    public String substring(int begin, int end) {
        Bounds.checkTextRange(begin, end, value.length);
        return end - begin == value.length ? this : begin == end ? "" : wrap(Arrays.copyOfRange(value, begin, end));
    }

    @Override
    public CharSequence subSequence(int begin, int end) { return substring(begin, end); }

    public String concat(String tail) {
        if (tail.isEmpty()) {
            return this;
        }
        char[] joined = Arrays.copyOf(value, checkedLength((long) value.length + tail.value.length));
        System.arraycopy(tail.value, 0, joined, value.length, tail.value.length);
        return wrap(joined);
    }

    public String repeat(int count) {
        if (count == 1) {
            return this;
        }
        int length = checkedLength((long) value.length * Math.max(count, 0));
        return new StringBuilder(length).repeat(this, count).toString();
    }

    static int checkedLength(long length) {
        if (length > Integer.MAX_VALUE) {
            throw new OutOfMemoryError("Required length exceeds implementation limit");
        }
        return (int) length;
    }

    public String replace(char old, char replacement) {
        int first = old == replacement ? -1 : indexOf(old);
        if (first < 0) {
            return this;
        }
        char[] chars = toCharArray();
        for (int i = first; i < chars.length; i++) {
            if (chars[i] == old) {
                chars[i] = replacement;
            }
        }
        return wrap(chars);
    }

    public String replace(CharSequence target, CharSequence replacement) {
        String old = target.toString();
        String fresh = replacement.toString();
        int match = indexOf(old);
        if (match < 0) {
            return this;
        }
        StringBuilder result = new StringBuilder(value.length);
        int copied = 0;
        while (match >= 0) {
            result.append(value, copied, match - copied).append(fresh);
            copied = match + old.length();
            // The empty string matches once at each position, the end included.
            match = match == value.length ? -1 : indexOf(old, Math.max(copied, match + 1));
        }
        return result.append(value, copied, value.length - copied).toString();
    }

    public String toUpperCase() { return orThis(Casing.upper(this)); }

    public String toLowerCase() { return orThis(Casing.lower(this)); }

    private String orThis(String result) { return equals(result) ? this : result; }

    public String trim() {
        int begin = 0;
        int end = value.length;
        while (begin < end && value[begin] <= ' ') {
            begin++;
        }
        while (begin < end && value[end - 1] <= ' ') {
            end--;
        }
        return substring(begin, end);
    }

    public String strip() { return stripLeading().stripTrailing(); }

    public String stripLeading() { return substring(leadingWhitespace()); }

    public String stripTrailing() {
        int end = value.length;
        while (end > 0 && Character.isWhitespace(value[end - 1])) {
            end--;
        }
        return substring(0, end);
    }

    public boolean isBlank() { return leadingWhitespace() == value.length; }

    private int leadingWhitespace() {
        int count = 0;
        while (count < value.length && Character.isWhitespace(value[count])) {
            count++;
        }
        return count;
    }

    public static String join(CharSequence delimiter, CharSequence... parts) {
        String separator = delimiter.toString();
        StringBuilder joined = new StringBuilder();
        for (int i = 0; i < parts.length; i++) {
            joined.append(i == 0 ? "" : separator).append((Object) parts[i]);
        }
        return joined.toString();
    }

    public static String join(CharSequence delimiter, Iterable<? extends CharSequence> parts) {
        String separator = delimiter.toString();
        StringBuilder joined = new StringBuilder();
        String before = "";
        for (Object part : parts) {
            joined.append(before).append(part);
            before = separator;
        }
        return joined.toString();
    }

    public static String valueOf(Object object) { return object == null ? "null" : object.toString(); }

    public static String valueOf(boolean value) { return value ? "true" : "false"; }

    public static String valueOf(char value) { return wrap(new char[] {value}); }

    public static String valueOf(int value) { return Integer.toString(value); }

    public static String valueOf(long value) { return Long.toString(value); }

    public static String valueOf(float value) { return Float.toString(value); }

    public static String valueOf(double value) { return Double.toString(value); }

    public static String valueOf(char[] chars) { return new String(chars); }

    public static String valueOf(char[] chars, int offset, int count) { return new String(chars, offset, count); }

    public static String copyValueOf(char[] chars) { return new String(chars); }

    public static String copyValueOf(char[] chars, int offset, int count) { return new String(chars, offset, count); }
}
