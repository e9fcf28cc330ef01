import java.util.Arrays;

/** Steps through combinations of one method's operands, all of them or a seeded choice, and prints each outcome. */
final class Trial {
    private static final int LIMIT = 300;

    private final String title;
    private final String[] poolNames;
    private final Object[][] pools;
    private final Object[] operands;
    private final StringBuilder line = new StringBuilder();
    private long combinations = 1;
    private long seed = 1;
    private int done;

    Trial(String title, String... poolNames) {
        this.title = title;
        this.poolNames = poolNames;
        pools = new Object[poolNames.length][];
        operands = new Object[poolNames.length];
        for (int i = 0; i < pools.length; i++) {
            pools[i] = Samples.named(poolNames[i]);
            combinations *= pools[i].length;
        }
    }

    boolean next() {
        seed = seed * 6364136223846793005L + 1442695040888963407L;
        long choice = combinations <= LIMIT ? done : seed >>> 20;
        // Among several edge indexes one is nearly always out of range, so every other trial takes small ones.
        boolean tame = combinations > LIMIT && done % 2 == 0;
        line.setLength(0);
        line.append(title);
        for (int i = 0; i < pools.length; choice /= pools[i++].length) {
            int pick = (int) (choice % pools[i].length);
            operands[i] = tame && poolNames[i].equals("index") ? (Object) (pick % 4) : fresh(pools[i][pick]);
            show(operands[i]);
        }
        return done++ < Math.min(combinations, LIMIT);
    }

    Object operand(int index) {
        return operands[index];
    }

    void returned(Object result) {
        line.append(" ->");
        show(result);
        for (Object operand : operands) {
            if (operand instanceof StringBuilder || operand != null && operand.getClass().isArray()) {
                show(operand);
            }
        }
        System.out.println(line);
    }

    void threw(Throwable thrown) {
        // The VM words these itself, from the names of the library's own variables and classes.
        boolean ownWords = thrown instanceof NullPointerException || thrown instanceof ClassCastException;
        // Given both a null array and a backward range, either fault may be the one reported.
        boolean twoFaults = title.startsWith("Arrays.copyOfRange")
                && operands[0] == null && (int) operands[1] > (int) operands[2];
        line.append(" throws");
        show(twoFaults ? "" : ownWords ? thrown.getClass() : thrown);
        System.out.println(line);
    }

    private void show(Object value) {
        String text = value instanceof Throwable thrown ? thrown + " caused by " + thrown.getCause()
                : value != null && value.getClass().isArray() ? Arrays.deepToString(new Object[] {value})
                : String.valueOf(value);
        line.append(" <");
        for (char c : text.toCharArray()) {
            if (c >= ' ' && c <= '~') {
                line.append(c);
            } else {
                line.append('\\').append(Integer.toHexString(c)).append(';');
            }
        }
        line.append('>');
    }

    private static Object fresh(Object sample) {
        return switch (sample) {
            case boolean[] array -> array.clone();
            case byte[] array -> array.clone();
            case char[] array -> array.clone();
            case short[] array -> array.clone();
            case int[] array -> array.clone();
            case long[] array -> array.clone();
            case float[] array -> array.clone();
            case double[] array -> array.clone();
            case Object[] array -> array.clone();
            case StringBuilder builder -> new StringBuilder(builder);
            case Throwable thrown -> thrown.getCause() == null ? new Error(thrown.getMessage())
                    : new Error(new Error());
            case null, default -> sample;
        };
    }
}
