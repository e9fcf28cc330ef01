/** Old objects and large arrays come to point to young ones, by every kind of store. */
public class Generations {
    static final class Node {
        Node next;
        final int value;
        Node(int value, Node next) { this.value = value; this.next = next; }
    }

    static Node last;

    public static void main(String[] args) {
        Node[] table = new Node[300_000];
        Node[][] rows = new Node[4][3];
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            int slot = (int) (i * 7919L % 1000) * 299;
            Node old = table[slot];
            if (old != null) old.next = new Node(i, null);
            table[slot] = last = new Node(i, old);
            rows[i % 4][i % 3] = new Node(-i, last);
            if (i % 16 == 0) System.arraycopy(rows[i / 16 % 4], 0, table, slot + 1, 3);
            if (i % 5000 == 0) table = table.clone();
            sum += new long[i % 100].length;
        }
        for (Node node : table) {
            for (; node != null; node = node.next) sum = sum * 31 + node.value;
        }
        System.out.println(sum);
    }
}
