import java.util.List;

/**
 * Expands a {@code .java.in} file, so that an overload for each primitive type is written once.
 *
 * <p>The lines between {@code //#for int long} and {@code //#end} are repeated for each type named, with
 * {@code $type} replaced by the type, {@code $Type} by its capitalized name and {@code $Box} by its box class.
 * Blocks do not nest.
 */
final class Template {
    private static final String FOR = "//#for ";
    private static final String END = "//#end";

    private Template() {}

    static String expand(List<String> lines) {
        StringBuilder output = new StringBuilder();
        StringBuilder block = new StringBuilder();
        String[] types = null;
        for (String line : lines) {
            String directive = line.strip();
            if (directive.startsWith(FOR)) {
                types = directive.substring(FOR.length()).split(" +");
            } else if (directive.equals(END)) {
                for (String type : types) {
                    output.append(block.toString()
                            .replace("$type", type).replace("$Type", capitalized(type)).replace("$Box", box(type)));
                }
                block.setLength(0);
                types = null;
            } else {
                (types == null ? output : block).append(line).append('\n');
            }
        }
        return output.toString();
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
