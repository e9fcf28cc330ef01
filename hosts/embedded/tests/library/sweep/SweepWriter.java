import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.lang.constant.ClassDesc;
import java.lang.reflect.AccessFlag;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Writes the program {@code Sweep}, which calls every public method of the library for whose parameters
 * {@code Samples} has edge values. Usage: {@code java SweepWriter.java JAR OUTPUT.java}.
 */
public class SweepWriter {
    private static final Set<String> SAMPLED = Set.of(
            "boolean", "byte", "char", "short", "int", "long", "float", "double",
            "boolean[]", "byte[]", "char[]", "short[]", "int[]", "long[]", "float[]", "double[]", "Object[]",
            "Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double",
            "Object", "String", "StringBuilder", "CharSequence", "CharSequence[]", "Throwable", "Class");
    /** Their results vary from run to run, or they have effects beyond their arguments. */
    private static final String LEFT_OUT = "(System|Object|Comparator|Predicate)\\..*|.*\\.identity|Math.random"
            + "|Objects.toIdentityString|Throwable.(print|get)StackTrace";
    /** Two correct implementations may differ in the last bits. */
    private static final String INEXACT = "Math.(a?(sin|cos|tan)[h2]?|cbrt|exp.*|log.*|pow|hypot)";
    /** Beyond its sign, the JDK's result for a supplementary character depends on how the other string is stored. */
    private static final String SIGN_ONLY = "String.compareToIgnoreCase";
    /** An int is a size here, and a huge one would only test the size of the heap. */
    private static final String ALLOCATING = ".*\\.(repeat|copyOf.*|setLength|ensureCapacity)|StringBuilder.<init>";

    public static void main(String[] args) throws IOException {
        List<String> sweeps = new ArrayList<>();
        try (var files = Files.walk(FileSystems.newFileSystem(Path.of(args[0])).getPath("/java"))) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                ClassModel type = ClassFile.of().parse(file);
                type.methods().stream().filter(m -> isSwept(type, m)).forEach(m -> sweeps.add(sweep(type, m)));
            }
        }
        StringBuilder methods = new StringBuilder();
        StringBuilder calls = new StringBuilder();
        for (int i = 0; i < sweeps.size(); i++) {
            methods.append("static void sweep" + i + "() {\n" + sweeps.get(i) + "}\n");
            calls.append("sweep" + i + "();\n");
        }
        Files.writeString(Path.of(args[1]), "import java.io.*;\nimport java.util.*;\npublic class Sweep {\n"
                + methods + "public static void main(String[] args) {\n" + calls + "}\n}\n");
    }

    private static boolean isSwept(ClassModel type, MethodModel method) {
        return type.flags().has(AccessFlag.PUBLIC)
                && method.flags().has(AccessFlag.PUBLIC)
                && !method.flags().has(AccessFlag.BRIDGE)
                && !(isConstructor(method) && type.flags().has(AccessFlag.ABSTRACT))
                && !title(type, method).matches(LEFT_OUT)
                && SAMPLED.containsAll(operands(type, method));
    }

    private static boolean isConstructor(MethodModel method) {
        return method.methodName().equalsString("<init>");
    }

    private static boolean hasReceiver(MethodModel method) {
        return !method.flags().has(AccessFlag.STATIC) && !isConstructor(method);
    }

    private static String title(ClassModel type, MethodModel method) {
        return type.thisClass().asSymbol().displayName() + "." + method.methodName();
    }

    private static List<String> operands(ClassModel type, MethodModel method) {
        List<ClassDesc> types = new ArrayList<>(method.methodTypeSymbol().parameterList());
        if (hasReceiver(method)) {
            types.addFirst(type.thisClass().asSymbol());
        }
        return types.stream().map(ClassDesc::displayName).toList();
    }

    private static String sweep(ClassModel type, MethodModel method) {
        String title = title(type, method);
        List<String> types = operands(type, method);
        List<String> values = new ArrayList<>();
        for (String operand : types) {
            values.add("((" + operand + ") trial.operand(" + values.size() + "))");
        }
        String owner = type.thisClass().asSymbol().displayName();
        String callee = isConstructor(method) ? "new " + owner
                : (hasReceiver(method) ? values.removeFirst() : owner) + "." + method.methodName();
        String call = callee + "(" + String.join(", ", values) + ")";
        boolean isVoid = !isConstructor(method) && method.methodType().stringValue().endsWith(")V");
        String coarsen = title.matches(INEXACT) ? "(float) " : title.equals(SIGN_ONLY) ? "Integer.signum" : "";
        String statement = isVoid ? call + "; trial.returned(null);" : "trial.returned(" + coarsen + "(" + call + "));";
        String pools = types.stream().map(t -> ", \"" + pool(title, t) + "\"").collect(Collectors.joining());
        return "for (Trial trial = new Trial(\"" + title + types + "\"" + pools + "); trial.next(); ) {\n"
                + "try { " + statement + " } catch (Throwable thrown) { trial.threw(thrown); }\n}\n";
    }

    private static String pool(String title, String type) {
        if (type.equals("int") && title.matches(ALLOCATING)) {
            return "size";
        } else if (type.equals("int") && title.matches("(String|StringBuilder|Arrays)\\..*|Character.codePoint.*")) {
            return "index";
        } else if (type.equals("int") && title.startsWith("Character.")) {
            return "code point";
        } else if (type.equals("String") && title.matches("(Byte|Short|Integer|Long|Float|Double)\\..*")) {
            return "numeral";
        }
        return type;
    }
}
