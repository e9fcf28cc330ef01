import java.io.Serializable;
import java.util.function.Supplier;

/** The casts that erasure leaves, array stores, and subtype tests of every sort of type. */
public class TypeChecks {
    static class Cell<T> { T value; }
    interface Marked {}
    interface Submarked extends Marked {}
    static class C1 {}
    static class C2 extends C1 implements Submarked {}
    static class C3 extends C2 {}
    static class C4 extends C3 {}
    static class C5 extends C4 {}
    static class C6 extends C5 {}
    static class C7 extends C6 {}
    static class C8 extends C7 {}
    static class C9 extends C8 {}

    static int length(Cell<String> cell) { return cell.value.length(); }
    static Object untouched(Cell<String> cell) { return cell.value; }
    static void store(Object[] array, Object value) { array[0] = value; }

    static int classify(Object o) {
        boolean[] answers = {
            o instanceof C1, o instanceof C7, o instanceof C8, o instanceof C9, o instanceof Marked,
            o instanceof Object[], o instanceof C1[], o instanceof C8[], o instanceof Marked[], o instanceof Object[][],
            o instanceof Cloneable, o instanceof Serializable[], o instanceof int[], o instanceof Marked[][],
        };
        int bits = 0;
        for (boolean answer : answers) bits = bits * 2 + (answer ? 1 : 0);
        return bits;
    }

    static String outcome(Supplier<Object> action) {
        try {
            return "gave " + action.get();
        } catch (RuntimeException e) {
            return e.toString();
        }
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] args) {
        Object[] samples = {
            null, new C1(), new C7(), new C8(), new C9(), "", new int[1], new int[1][1], new C2[1], new C9[1],
            new Submarked[1], new Marked[1][1], new C3[1][1], new Object[1], new Cloneable[1], new String[1],
        };
        Cell<String> cell = new Cell<>();
        for (int round = 0; round < 3; round++) {
            cell.value = "text";
            long sum = 0;
            for (int i = 0; i < 500; i++) sum = sum * 3 + length(cell) + classify(samples[i % samples.length]);
            for (Object array : samples) {
                for (Object value : samples) {
                    try {
                        if (array instanceof Object[] objects) store(objects, value);
                        sum = sum * 3 + 1;
                    } catch (ArrayStoreException e) {
                        sum = sum * 3 + e.getMessage().hashCode();
                    }
                }
            }
            System.out.println(sum);
            ((Cell) cell).value = 7;
            System.out.println(outcome(() -> untouched(cell)));
            System.out.println(outcome(() -> length(cell)));
            System.out.println(outcome(() -> (C2) samples[1]));
            System.out.println(outcome(() -> (C1[]) samples[6]));
        }
    }
}
