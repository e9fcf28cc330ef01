import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;

/** Compiles the source in each numbered folder beside this file by itself, and marks the folders where that worked. */
class CompileEach {
    public static void main(String[] arguments) throws Exception {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        PrintWriter silence = new PrintWriter(Writer.nullWriter());
        for (int number = 0; Files.isDirectory(Path.of("" + number)); number++) {
            String folder = "" + number;
            try (var files = Files.list(Path.of(folder))) {
                String source = files.findFirst().orElseThrow().toString();
                if (javac.run(silence, silence, "-encoding", "UTF-8", "-proc:none", "-cp", folder, "-d", folder, source) == 0) {
                    Files.createFile(Path.of(folder, "compiled"));
                }
            }
        }
    }
}
