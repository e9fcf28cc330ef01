import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.reflect.Executable;
import java.lang.reflect.Modifier;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import jdk.internal.access.SharedSecrets;
import jdk.internal.reflect.ConstantPool;
import jdk.test.whitebox.WhiteBox;

/**
 * Asks the VM's top tier for each method of java.base. It needs -Xbatch, so that each request waits for its answer.
 *
 * <p>Arguments: a prefix of class names; a file in which to list the methods that got no code; and optionally such a
 * list, to try only the methods in it.
 */
public final class InstallAll {
    private static final int TOP_TIER = 4;
    private static final int METHOD_ENTRY = -1;
    private static final int REQUESTS_PER_COLLECTION = 1000;

    public static void main(String[] arguments) throws IOException {
        Stream<Executable> chosen = classNames(arguments[0]).stream().flatMap(InstallAll::methodsOf);
        if (arguments.length > 2) {
            Set<String> listed = Set.copyOf(Files.readAllLines(Path.of(arguments[2])));
            chosen = chosen.filter(method -> listed.contains(method.toString()));
        }
        // Every class is initialized before the first request.
        List<Executable> methods = chosen.toList();

        WhiteBox vm = new WhiteBox();
        List<String> withoutCode = new ArrayList<>();
        long start = topTierNanoseconds();
        int requests = 0;
        for (Executable method : methods) {
            vm.enqueueMethodForCompilation0(method, TOP_TIER, METHOD_ENTRY);
            if (vm.getMethodCompilationLevel0(method, false) != TOP_TIER) {
                withoutCode.add(method.toString());
            }
            // A compiler may decline to inline a method that has large code already.
            vm.deoptimizeMethod0(method, false);
            // That searches the whole code cache, from which only a collection removes discarded code.
            if (++requests % REQUESTS_PER_COLLECTION == 0) {
                System.gc();
            }
        }
        System.out.printf("%d of %d methods installed in %.1f s of compiler CPU%n",
                methods.size() - withoutCode.size(), methods.size(), (topTierNanoseconds() - start) / 1e9);
        Files.write(Path.of(arguments[1]), withoutCode);
        // Threads that static initializers started would keep the VM alive.
        Runtime.getRuntime().halt(methods.isEmpty() ? 1 : 0);
    }

    private static List<String> classNames(String prefix) throws IOException {
        try (ModuleReader module = ModuleFinder.ofSystem().find("java.base").orElseThrow().open()) {
            return module.list()
                    .filter(file -> file.endsWith(".class") && !file.equals("module-info.class"))
                    .map(file -> file.substring(0, file.lastIndexOf('.')).replace('/', '.'))
                    .filter(name -> name.startsWith(prefix))
                    .sorted()
                    .toList();
        }
    }

    /** The methods and constructors that have bytecode, or none if the class cannot be initialized. */
    private static Stream<Executable> methodsOf(String className) {
        try {
            Class<?> type = Class.forName(className, true, null);
            resolveClassConstants(type);
            return Stream.<Executable[]>of(type.getDeclaredConstructors(), type.getDeclaredMethods())
                    .flatMap(Stream::of)
                    .filter(method -> (method.getModifiers() & (Modifier.ABSTRACT | Modifier.NATIVE)) == 0)
                    .sorted(Comparator.comparing(Executable::toString));
        } catch (ClassNotFoundException | Error failure) {
            System.err.println("left out " + className + ": " + failure);
            return Stream.empty();
        }
    }

    /** Code that names an unresolved class compiles to a trap, which would test little. */
    private static void resolveClassConstants(Class<?> type) {
        ConstantPool pool = SharedSecrets.getJavaLangAccess().getConstantPool(type);
        for (int index = 1; index < pool.getSize(); index++) {
            try {
                if (pool.getTagAt(index) == ConstantPool.Tag.CLASS) {
                    pool.getClassAt(index);
                }
            } catch (IllegalArgumentException | LinkageError _) {
                // A tag that reflection has no name for, or a class that this one may not use.
            }
        }
    }

    /** The CPU time so far of the threads of C2 or of a JVMCI compiler. */
    private static long topTierNanoseconds() throws IOException {
        long total = 0;
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            for (Path thread : threads) {
                try {
                    String name = Files.readString(thread.resolve("comm"));
                    if (name.startsWith("C2 ") || name.startsWith("JVMCI")) {
                        total += Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ")[0]);
                    }
                } catch (IOException _) {
                    // The thread has just ended, so it is no compiler's.
                }
            }
        }
        return total;
    }
}
