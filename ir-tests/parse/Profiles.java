// What the parser makes of a profile.
class Profiles {
    interface Shape { int corners(); }
    static class Triangle implements Shape { public int corners() { return 3; } }
    static class Square implements Shape { public int corners() { return 4; } }
    static class Pentagon implements Shape { public int corners() { return 5; } }
    static class Base { int value() { return 1; } }

    //> method Profiles::oneReceiver
    //> profile call 1: Profiles$Square 100
    //> after parse: Guard(unexpected_class) = 1, no Call, no If
    //> run new Profiles$Square => 4
    //> run new Profiles$Triangle => trap unexpected_class then 3
    static int oneReceiver(Shape shape) {
        return shape.corners();
    }

    //> method Profiles::noOverride
    //> match parse
    //> check assume unique_target Profiles$Base
    //> not Call
    //> run new Profiles$Base => 1
    static int noOverride(Base base) {
        return base.value();
    }

    //> method Profiles::exactReceiver
    //> warmup
    //> after parse: no Call, no Guard(unexpected_class)
    //> run => 5
    static int exactReceiver() {
        Shape shape = new Pentagon();
        return shape.corners();
    }

    //> method Profiles::neverTaken
    //> profile branch 1: 0, 100
    //> decided pruned = 1
    //> run -2 => 2
    //> run 2 => trap unreached then 2
    static int neverTaken(int x) {
        return x < 0 ? -x : x;
    }

    //> method Profiles::aCaseNeverSeen
    //> profile switch 1: 50, 0, 50, 10
    //> decided pruned = 0
    //> run 3 => 30
    //> run 2 => trap unreached then 20
    static int aCaseNeverSeen(int x) {
        return switch (x) {
            case 1 -> 10;
            case 2 -> 20;
            case 3 -> 30;
            default -> 0;
        };
    }

    //> method Profiles::oneTestedClass
    //> profile test 1: Profiles$Square 100
    //> after parse: no SubTypeCheck
    //> run new Profiles$Square => 1
    //> run null => trap unexpected_null then 0
    static boolean oneTestedClass(Object value) {
        return value instanceof Shape;
    }
}
