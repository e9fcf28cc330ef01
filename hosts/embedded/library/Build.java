import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import javax.tools.ToolProvider;

/** Compiles the library into a jar. In this folder, with JDK 25: {@code java Build.java library.jar}. */
public class Build {
    private static final Path SOURCES = Path.of("src");
    private static final String TEMPLATE_SUFFIX = ".in";
    private static final LocalDateTime ENTRY_TIME = LocalDateTime.of(2000, 1, 1, 0, 0);

    public static void main(String[] args) throws IOException {
        if (args.length != 1 || Runtime.version().feature() != 25 || !Files.isDirectory(SOURCES)) {
            System.err.println("usage, in the library's folder and with JDK 25: java Build.java OUTPUT.jar");
            System.exit(2);
        }
        Path scratch = Files.createTempDirectory("seaway-library");
        try {
            gatherSources(scratch.resolve("src"));
            compile(scratch.resolve("src"), scratch.resolve("classes"));
            pack(scratch.resolve("classes"), Path.of(args[0]));
        } finally {
            try (Stream<Path> paths = Files.walk(scratch)) {
                for (Path path : paths.toList().reversed()) {
                    Files.delete(path);
                }
            }
        }
    }

    private static void gatherSources(Path target) throws IOException {
        for (var source : filesUnder(SOURCES).entrySet()) {
            String name = source.getKey();
            if (name.endsWith(".java")) {
                write(target.resolve(name), Files.readString(source.getValue()));
            } else if (name.endsWith(".java" + TEMPLATE_SUFFIX)) {
                String expanded = Template.expand(Files.readAllLines(source.getValue()));
                write(target.resolve(name.substring(0, name.length() - TEMPLATE_SUFFIX.length())), expanded);
            }
        }
        write(target.resolve("java/lang/UnicodeTables.java"), UnicodeSource.generate());
    }

    private static void write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
    }

    private static void compile(Path sources, Path classes) throws IOException {
        // Inline concatenation keeps invokedynamic out of the paths that report errors.
        List<String> arguments = new ArrayList<>(List.of(
                "--patch-module", "java.base=" + sources, "-XDstringConcat=inline", "-g:source,lines",
                "-XDsuppressNotes", "-Xlint:none", "-d", classes.toString()));
        filesUnder(sources).values().forEach(file -> arguments.add(file.toString()));
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)) != 0) {
            throw new IllegalStateException("the library does not compile");
        }
    }

    /** Sorted entries with a fixed time make equal sources give an equal jar. */
    private static void pack(Path classes, Path jar) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
            for (var file : filesUnder(classes).entrySet()) {
                ZipEntry entry = new ZipEntry(file.getKey());
                entry.setTimeLocal(ENTRY_TIME);
                zip.putNextEntry(entry);
                Files.copy(file.getValue(), zip);
            }
        }
    }

    /** The files below {@code root}, by their relative names with forward slashes. */
    private static SortedMap<String, Path> filesUnder(Path root) throws IOException {
        SortedMap<String, Path> files = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(root)) {
            paths.filter(Files::isRegularFile)
                    .forEach(file -> files.put(root.relativize(file).toString().replace('\\', '/'), file));
        }
        return files;
    }
}
