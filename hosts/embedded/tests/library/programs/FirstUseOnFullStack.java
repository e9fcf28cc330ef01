import java.util.Comparator;

/** A library class stays usable even if its first use comes when the stack is all but full. */
public class FirstUseOnFullStack {
    static void recurse() {
        try {
            recurse();
        } catch (StackOverflowError overflow) {
            // This overflows too, and is tried again one frame up, until there is room.
            System.out.flush();
            Object[] boxes = {true, (byte) 1, (short) 1, 'c', 1, 1L, 1f, 1d};
            Comparator.<String>naturalOrder().compare(Double.toString(1), "");
        }
    }

    public static void main(String[] args) {
        recurse();
        System.out.println("recovered");
    }
}
