package java.util;

/** The order of {@link Comparable} objects, and its reverse. */
final class NaturalOrder implements Comparator<Object> {
    static final Comparator<?> ASCENDING = new NaturalOrder(false);
    static final Comparator<?> DESCENDING = new NaturalOrder(true);

    private final boolean descending;

    private NaturalOrder(boolean descending) {
        this.descending = descending;
    }

    /** The given order, where null stands for the natural one. */
    static Comparator<Object> unless(Comparator<?> order) {
        return (Comparator<Object>) (order == null ? ASCENDING : order);
    }

    @Override
    public int compare(Object a, Object b) {
        return descending ? ((Comparable<Object>) b).compareTo(a) : ((Comparable<Object>) a).compareTo(b);
    }

    @Override
    public Comparator<Object> reversed() {
        return (Comparator<Object>) (descending ? ASCENDING : DESCENDING);
    }
}
