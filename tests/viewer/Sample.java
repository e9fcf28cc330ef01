/** What the viewer's test and the README's screenshot look at. */
class Sample {
    static int sumOfSquares(int[] values, int limit) {
        int sum = 0;
        for (int value : values) {
            if (value < limit) {
                sum += square(value);
            }
        }
        return sum;
    }

    static Integer square(int value) {
        return value * value;
    }
}
