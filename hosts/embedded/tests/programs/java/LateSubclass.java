/** A subclass appears while a compiled frame that assumed there was none is live. */
public class LateSubclass {
    static class Base { int value() { return 1; } }
    static class Derived extends Base { @Override int value() { return 1000; } }
    static class Maker { static Base make() { return new Derived(); } }

    static Base current = new Base();

    static void maybeReplace(boolean replace) {
        if (replace) current = Maker.make();
    }

    static int sum(int replaceAt) {
        int sum = 0;
        for (int i = 0; i < 10; i++) {
            sum += current.value();
            maybeReplace(i == replaceAt);
        }
        return sum;
    }

    public static void main(String[] args) {
        long total = 0;
        for (int i = 0; i < 1000; i++) total += sum(-1);
        System.out.println(total + " " + sum(4) + " " + sum(-1));
    }
}
