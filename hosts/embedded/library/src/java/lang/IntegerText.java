package java.lang;

/** Prints and parses integers of every width, as longs. */
final class IntegerText {
    private static final int MAX_DECIMAL_DIGITS = 19;

    private IntegerText() {}

    static String decimal(long value) {
        char[] chars = new char[decimalLength(value)];
        writeDecimal(value, chars, chars.length);
        return String.wrap(chars);
    }

    /** The number of chars, with the sign. This works on the negated value, which cannot overflow. */
    static int decimalLength(long value) {
        long negated = value < 0 ? value : -value;
        int digits = 1;
        for (long limit = -10; negated <= limit && digits < MAX_DECIMAL_DIGITS; limit *= 10) {
            digits++;
        }
        return value < 0 ? digits + 1 : digits;
    }

    /** Writes the number so that it ends just before {@code end}. */
    static void writeDecimal(long value, char[] chars, int end) {
        long rest = value < 0 ? value : -value;
        do {
            long quotient = rest / 10;
            chars[--end] = (char) ('0' + quotient * 10 - rest);
            rest = quotient;
        } while (rest != 0);
        if (value < 0) {
            chars[end - 1] = '-';
        }
    }

    /** The magnitude is unsigned, and an impossible radix means ten. */
    static String inRadix(boolean negative, long magnitude, int radix) {
        int base = Character.isRadix(radix) ? radix : 10;
        char[] chars = new char[Long.SIZE + 1];
        int start = chars.length;
        do {
            long quotient = Long.divideUnsigned(magnitude, base);
            chars[--start] = Character.forDigit((int) (magnitude - quotient * base), base);
            magnitude = quotient;
        } while (magnitude != 0);
        if (negative) {
            chars[--start] = '-';
        }
        return new String(chars, start, chars.length - start);
    }

    static long parse(String text, int radix, long min, long max) {
        int start = firstDigit(text, radix);
        boolean negative = text.charAt(0) == '-';
        long magnitude = magnitude(text, start, radix, negative ? -min : max, null);
        return negative ? -magnitude : magnitude;
    }

    /** Parses a byte or a short, which have their own message for an int that does not fit. */
    static int parseNarrow(String text, int radix, int min, int max) {
        int value = Integer.parseInt(text, radix);
        if (value < min || value > max) {
            throw new NumberFormatException("Value out of range. Value:\"" + text + "\" Radix:" + radix);
        }
        return value;
    }

    static long parseUnsigned(String text, int radix, long max, String typeName) {
        if (text != null && Character.isRadix(radix) && text.startsWith("-")) {
            throw new NumberFormatException("Illegal leading minus sign on unsigned string " + text + ".");
        }
        return magnitude(text, firstDigit(text, radix), radix, max, typeName);
    }

    private static int firstDigit(String text, int radix) {
        if (text == null || !Character.isRadix(radix) || text.isEmpty()) {
            throw malformed(text, radix);
        }
        int start = text.charAt(0) == '-' || text.charAt(0) == '+' ? 1 : 0;
        if (start == text.length()) {
            throw malformed(text, radix);
        }
        return start;
    }

    /** The limit and the result are unsigned. {@code unsignedType} names the type for messages, if it is unsigned. */
    private static long magnitude(String text, int start, int radix, long limit, String unsignedType) {
        long result = 0;
        for (int i = start; i < text.length(); i++) {
            int digit = Character.digit(text.charAt(i), radix);
            if (digit < 0) {
                throw malformed(text, radix);
            }
            // Below 2^25, one more digit fits even an int, which spares most digits the division.
            if (result >>> 25 != 0 && Long.compareUnsigned(result, Long.divideUnsigned(limit - digit, radix)) > 0) {
                throw unsignedType == null ? malformed(text, radix) : tooLarge(text, unsignedType);
            }
            result = result * radix + digit;
        }
        return result;
    }

    private static NumberFormatException tooLarge(String text, String type) {
        return new NumberFormatException("String value " + text + " exceeds range of unsigned " + type + ".");
    }

    private static NumberFormatException malformed(String text, int radix) {
        return new NumberFormatException(
                text == null ? "Cannot parse null string"
                : radix < Character.MIN_RADIX ? "radix " + radix + " less than Character.MIN_RADIX"
                : radix > Character.MAX_RADIX ? "radix " + radix + " greater than Character.MAX_RADIX"
                : "For input string: \"" + text + "\"" + (radix == 10 ? "" : " under radix " + radix));
    }
}
