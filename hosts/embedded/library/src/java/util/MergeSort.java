package java.util;

/** A stable sort of objects, in O(n log n), and in linear time if they are already sorted. */
final class MergeSort {
    private static final int INSERTION_LIMIT = 8;

    private MergeSort() {}

    static void sort(Object[] array, int from, int to, Comparator<Object> order) {
        sort(array, from, to, order, to - from > INSERTION_LIMIT ? new Object[(to - from) / 2] : null);
    }

    private static void sort(Object[] array, int from, int to, Comparator<Object> order, Object[] scratch) {
        if (to - from <= INSERTION_LIMIT) {
            insertionSort(array, from, to, order);
            return;
        }
        int middle = from + to >>> 1;
        sort(array, from, middle, order, scratch);
        sort(array, middle, to, order, scratch);
        if (order.compare(array[middle], array[middle - 1]) < 0) {
            merge(array, from, middle, to, order, scratch);
        }
    }

    private static void insertionSort(Object[] array, int from, int to, Comparator<Object> order) {
        for (int i = from + 1; i < to; i++) {
            Object item = array[i];
            // Swapping loses no element if the comparator throws.
            for (int j = i; j > from && order.compare(item, array[j - 1]) < 0; j--) {
                array[j] = array[j - 1];
                array[j - 1] = item;
            }
        }
    }

    private static void merge(Object[] array, int from, int middle, int to, Comparator<Object> order,
            Object[] scratch) {
        int leftLength = middle - from;
        System.arraycopy(array, from, scratch, 0, leftLength);
        int left = 0;
        int right = middle;
        int next = from;
        try {
            for (; left < leftLength && right < to; next++) {
                array[next] = order.compare(array[right], scratch[left]) < 0 ? array[right++] : scratch[left++];
            }
        } finally {
            System.arraycopy(scratch, left, array, next, leftLength - left);
        }
    }
}
