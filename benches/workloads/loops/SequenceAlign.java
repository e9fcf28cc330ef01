/** Dynamic programming: edit distance for spelling, a longest common subsequence and a knapsack. */
public final class SequenceAlign implements Workload {
    private static final int QUERIES = 40;

    private final Rng rng = new Rng(101);
    private final String[] dictionary = rng.nextWords(1200);
    private final String[] queries = rng.nextWords(QUERIES);
    private final String left = strand(900);
    private final String right = strand(1000);
    private final int[] weights = new int[200];
    private final int[] values = new int[200];

    SequenceAlign() {
        for (int i = 0; i < weights.length; i++) {
            weights[i] = 10 + rng.nextInt(400);
            values[i] = weights[i] + rng.nextInt(200);
        }
    }

    private String strand(int length) {
        StringBuilder bases = new StringBuilder();
        for (int i = 0; i < length; i++) bases.append("ACGT".charAt(rng.nextInt(4)));
        return bases.toString();
    }

    private static int editDistance(String a, String b) {
        int[] previous = new int[b.length() + 1];
        int[] current = new int[b.length() + 1];
        for (int j = 0; j <= b.length(); j++) previous[j] = j;
        for (int i = 1; i <= a.length(); i++) {
            current[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int cost = a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1;
                current[j] = Math.min(Math.min(current[j - 1], previous[j]) + 1, previous[j - 1] + cost);
            }
            int[] swap = previous;
            previous = current;
            current = swap;
        }
        return previous[b.length()];
    }

    private static String commonSubsequence(String a, String b) {
        int[][] table = new int[a.length() + 1][b.length() + 1];
        for (int i = a.length() - 1; i >= 0; i--) {
            for (int j = b.length() - 1; j >= 0; j--) {
                if (a.charAt(i) == b.charAt(j)) table[i][j] = table[i + 1][j + 1] + 1;
                else table[i][j] = Math.max(table[i + 1][j], table[i][j + 1]);
            }
        }
        StringBuilder common = new StringBuilder();
        for (int i = 0, j = 0; i < a.length() && j < b.length(); ) {
            if (a.charAt(i) == b.charAt(j)) {
                common.append(a.charAt(i++));
                j++;
            } else if (table[i + 1][j] >= table[i][j + 1]) {
                i++;
            } else {
                j++;
            }
        }
        return common.toString();
    }

    private int knapsack(int capacity) {
        int[] best = new int[capacity + 1];
        for (int i = 0; i < weights.length; i++) {
            for (int room = capacity; room >= weights[i]; room--) {
                best[room] = Math.max(best[room], best[room - weights[i]] + values[i]);
            }
        }
        return best[capacity];
    }

    @Override
    public long iterate() {
        long sum = 0;
        for (String query : queries) {
            for (String word : dictionary) sum = sum * 31 + editDistance(query, word);
        }
        sum = Harness.mix(sum, commonSubsequence(left, right).hashCode());
        return Harness.mix(sum, knapsack(15_000));
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new SequenceAlign(), args);
    }
}
