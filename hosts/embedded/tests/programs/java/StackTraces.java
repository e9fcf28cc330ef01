import java.util.function.IntUnaryOperator;

/** Stack traces are the same through inlined, compiled, interpreted, native and hidden frames. */
public class StackTraces {
    static class Custom extends RuntimeException {
        Custom() { super("custom"); }
    }

    static int leaf(int kind) {
        if (kind == 1) throw new Custom();
        if (kind == 2) System.arraycopy(new int[1], 0, new int[1], 0, kind);
        int[] values = kind == 3 ? null : new int[5];
        return values[kind] / (kind - 4);
    }

    static int middle(int kind) { return leaf(kind) + 1; }

    static int recurse(int depth, int kind) {
        IntUnaryOperator step = depth % 2 == 0 ? StackTraces::middle : value -> middle(value + depth - 1);
        return depth <= 1 ? step.applyAsInt(kind) : recurse(depth - 2, kind);
    }

    static String trace(int depth, int kind) {
        try {
            return "gave " + recurse(depth, kind);
        } catch (RuntimeException e) {
            StackTraceElement[] frames = e.getStackTrace();
            StringBuilder text = new StringBuilder(e.getClass().getName() + " " + frames.length);
            for (int i = 0; i < Math.min(frames.length, 12); i++) {
                text.append(" ").append(frames[i].getMethodName()).append(":").append(frames[i].getLineNumber());
            }
            return text.toString();
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) trace(i % 6, 0);
        for (int kind = 1; kind < 6; kind++) {
            String[] previous = {"", ""};
            for (int i = 0; i < 300; i++) {
                String trace = trace(4 + i % 2, kind);
                if (!trace.equals(previous[i % 2])) System.out.println(trace);
                previous[i % 2] = trace;
            }
        }
        System.out.println(trace(3000, 1));
    }
}
