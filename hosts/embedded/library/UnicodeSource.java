import java.util.Locale;
import java.util.function.IntUnaryOperator;

/** Writes the Unicode properties of Java 25 as string constants, in the layout that {@code java.lang.Unicode} reads. */
final class UnicodeSource {
    private UnicodeSource() {}

    static String generate() {
        return "package java.lang;\nfinal class UnicodeTables {\n"
                + constant("CATEGORY", runs(Character::getType))
                + constant("CASE", runs(c -> Character.isUpperCase(c) ? 1 : Character.isLowerCase(c) ? -1 : 0))
                + constant("UPPER_OFFSET", runs(c -> Character.toUpperCase(c) - c))
                + constant("LOWER_OFFSET", runs(c -> Character.toLowerCase(c) - c))
                + constant("ALPHABETIC", runs(c -> Character.isAlphabetic(c) ? 1 : 0))
                + constant("DIGIT", countingRuns(c -> Character.digit(c, 36)))
                + constant("NUMERIC", countingRuns(Character::getNumericValue))
                + constant("UPPER_EXPANSIONS", upperExpansions())
                + "}\n";
    }

    /** Four chars for each run of equal values: its first code point, then the value, both high half first. */
    private static String runs(IntUnaryOperator property) {
        StringBuilder table = new StringBuilder();
        for (int c = 0; c <= Character.MAX_CODE_POINT; c++) {
            int value = property.applyAsInt(c);
            if (c == 0 || value != property.applyAsInt(c - 1)) {
                table.append((char) (c >> 16)).append((char) c).append((char) (value >> 16)).append((char) value);
            }
        }
        return table.toString();
    }

    /** Values that count up with the code point become one run of their distance to it. Negative ones stay. */
    private static String countingRuns(IntUnaryOperator property) {
        return runs(c -> property.applyAsInt(c) < 0 ? property.applyAsInt(c) : c - property.applyAsInt(c) & 0x7FFFFFFF);
    }

    /** For each char whose upper case is several chars: a colon, the char, those chars and a semicolon. */
    private static String upperExpansions() {
        StringBuilder table = new StringBuilder();
        for (char c = 0; c < Character.MAX_VALUE; c++) {
            String upper = String.valueOf(c).toUpperCase(Locale.ROOT);
            if (upper.length() > 1) {
                table.append(':').append(c).append(upper).append(';');
            }
        }
        return table.toString();
    }

    private static String constant(String name, String text) {
        StringBuilder source = new StringBuilder("    static final String " + name + " = \"");
        // Octal for Latin-1, since a Unicode escape for a quote or a line break would end the literal.
        text.chars().forEach(c -> source.append(String.format(c < 256 ? "\\%03o" : "\\u%04x", c)));
        return source.append("\";\n").toString();
    }
}
