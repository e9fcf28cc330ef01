// Locks on an object that is held already, or has just been released.
class Locks {
    static final class Counter {
        int count;
        synchronized void add(int n) { count += n; }
        synchronized int addTwice(int n) {
            add(n);
            synchronized (this) {
                if (n < 0) {
                    return -1;
                }
                add(n);
            }
            return count;
        }
    }

    //> method Locks::nested
    //> warmup new Locks$Counter, 1
    //> decided eliminated (locked already) = 3
    //> after eliminate_locks: Lock = 1, ElidedLock > 0
    //> run new Locks$Counter, 4 => 8
    //> run new Locks$Counter, -4 => trap unreached then -1
    static int nested(Counter counter, int n) {
        return counter.addTwice(n);
    }

    //> method Locks::adjacent
    //> warmup new Locks$Counter
    //> decided coarsened = 2
    //> after eliminate_locks: Lock = 1, Unlock = 1
    //> run new Locks$Counter => 6
    static int adjacent(Counter counter) {
        counter.add(1);
        counter.add(2);
        counter.add(3);
        return counter.count;
    }

    //> method Locks::twoObjects
    //> warmup new Locks$Counter, new Locks$Counter
    //> after eliminate_locks: Lock = 2
    static void twoObjects(Counter one, Counter other) {
        one.add(1);
        other.add(2);
    }
}
