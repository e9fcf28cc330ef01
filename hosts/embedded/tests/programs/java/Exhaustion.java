/** The heap and the stack run out, and the program goes on. It needs a heap of 16 MiB. */
public class Exhaustion {
    record Link(Link next, long[] payload) {}

    static Link chain;
    static int depth;

    static void grow(int size) {
        while (true) chain = new Link(chain, new long[size]);
    }

    static synchronized int descend(Object lock) {
        depth++;
        try {
            synchronized (lock) { return descend(lock) + 1; }
        } finally {
            depth--;
        }
    }

    public static void main(String[] args) {
        for (int size : new int[] {100, 2000, 100_000, 100_000_000}) {
            try {
                grow(size);
            } catch (OutOfMemoryError e) {
                chain = null;
                System.out.println(e);
            }
        }
        Object lock = new Object();
        for (int round = 0; round < 3; round++) {
            try {
                descend(lock);
            } catch (StackOverflowError e) {
                System.out.println(e + " " + depth + " " + e.getStackTrace().length);
            }
        }
    }
}
