package java.lang;

import java.io.PrintStream;

/** Prints a throwable with those it suppressed and its causes, each of them once. */
final class TracePrinter {
    private final PrintStream out;
    /** An identity set with open addressing, at most half full. */
    private Throwable[] seen = new Throwable[8];
    private int seenCount;

    TracePrinter(PrintStream out) {
        this.out = out;
    }

    void print(Throwable thrown, String indent, String caption, StackTraceElement[] enclosing) {
        for (; thrown != null; thrown = thrown.getCause(), caption = "Caused by: ") {
            if (!markSeen(thrown)) {
                out.println(indent + caption + "[CIRCULAR REFERENCE: " + thrown + "]");
                return;
            }
            out.println(indent + caption + thrown);
            StackTraceElement[] frames = thrown.frames();
            printFrames(frames, indent, enclosing);
            for (Throwable suppressed : thrown.getSuppressed()) {
                print(suppressed, indent + "\t", "Suppressed: ", frames);
            }
            enclosing = frames;
        }
    }

    private void printFrames(StackTraceElement[] frames, String indent, StackTraceElement[] enclosing) {
        int shared = 0;
        while (shared < Math.min(frames.length, enclosing.length)
                && frames[frames.length - 1 - shared].equals(enclosing[enclosing.length - 1 - shared])) {
            shared++;
        }
        for (int i = 0; i < frames.length - shared; i++) {
            out.println(indent + "\tat " + frames[i]);
        }
        if (shared > 0) {
            out.println(indent + "\t... " + shared + " more");
        }
    }

    /** Returns whether the throwable is new. */
    private boolean markSeen(Throwable thrown) {
        int slot = slotOf(thrown);
        if (seen[slot] != null) {
            return false;
        }
        seen[slot] = thrown;
        if (++seenCount * 2 > seen.length) {
            Throwable[] old = seen;
            seen = new Throwable[old.length * 2];
            for (Throwable member : old) {
                if (member != null) {
                    seen[slotOf(member)] = member;
                }
            }
        }
        return true;
    }

    private int slotOf(Throwable thrown) {
        int slot = System.identityHashCode(thrown) & seen.length - 1;
        while (seen[slot] != null && seen[slot] != thrown) {
            slot = slot + 1 & seen.length - 1;
        }
        return slot;
    }
}
