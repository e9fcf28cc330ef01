package fuzz;

/** An object with a field of each type. */
class Cell implements Cloneable {
    boolean booleanField;
    byte byteField;
    char charField;
    short shortField;
    int intField;
    int intOther;
    long longField;
    float floatField;
    double doubleField;
    volatile int intVolatile;
    volatile long longVolatile;
    Cell next;
    Object item;
    final int fixed;

    Cell() {
        fixed = 0;
    }

    Cell(int fixed, long value, Cell next) {
        this.fixed = fixed;
        this.intField = fixed + 1;
        this.longField = value;
        this.next = next;
    }

    int value() {
        return intField;
    }

    synchronized int add(int amount) {
        return intOther += amount;
    }

    Cell plus(int amount) {
        return new Cell(fixed + amount, longField - amount, null);
    }

    Cell copy() throws CloneNotSupportedException {
        return (Cell) clone();
    }

    static long digest(Object object, int depth) {
        if (object instanceof Cell cell) {
            long sum = (cell.booleanField ? 1 : 0) + 3 * cell.byteField + 5 * cell.charField + 7 * cell.shortField
                + 11L * cell.intField + 13L * cell.intOther + 17 * cell.longField + 19L * cell.intVolatile
                + 23 * cell.longVolatile + 29L * cell.fixed + 31L * Float.floatToIntBits(cell.floatField)
                + 37 * Double.doubleToLongBits(cell.doubleField);
            return depth == 0 ? sum : sum + 41 * digest(cell.next, depth - 1) + 43 * digest(cell.item, 0);
        }
        if (object instanceof Object[] array) {
            long sum = array.length;
            for (int i = 0; depth > 0 && i < array.length; i++) {
                sum = sum * 31 + digest(array[i], 0);
            }
            return sum;
        }
        if (object instanceof int[] array) {
            return java.util.Arrays.hashCode(array);
        }
        boolean isValue = object instanceof Number || object instanceof Character || object instanceof Boolean;
        return isValue ? object.hashCode() : object instanceof Shape shape ? shape.size : object == null ? 1 : 2;
    }
}

final class SubCell extends Cell {
    int extra = 5;

    @Override
    int value() {
        return intField ^ extra++;
    }
}

/** The compiler may fold these fields, but not what they point to. */
final class Constants {
    static final Cell CELL = new Cell(7, -1, new Cell());
    static final int[] INTS = {3, -1, 4, Integer.MIN_VALUE, 5, 9};
    static final Integer BOX = 1000;
    static final Pair PAIR = new Pair(Integer.MAX_VALUE, CELL);
}

record Pair(int number, Cell cell) {}
