import java.io.IOException;
import java.lang.classfile.AccessFlags;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Checks the library's jar, and prints one line for each fault. Usage: {@code java Audit.java api|links JAR}. */
public class Audit {
    /** The flags that decide how a caller links to a member or a class, or may extend it. */
    private static final int VISIBLE = ClassFile.ACC_PUBLIC | ClassFile.ACC_PROTECTED;
    private static final int LINKAGE = VISIBLE | ClassFile.ACC_STATIC | ClassFile.ACC_ABSTRACT
            | ClassFile.ACC_INTERFACE;

    /** Classes in a folder tree, such as the root of a jar or of a JDK's module. */
    record Classes(Path root) {
        ClassModel find(String name) throws IOException {
            Path file = root.resolve(name + ".class");
            return Files.exists(file) ? ClassFile.of().parse(file) : null;
        }

        /** The class and all its supertypes, superclasses first. */
        List<ClassModel> ancestry(String name) throws IOException {
            List<ClassModel> result = new ArrayList<>();
            for (ClassModel type = find(name); type != null; type = find(superName(type))) {
                result.add(type);
            }
            for (int i = 0; i < result.size(); i++) {
                for (ClassEntry implemented : result.get(i).interfaces()) {
                    result.add(find(implemented.asInternalName()));
                }
            }
            return result;
        }

        Map<String, Integer> members(String name) throws IOException {
            Map<String, Integer> members = new TreeMap<>();
            for (ClassModel type : ancestry(name)) {
                declared(type).forEach((member, flags) -> {
                    if (!member.startsWith("<") || nameOf(type).equals(name)) {
                        members.putIfAbsent(member, flags);
                    }
                });
            }
            return members;
        }
    }

    public static void main(String[] args) throws IOException {
        Classes ours = new Classes(FileSystems.newFileSystem(Path.of(args[1])).getPath("/"));
        Classes real = new Classes(Path.of(URI.create("jrt:/java.base")));
        try (var files = Files.walk(ours.root())) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                ClassModel type = ClassFile.of().parse(file);
                if (args[0].equals("links")) {
                    checkLinks(type, ours);
                } else if (nameOf(type).startsWith("java/") && (type.flags().flagsMask() & VISIBLE) != 0) {
                    checkApi(type, ours, real);
                }
            }
        }
    }

    private static void checkApi(ClassModel type, Classes ours, Classes real) throws IOException {
        String name = nameOf(type);
        ClassModel original = real.find(name);
        if (original == null || differ(type.flags(), original.flags())) {
            System.out.println(name + " is missing from the JDK, or is another kind of class there");
            return;
        }
        Set<String> expected = supertypes(real, name, ours);
        if (!supertypes(ours, name, ours).equals(expected)) {
            System.out.println(name + " should have the supertypes " + expected);
        }
        Map<String, Integer> originals = real.members(name);
        declared(type).forEach((member, flags) -> {
            Integer theirs = originals.get(member);
            boolean newlyFinal = theirs != null && (flags & ~theirs & ClassFile.ACC_FINAL) != 0;
            if ((flags & VISIBLE) != 0 && (theirs == null || ((flags ^ theirs) & LINKAGE) != 0 || newlyFinal)) {
                System.out.println(name + "." + member + " is missing from the JDK, or has other flags there");
            }
        });
    }

    private static boolean differ(AccessFlags a, AccessFlags b) {
        return ((a.flagsMask() ^ b.flagsMask()) & (LINKAGE | ClassFile.ACC_FINAL)) != 0;
    }

    /** The supertypes, as far as the library has them. */
    private static Set<String> supertypes(Classes classes, String name, Classes ours) throws IOException {
        Set<String> names = new TreeSet<>();
        for (ClassModel type : classes.ancestry(name)) {
            if (ours.find(nameOf(type)) != null) {
                names.add(nameOf(type));
            }
        }
        return names;
    }

    /** The library compiles against the whole JDK, so nothing else stops it from using what it lacks. */
    private static void checkLinks(ClassModel type, Classes ours) throws IOException {
        for (var entry : type.constantPool()) {
            if (entry instanceof ClassEntry used && needsClass(used) && ours.find(used.asInternalName()) == null) {
                System.out.println(nameOf(type) + " uses the missing class " + used.asInternalName());
            } else if (entry instanceof MemberRefEntry used && needsClass(used.owner())) {
                String member = used.name() + ":" + used.type();
                if (!ours.members(used.owner().asInternalName()).containsKey(member)) {
                    System.out.println(nameOf(type) + " uses the missing " + used.owner().asInternalName() + "."
                            + member);
                }
            }
        }
    }

    /** The VM itself makes array classes and links {@code invokedynamic}. */
    private static boolean needsClass(ClassEntry entry) {
        return !entry.asInternalName().matches("\\[.*|java/lang/(invoke|runtime)/.*");
    }

    private static Map<String, Integer> declared(ClassModel type) {
        Map<String, Integer> members = new TreeMap<>();
        type.fields().forEach(f -> members.put(f.fieldName() + ":" + f.fieldType(), f.flags().flagsMask()));
        type.methods().forEach(m -> members.put(m.methodName() + ":" + m.methodType(), m.flags().flagsMask()));
        return members;
    }

    private static String nameOf(ClassModel type) {
        return type.thisClass().asInternalName();
    }

    private static String superName(ClassModel type) {
        return type.superclass().map(ClassEntry::asInternalName).orElse("none");
    }
}
