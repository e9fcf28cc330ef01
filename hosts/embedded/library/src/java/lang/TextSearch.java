package java.lang;

/** Substring search in the first {@code length} chars of an array, for strings and builders alike. */
final class TextSearch {
    private TextSearch() {}

    static boolean matchesAt(char[] text, int start, char[] pattern) {
        for (int i = 0; i < pattern.length; i++) {
            if (text[start + i] != pattern[i]) {
                return false;
            }
        }
        return true;
    }

    static int first(char[] text, int length, char[] pattern, int from) {
        for (int i = Math.min(Math.max(from, 0), length); i <= length - pattern.length; i++) {
            if (matchesAt(text, i, pattern)) {
                return i;
            }
        }
        return -1;
    }

    static int last(char[] text, int length, char[] pattern, int from) {
        for (int i = Math.min(from, length - pattern.length); i >= 0; i--) {
            if (matchesAt(text, i, pattern)) {
                return i;
            }
        }
        return -1;
    }
}
