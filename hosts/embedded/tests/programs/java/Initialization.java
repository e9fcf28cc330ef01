/** Classes are initialized in the order of JVMS 5.5, and a failure is remembered. */
public class Initialization {
    static int say(String what) {
        System.out.println(what);
        return 1;
    }

    interface Plain { int X = say("Plain"); }
    interface Upper { int X = say("Upper"); default void upper() {} }
    interface Lower extends Upper, Plain { int Y = say("Lower"); default void lower() {} }
    static class Parent { static int inherited = say("Parent") + Child.early; }
    static class Child extends Parent implements Lower { static int early = say("Child"); static final int CONSTANT = 4; }

    static class Broken {
        static int count;
        static int next() { return ++count; }
        static {
            for (int i = 0; i < 2000; i++) Initialization.use();
            if (count > 0) throw new IllegalStateException("after " + count);
        }
    }
    static class BelowBroken extends Broken { static int value = say("never"); }
    static class Fatal { static { if (say("Fatal") > 0) throw new AssertionError("as it is"); } }

    static int use() { return Broken.next(); }

    static void attempt(Runnable action) {
        try {
            action.run();
        } catch (Error e) {
            System.out.println(e + " / " + e.getCause());
        }
    }

    public static void main(String[] args) {
        say("constant " + Child.CONSTANT + ", array " + new Child[1].length);
        say("inherited " + Child.inherited);
        attempt(() -> say("value " + BelowBroken.value));
        attempt(() -> say("used " + use()));
        attempt(() -> new BelowBroken());
        attempt(() -> new Fatal());
        attempt(() -> new Fatal());
    }
}
