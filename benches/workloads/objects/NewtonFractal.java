/** Newton's method on immutable complex numbers, over a plane mapped by composed affine transforms. */
public final class NewtonFractal implements Workload {
    private static final int SIZE = 220;

    record Complex(double re, double im) {
        static final Complex ZERO = new Complex(0, 0);

        Complex plus(Complex o) { return new Complex(re + o.re, im + o.im); }
        Complex minus(Complex o) { return new Complex(re - o.re, im - o.im); }
        Complex times(Complex o) { return new Complex(re * o.re - im * o.im, re * o.im + im * o.re); }
        Complex scale(double factor) { return new Complex(re * factor, im * factor); }
        Complex over(Complex o) { return times(new Complex(o.re, -o.im)).scale(1 / o.norm()); }
        double norm() { return re * re + im * im; }
    }

    static final class Affine {
        private final double[] m;

        Affine(double... m) { this.m = m; }

        static Affine shift(double x, double y) { return new Affine(1, 0, x, 0, 1, y); }

        Affine after(Affine o) {
            return new Affine(
                    m[0] * o.m[0] + m[1] * o.m[3], m[0] * o.m[1] + m[1] * o.m[4], m[0] * o.m[2] + m[1] * o.m[5] + m[2],
                    m[3] * o.m[0] + m[4] * o.m[3], m[3] * o.m[1] + m[4] * o.m[4], m[3] * o.m[2] + m[4] * o.m[5] + m[5]);
        }

        Complex apply(double x, double y) {
            return new Complex(m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]);
        }
    }

    record Evaluation(Complex value, Complex slope) {}

    record Root(Complex at, int steps) {}

    private final Complex[] coefficients = new Complex[6];
    private final Affine view = new Affine(0.012, -0.005, 0.1, 0.005, 0.012, -0.2);

    NewtonFractal() {
        Rng rng = new Rng(105);
        for (int i = 0; i < coefficients.length; i++) {
            coefficients[i] = new Complex(rng.nextDouble() * 2 - 1, rng.nextDouble() * 2 - 1);
        }
    }

    private Evaluation evaluate(Complex z) {
        Complex value = Complex.ZERO;
        Complex slope = Complex.ZERO;
        for (Complex coefficient : coefficients) {
            slope = slope.times(z).plus(value);
            value = value.times(z).plus(coefficient);
        }
        return new Evaluation(value, slope);
    }

    private Root solve(Complex z) {
        for (int steps = 0; steps < 20; steps++) {
            Evaluation e = evaluate(z);
            if (e.value().norm() < 1e-12) return new Root(z, steps);
            z = z.minus(e.value().over(e.slope()));
        }
        return null;
    }

    @Override
    public long iterate() {
        long sum = 0;
        for (int y = 0; y < SIZE; y++) {
            for (int x = 0; x < SIZE; x++) {
                Root root = solve(view.after(Affine.shift(x - SIZE / 2, y - SIZE / 2)).apply(0.5, 0.5));
                if (root == null) sum = Harness.mix(sum, -1);
                else sum = Harness.mixDouble(sum + root.steps(), root.at().re() + root.at().im());
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new NewtonFractal(), args);
    }
}
