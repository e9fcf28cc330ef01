import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Runs workloads on several threads, each in class loaders that are dropped, but for the last quarter of the time. */
public class Soak {
    static final int SAMPLES = 20;
    static final int ITERATIONS_OF_A_LOADER = 60;
    static final Map<String, Object> checksums = new ConcurrentHashMap<>();
    static final AtomicLong iterations = new AtomicLong();
    static final AtomicLong loaders = new AtomicLong();
    static volatile boolean dropsLoaders = true;

    static void runInNewLoader(String name, URL[] path) {
        try (var loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
            loaders.incrementAndGet();
            var constructor = loader.loadClass(name).getDeclaredConstructor();
            constructor.setAccessible(true);
            Object workload = constructor.newInstance();
            var iterate = workload.getClass().getMethod("iterate");
            for (int i = 0; i < ITERATIONS_OF_A_LOADER || !dropsLoaders; i++, iterations.incrementAndGet()) {
                Object checksum = iterate.invoke(workload);
                // The first iteration of all is interpreted for the most part.
                check(checksums.computeIfAbsent(name, _ -> checksum).equals(checksum), name + " gave another checksum");
            }
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static void check(boolean holds, String fault) {
        if (!holds) {
            System.out.println("FAILED: " + fault);
            System.exit(1);
        }
    }

    static long residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) / 256;
    }

    /** Takes the seconds, the class path of the workloads, and their names. */
    public static void main(String[] arguments) throws Exception {
        List<URL> path = new ArrayList<>();
        for (String entry : arguments[1].split(":")) path.add(Path.of(entry).toUri().toURL());
        Thread.setDefaultUncaughtExceptionHandler((_, error) -> {
            error.printStackTrace();
            check(false, "an exception");
        });
        for (String name : List.of(arguments).subList(2, arguments.length)) {
            // A thread's locals would keep its loader alive.
            Thread.ofPlatform().daemon().start(() -> {
                try {
                    for (;;) Thread.ofPlatform().daemon().start(() -> runInNewLoader(name, path.toArray(URL[]::new))).join();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            });
        }
        long[] resident = new long[SAMPLES], compiling = new long[SAMPLES];
        System.out.println("sample  iterations  loaders  unloaded classes  compiling, ms  resident, MB");
        for (int sample = 0, before = 0; sample < SAMPLES; before += compiling[sample++]) {
            dropsLoaders = sample < SAMPLES * 3 / 4;
            Thread.sleep(Long.parseLong(arguments[0]) * 1000 / SAMPLES);
            compiling[sample] = ManagementFactory.getCompilationMXBean().getTotalCompilationTime() - before;
            resident[sample] = residentMegabytes();
            System.out.printf("%6d %11d %8d %17d %14d %13d%n", sample + 1, iterations.get(), loaders.get(),
                    ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount(), compiling[sample], resident[sample]);
        }
        check(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > 0, "no class was unloaded");
        check(resident[SAMPLES - 1] <= 1.05 * resident[SAMPLES / 4], "memory has grown by more than 5 % since the first quarter");
        check(compiling[SAMPLES - 1] <= 0.02 * compiling[0], "compilation has not settled");
        System.out.println("ok");
    }
}
