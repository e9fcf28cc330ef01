/** A hot method names a class that is loaded only late. */
public class Unloaded {
    static class Late {
        static { System.out.println("Late is initialized"); }
        final int value;
        Late(int value) { this.value = value; }
    }

    static int pick(int i) {
        return i < 2000 ? i : new Late(i).value * 2;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            sum += pick(i);
            if (i % 1000 == 999) System.out.println(sum);
        }
    }
}
