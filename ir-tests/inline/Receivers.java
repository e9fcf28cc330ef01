// Virtual calls whose targets come from the profile.
class Receivers {
    interface Shape { int corners(); }
    static class Triangle implements Shape { public int corners() { return 3; } }
    static class Square implements Shape { public int corners() { return 4; } }
    static class Pentagon implements Shape { public int corners() { return 5; } }
    static class Hexagon implements Shape { public int corners() { return 6; } }
    static class Circle implements Shape { public int corners() { return 0; } }

    //> method Receivers::two
    //> profile call 1: Receivers$Square 25, Receivers$Triangle 75
    //> after inline: If(0.75) = 1, Guard(unexpected_class) = 1, no Call
    //> run new Receivers$Square => 4
    //> run new Receivers$Triangle => 3
    static int two(Shape shape) {
        return shape.corners();
    }

    //> method Receivers::four
    //> profile call 1: Receivers$Square 40, Receivers$Triangle 30, Receivers$Pentagon 20, Receivers$Hexagon 10
    //> decided inlined = 4
    //> after inline: no Call
    //> run new Receivers$Hexagon => 6
    //> run new Receivers$Circle => trap unexpected_class then 0
    static int four(Shape shape) {
        return shape.corners();
    }

    //> method Receivers::aPlainCallForTheRest
    //> profile call 1: Receivers$Square 80, Receivers$Triangle 2, other 18
    //> decided inlined = 1, not inlined (further receivers) = 1
    //> after inline: no Guard(unexpected_class), Call(interface) = 1
    //> run new Receivers$Square => 4
    //> run new Receivers$Pentagon => 5
    static int aPlainCallForTheRest(Shape shape) {
        return shape.corners();
    }
}
