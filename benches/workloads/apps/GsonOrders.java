// requires libgoogle-gson-java: gson.jar
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Gson binding orders to JSON and back by reflection, and editing and printing them as trees. */
public final class GsonOrders implements Workload {
    private static final int ORDERS = 2000;

    enum Status { OPEN, PAID, SHIPPED }

    static final class Line {
        String product;
        int quantity;
        double price;
    }

    static final class Order {
        long id;
        String note;
        Status status;
        List<Line> lines = new ArrayList<>();
        Map<String, String> tags = new LinkedHashMap<>();
    }

    private final Gson compact = new Gson();
    private final Gson pretty = new GsonBuilder().setPrettyPrinting().serializeNulls().create();
    private final List<Order> orders = new ArrayList<>();

    GsonOrders() {
        Rng rng = new Rng(114);
        for (int i = 0; i < ORDERS; i++) {
            Order order = new Order();
            order.id = 7_000_000_000L + rng.nextInt();
            order.note = rng.nextInt(3) == 0 ? null : '"' + rng.nextWord() + "\"\n<" + rng.nextWord() + ">";
            order.status = Status.values()[rng.nextInt(3)];
            for (String product : rng.nextWords(1 + rng.nextInt(8))) {
                Line line = new Line();
                line.product = product;
                line.quantity = 1 + rng.nextSkewed(20);
                line.price = rng.nextInt(50_000) / 100.0;
                order.lines.add(line);
            }
            for (String tag : rng.nextWords(rng.nextInt(4))) order.tags.put(tag, rng.nextWord());
            orders.add(order);
        }
    }

    @Override
    public long iterate() {
        long sum = 0;
        for (Order order : orders) {
            JsonElement tree = JsonParser.parseString(compact.toJson(order));
            for (JsonElement line : tree.getAsJsonObject().getAsJsonArray("lines")) {
                line.getAsJsonObject().addProperty("quantity", line.getAsJsonObject().get("quantity").getAsInt() + 1);
            }
            String text = pretty.toJson(tree);
            Order copy = compact.fromJson(text, Order.class);
            sum = Harness.mix(sum, text.hashCode() + copy.id + copy.status.ordinal() + copy.tags.hashCode());
            for (Line line : copy.lines) sum = Harness.mixDouble(sum, line.price * line.quantity);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new GsonOrders(), args);
    }
}
