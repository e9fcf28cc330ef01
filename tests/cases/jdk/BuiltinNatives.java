import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.IntFunction;

// A native that the compiler builds inline must give what the real one gives, also for the nulls, primitive
// classes, interfaces and bad arguments that come only after it has been compiled.
public class BuiltinNatives {
    static class Base { long wide = -1; byte tiny = -2; }

    static final class Sheep extends Base implements Cloneable {
        String name = "Dolly";
        boolean shorn = true;
        double weight = 0.5;

        Sheep copy() {
            try {
                return (Sheep) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static class Cell { int count; long total; Object owner; boolean flag; }

    static final VarHandle COUNT = field("count", int.class), TOTAL = field("total", long.class);
    static final VarHandle OWNER = field("owner", Object.class), FLAG = field("flag", boolean.class);
    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(32).order(ByteOrder.LITTLE_ENDIAN);
    static final Runnable LAMBDA = () -> {};
    static final Class<?>[] CLASSES = {
        String.class, Sheep.class, Object.class, Comparable.class, int.class, String[].class, int[][].class, null,
    };
    static final Object[] OBJECTS = {new String[3], new Sheep[1], new int[7], "text", new Sheep(), LAMBDA, 5, null};

    static VarHandle field(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(Cell.class, name, type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Object testClone(int i) {
        Sheep sheep = new Sheep();
        sheep.wide = i;
        Sheep copy = sheep.copy();
        sheep.name = null;
        Object[] array = ((Object[]) OBJECTS[i % 2]).clone();
        int[] ints = new int[] {i, 2, 3}.clone();
        return copy.name + copy.wide + copy.tiny + copy.shorn + copy.weight + array.getClass() + array.length + ints[0];
    }

    static Object testAtomics(int i) {
        Cell cell = new Cell();
        int before = (int) COUNT.getAndAdd(cell, i);
        boolean set = TOTAL.compareAndSet(cell, (long) (i & 1), -7L);
        Object witness = OWNER.compareAndExchange(cell, (Object) null, OBJECTS[3]);
        boolean swapped = OWNER.compareAndSet(cell, OBJECTS[i], (Object) null);
        FLAG.setVolatile(cell, set);
        cell.count++;
        return "" + before + (int) COUNT.getAcquire(cell) + cell.total + witness + swapped + cell.owner + cell.flag;
    }

    static Object testRawMemory(int i) {
        DIRECT.putLong(1, -i * 0x0102030405L).putFloat(9, i / 3f);
        return DIRECT.getShort(2) + " " + (int) DIRECT.getChar(3) + " " + DIRECT.get(1) + " " + DIRECT.getFloat(9);
    }

    static Object testHalfFloats(int i) {
        return Float.floatToFloat16(i * -9000.7f) + " " + Float.float16ToFloat((short) (i * 4099));
    }

    static Object testHash(int i) {
        Object object = i == 7 ? null : new Object();
        int first = System.identityHashCode(object);
        return object == null ? first : first == object.hashCode() && new WeakReference<>(object).refersTo(object);
    }

    static void sweep(String name, IntFunction<Object> test) {
        for (int i = 0; i < 12_000; i++) test.apply(i % 2);
        StringBuilder results = new StringBuilder(name).append(':');
        for (int round = 0; round < 1_000; round++) {
            results.setLength(name.length() + 1);
            for (int i = 0; i < 8; i++) {
                try {
                    results.append(' ').append(test.apply(i));
                } catch (RuntimeException e) {
                    results.append(e.getClass().getSimpleName());
                }
            }
        }
        System.out.println(results);
    }

    public static void main(String[] args) {
        sweep("clone", BuiltinNatives::testClone);
        sweep("atomics", BuiltinNatives::testAtomics);
        sweep("raw memory", BuiltinNatives::testRawMemory);
        sweep("half floats", BuiltinNatives::testHalfFloats);
        sweep("hash", BuiltinNatives::testHash);
        sweep("superclass", i -> CLASSES[i].getSuperclass());
        sweep("constant superclass", i -> Sheep.class.getSuperclass() + " " + Comparable.class.getSuperclass());
        sweep("hidden", i -> OBJECTS[i].getClass().isHidden());
        sweep("instance", i -> CLASSES[i].isInstance(OBJECTS[(i + 3) % 8]) + "/" + Base.class.isInstance(OBJECTS[i]));
        sweep("assignable", i -> CLASSES[(i + 2) % 7].isAssignableFrom(CLASSES[i]));
        sweep("length", i -> Array.getLength(OBJECTS[i]));
        sweep("new array", i -> Array.newInstance(CLASSES[i], i == 3 ? -1 : i).getClass());
        sweep("copy", i -> Arrays.copyOf((Object[]) OBJECTS[i], 4).getClass());
    }
}
