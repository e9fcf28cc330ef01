// requires libxz-java: xz.jar
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZInputStream;
import org.tukaani.xz.XZOutputStream;

/** XZ for Java compressing a generated log at a fast and at the default preset, and expanding it again. */
public final class XzArchive implements Workload {
    private static final int BYTES = 48_000;
    private static final int[] PRESETS = {1, 6};

    private final byte[] log;

    XzArchive() {
        Rng rng = new Rng(116);
        String[] words = rng.nextWords(600);
        StringBuilder text = new StringBuilder();
        for (long time = 1_700_000_000L; text.length() < BYTES; time += rng.nextInt(40)) {
            text.append(time).append(rng.nextInt(10) == 0 ? " WARN" : " INFO");
            for (int n = 3 + rng.nextInt(8); n > 0; n--) text.append(' ').append(words[rng.nextSkewed(words.length)]);
            text.append('\n');
        }
        log = text.toString().getBytes(StandardCharsets.UTF_8);
    }

    @Override
    public long iterate() throws IOException {
        long sum = 0;
        for (int preset : PRESETS) {
            LZMA2Options options = new LZMA2Options(preset);
            options.setDictSize(1 << 16);
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (OutputStream out = new XZOutputStream(bytes, options)) {
                out.write(log);
            }
            byte[] packed = bytes.toByteArray();
            sum = Harness.mix(sum, Arrays.hashCode(packed));
            try (InputStream in = new XZInputStream(new ByteArrayInputStream(packed))) {
                sum = Harness.mix(sum, Arrays.hashCode(in.readAllBytes()));
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new XzArchive(), args);
    }
}
