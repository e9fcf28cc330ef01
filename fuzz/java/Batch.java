import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/**
 * Runs many programs in one VM: {@code Batch GARBAGE-BYTES FOLDER...}. Each gets its own copy of the classes beside this
 * one, so that it starts with none loaded and with no profile.
 */
public final class Batch extends ClassLoader {
    private static final Map<String, byte[]> SHARED = new HashMap<>();

    private final String folder;

    private Batch(String folder) {
        super(null);
        this.folder = folder;
    }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        for (int i = 1; i < arguments.length; i++) {
            System.out.println("program");
            System.err.println("program");
            Class<?> program = new Batch(arguments[i]).loadClass("fuzz.Program");
            program.getMethod("main", String[].class).invoke(null, (Object) new String[] {arguments[0]});
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("fuzz.")) {
            return super.loadClass(name, resolve);
        }
        byte[] bytes = name.equals("fuzz.Program") ? read(folder, name) : SHARED.get(name);
        if (bytes == null) {
            SHARED.put(name, bytes = read(System.getProperty("java.class.path"), name));
        }
        return defineClass(name, bytes, 0, bytes.length);
    }

    private static byte[] read(String root, String name) throws ClassNotFoundException {
        try (var input = new FileInputStream(new File(root, name.replace('.', '/').concat(".class")))) {
            return input.readAllBytes();
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
