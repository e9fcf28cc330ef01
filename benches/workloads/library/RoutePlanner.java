import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.concurrent.ConcurrentHashMap;

/** Shortest paths and reachability with PriorityQueue, ConcurrentHashMap, ArrayDeque and BitSet. */
public final class RoutePlanner implements Workload {
    private static final int TOWNS = 4000;
    private static final int SOURCES = 10;

    record Road(int to, int minutes) {}

    record Arrival(int town, int minutes) {}

    private final Map<Integer, List<Road>> roads = new ConcurrentHashMap<>();

    RoutePlanner() {
        Rng rng = new Rng(111);
        for (int town = 0; town < TOWNS; town++) {
            for (int n = 2 + rng.nextInt(5); n > 0; n--) {
                Road road = new Road((town + 1 + rng.nextSkewed(TOWNS - 1)) % TOWNS, 1 + rng.nextInt(90));
                roads.computeIfAbsent(town, key -> new ArrayList<>()).add(road);
            }
        }
    }

    private long fastest(int source) {
        Map<Integer, Integer> best = new ConcurrentHashMap<>(Map.of(source, 0));
        PriorityQueue<Arrival> queue =
                new PriorityQueue<>(Comparator.comparingInt(Arrival::minutes).thenComparingInt(Arrival::town));
        queue.add(new Arrival(source, 0));
        long sum = 0;
        while (!queue.isEmpty()) {
            Arrival arrival = queue.poll();
            if (arrival.minutes() > best.get(arrival.town())) continue;
            sum = Harness.mix(sum, arrival.town() * 1000L + arrival.minutes());
            for (Road road : roads.get(arrival.town())) {
                int minutes = arrival.minutes() + road.minutes();
                if (minutes < best.getOrDefault(road.to(), Integer.MAX_VALUE)) {
                    best.put(road.to(), minutes);
                    queue.add(new Arrival(road.to(), minutes));
                }
            }
        }
        return sum;
    }

    private BitSet reachable(int source, int longestLeg) {
        BitSet seen = new BitSet();
        seen.set(source);
        Deque<Integer> pending = new ArrayDeque<>(List.of(source));
        while (!pending.isEmpty()) {
            for (Road road : roads.get(pending.removeFirst())) {
                if (road.minutes() <= longestLeg && !seen.get(road.to())) {
                    seen.set(road.to());
                    pending.addLast(road.to());
                }
            }
        }
        return seen;
    }

    @Override
    public long iterate() {
        long sum = 0;
        for (int i = 0; i < SOURCES; i++) {
            int source = i * TOWNS / SOURCES;
            sum = Harness.mix(sum, fastest(source));
            BitSet gained = reachable(source, 70);
            gained.andNot(reachable(source, 40));
            for (int town = gained.nextSetBit(0); town >= 0; town = gained.nextSetBit(town + 1)) sum = sum * 31 + town;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new RoutePlanner(), args);
    }
}
