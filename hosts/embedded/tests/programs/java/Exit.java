/** System.exit runs no handler, in any frame. */
public class Exit {
    static void step(int i) {
        try {
            if (i == 3000) System.exit(42);
        } finally {
            if (i >= 2999) System.out.print("finally " + i);
        }
    }

    public static void main(String[] args) {
        try {
            for (int i = 0; ; i++) step(i);
        } finally {
            System.out.println("not reached");
        }
    }
}
