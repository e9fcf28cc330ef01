package java.lang;

import seaway.vm.Vm;

/** One of the two floating-point formats, and how its values print. A float travels as the equal double. */
final class FloatFormat {
    static final FloatFormat FLOAT = new FloatFormat(Float.PRECISION, Float.MIN_EXPONENT);
    static final FloatFormat DOUBLE = new FloatFormat(Double.PRECISION, Double.MIN_EXPONENT);

    final int precision;
    final int minExponent;

    private FloatFormat(int precision, int minExponent) {
        this.precision = precision;
        this.minExponent = minExponent;
    }

    /** The value of this format that is nearest to a plain decimal number. */
    double nearest(String decimal) {
        return this == FLOAT ? Vm.parseFloat(decimal) : Vm.parseDouble(decimal);
    }

    String decimal(double value) {
        if (!Double.isFinite(value)) {
            return nonFinite(value);
        }
        String scientific = closestShortest(Math.abs(value));
        int mark = scientific.indexOf('e');
        int exponent = Integer.parseInt(scientific.substring(mark + 1));
        String digits = scientific.substring(0, mark).replace(".", "");
        if (exponent < -3 || exponent >= 7) {
            return sign(value) + withPoint(digits, 1) + "E" + exponent;
        }
        return sign(value) + withPoint("0".repeat(Math.max(-exponent, 0)) + digits, Math.max(exponent, 0) + 1);
    }

    /**
     * Java wants, among the shortest decimals of at least two digits, the closest, and of two such the even one.
     * That is the correctly rounded one, except next to a power of two, where it may belong to the neighbour.
     */
    private String closestShortest(double magnitude) {
        String shortest = this == FLOAT ? Vm.shortestFloat((float) magnitude) : Vm.shortestDouble(magnitude);
        String rounded = Vm.rounded(magnitude, Math.max(shortest.indexOf('e') - 2, 1));
        return nearest(rounded) == magnitude ? rounded : shortest;
    }

    String hexadecimal(double value) {
        if (!Double.isFinite(value)) {
            return nonFinite(value);
        }
        int exponent = value == 0 ? 0 : Math.max(Math.getExponent(value), minExponent);
        long significand = (long) Math.scalb(Math.abs(value), 52 - exponent);
        // The extra top bit keeps the leading zeros.
        String digits = Long.toHexString(significand | 1L << 56).substring(1);
        return sign(value) + "0x" + withPoint(digits, 1) + "p" + exponent;
    }

    /** Puts the point after {@code whole} digits, followed by as few digits as possible, but at least one. */
    private static String withPoint(String digits, int whole) {
        StringBuilder text = new StringBuilder(digits).repeat('0', Math.max(whole + 1 - digits.length(), 0));
        while (text.length() > whole + 1 && text.charAt(text.length() - 1) == '0') {
            text.setLength(text.length() - 1);
        }
        return text.insert(whole, '.').toString();
    }

    private static String sign(double value) {
        return Double.doubleToRawLongBits(value) < 0 ? "-" : "";
    }

    private static String nonFinite(double value) {
        return value != value ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    }
}
