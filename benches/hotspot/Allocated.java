import java.lang.management.ManagementFactory;

/** Prints the bytes that one iteration of a workload allocates after warm-up. */
public class Allocated {
    public static void main(String[] arguments) throws Exception {
        var constructor = Class.forName(arguments[0]).getDeclaredConstructor();
        constructor.setAccessible(true);
        Workload workload = (Workload) constructor.newInstance();
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long bytes = 0;
        for (int iteration = 0; iteration < 40; iteration++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            workload.iterate();
            bytes = threads.getCurrentThreadAllocatedBytes() - before;
        }
        System.out.println(bytes);
    }
}
