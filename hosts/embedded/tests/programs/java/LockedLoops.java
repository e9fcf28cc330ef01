/** Long loops are entered in compiled code while locks are held, and leave it by every route. */
public class LockedLoops {
    static boolean isHeld(Object lock) {
        try {
            lock.notify();
            return true;
        } catch (IllegalMonitorStateException e) {
            return false;
        }
    }

    synchronized long returning(Object outer, double scale) {
        long sum = 0;
        synchronized (outer) {
            synchronized (this) {
                for (int i = 0; i < 20_000; i++) sum += new int[] {i}[0] * scale;
            }
            System.out.println("inside: " + isHeld(this) + " " + isHeld(outer));
        }
        return sum;
    }

    static synchronized int throwing(Object lock) {
        synchronized (lock) {
            int sum = 0;
            for (int i = 20_000; ; i--) sum += 1000 / i;
        }
    }

    public static void main(String[] args) {
        LockedLoops owner = new LockedLoops();
        Object lock = new Object();
        for (int round = 0; round < 3; round++) {
            System.out.println(owner.returning(lock, 1.5));
            try {
                throwing(lock);
            } catch (ArithmeticException e) {
                System.out.println(e.getMessage());
            }
            System.out.println("after: " + isHeld(owner) + " " + isHeld(lock) + " " + isHeld(LockedLoops.class));
        }
    }
}
