import com.sun.management.ThreadMXBean;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * One VM's side. For each name that it reads, it runs that operation for a turn, and prints its CPU time in ns
 * and the bytes that it has allocated.
 */
final class Timer {
    private static final long TURN_NANOS = 5_000_000, WARM_UP_NANOS = 60_000_000;
    /** Enough for the loop to reach the top tier. */
    private static final int WARM_UP_LOOPS = 1_200;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    static long sink;

    /** The arguments are the family and the length of its inputs. */
    public static void main(String[] args) throws Exception {
        Map<String, Operation> operations = Families.make(args[0], Integer.parseInt(args[1]));
        System.out.println(String.join(",", operations.keySet()));
        byte[] loopClass = Timer.class.getResourceAsStream("Loop.class").readAllBytes();
        BufferedReader names = new BufferedReader(new InputStreamReader(System.in));
        String current = null;
        LongSupplier loop = null;
        for (String name; (name = names.readLine()) != null; current = name) {
            if (!name.equals(current)) {
                Class<?> copy = MethodHandles.lookup().defineHiddenClass(loopClass, true).lookupClass();
                loop = (LongSupplier) copy.getDeclaredConstructor(Operation.class).newInstance(operations.get(name));
                warmUp(loop);
            }
            System.out.println(turn(loop));
        }
    }

    private static void warmUp(LongSupplier loop) {
        long start = THREADS.getCurrentThreadCpuTime(), spent = 0;
        for (int loops = 0; spent < (loops < WARM_UP_LOOPS ? Families.LONGEST_WARM_UP_NANOS : WARM_UP_NANOS); loops++) {
            sink += loop.getAsLong();
            spent = THREADS.getCurrentThreadCpuTime() - start;
        }
    }

    /** Reading the clock is a system call, so it is read ever less often. */
    private static String turn(LongSupplier loop) {
        long allocated = THREADS.getCurrentThreadAllocatedBytes();
        long start = THREADS.getCurrentThreadCpuTime(), spent = 0, loops = 0;
        for (; spent < TURN_NANOS; spent = THREADS.getCurrentThreadCpuTime() - start) {
            for (long end = 2 * loops + 1; loops < end; loops++) {
                sink += loop.getAsLong();
            }
        }
        double runs = loops * Loop.REPEATS, bytes = THREADS.getCurrentThreadAllocatedBytes() - allocated;
        return spent / runs + " " + bytes / runs;
    }
}
