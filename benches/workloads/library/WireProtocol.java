import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Writes sealed message records with DataOutputStream and reads them back from a ByteBuffer. */
public final class WireProtocol implements Workload {
    private static final int MESSAGES = 8000;
    private static final int ROUNDS = 12;

    sealed interface Message {}
    record Ping(long time) implements Message {}
    record Chat(String user, String text) implements Message {}
    record Position(int id, double x, double y) implements Message {}
    record Batch(List<Message> parts) implements Message {}

    private final List<Message> messages = new ArrayList<>();

    WireProtocol() {
        Rng rng = new Rng(113);
        for (int i = 0; i < MESSAGES; i++) messages.add(random(rng));
    }

    private static Message random(Rng rng) {
        return switch (rng.nextInt(8)) {
            case 0 -> new Ping(rng.nextInt());
            case 1 -> new Batch(List.of(random(rng), random(rng), random(rng)));
            case 2 -> new Chat(rng.nextWord(), rng.nextWord() + " caf\u00e9 \u20ac" + rng.nextInt(100));
            case 3, 4 -> new Chat(rng.nextWord(), String.join(" ", rng.nextWords(1 + rng.nextInt(8))));
            default -> new Position(rng.nextInt(5000), rng.nextDouble(), rng.nextDouble());
        };
    }

    private static void writeText(DataOutputStream out, String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        out.writeShort(bytes.length);
        out.write(bytes);
    }

    private static void write(DataOutputStream out, Message message) throws IOException {
        switch (message) {
            case Ping ping -> {
                out.writeByte(0);
                out.writeLong(ping.time());
            }
            case Chat chat -> {
                out.writeByte(1);
                writeText(out, chat.user());
                writeText(out, chat.text());
            }
            case Position(int id, double x, double y) -> {
                out.writeByte(2);
                out.writeInt(id);
                out.writeDouble(x);
                out.writeDouble(y);
            }
            case Batch batch -> {
                out.writeByte(3);
                out.writeShort(batch.parts().size());
                for (Message part : batch.parts()) write(out, part);
            }
        }
    }

    private static String readText(ByteBuffer in) {
        int length = Short.toUnsignedInt(in.getShort());
        ByteBuffer bytes = in.slice(in.position(), length);
        in.position(in.position() + length);
        return UTF_8.decode(bytes).toString();
    }

    private static Message read(ByteBuffer in) throws IOException {
        return switch (in.get()) {
            case 0 -> new Ping(in.getLong());
            case 1 -> new Chat(readText(in), readText(in));
            case 2 -> new Position(in.getInt(), in.getDouble(), in.getDouble());
            case 3 -> {
                List<Message> parts = new ArrayList<>();
                for (int n = in.getShort(); n > 0; n--) parts.add(read(in));
                yield new Batch(parts);
            }
            default -> throw new IOException("unknown tag");
        };
    }

    @Override
    public long iterate() throws IOException {
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (DataOutputStream out = new DataOutputStream(bytes)) {
                for (Message message : messages) write(out, message);
            }
            ByteBuffer in = ByteBuffer.wrap(bytes.toByteArray());
            while (in.hasRemaining()) sum = Harness.mix(sum, read(in).hashCode());
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new WireProtocol(), args);
    }
}
