import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.function.*;

/** What javac's output relies on: enums, records, patterns, lambdas, boxes, loops over iterables, and exit. */
public class LanguageSupport {
    sealed interface Shape permits Colour, Box {}

    enum Colour implements Shape {
        RED,
        GREEN {
            @Override
            public String toString() {
                return "green";
            }
        }
    }

    record Box(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o) implements Shape {}

    record Range(int end) implements Iterable<Integer> {
        @Override
        public Iterator<Integer> iterator() {
            return new Iterator<>() {
                int next;

                public boolean hasNext() {
                    return next < end;
                }

                public Integer next() {
                    return next++;
                }
            };
        }
    }

    static class Sheep implements Cloneable {
        int age = 3;

        Sheep twin() throws CloneNotSupportedException {
            return (Sheep) clone();
        }
    }

    static void print(Object... values) {
        System.out.println(Arrays.toString(values));
    }

    static void failure(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            print(e);
        }
    }

    static String describe(Object value) {
        return switch (value) {
            case null -> "null";
            case Colour.GREEN -> "the green one";
            case Colour colour -> switch (colour) {
                case RED -> "the red one";
                case Colour other -> "another";
            };
            case Box(var z, var b, var c, var s, var i, var j, var f, var d, String text) when z -> "box of " + text;
            case Integer number -> switch (number) {
                case 1 -> "one";
                case Integer other -> "many";
            };
            case String text -> switch (text) {
                case "a" -> "letter";
                case String other -> "word";
            };
            default -> value.getClass().getSimpleName();
        };
    }

    static void enumsAndRecords() {
        enum Local { ONLY }
        print(Colour.valueOf("GREEN"), Colour.GREEN.name(), Colour.GREEN.getDeclaringClass(), Colour.GREEN.getClass(),
                Colour.RED.compareTo(Colour.GREEN), Colour.GREEN.getClass().isEnum());
        failure(() -> Colour.valueOf("BLUE"));
        failure(() -> Colour.valueOf(null));
        failure(() -> Local.valueOf("OTHER"));
        Box box = new Box(true, (byte) -1, 'c', (short) -2, 3, -4L, Float.NaN, -0.0, "text");
        print(box, box.hashCode(), box.equals(new Box(true, (byte) -1, 'c', (short) -2, 3, -4L, Float.NaN, -0.0,
                "text")),
                box.equals(new Box(true, (byte) -1, 'c', (short) -2, 3, -4L, Float.NaN, 0.0, "text")));
        for (Object value : new Object[] {null, Colour.RED, Colour.GREEN, box, 1, 2, "a", "b", new int[0]}) {
            print(describe(value));
        }
    }

    static void functions() {
        Function<Integer, Integer> twice = x -> 2 * x;
        BiFunction<Integer, Integer, Integer> sum = Integer::sum;
        Predicate<String> empty = String::isEmpty;
        IntPredicate odd = x -> x % 2 != 0;
        LongUnaryOperator next = x -> x + 1;
        ToDoubleFunction<String> length = String::length;
        print(twice.andThen(x -> x + 1).apply(3), twice.compose(String::length).apply("abc"),
                sum.andThen(twice).apply(1, 2),
                UnaryOperator.identity().apply("same"), empty.or(Predicate.isEqual("a")).test("a"),
                Predicate.not(empty).and(empty).test("a"), odd.negate().or(x -> x > 4).test(5),
                next.compose(x -> x * 3).andThen(LongUnaryOperator.identity()).applyAsLong(2),
                length.applyAsDouble("ab"),
                BinaryOperator.<String>minBy(String::compareTo).apply("b", "a"));
        Consumer<Object> printer = System.out::print;
        new Range(3).forEach(printer.andThen(printer));
        new Range(2).iterator().forEachRemaining(printer);
        for (int i : new Range(2)) {
            print(i);
        }
        failure(() -> new Range(1).iterator().remove());
        Iterable<String> words = () -> new Iterator<>() {
            int left = 2;

            public boolean hasNext() {
                return left > 0;
            }

            public String next() {
                return "word" + left--;
            }
        };
        print(String.join("+", words));
    }

    static void objects() throws Exception {
        print(Integer.valueOf(127) == Integer.valueOf(127), Integer.valueOf(128) == Integer.valueOf(128),
                Long.valueOf(-128) == Long.valueOf(-128), Long.valueOf(-129) == Long.valueOf(-129),
                Character.valueOf('\177') == Character.valueOf('\177'),
                Character.valueOf('\200') == Character.valueOf('\200'),
                Boolean.valueOf("TRUE") == Boolean.TRUE, new String("text").intern() == "text",
                new String("text") == "text");
        Object plain = new Object();
        print(plain.toString().equals("java.lang.Object@" + Integer.toHexString(System.identityHashCode(plain))),
                new Sheep().twin().age, "text" instanceof Serializable, System.nanoTime() <= System.nanoTime());
        failure(plain::notifyAll);
        synchronized (plain) {
            plain.wait(1);
        }
        assert false : "assertions are off";
        double random = Math.random();
        print(random >= 0 && random < 1, random != Math.random());
    }

    public static void main(String[] args) throws Exception {
        enumsAndRecords();
        functions();
        objects();
        try {
            System.out.print("unfinished");
            System.exit(3);
        } finally {
            print("never printed");
        }
    }
}
