import java.util.Iterator;
import java.util.NoSuchElementException;

/** Walks a folder tree with nested iterators, immutable totals and a synchronized report builder. */
public final class FolderWalk implements Workload {
    private static final int ROUNDS = 12;

    record Node(String name, int bytes, Node[] children) implements Iterable<Node> {
        public Iterator<Node> iterator() {
            return new Iterator<>() {
                private int index;

                public boolean hasNext() { return index < children.length; }
                public Node next() { return children[index++]; }
            };
        }
    }

    record Visit(Node node, int depth) {}

    static final class DepthFirst implements Iterator<Visit> {
        private record Frame(Iterator<Node> rest, int depth, Frame parent) {}

        private Frame top;

        DepthFirst(Node root) { top = new Frame(root.iterator(), 1, null); }

        public boolean hasNext() {
            while (top != null && !top.rest().hasNext()) top = top.parent();
            return top != null;
        }

        public Visit next() {
            if (!hasNext()) throw new NoSuchElementException();
            Visit visit = new Visit(top.rest().next(), top.depth());
            if (visit.node().children().length > 0) top = new Frame(visit.node().iterator(), top.depth() + 1, top);
            return visit;
        }
    }

    record Usage(int files, long bytes) {
        Usage plus(Usage other) { return new Usage(files + other.files, bytes + other.bytes); }
    }

    static final class Line {
        private final StringBuilder text = new StringBuilder();

        synchronized Line cell(String value) {
            text.append(value).append('\t');
            return this;
        }

        synchronized Line cell(int value) { return cell(Integer.toString(value)); }
        synchronized String build() { return text.toString(); }
    }

    private final Node root = grow(new Rng(106), 5);

    private static Node grow(Rng rng, int depth) {
        Node[] children = new Node[depth == 0 ? 0 : 5 + rng.nextInt(8)];
        for (int i = 0; i < children.length; i++) children[i] = grow(rng, i % 4 == 3 ? 0 : depth - 1);
        return new Node(rng.nextWord(), rng.nextSkewed(1 << 20), children);
    }

    private static Usage usage(Node node) {
        Usage total = new Usage(1, node.bytes());
        for (Node child : node) total = total.plus(usage(child));
        return total;
    }

    @Override
    public long iterate() {
        Iterable<Visit> walk = () -> new DepthFirst(root);
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            String suffix = "aeiou".substring(round % 5, round % 5 + 1);
            for (Visit visit : walk) {
                Node node = visit.node();
                if (node.children().length > 0) {
                    Usage usage = usage(node);
                    sum = Harness.mix(sum, usage.bytes() / usage.files());
                } else if (node.name().endsWith(suffix)) {
                    String line = new Line().cell(visit.depth()).cell(node.name()).cell(node.bytes()).build();
                    sum = Harness.mix(sum, line.hashCode());
                }
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new FolderWalk(), args);
    }
}
