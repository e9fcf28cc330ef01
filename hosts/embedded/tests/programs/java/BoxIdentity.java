/** Boxes are the same object inside their caches, and never outside them. */
public class BoxIdentity {
    static Object escaped;

    static int identities(int value) {
        Integer a = value, b = value;
        Long c = (long) value, d = (long) value;
        Short e = (short) value, f = (short) value;
        Character g = (char) value, h = (char) value;
        Byte i = (byte) value, j = (byte) value;
        Boolean k = value > 0, l = value > 0;
        Double m = (double) value, n = (double) value;
        escaped = a;
        Integer again = a.intValue();
        return (a == b ? 1 : 0) | (c == d ? 2 : 0) | (e == f ? 4 : 0) | (g == h ? 8 : 0) | (i == j ? 16 : 0)
                | (k == l ? 32 : 0) | (m == n ? 64 : 0) | (again == escaped ? 128 : 0);
    }

    /** The box is needed only on a path that has never run. */
    static int unboxed(int value, boolean publish) {
        Integer box = value;
        if (publish) escaped = box;
        return box + 1;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 3000; i++) sum += identities(i % 400 - 200) + unboxed(i, false);
        System.out.println(sum);
        for (int value : new int[] {-129, -128, -1, 0, 127, 128, 1 << 20}) {
            System.out.println(value + ": " + identities(value) + " " + unboxed(value, true) + " " + (escaped == (Integer) value));
        }
    }
}
