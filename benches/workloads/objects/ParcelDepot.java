/** A discrete event simulation of a sorting depot: a generic heap with boxed keys, and linked waiting lines. */
public final class ParcelDepot implements Workload {
    private static final int PARCELS = 40_000;

    static final class Heap<K extends Comparable<K>, V> {
        record Entry<K, V>(K key, V value) {}

        private Object[] entries = new Object[16];
        private int size;

        @SuppressWarnings("unchecked")
        private Entry<K, V> at(int index) { return (Entry<K, V>) entries[index]; }

        boolean isEmpty() { return size == 0; }

        void add(K key, V value) {
            if (size == entries.length) {
                Object[] larger = new Object[size * 2];
                System.arraycopy(entries, 0, larger, 0, size);
                entries = larger;
            }
            int i = size++;
            for (; i > 0 && key.compareTo(at((i - 1) / 2).key()) < 0; i = (i - 1) / 2) entries[i] = at((i - 1) / 2);
            entries[i] = new Entry<>(key, value);
        }

        Entry<K, V> poll() {
            Entry<K, V> first = at(0);
            Entry<K, V> last = at(--size);
            int i = 0;
            for (int child = 1; child < size; child = 2 * i + 1) {
                if (child + 1 < size && at(child + 1).key().compareTo(at(child).key()) < 0) child++;
                if (last.key().compareTo(at(child).key()) <= 0) break;
                entries[i] = entries[child];
                i = child;
            }
            entries[i] = last;
            entries[size] = null;
            return first;
        }
    }

    static final class Parcel {
        final long arrived;
        int stops;
        Parcel behind;

        Parcel(long arrived) { this.arrived = arrived; }
    }

    static final class Depot {
        final Heap<Long, Runnable> events = new Heap<>();
        final Station[] stations = new Station[48];
        final Rng rng = new Rng(107);
        long now;
        long sum;

        Depot() {
            for (int i = 0; i < stations.length; i++) stations[i] = new Station();
        }

        void after(int delay, Runnable action) { events.add(now + delay, action); }

        void arrive(int remaining) {
            route(new Parcel(now));
            if (remaining > 1) after(1 + rng.nextInt(20), () -> arrive(remaining - 1));
        }

        void route(Parcel parcel) {
            if (parcel.stops++ == 2) {
                sum = Harness.mix(sum, now - parcel.arrived);
                return;
            }
            Station station = stations[rng.nextInt(stations.length)];
            after(50 + rng.nextInt(200), () -> station.accept(parcel));
        }

        final class Station {
            Parcel first;
            Parcel last;

            void accept(Parcel parcel) {
                if (first == null) {
                    first = parcel;
                    serve();
                } else {
                    last.behind = parcel;
                }
                last = parcel;
            }

            void serve() { after(80 + rng.nextSkewed(500), this::finish); }

            void finish() {
                Parcel done = first;
                first = done.behind;
                done.behind = null;
                if (first != null) serve();
                route(done);
            }
        }
    }

    @Override
    public long iterate() {
        Depot depot = new Depot();
        depot.arrive(PARCELS);
        while (!depot.events.isEmpty()) {
            Heap.Entry<Long, Runnable> event = depot.events.poll();
            depot.now = event.key();
            event.value().run();
        }
        return depot.sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new ParcelDepot(), args);
    }
}
