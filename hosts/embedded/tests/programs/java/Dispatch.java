/** Calls of every sort, with many receivers and with more arguments than there are registers. */
public class Dispatch {
    interface Named { default String name() { return "named"; } }
    interface Mixer extends Named {
        double mix(int a, double b, long c, float d, Object e, byte f, char g, int h, long i, String j, double k,
                double l, double m, double n, double o, double p, float q, short r);
    }
    abstract static class Base implements Mixer {
        public double mix(int a, double b, long c, float d, Object e, byte f, char g, int h, long i, String j, double k,
                double l, double m, double n, double o, double p, float q, short r) {
            return a + b * 2 + c * 3 + d * 4 + e.toString().length() + f * 5 + g * 6 + h * 7 + i * 8 + j.length() + k * 9
                    + l * 10 + m * 11 + n * 12 + o * 13 + p * 14 + q * 15 + r * 16 + weight();
        }
        abstract int weight();
    }
    static class A extends Base { int weight() { return 1; } }
    static class B extends A { int weight() { return super.weight() + 10; } public String name() { return "b"; } }
    static class C extends B { public String name() { return super.name() + "c"; } }
    static class D extends Base { int weight() { return 100; } }
    static class E extends D implements Cloneable { int[] own = {4}; E copy() throws Exception { return (E) clone(); } }
    static class F extends D { @Override public int hashCode() { return 7; } }

    public static void main(String[] args) throws Exception {
        Base[] receivers = {new A(), new B(), new C(), new D(), new E(), new F()};
        int[] hashes = new int[receivers.length];
        for (int i = 0; i < hashes.length; i++) hashes[i] = receivers[i].hashCode();
        double sum = 0;
        for (int i = 0; i < 3000; i++) {
            Base base = receivers[i % 6];
            Mixer mixer = base;
            sum += mixer.mix(i, 0.5, 1L << 33, 1.5f, "e" + i, (byte) -i, (char) -i, -i, -i, base.name(), 1, 2, 3, 4, 5, i, i, (short) -i);
            sum += base.weight() + mixer.name().length() + (mixer.hashCode() == hashes[i % 6] ? 1 : 0);
            sum += base instanceof E e ? e.copy().own.clone()[0] : base.getClass() == F.class ? 2 : 3;
            sum += Math.floor(i / 7.0) + Math.pow(i % 5, 2) + i % 2.5 + i % 1.5f + Math.rint(i / 2.0);
        }
        System.out.println(sum);
    }
}
