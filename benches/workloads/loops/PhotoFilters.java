/** Filters on packed ARGB pixels: convolution, alpha blending, equalization and error diffusion. */
public final class PhotoFilters implements Workload {
    private static final int WIDTH = 640;
    private static final int HEIGHT = 400;
    private static final int[][] BLUR = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
    private static final int[][] SHARPEN = {{0, -1, 0}, {-1, 6, -1}, {0, -1, 0}};

    private final int[] photo = new int[WIDTH * HEIGHT];
    private final int[] overlay = new int[WIDTH * HEIGHT];

    PhotoFilters() {
        Rng rng = new Rng(102);
        for (int i = 0; i < photo.length; i++) {
            int x = i % WIDTH;
            int y = i / WIDTH;
            photo[i] = pack(x / 3 + rng.nextInt(60), y / 2 + rng.nextInt(40), (x ^ y) & 255);
            overlay[i] = (x + y) / 8 << 24 | rng.nextInt(1 << 24);
        }
    }

    private static int red(int pixel) { return pixel >> 16 & 255; }
    private static int green(int pixel) { return pixel >> 8 & 255; }
    private static int blue(int pixel) { return pixel & 255; }
    private static int clamp(int value, int max) { return value < 0 ? 0 : value > max ? max : value; }

    private static int pack(int r, int g, int b) {
        return 0xFF000000 | clamp(r, 255) << 16 | clamp(g, 255) << 8 | clamp(b, 255);
    }

    private static int[] convolve(int[] source, int[][] kernel, int divisor) {
        int[] target = new int[source.length];
        int radius = kernel.length / 2;
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                int r = 0, g = 0, b = 0;
                for (int dy = -radius; dy <= radius; dy++) {
                    for (int dx = -radius; dx <= radius; dx++) {
                        int pixel = source[clamp(y + dy, HEIGHT - 1) * WIDTH + clamp(x + dx, WIDTH - 1)];
                        int weight = kernel[dy + radius][dx + radius];
                        r += weight * red(pixel);
                        g += weight * green(pixel);
                        b += weight * blue(pixel);
                    }
                }
                target[y * WIDTH + x] = pack(r / divisor, g / divisor, b / divisor);
            }
        }
        return target;
    }

    private static void blend(int[] base, int[] top) {
        for (int i = 0; i < base.length; i++) {
            int alpha = top[i] >>> 24;
            base[i] = pack((red(top[i]) * alpha + red(base[i]) * (255 - alpha)) / 255,
                    (green(top[i]) * alpha + green(base[i]) * (255 - alpha)) / 255,
                    (blue(top[i]) * alpha + blue(base[i]) * (255 - alpha)) / 255);
        }
    }

    private static int[][] equalizedGrey(int[] pixels) {
        int[][] grey = new int[HEIGHT][WIDTH];
        int[] histogram = new int[256];
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                int pixel = pixels[y * WIDTH + x];
                grey[y][x] = (int) (0.299f * red(pixel) + 0.587f * green(pixel) + 0.114f * blue(pixel));
                histogram[grey[y][x]]++;
            }
        }
        for (int i = 1; i < histogram.length; i++) histogram[i] += histogram[i - 1];
        for (int[] row : grey) {
            for (int x = 0; x < row.length; x++) row[x] = histogram[row[x]] * 255 / pixels.length;
        }
        return grey;
    }

    private static void dither(int[][] grey) {
        for (int y = 0; y < grey.length - 1; y++) {
            for (int x = 1; x < grey[y].length - 1; x++) {
                int level = grey[y][x] < 128 ? 0 : 255;
                int error = grey[y][x] - level;
                grey[y][x] = level;
                grey[y][x + 1] += error * 7 / 16;
                grey[y + 1][x - 1] += error * 3 / 16;
                grey[y + 1][x] += error * 5 / 16;
                grey[y + 1][x + 1] += error / 16;
            }
        }
    }

    @Override
    public long iterate() {
        int[] pixels = convolve(convolve(photo, BLUR, 16), SHARPEN, 2);
        blend(pixels, overlay);
        int[][] grey = equalizedGrey(pixels);
        dither(grey);
        long sum = 0;
        for (int[] row : grey) {
            for (int level : row) sum = sum * 31 + level;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new PhotoFilters(), args);
    }
}
