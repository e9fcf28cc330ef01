import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Gets a method compiled, and then does what its first argument says. */
public class Launched {
    static int hot(int x) {
        return x * 31 + 7;
    }

    public static void main(String[] arguments) throws Exception {
        int value = 0;
        for (int i = 0; i < 50_000; i++) {
            value = hot(value);
        }
        switch (arguments[0]) {
            case "echo" -> System.out.println(String.join("|", arguments));
            case "flags" -> System.out.println(String.join("\n", flags()));
            case "exit" -> System.exit(42);
            case "halt" -> Runtime.getRuntime().halt(43);
            case "throw" -> throw new IllegalStateException("thrown");
            case "signal" -> {
                new ProcessBuilder("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).start();
                Thread.sleep(Long.MAX_VALUE);
            }
            case "fork" -> {
                List<String> child = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
                child.addAll(flags());
                child.addAll(List.of("-cp", System.getProperty("java.class.path"), "Launched", "exit"));
                new ProcessBuilder(child).inheritIO().start().waitFor();
                Files.copy(Path.of("s.json"), Path.of("after-child.json"));
            }
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }

    static List<String> flags() {
        return ManagementFactory.getRuntimeMXBean().getInputArguments();
    }
}
