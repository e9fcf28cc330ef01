/** A receiver that folds to null throws, with the JDK's description of what was null. */
public class NullReceiver {
    static class Node {
        Node next;
        long weight;
        int[][] grid = new int[2][];
        static Node shared;

        Node following() { return next; }
        int size(String label, Object[] rest, int count) { return 0; }
        long nextWeight() { return next.weight; }
    }

    /** Without the cast, javac 25 itself fails on this expression. */
    static int folded() { return (true ? (String) null : "abc").length(); }

    static long attempt(int kind, Node node, byte[] bytes) throws Exception {
        Object nothing = null;
        switch (kind) {
            case 0: return folded();
            case 1: return node.next.next.weight;
            case 2: node.following().weight = 3; return 0;
            case 3: return node.grid[1][kind];
            case 4: bytes[0] = 1; return 0;
            case 5: return bytes.length;
            case 6: return Node.shared.size("", null, 1);
            case 7: synchronized (nothing) { return 0; }
            case 8: throw (Exception) nothing;
            case 9: return (kind > 3 ? node.next : node).weight;
            case 10: return node.nextWeight();
            case 11: return (Integer) nothing;
            case 12: node.grid[kind - 12][0]++; return 0;
            case 13: throw new NullPointerException();
            case 14: java.util.function.ToIntFunction<String> length = String::length; return length.applyAsInt(null);
            default: return kind;
        }
    }

    public static void main(String[] args) throws Exception {
        Node node = new Node();
        for (int kind = 0; kind < 16; kind++) {
            String last = "nothing thrown";
            for (int i = 0; i < 300; i++) {
                try {
                    attempt(i % 3 == 0 ? kind : 15, node, null);
                } catch (NullPointerException e) {
                    last = e.getMessage();
                }
            }
            System.out.println(kind + ": " + last);
        }
    }
}
