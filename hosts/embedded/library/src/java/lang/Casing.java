package java.lang;

/** Case conversion of whole strings, by the rules of the root locale. */
final class Casing {
    private static final char CAPITAL_DOTTED_I = '\u0130';
    private static final char CAPITAL_SIGMA = '\u03A3';
    private static final char FINAL_SIGMA = '\u03C2';

    private Casing() {}

    static String upper(String text) {
        StringBuilder result = new StringBuilder(text.length());
        for (int i = 0, c; i < text.length(); i += Character.charCount(c)) {
            c = text.codePointAt(i);
            String expansion = c < 0x80 ? null : Unicode.upperExpansion(c);
            if (expansion != null) {
                result.append(expansion);
            } else {
                result.appendCodePoint(Character.toUpperCase(c));
            }
        }
        return result.toString();
    }

    static String lower(String text) {
        StringBuilder result = new StringBuilder(text.length());
        for (int i = 0, c; i < text.length(); i += Character.charCount(c)) {
            c = text.codePointAt(i);
            if (c == CAPITAL_DOTTED_I) {
                result.append("i\u0307");
            } else if (c == CAPITAL_SIGMA && hasCasedNeighbour(text, i, -1) && !hasCasedNeighbour(text, i, 1)) {
                result.append(FINAL_SIGMA);
            } else {
                result.appendCodePoint(Character.toLowerCase(c));
            }
        }
        return result.toString();
    }

    /** Whether a letter with case comes next in that direction, within the same word. */
    private static boolean hasCasedNeighbour(String text, int index, int direction) {
        for (int i = index + direction; i >= 0 && i < text.length(); i += direction) {
            char c = text.charAt(i);
            if (Character.isUpperCase(c) || Character.isLowerCase(c)) {
                return true;
            }
            if (!Character.isLetterOrDigit(c) && Character.getType(c) != Character.NON_SPACING_MARK) {
                break;
            }
        }
        return false;
    }

    static int compareFolded(String a, String b) {
        for (int i = 0, c; i < Math.min(a.length(), b.length()); i += Character.charCount(c)) {
            c = a.codePointAt(i);
            int difference = fold(c) - fold(b.codePointAt(i));
            if (difference != 0) {
                return difference;
            }
        }
        return a.length() - b.length();
    }

    private static int fold(int c) {
        return Character.toLowerCase(Character.toUpperCase(c));
    }
}
