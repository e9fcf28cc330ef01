package seaway.vm;

/** Index and range checks. Each is small enough to inline, and builds its exception elsewhere. */
public final class Bounds {
    private Bounds() {}

    public static void checkRange(long from, long to, long length) {
        if (from < 0 || from > to || to > length) {
            throw new IndexOutOfBoundsException(rangeMessage(from, to, length));
        }
    }

    public static void checkSlice(long from, long size, long length) {
        if ((from | size | length) < 0 || size > length - from) {
            throw new IndexOutOfBoundsException(sliceMessage(from, size, length));
        }
    }

    public static void checkTextIndex(int index, int length) {
        if (index < 0 || index >= length) {
            throw textIndexFailure(index, length);
        }
    }

    public static void checkTextRange(int from, int to, int length) {
        if (from < 0 || from > to || to > length) {
            throw new StringIndexOutOfBoundsException(rangeMessage(from, to, length));
        }
    }

    public static void checkTextSlice(int from, int size, int length) {
        if ((from | size) < 0 || size > length - from) {
            throw new StringIndexOutOfBoundsException(sliceMessage(from, size, length));
        }
    }

    public static void checkArrayRange(int from, int to, int length) {
        if (from < 0 || from > to || to > length) {
            throw arrayRangeFailure(from, to);
        }
    }

    public static RuntimeException indexFailure(long index, long length) {
        return new IndexOutOfBoundsException(indexMessage(index, length));
    }

    private static RuntimeException textIndexFailure(int index, int length) {
        return new StringIndexOutOfBoundsException(indexMessage(index, length));
    }

    private static RuntimeException arrayRangeFailure(int from, int to) {
        if (from > to) {
            return new IllegalArgumentException("fromIndex(" + from + ") > toIndex(" + to + ")");
        }
        return new ArrayIndexOutOfBoundsException(from < 0 ? from : to);
    }

    private static String indexMessage(long index, long length) {
        return "Index " + index + " out of bounds for length " + length;
    }

    private static String rangeMessage(long from, long to, long length) {
        return "Range [" + from + ", " + to + ") out of bounds for length " + length;
    }

    private static String sliceMessage(long from, long size, long length) {
        return "Range [" + from + ", " + from + " + " + size + ") out of bounds for length " + length;
    }
}
