package fuzz;

import java.util.function.IntUnaryOperator;

interface Operation {
    int apply(int value, Cell cell);

    default long widen(int value) {
        return value;
    }
}

interface Marked {}

/** A hierarchy whose classes are loaded only when the first instance is made. */
abstract class Shape implements Operation {
    int size = 3;

    abstract int area(int scale);

    /** Only the last two classes override this, so it has one target until they are loaded. */
    int sides() {
        return size & 7;
    }

    @Override
    public int apply(int value, Cell cell) {
        return value + cell.intField;
    }

    static Shape of(int kind) {
        // As Shape, each class would be loaded by the verifier.
        Object shape;
        switch (kind) {
            case 0 -> shape = new Square();
            case 1 -> shape = new Circle();
            case 2 -> shape = new Cube();
            case 3 -> shape = new Line();
            case 4 -> shape = new Ring();
            default -> shape = new Star();
        }
        return (Shape) shape;
    }
}

class Square extends Shape {
    @Override
    int area(int scale) {
        return size * scale;
    }
}

class Circle extends Shape implements Marked {
    @Override
    int area(int scale) {
        return size += scale;
    }

    @Override
    public int apply(int value, Cell cell) {
        return cell.intField = value - 1;
    }
}

final class Cube extends Square {
    @Override
    int area(int scale) {
        return super.area(scale) << 2;
    }

    @Override
    public long widen(int value) {
        return value & 0xffffffffL;
    }
}

final class Line extends Shape {
    @Override
    synchronized int area(int scale) {
        return scale < size ? -1 : scale;
    }

    @Override
    public int apply(int value, Cell cell) {
        Harness.escaped = cell;
        return ~value;
    }
}

final class Ring extends Circle {
    @Override
    int sides() {
        return -2;
    }

    @Override
    public int apply(int value, Cell cell) {
        cell.next = new Cell(value, size, null);
        return size;
    }
}

final class Star extends Shape implements Marked {
    @Override
    int area(int scale) {
        return 1000 / (scale & 31);
    }

    @Override
    int sides() {
        return size++;
    }
}

final class Lambdas {
    static IntUnaryOperator of(int kind, int captured, Cell cell) {
        return kind == 0 ? value -> value + captured : kind == 1 ? value -> cell.intField += value : Math::abs;
    }
}

/** The initializers have effects, which must come at the first use and at no other time. */
final class Late {
    static int count = 11;
    static final int ROUND = Harness.round;

    static {
        Harness.mix(Constants.CELL.intField++);
    }

    static int next(int step) {
        return count += step;
    }
}

final class LateCell extends Cell {
    static {
        Constants.INTS[0] += Harness.round;
    }

    @Override
    int value() {
        return -intField;
    }
}

final class Broken {
    static int count = 1 / Harness.opaque(0);
}
