import java.io.Serializable;
import java.util.function.*;

/** Everything that javac compiles to invokedynamic: lambdas, concatenation, records and pattern switches. */
public class DynamicSites {
    sealed interface Shape permits Circle, Box, Unit {}
    record Circle(double radius) implements Shape {}
    record Box<T>(T content, long id, byte b, char c, float f, boolean z, short s) implements Shape {}
    record Empty() {}
    enum Unit implements Shape { ONE, TWO { @Override public String toString() { return "two"; } } }
    interface Marker {}
    interface Source<T> { T get(); }
    interface TextSource { String get(); }
    interface Both extends Source<String>, TextSource {}
    interface Greeter {
        private String name() { return "greeter"; }
        default Supplier<String> greeting() { return () -> "hello " + name(); }
    }

    private final int base;
    DynamicSites(int base) { this.base = base; }
    private long plus(long other) { return base + other; }
    static double half(double value) { return value / 2; }

    static String describe(Object o) {
        return switch (o) {
            case null -> "null";
            case Circle(double radius) when radius > 1 -> "large " + radius;
            case Circle circle -> "small " + circle;
            case Box<?>(String text, long id, byte b, char c, float f, boolean z, short s) -> text + id + b + c + f + z + s;
            case int[] ints -> "ints " + ints.length;
            default -> "other " + o;
        };
    }

    static int rank(Shape shape) {
        return switch (shape) { case Unit.ONE -> 1; case Unit.TWO -> 2; case Circle c -> 3; case Box<?> b -> 4; };
    }

    static int labels(Unit unit, Integer number, String text) {
        return switch (unit) { case TWO -> 1; case Unit u when number > 0 -> 2; case Unit u -> 3; }
                + switch (number) { case 1, 2 -> 10; case Integer n when n > 3 -> 20; default -> 30; }
                + switch (text) { case "a" -> 100; case String s when s.isEmpty() -> 200; default -> 300; };
    }

    static String lambdas(int i, long wide, double real) {
        Function<Integer, DynamicSites> make = DynamicSites::new;
        Function<Integer, Long> bound = make.apply(i)::plus;
        ToDoubleFunction<Integer> widened = DynamicSites::half;
        IntFunction<Object> boxed = Integer::signum;
        IntFunction<int[]> array = int[]::new;
        Consumer<Long> dropped = make.apply(1)::plus;
        dropped.accept(wide);
        DoubleSupplier captured = () -> i + wide * real;
        Object marked = (Runnable & Marker & Serializable) () -> {};
        Both both = () -> "both" + i;
        return bound.apply(3) + " " + widened.applyAsDouble(i) + " " + boxed.apply(i) + " " + array.apply(2).length + " "
                + captured.getAsDouble() + (marked instanceof Marker) + (marked instanceof Serializable)
                + ((Source<String>) both).get() + ((TextSource) both).get() + new Greeter() {}.greeting().get() + "\1\2\ud800";
    }

    static Runnable constant() { return () -> {}; }

    static String all(int i) {
        Box<String> box = new Box<>(i % 2 == 0 ? "text" : null, (long) i << 33, (byte) -i, 'c', i / 2f, i > 2, (short) i);
        Box<String> even = new Box<>("text", (long) i << 33, (byte) -i, 'c', i / 2f, i > 2, (short) i);
        Object[] samples = {null, new Circle(i), box, new int[i], new Empty(), Unit.TWO};
        Shape[] shapes = {Unit.ONE, Unit.TWO, new Circle(0), box};
        return describe(samples[i]) + " " + box.hashCode() + box.equals(even) + box.equals(null) + " " + rank(shapes[i % 4])
                + new Circle(Double.NaN).equals(new Circle(Double.NaN)) + new Circle(0.0).equals(new Circle(-0.0))
                + labels(Unit.values()[i % 2], i, "ab".substring(0, i % 3)) + Unit.valueOf("TWO").ordinal() + box
                + lambdas(i, 5, 0.25) + (constant() == constant());
    }

    public static void main(String[] args) {
        int hash = 0;
        for (int i = 0; i < 600; i++) hash = hash * 31 + all(i % 6).hashCode();
        System.out.println(hash);
        for (int i = 0; i < 6; i++) System.out.println(all(i).replace('\ud800', '?'));
    }
}
