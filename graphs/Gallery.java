/** The methods of the gallery. */
class Gallery {
    record Point(int x, int y) {}

    static int boxes(int limit) {
        int sum = 0;
        for (int i = 0; i != limit; i += sum) {
            Integer boxed = i + 1;
            sum = boxed;
        }
        return sum;
    }

    static Point allocation(int x) {
        return new Point(x, 7);
    }

    static int division(int dividend, int divisor) {
        return dividend / divisor;
    }
}
