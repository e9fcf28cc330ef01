import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.function.IntUnaryOperator;

/** Programs for what only a real VM does to compiled code. The argument chooses one. */
public class TopTier {
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    public static class Greeter implements IntUnaryOperator {
        static String word() { return "old word"; }

        public int applyAsInt(int i) { return i + word().charAt(0); }
    }

    static byte[] greeterBytes() throws Exception {
        return TopTier.class.getResourceAsStream("TopTier$Greeter.class").readAllBytes();
    }

    static String greet() { return Greeter.word(); }

    static void redefine() throws Exception {
        for (int i = 0; i < 50_000; i++) greet();
        String text = new String(greeterBytes(), StandardCharsets.ISO_8859_1).replace("old word", "new word");
        instrumentation.redefineClasses(new ClassDefinition(Greeter.class, text.getBytes(StandardCharsets.ISO_8859_1)));
        System.out.println(greet());
    }

    static int apply(IntUnaryOperator operator, int i) { return operator.applyAsInt(i); }

    static WeakReference<Class<?>> useAndDrop(byte[] bytes) throws Exception {
        Class<?> copy = new ClassLoader(null) {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define();
        IntUnaryOperator operator = (IntUnaryOperator) copy.getConstructor().newInstance();
        for (int i = 0; i < 30_000; i++) if (apply(operator, i) != i + 'o') throw new AssertionError();
        return new WeakReference<>(copy);
    }

    static void unload() throws Exception {
        int unloaded = 0;
        for (int round = 0; round < 5; round++) {
            WeakReference<Class<?>> copy = useAndDrop(greeterBytes());
            System.gc();
            if (copy.get() == null) unloaded++;
        }
        System.out.println("unloaded " + unloaded);
    }

    static int fail(int kind, int[] ints, Object[] strings, Object object, int zero) {
        return switch (kind) {
            case 0 -> ints[7];
            case 1 -> 1 / zero;
            case 2 -> (Integer) object;
            case 3 -> (strings[0] = ints).hashCode();
            case 4 -> new int[zero - 3].length;
            default -> strings[zero].hashCode();
        };
    }

    static void messages() {
        String[] last = new String[6];
        for (int i = 0; i < 60_000; i++) {
            try {
                fail(i % 6, new int[2], new String[1], "text", 0);
            } catch (RuntimeException e) {
                if (i >= 60_000 - 6) last[i % 6] = e + " at " + e.getStackTrace()[0];
            }
        }
        System.out.println(String.join("\n", last));
    }

    static long counter;

    static synchronized void count() { synchronized (TopTier.class) { counter++; } }

    static void contend() throws Exception {
        Runnable work = () -> { for (int i = 0; i < 300_000; i++) count(); };
        Thread[] threads = new Thread[6];
        for (int i = 0; i < threads.length; i++) threads[i] = (i < 3 ? Thread.ofPlatform() : Thread.ofVirtual()).start(work);
        for (Thread thread : threads) thread.join();
        System.out.println(counter);
    }

    static void sink(double value) {}

    static int tiny(int i) { return i + 1; }

    static int large(int i) { return i > 0 ? i * 3 + (i >> 2) * (i | 5) - (i ^ 77) * (i % 9) + (i << 3) * (i & 99) + i / 7 * i : tiny(i); }

    static int directed(int i) {
        sink(Math.sqrt(i));
        return tiny(i) + (i % 100 == 0 ? large(i) : 0);
    }

    static volatile boolean hasBegun, hasEnded;

    /** A counted loop with a box in it, whose divisions make it last a good while. */
    static long spin(int rounds, long divisor) {
        Long sum = 1L;
        for (int i = 0; i < rounds; i++) {
            sum = (sum + Long.MAX_VALUE) / divisor / divisor;
        }
        return sum;
    }

    /** A vector loop of as many rounds, in strips of its own. */
    static long sweep(int rounds, long factor) {
        long sum = 1;
        for (long i = 0; i < 100L * rounds; i++) {
            sum += i * i * factor >>> 3;
        }
        return sum | 1;
    }

    static void collectDuring(java.util.function.IntToLongFunction loop) throws InterruptedException {
        for (int i = 0; i < 20_000; i++) loop.applyAsLong(10);
        for (int i = 0; i < 200; i++) loop.applyAsLong(20_000);
        Thread.ofPlatform().daemon().start(() -> {
            hasBegun = true;
            hasEnded = loop.applyAsLong(Integer.MAX_VALUE) != 0;
        });
        while (!hasBegun) Thread.sleep(1);
        for (int i = 0; i < 5; i++) {
            Thread.sleep(20);
            System.gc();
        }
        System.out.println(hasEnded ? "waited for the loop" : "collected in the loop");
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "redefine" -> redefine();
            case "unload" -> unload();
            case "messages" -> messages();
            case "contend" -> contend();
            case "spin" -> collectDuring(rounds -> spin(rounds, 3));
            case "sweep" -> collectDuring(rounds -> sweep(rounds, 3));
            default -> { for (int i = 0; i < 30_000; i++) directed(i); }
        }
    }
}
