/** Grows caves with a cellular automaton, explores them breadth first and ranks the cells by distance. */
public final class CaveMap implements Workload {
    private static final int SIZE = 380;
    private static final int[] DX = {1, 0, -1, 0};
    private static final int[] DY = {0, 1, 0, -1};

    private final boolean[][] noise = new boolean[SIZE][SIZE];

    CaveMap() {
        Rng rng = new Rng(104);
        for (boolean[] row : noise) {
            for (int x = 0; x < SIZE; x++) row[x] = rng.nextInt(100) < 45;
        }
    }

    private static boolean isWall(boolean[][] walls, int x, int y) {
        return y < 0 || y >= walls.length || x < 0 || x >= walls[y].length || walls[y][x];
    }

    private static boolean[][] smooth(boolean[][] walls) {
        boolean[][] next = new boolean[SIZE][SIZE];
        for (int y = 0; y < SIZE; y++) {
            for (int x = 0; x < SIZE; x++) {
                int count = 0;
                for (int dy = -1; dy <= 1; dy++) {
                    for (int dx = -1; dx <= 1; dx++) {
                        if (isWall(walls, x + dx, y + dy)) count++;
                    }
                }
                next[y][x] = count >= 5;
            }
        }
        return next;
    }

    private static int[] distances(boolean[][] walls) {
        int[] distance = new int[SIZE * SIZE];
        int[] queue = new int[SIZE * SIZE];
        for (int start = 0; start < distance.length; start++) {
            if (distance[start] != 0 || walls[start / SIZE][start % SIZE]) continue;
            int head = 0, tail = 0;
            queue[tail++] = start;
            distance[start] = 1;
            while (head < tail) {
                int cell = queue[head++];
                for (int d = 0; d < DX.length; d++) {
                    int x = cell % SIZE + DX[d];
                    int y = cell / SIZE + DY[d];
                    if (isWall(walls, x, y) || distance[y * SIZE + x] != 0) continue;
                    distance[y * SIZE + x] = distance[cell] + 1;
                    queue[tail++] = y * SIZE + x;
                }
            }
        }
        return distance;
    }

    private static void shellSort(int[] values) {
        for (int gap = values.length / 3 + 1; gap > 0; gap = gap == 2 ? 1 : gap * 4 / 11) {
            for (int i = gap; i < values.length; i++) {
                int value = values[i];
                int j = i;
                for (; j >= gap && values[j - gap] > value; j -= gap) values[j] = values[j - gap];
                values[j] = value;
            }
        }
    }

    private static int lowerBound(int[] sorted, int key) {
        int low = 0, high = sorted.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (sorted[middle] < key) low = middle + 1;
            else high = middle;
        }
        return low;
    }

    @Override
    public long iterate() {
        boolean[][] walls = noise;
        for (int generation = 0; generation < 6; generation++) walls = smooth(walls);
        int[] distance = distances(walls);
        int[] sorted = distance.clone();
        shellSort(sorted);
        long sum = 0;
        for (int steps : distance) sum = sum * 31 + lowerBound(sorted, steps);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new CaveMap(), args);
    }
}
