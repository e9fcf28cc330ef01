import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Expands a {@code .java.in} file, so that an overload for each primitive type is written once.
 *
 * <p>The lines between {@code //#for int long} and {@code //#end} are repeated for each type named, with
 * {@code $type} replaced by the type, {@code $Type} by its capitalized name and {@code $Box} by its box class.
 * Blocks do not nest. {@code //#include Name int} inserts {@code parts/Name.java.in} for one type, in the same way.
 */
final class Template {
    private static final String FOR = "//#for ";
    private static final String END = "//#end";
    private static final String INCLUDE = "//#include ";

    private Template() {}

    static String expand(List<String> lines) throws IOException {
        StringBuilder output = new StringBuilder();
        StringBuilder block = new StringBuilder();
        String[] types = null;
        for (String line : lines) {
            String directive = line.strip();
            if (directive.startsWith(FOR)) {
                types = directive.substring(FOR.length()).split(" +");
            } else if (directive.startsWith(INCLUDE)) {
                String[] words = directive.split(" +");
                output.append(forType(Files.readString(Path.of("parts", words[1] + ".java.in")), words[2]));
            } else if (directive.equals(END)) {
                for (String type : types) {
                    output.append(forType(block.toString(), type));
                }
                block.setLength(0);
                types = null;
            } else {
                (types == null ? output : block).append(line).append('\n');
            }
        }
        return output.toString();
    }

    private static String forType(String text, String type) {
        return text.replace("$type", type).replace("$Type", capitalized(type)).replace("$Box", box(type));
    }

    private static String box(String type) {
        return switch (type) {
            case "int" -> "Integer";
            case "char" -> "Character";
            default -> capitalized(type);
        };
    }

    private static String capitalized(String type) {
        return Character.toUpperCase(type.charAt(0)) + type.substring(1);
    }
}
