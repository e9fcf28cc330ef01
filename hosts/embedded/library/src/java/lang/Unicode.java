package java.lang;

/** Reads the character properties in {@code UnicodeTables}, which the build generates. */
final class Unicode {
    private Unicode() {}

    static int category(int c) { return lookUp(UnicodeTables.CATEGORY, c); }

    /** Positive for upper case, negative for lower case, and otherwise zero. */
    static int letterCase(int c) { return lookUp(UnicodeTables.CASE, c); }

    static int upper(int c) { return c + lookUp(UnicodeTables.UPPER_OFFSET, c); }

    static int lower(int c) { return c + lookUp(UnicodeTables.LOWER_OFFSET, c); }

    /** The value as a digit in radix 36, or -1. */
    static int digit(int c) { return lookUpCounting(UnicodeTables.DIGIT, c); }

    static int numericValue(int c) { return lookUpCounting(UnicodeTables.NUMERIC, c); }

    static boolean isAlphabetic(int c) { return lookUp(UnicodeTables.ALPHABETIC, c) != 0; }

    private static int lookUpCounting(String table, int c) {
        int distance = lookUp(table, c);
        return distance < 0 ? distance : c - distance & 0x7FFFFFFF;
    }

    /** The upper case form if that is several chars, and otherwise null. */
    static String upperExpansion(int c) {
        String table = UnicodeTables.UPPER_EXPANSIONS;
        int entry = table.indexOf(":" + Character.toString(c));
        return entry < 0 ? null : table.substring(entry + 2, table.indexOf(';', entry));
    }

    /** The value of the last run that starts at or before {@code c}. The very last serves invalid code points too. */
    private static int lookUp(String table, int c) {
        char[] runs = table.value;
        int low = 0;
        int high = runs.length / 4 - 1;
        while (low < high) {
            int middle = low + high + 1 >>> 1;
            if (c < 0 || intAt(runs, 4 * middle) <= c) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return intAt(runs, 4 * low + 2);
    }

    private static int intAt(char[] runs, int index) {
        return runs[index] << 16 | runs[index + 1];
    }
}
