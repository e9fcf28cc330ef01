// Objects are allocated only where they escape, and deoptimization makes the others.
class Objects {
    static class Base { byte small; }
    static final class Point extends Base {
        long x;
        double y;
        Point next;
        Point(long x, double y) { this.x = x; this.y = y; }
        Point moved(long by) { return new Point(x + by, y + 0.5); }
        synchronized long lockedX() { return x; }
    }
    static Object kept;

    //> method Objects::nested
    //> warmup 1
    //> after escape_analysis: no Allocate, no Load, no Store
    //> run 300 => 345L
    static long nested(int n) {
        Point outer = new Point(n, 0);
        outer.next = new Point(1, 0);
        outer.small = (byte) n;
        return outer.x + outer.next.x + outer.small;
    }

    //> method Objects::sunk
    //> warmup 1
    //> warmup 0
    //> profile branch 1: 1000, 10
    //> decided escapes (stored into the heap) = 1
    //> match escape_analysis
    //> not Allocate
    //> check If
    //> check Allocate
    //> run 0 => 1L
    //> run 7 => 7L
    static long sunk(int n) {
        Point point = new Point(n, 0);
        if (n == 0) {
            kept = point;
            ((Point) kept).x++;
            return point.x;
        }
        return point.x;
    }

    //> method Objects::merged
    //> warmup 1
    //> warmup -1
    //> after escape_analysis: no Allocate
    //> run -4 => 6L
    //> run 4 => 5L
    static long merged(int n) {
        Point point = n < 0 ? new Point(-n, 2) : new Point(n, 1);
        return point.x + (long) point.y;
    }

    //> method Objects::mergedWithNull
    //> warmup 1
    //> warmup -1
    //> after escape_analysis: no Allocate
    //> run -4 => -1L
    //> run 4 => 4L
    static long mergedWithNull(int n) {
        Point point = n < 0 ? null : new Point(n, 1);
        return point == null ? -1 : point.x;
    }

    // The second name could see a store through the first.
    //> method Objects::mergedButStillNamed
    //> warmup 1
    //> warmup -1
    //> decided escapes (merges)
    //> run -4 => 9L
    //> run 4 => 4L
    static long mergedButStillNamed(int n) {
        Point first = new Point(n, 0), either = n < 0 ? first : new Point(0, 0);
        either.x = 9;
        return first.x;
    }

    //> method Objects::carried
    //> warmup 10
    //> after escape_analysis: no Allocate
    //> run 4 => 8L
    static long carried(int n) {
        Point point = new Point(0, 0);
        for (int i = 0; i < n; i++) {
            point = point.moved(i);
        }
        return point.x + (long) point.y;
    }

    //> method Objects::aListGrows
    //> warmup 10
    //> run 4 => 6L
    static long aListGrows(int n) {
        Point list = new Point(0, 0);
        for (int i = 1; i < n; i++) {
            Point head = new Point(i, 0);
            head.next = list;
            list = head;
        }
        long sum = 0;
        for (; list != null; list = list.next) {
            sum += list.x;
        }
        return sum;
    }

    //> method Objects::rebuilt
    //> warmup 1
    //> after escape_analysis: no Allocate, no Lock, SameVirtual > 0
    //> run 1 => 1L
    //> run -3 => trap unreached then 14L
    static long rebuilt(int n) {
        Point first = new Point(n, 2.5), second = new Point(20, 0);
        Object[] both = {first, second};
        first.next = second;
        second.next = first;
        first.small = (byte) n;
        synchronized (first) {
            kept = null;
            if (n < 0) {
                return first.next.next == both[0] && first.y == 2.5 ? first.x + second.x + first.small : 0;
            }
        }
        return first.lockedX();
    }

    static final class Ring {
        Ring other;
        int value;
        synchronized int sum(int n) { return plus(other, fail(n)); }
    }

    static final RuntimeException FAILURE = new RuntimeException();

    static int plus(Ring ring, int n) { return ring.value + n; }

    static int fail(int n) {
        for (int i = 0; i < 3; i++) {
            if ((n & 3) == 0) throw FAILURE;
            n = n * 31 + (n >>> 7) ^ n * 1001 + (n >>> 9) ^ n * 2001 + (n >>> 3) | 1;
        }
        return n & 1;
    }

    // An exception drops the operand that leads into the cycle, and the lock still needs it.
    //> method Objects::aCycleOutlivesItsOperand
    //> warmup 1, [7]
    //> warmup 4, [7]
    //> passes gvn, escape_analysis
    //> run 1, [7] => 2
    //> run 4, [7] => 7
    static int aCycleOutlivesItsOperand(int n, int[] fallback) {
        try {
            return ring(n).sum(n);
        } catch (RuntimeException e) {
            return fallback[0];
        }
    }

    static Ring ring(int n) {
        Ring first = new Ring(), second = new Ring();
        first.other = second;
        second.other = first;
        second.value = n;
        return first;
    }

    //> method Objects::escapesWhileLocked
    //> warmup 1
    //> profile branch 1: 100, 10
    //> decided escapes (while it is locked) = 1
    //> after escape_analysis: Lock = 1
    //> run 5 => 5L
    static long escapesWhileLocked(int n) {
        Point point = new Point(n, 0);
        synchronized (point) {
            if (n == 5) {
                kept = point;
            }
        }
        return point.x;
    }

    //> method Objects::copied
    //> warmup [1, 2, 3]
    //> after escape_analysis: no Allocate, no ArrayCopy
    //> run [4, 5, 6] => 11
    static int copied(int[] values) {
        int[] some = new int[2], again = new int[3];
        System.arraycopy(values, 1, some, 0, 2);
        System.arraycopy(some, 0, again, 1, 2);
        return again[0] + again[1] + again[2];
    }

    //> method Objects::anUnknownIndex
    //> warmup 1
    //> decided escapes (unknown place) = 1
    //> run 2 => 30
    static int anUnknownIndex(int i) {
        return new int[] {10, 20, 30}[i];
    }
}
