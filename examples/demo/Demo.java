/** Three small jobs that get hot: a loop over an array, calls through an interface, and boxes. */
public class Demo {
    sealed interface Shape permits Square, Triangle {
        long area();
    }

    record Square(long side) implements Shape {
        public long area() {
            return side * side;
        }
    }

    record Triangle(long base, long height) implements Shape {
        public long area() {
            return base * height / 2;
        }
    }

    static int countPrimes(int limit) {
        boolean[] composite = new boolean[limit];
        int count = 0;
        for (int n = 2; n < limit; n++) {
            if (!composite[n]) {
                count++;
                for (long multiple = (long) n * n; multiple < limit; multiple += n) {
                    composite[(int) multiple] = true;
                }
            }
        }
        return count;
    }

    static long totalArea(int shapes) {
        long total = 0;
        for (int n = 0; n < shapes; n++) {
            Shape shape = n % 3 == 0 ? new Square(n % 100) : new Triangle(n % 10, 8);
            total += shape.area();
        }
        return total;
    }

    static Long collatzStep(Long n) {
        return n % 2 == 0 ? n / 2 : 3 * n + 1;
    }

    static int longestCollatzChain(int limit) {
        int longest = 0;
        for (long start = 1; start < limit; start++) {
            int length = 1;
            for (long n = start; n != 1; n = collatzStep(n)) {
                length++;
            }
            longest = Math.max(longest, length);
        }
        return longest;
    }

    public static void main(String[] args) {
        System.out.println("primes below 10,000,000: " + countPrimes(10_000_000));
        System.out.println("area of 3,000,000 shapes: " + totalArea(3_000_000));
        System.out.println("longest Collatz chain below 100,000: " + longestCollatzChain(100_000));
    }
}
