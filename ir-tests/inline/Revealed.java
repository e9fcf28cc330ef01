// A receiver that becomes known is inlined in turn.
class Revealed {
    interface Shape { int corners(); }
    static class Triangle implements Shape { public int corners() { return 3; } }
    static class Square implements Shape { public int corners() { return 4; } }
    static class Pentagon implements Shape { public int corners() { return 5; } }
    static class Hexagon implements Shape { public int corners() { return 6; } }
    static class Circle implements Shape { public int corners() { return 0; } }

    static Shape any(int n) {
        return switch (n & 7) {
            case 0 -> new Triangle();
            case 1 -> new Square();
            case 2 -> new Pentagon();
            case 3 -> new Hexagon();
            default -> new Circle();
        };
    }

    static int sum(Shape shape, int times) {
        int sum = 0;
        for (int i = 0; i < times; i++) {
            sum = sum * 31 + (sum >>> 27) + shape.corners();
        }
        return sum;
    }

    static {
        for (int n = 0; n < 20_000; n++) {
            sum(any(n), 2);
        }
    }

    // The profile in `sum` has seen every class.
    //> method Revealed::theCallerKnowsBetter
    //> warmup 1
    //> after inline: no Call
    //> run 1 => 5
    static int theCallerKnowsBetter(int times) {
        return sum(new Pentagon(), times);
    }
}
