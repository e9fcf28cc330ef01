/** Floating-point numbers print with Java's digits, and parse back to the same bits. */
public class FloatText {
    static long seed = 1;

    static long random() {
        seed = seed * 6364136223846793005L + 1442695040888963407L;
        return seed ^ seed >>> 29;
    }

    static void show(double value) {
        float narrow = (float) value;
        String hex = Double.toHexString(value);
        System.out.println(value + " " + narrow + " " + hex + " " + Float.toHexString(narrow) + " "
                + Double.valueOf(Double.toString(value)).equals(value) + " " + Double.valueOf(hex).equals(value) + " "
                + Float.valueOf(hex).equals(narrow));
    }

    public static void main(String[] args) {
        // Next to a power of two the gaps on either side differ.
        for (int exponent = -1074; exponent <= 1023; exponent++) {
            show(Math.scalb(1.0, exponent));
        }
        for (int exponent = -324; exponent <= 309; exponent++) {
            show(Double.parseDouble("1e" + exponent));
        }
        for (int i = 1; i < 120; i++) {
            // The smallest values need a second digit, and quarters this large lie halfway between two decimals.
            show(i * Double.MIN_VALUE);
            show(i * Float.MIN_VALUE);
            show(0x1p21 + i / 4.0);
            show(0x1p50 + i / 4.0);
            show(9999990.0 + i);
            show(i * 1e-5);
        }
        for (int i = 0; i < 500; i++) {
            double value = Double.longBitsToDouble(random());
            show(value);
            show(Float.intBitsToFloat((int) random()));
            show(Math.scalb(value, -Math.getExponent(value) - 1020 - i % 60));
            show(Math.IEEEremainder(random() % 100 / 4.0, random() % 10));
        }
    }
}
