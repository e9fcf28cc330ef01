/** What the VM throws has the JDK's message, at the first throw and once the site is compiled for it. */
public class VmExceptions {
    static long attempt(int kind, int zero) throws Exception {
        int[] ints = new int[3];
        switch (kind) {
            case 0: return 1 / zero;
            case 1: return 1L % zero;
            case 2: return ints[zero - 1];
            case 3: return ints[zero + 3] = 1;
            case 4: return new long[zero - 2].length;
            case 5: return new long[0][zero - 3].length;
            case 6: return new byte[Integer.MAX_VALUE - zero].length;
            case 7: System.arraycopy(ints, zero - 1, ints, 0, 1); return 0;
            case 8: System.arraycopy(ints, 1, ints, zero, 3); return 0;
            case 9: System.arraycopy(new Object[4], 0, new String[2], 1, 2 + zero); return 0;
            case 10: System.arraycopy(ints, 0, ints, 0, zero - 1); return 0;
            case 11: System.arraycopy(ints, 0, new Object[3], 0, zero); return 0;
            case 12: System.arraycopy("", 0, ints, 0, zero); return 0;
            case 13: System.arraycopy(new Object[] {"", 1}, 0, new String[2], zero, 2); return 0;
            case 14: System.arraycopy(new Integer[] {null, 1}, 0, new String[2], zero, 2); return 0;
            case 15: return new VmExceptions().clone().hashCode();
            case 16: ints.notify(); return 0;
            default: return Integer.MIN_VALUE / (zero - 1) + Long.MIN_VALUE % (zero - 1);
        }
    }

    public static void main(String[] args) {
        for (int kind = 0; kind < 18; kind++) {
            String previous = "";
            for (int i = 0; i < 250; i++) {
                String outcome;
                try {
                    outcome = "gave " + attempt(kind, args.length);
                } catch (Throwable e) {
                    outcome = e.toString();
                }
                if (!outcome.equals(previous)) System.out.println(kind + ": " + outcome);
                previous = outcome;
            }
        }
    }
}
