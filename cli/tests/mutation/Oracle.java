import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/**
 * Says whether the VM links classes. Each request is a letter, a class's name and its bytes: {@code L} adds the class to
 * the library, {@code V} verifies it against that library, and {@code B} verifies the JDK's own class of that name.
 */
public class Oracle extends ClassLoader {
    private static final Map<String, byte[]> LIBRARY = new HashMap<>();

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> known = findLoadedClass(name);
        byte[] bytes = LIBRARY.get(name);
        if (known != null) {
            return known;
        }
        return bytes == null ? Class.forName(name, false, null) : defineClass(name, bytes, 0, bytes.length);
    }

    private static String verdict(int request, String name, byte[] bytes) throws ClassNotFoundException {
        try {
            Class<?> loaded = request == 'B'
                ? Class.forName(name, false, null)
                : new Oracle().defineClass(name, bytes, 0, bytes.length);
            // Reflection links a class, and does not initialize it.
            loaded.getFields();
            return "accepted";
        } catch (LinkageError error) {
            return error.toString().replaceAll("(?s)Current Frame:.*|Bytecode:.*", "").replaceAll("[^!-~]+", " ");
        }
    }

    public static void main(String[] arguments) throws IOException, ClassNotFoundException {
        DataInputStream input = new DataInputStream(new BufferedInputStream(System.in));
        for (int request = input.read(); request >= 0; request = input.read()) {
            String name = input.readUTF().replace('/', '.');
            byte[] bytes = input.readNBytes(input.readInt());
            if (request == 'L') {
                LIBRARY.put(name, bytes);
            } else {
                System.out.println(verdict(request, name, bytes));
            }
        }
    }
}
