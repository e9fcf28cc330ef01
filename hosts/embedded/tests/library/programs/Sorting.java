import java.util.Arrays;
import java.util.Comparator;

/** Sorts are right on large inputs of each usual shape, stable for objects, and follow composed comparators. */
public class Sorting {
    record Item(String name, int rank, long size, double weight) {}

    static int shape(int kind, int i, int length) {
        return switch (kind) {
            case 0 -> i * 0x9E3779B9 >> 7 ^ i * i;
            case 1 -> i;
            case 2 -> -i;
            case 3 -> 7;
            case 4 -> Math.min(i, length - i);
            default -> i * i % 5;
        };
    }

    /** Puts the largest values left where each round looks for its pivot, until quicksort must give up. */
    static int[] badPivots(int length) {
        int[] values = new int[length];
        int[] origin = new int[length];
        Arrays.setAll(origin, i -> i);
        int next = 2 * length;
        for (int end = length; end > 30; end -= 2) {
            int quarter = end / 4;
            int pivot = origin[2 * quarter];
            int largest = origin[3 * quarter];
            values[largest] = next--;
            values[pivot] = next--;
            origin[2 * quarter] = origin[end - 1];
            origin[3 * quarter] = origin[end - 2];
        }
        for (int i = 0; i < length; i++) {
            values[i] = values[i] == 0 ? i * 31 % length : values[i];
        }
        return values;
    }

    static void sortAll(int[] ints) {
        long[] longs = new long[ints.length];
        double[] doubles = new double[ints.length];
        Integer[] boxes = new Integer[ints.length];
        Arrays.setAll(longs, i -> (long) ints[i] << 20);
        Arrays.setAll(doubles, i -> i % 11 == 0 ? Double.NaN : ints[i] * (i % 3 - 1.0));
        Arrays.setAll(boxes, i -> ints[i]);
        Arrays.sort(ints);
        Arrays.sort(longs, ints.length / 3, ints.length);
        Arrays.sort(doubles);
        Arrays.sort(boxes, Comparator.comparingInt(value -> value & 15));
        System.out.println(Arrays.hashCode(ints) + " " + Arrays.hashCode(longs) + " " + Arrays.hashCode(doubles) + " "
                + Arrays.hashCode(boxes) + " " + Arrays.binarySearch(ints, 7));
    }

    static void sortItems(Comparator<Item> order) {
        Item[] items = {
            new Item("b", 2, 1, 0.0), new Item("a", 2, 5, -0.0), new Item("C", 1, 5, Double.NaN),
            new Item("a", 0, -1, 3),
        };
        Arrays.sort(items, order);
        System.out.println(Arrays.toString(items) + " " + Arrays.binarySearch(items, items[2], order));
    }

    public static void main(String[] args) {
        for (int length : new int[] {0, 1, 2, 8, 9, 24, 25, 26, 1000}) {
            for (int kind = 0; kind < 6; kind++) {
                int[] values = new int[length];
                for (int i = 0; i < length; i++) {
                    values[i] = shape(kind, i, length);
                }
                sortAll(values);
            }
        }
        sortAll(badPivots(2000));

        sortItems(Comparator.comparing(Item::name));
        sortItems(Comparator.comparing(Item::name, String::compareToIgnoreCase).reversed());
        sortItems(Comparator.comparingInt(Item::rank).thenComparing(Item::name));
        sortItems(Comparator.comparingLong(Item::size).thenComparingDouble(Item::weight));
        sortItems(Comparator.comparingDouble(Item::weight).thenComparingInt(Item::rank).thenComparingLong(Item::size));
        sortItems(Comparator.comparingInt(Item::rank).thenComparing(Item::name, Comparator.reverseOrder()));
        String[] names = {"b", null, "a", null};
        Arrays.sort(names, Comparator.nullsFirst(Comparator.<String>naturalOrder().reversed()));
        System.out.println(Arrays.toString(names));
        Arrays.sort(names, Comparator.nullsLast(null));
        System.out.println(Arrays.toString(names));

        Object[] nested = {new int[] {1}, new double[][] {{-0.0}, null}, "x", null};
        Object[] twin = {new int[] {1}, new double[][] {{-0.0}, null}, "x", null};
        System.out.println(Arrays.deepEquals(nested, twin) + " " + Arrays.equals(nested, twin) + " "
                + Arrays.deepHashCode(nested));
        nested[3] = nested;
        System.out.println(Arrays.deepToString(nested));
    }
}
