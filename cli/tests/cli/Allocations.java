import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntToLongFunction;

/** Prints the result of a task, and the fewest bytes that a call of it has come to allocate. */
public class Allocations {
    record Vector(double x, double y) {
        Vector plus(Vector other) { return new Vector(x + other.x, y + other.y); }
    }

    record Key(int row, int column) {}

    static final List<Integer> LIST = new ArrayList<>(List.of(1000, 2000, 3000));
    static final Map<Key, String> MAP = new HashMap<>();

    static long iterator(int n) {
        long sum = n;
        for (int element : LIST) {
            sum += element;
        }
        return sum;
    }

    static long optional(int n) {
        return Optional.of(n + 1000).filter(x -> x % 3 != 0).map(x -> x * 2L).orElse(5000L);
    }

    static long boxedSum(int n) {
        Long sum = 1000L;
        for (int i = 0; i < n % 16; i++) {
            sum += i;
        }
        return sum;
    }

    static long vector(int n) {
        Vector position = new Vector(0, 0);
        for (int i = 0; i < n % 16; i++) {
            position = position.plus(new Vector(i, 1));
        }
        return (long) (position.x + position.y);
    }

    static long key(int n) {
        return MAP.get(new Key(n % 8, n % 5)).length();
    }

    static long escaping(int n) {
        return MAP.computeIfAbsent(new Key(n, -1), key -> "new").length() + MAP.remove(new Key(n, -1)).length();
    }

    public static void main(String[] arguments) {
        for (int n = 0; n < 40; n++) {
            MAP.put(new Key(n % 8, n % 5), "cell " + n);
        }
        IntToLongFunction task = switch (arguments[0]) {
            case "iterator" -> Allocations::iterator;
            case "optional" -> Allocations::optional;
            case "boxedSum" -> Allocations::boxedSum;
            case "vector" -> Allocations::vector;
            case "key" -> Allocations::key;
            default -> Allocations::escaping;
        };
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long sum = 0, least = Long.MAX_VALUE;
        for (int round = 0; round < 40; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int n = 0; n < 10_000; n++) {
                sum += task.applyAsLong(n);
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        System.out.println(sum + " " + least);
    }
}
