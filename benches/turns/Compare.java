import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;

/** Starts a {@link Timer} on each compiler, lets them take turns, and prints the table. Each benchmark has its own {@code Families}. */
final class Compare {
    private static final int TURNS = 11;
    private static final List<String> FLAGS = List.of("-Xbatch", "-XX:+UseG1GC", "-Xms256m", "-Xmx256m", "-Xmn32m");

    private record Side(Process process) implements AutoCloseable {
        static Side start(List<String> java, Families.Family family, int length) throws IOException {
            List<String> command = new ArrayList<>(java);
            command.addAll(FLAGS);
            command.addAll(Families.FLAGS);
            command.addAll(List.of("-cp", System.getProperty("java.class.path"), "Timer", family.name(), "" + length));
            return new Side(new ProcessBuilder(command).start());
        }

        String line() throws IOException {
            String line = process.inputReader().readLine();
            if (line == null) {
                throw new IOException("a VM has ended: " + new String(process.getErrorStream().readAllBytes()));
            }
            return line;
        }

        /** The nanoseconds and the bytes of one run. */
        double[] turn(String name) throws IOException {
            process.outputWriter().append(name).append('\n').flush();
            return Arrays.stream(line().split(" ")).mapToDouble(Double::parseDouble).toArray();
        }

        @Override
        public void close() {
            process.destroy();
        }
    }

    /** The arguments are the {@code seaway} command, and a pattern to find in {@code family/length/name}. */
    public static void main(String[] args) throws IOException {
        String jdk = System.getProperty("java.home");
        List<String> c2 = List.of(Path.of(jdk, "bin", "java").toString()), seaway = List.of(args[0], "--jdk", jdk, "java");
        Pattern filter = Pattern.compile(args[1]);
        int timed = 0, missed = 0;
        System.out.printf("%-48s %10s %10s %6s %8s%n", "family/length/name", "C2, ns", "Seaway, ns", "speed", "bytes");
        for (Families.Family family : Families.ALL) {
            for (int length : family.lengths()) {
                String prefix = family.name() + "/" + length + "/";
                Map<String, List<Figures>> rows = new LinkedHashMap<>();
                for (int pair = 0; pair < Families.PAIRS; pair++) {
                    try (Side baseline = Side.start(c2, family, length)) {
                        List<String> names =
                                Arrays.stream(baseline.line().split(",")).filter(name -> filter.matcher(prefix + name).find()).toList();
                        if (names.isEmpty()) {
                            break;
                        }
                        try (Side candidate = Side.start(seaway, family, length)) {
                            candidate.line();
                            for (String name : names) {
                                rows.computeIfAbsent(name, _ -> new ArrayList<>()).add(takeTurns(baseline, candidate, name));
                            }
                        }
                    }
                }
                double logarithms = 0;
                for (var row : rows.entrySet()) {
                    Figures figures = Figures.median(row.getValue());
                    System.out.printf("%-48s %10.1f %10.1f %6.2f %8.1f%n",
                            prefix + row.getKey(), figures.c2, figures.seaway, figures.speed, figures.bytes);
                    timed++;
                    boolean isMissed = figures.speed < Families.LEAST_SPEED || figures.bytes > Families.MOST_BYTES;
                    missed += isMissed && family.isBuiltIn() ? 1 : 0;
                    logarithms += Math.log(figures.speed);
                }
                if (!rows.isEmpty()) {
                    double mean = Math.exp(logarithms / rows.size());
                    System.out.printf("%-70s %6.2f%n", prefix + " geometric mean", mean);
                    missed += mean < Families.LEAST_MEAN && family.isBuiltIn() ? 1 : 0;
                }
            }
        }
        System.out.printf("%d timed; %d missed a floor%n", timed, missed);
        System.exit(timed == 0 ? 2 : Math.min(missed, 1));
    }

    /** The speed is taken within each pair of turns. */
    private static Figures takeTurns(Side baseline, Side candidate, String name) throws IOException {
        List<Figures> turns = new ArrayList<>();
        for (int turn = 0; turn < TURNS; turn++) {
            double[] c2 = baseline.turn(name), seaway = candidate.turn(name);
            turns.add(new Figures(c2[0], seaway[0], c2[0] / seaway[0], seaway[1]));
        }
        return Figures.median(turns);
    }

    private record Figures(double c2, double seaway, double speed, double bytes) {
        static Figures median(List<Figures> all) {
            return new Figures(
                    median(all, Figures::c2), median(all, Figures::seaway), median(all, Figures::speed), median(all, Figures::bytes));
        }

        private static double median(List<Figures> all, ToDoubleFunction<Figures> figure) {
            return all.stream().mapToDouble(figure).sorted().toArray()[all.size() / 2];
        }
    }
}
