/** Audio analysis: a recursive filter, then windowed fast Fourier transforms of overlapping frames. */
public final class Spectrogram implements Workload {
    private static final int SAMPLES = 800_000;
    private static final int FRAME = 1024;

    private final short[] samples = new short[SAMPLES];
    private final double[] window = new double[FRAME];
    private final double[] cos = new double[FRAME];
    private final double[] sin = new double[FRAME];

    Spectrogram() {
        // Built by rotation, since Math.sin may differ in its last bit between VMs.
        double stepSin = 0.006135884649154475;
        double stepCos = Math.sqrt(1 - stepSin * stepSin);
        cos[0] = 1;
        for (int i = 1; i < FRAME; i++) {
            cos[i] = cos[i - 1] * stepCos - sin[i - 1] * stepSin;
            sin[i] = sin[i - 1] * stepCos + cos[i - 1] * stepSin;
            window[i] = 0.5 - 0.5 * cos[i];
        }
        Rng rng = new Rng(103);
        for (int i = 0; i < SAMPLES; i++) {
            samples[i] = (short) (9000 * sin[i * (20 + i / 5000) % FRAME] + rng.nextInt(4000) - 2000);
        }
    }

    private double[] lowPass() {
        double[] out = new double[samples.length];
        double x1 = 0, x2 = 0, y1 = 0, y2 = 0;
        for (int i = 0; i < samples.length; i++) {
            double x = samples[i] / 32768.0;
            out[i] = 0.2066 * x + 0.4131 * x1 + 0.2066 * x2 + 0.3695 * y1 - 0.1958 * y2;
            x2 = x1;
            x1 = x;
            y2 = y1;
            y1 = out[i];
        }
        return out;
    }

    private static void swap(double[] values, int i, int j) {
        double value = values[i];
        values[i] = values[j];
        values[j] = value;
    }

    private void transform(double[] re, double[] im) {
        int n = re.length;
        for (int i = 1, j = 0; i < n; i++) {
            int bit = n >> 1;
            for (; (j & bit) != 0; bit >>= 1) j ^= bit;
            j ^= bit;
            if (i < j) {
                swap(re, i, j);
                swap(im, i, j);
            }
        }
        for (int size = 2; size <= n; size *= 2) {
            int half = size / 2;
            int step = n / size;
            for (int start = 0; start < n; start += size) {
                for (int j = start, k = 0; j < start + half; j++, k += step) {
                    double r = re[j + half] * cos[k] + im[j + half] * sin[k];
                    double i = im[j + half] * cos[k] - re[j + half] * sin[k];
                    re[j + half] = re[j] - r;
                    im[j + half] = im[j] - i;
                    re[j] += r;
                    im[j] += i;
                }
            }
        }
    }

    @Override
    public long iterate() {
        double[] signal = lowPass();
        double[] re = new double[FRAME];
        double[] im = new double[FRAME];
        long sum = 0;
        for (int start = 0; start + FRAME <= signal.length; start += FRAME / 2) {
            for (int i = 0; i < FRAME; i++) {
                re[i] = signal[start + i] * window[i];
                im[i] = 0;
            }
            transform(re, im);
            double total = 0;
            double weighted = 0;
            for (int bin = 0; bin < FRAME / 2; bin++) {
                double magnitude = Math.sqrt(re[bin] * re[bin] + im[bin] * im[bin]);
                total += magnitude;
                weighted += bin * magnitude;
            }
            sum = Harness.mixDouble(sum, weighted / total);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new Spectrogram(), args);
    }
}
