import java.util.Arrays;

/** The native methods that the VM builds into compiled code. */
public class Intrinsics {
    enum Color { RED, GREEN }

    static final double[] EDGES = {-0.0, 0.0, -0.5, 0.5, 1.5, 2.5, -2.5, 0x1p52 - 0.5, 1e300, Double.NaN, -1 / 0.0, 4.9e-324};

    static String round(double x) {
        return Math.floor(x) + " " + Math.ceil(x) + " " + Math.rint(x) + " " + Math.fma(x, 0.1, -x / 10) + " "
                + Math.fma((float) x, 0.1f, 1f);
    }

    static String clones(int length) {
        long[] longs = new long[length];
        boolean[] flags = new boolean[length];
        String[] texts = new String[length];
        for (int i = 0; i < length; i++) {
            longs[i] = -i;
            flags[i] = i % 2 == 0;
            texts[i] = "t" + i;
        }
        long[] longsCopy = longs.clone();
        Object[] unknown = length % 2 == 0 ? texts : new Integer[length];
        String[] textsCopy = texts.clone();
        Color.values()[0] = null;
        if (length > 0) {
            longs[0] = 99;
            textsCopy[0] += longsCopy[0];
        }
        return Arrays.toString(longsCopy) + Arrays.toString(flags.clone()) + Arrays.toString(textsCopy)
                + Arrays.toString(unknown.clone()) + unknown.clone().getClass().getName() + Color.values()[0];
    }

    public static void main(String[] args) {
        Object kept = new Object();
        int hash = kept.hashCode();
        for (int i = 0; i < 240; i++) {
            boolean isSame = kept.hashCode() == hash && System.identityHashCode(i % 2 == 0 ? kept : null) == (1 - i % 2) * hash;
            String line = round(EDGES[i % 12]) + clones(i % 4) + isSame;
            if (i >= 228) System.out.println(line);
        }
    }
}
