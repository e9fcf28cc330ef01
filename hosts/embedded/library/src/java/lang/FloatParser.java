package java.lang;

/** Parses decimal and hexadecimal floating-point numbers, in the syntax of {@link Double#valueOf(String)}. */
final class FloatParser {
    /** Far past any exponent that the digits of a string can make up for. */
    private static final long HUGE_EXPONENT = 1L << 40;

    private final String text;
    private final FloatFormat format;
    private int position;

    private FloatParser(String text, FloatFormat format) {
        this.text = text;
        this.format = format;
    }

    static double parse(String text, FloatFormat format) {
        return new FloatParser(text.trim(), format).signed();
    }

    private double signed() {
        if (text.isEmpty()) {
            throw new NumberFormatException("empty String");
        }
        boolean negative = minusSign();
        String rest = text.substring(position);
        if (rest.equals("NaN")) {
            return Double.NaN;
        }
        double magnitude = rest.equals("Infinity") ? Double.POSITIVE_INFINITY
                : rest.startsWith("0x") || rest.startsWith("0X") ? hexadecimal()
                : decimal();
        return negative ? -magnitude : magnitude;
    }

    private double decimal() {
        String significand = significand(10);
        long exponent = accept("eE") ? exponent() : 0;
        finish();
        return format.nearest(significand + "e" + exponent);
    }

    private double hexadecimal() {
        position += 2;
        String significand = significand(16);
        require(accept("pP"));
        long exponent = exponent();
        finish();
        long bits = 0;
        boolean fraction = false;
        for (char c : significand.value) {
            if (c == '.') {
                fraction = true;
            } else if (bits >>> 58 == 0) {
                bits = bits << 4 | Character.digit(c, 16);
                exponent -= fraction ? 4 : 0;
            } else {
                // Digits that no longer fit matter only for breaking a tie.
                bits |= c == '0' ? 0 : 1;
                exponent += fraction ? 0 : 4;
            }
        }
        return round(bits, Math.clamp(exponent, -2000, 2000));
    }

    /** Rounds {@code bits} times two to the {@code exponent} to the format, half to even. */
    private double round(long bits, int exponent) {
        int length = Long.SIZE - Long.numberOfLeadingZeros(bits);
        int dropped = Math.max(length - format.precision, format.minExponent - format.precision + 1 - exponent);
        if (dropped <= 0) {
            return Math.scalb((double) bits, exponent);
        }
        if (dropped > length) {
            return 0;
        }
        long kept = bits + (1L << dropped - 1) - 1 + (bits >>> dropped & 1) >>> dropped;
        return Math.scalb((double) kept, exponent + dropped);
    }

    private String significand(int radix) {
        int start = position;
        int digits = skipDigits(radix);
        if (accept(".")) {
            digits += skipDigits(radix);
            if (radix == 10 && accept(".")) {
                throw new NumberFormatException("multiple points");
            }
        }
        require(digits > 0);
        return text.substring(start, position);
    }

    private long exponent() {
        boolean negative = minusSign();
        int start = position;
        require(skipDigits(10) > 0);
        long value = 0;
        for (int i = start; i < position; i++) {
            value = Math.min(value * 10 + text.charAt(i) - '0', HUGE_EXPONENT);
        }
        return negative ? -value : value;
    }

    private boolean minusSign() {
        return !accept("+") && accept("-");
    }

    private int skipDigits(int radix) {
        int start = position;
        while (accept(radix == 10 ? "0123456789" : "0123456789abcdefABCDEF")) {}
        return position - start;
    }

    private boolean accept(String choices) {
        boolean found = position < text.length() && choices.indexOf(text.charAt(position)) >= 0;
        position += found ? 1 : 0;
        return found;
    }

    private void finish() {
        accept("fFdD");
        require(position == text.length());
    }

    private void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new NumberFormatException("For input string: \"" + text + "\"");
        }
    }
}
