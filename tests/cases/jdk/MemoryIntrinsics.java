import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

// An access through a handle, a buffer or a segment must see, and be seen by, ordinary accesses to the same memory, also
// those of another width. An atomic must touch only its own bytes.
public class MemoryIntrinsics {
    static final int WILD_CALLS = 200, CALLS = 18_000;
    static boolean wild;

    static class Cell { byte tiny, neighbour = 7; short small; int count; long total; double weight; Object owner; }

    static final VarHandle TINY = field("tiny", byte.class), SMALL = field("small", short.class);
    static final VarHandle COUNT = field("count", int.class), TOTAL = field("total", long.class);
    static final VarHandle WEIGHT = field("weight", double.class), OWNER = field("owner", Object.class);
    static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);
    static final VarHandle WORDS = MethodHandles.arrayElementVarHandle(String[].class);
    static final VarHandle LONG_VIEW = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final Cell CELL = new Cell();
    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(200);
    static final MemorySegment NATIVE = Arena.global().allocate(200, 8);
    static final ScopedValue<Integer> SCOPED = ScopedValue.newInstance();
    static final MethodHandle CHOICE = MethodHandles.guardWithTest(
            MethodHandles.identity(boolean.class), constant(3), constant(4)).asType(MethodType.methodType(int.class, boolean.class));

    static MethodHandle constant(int value) {
        return MethodHandles.dropArguments(MethodHandles.constant(int.class, value), 0, boolean.class);
    }

    static VarHandle field(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(Cell.class, name, type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    interface Test { long run(int i) throws Exception; }

    static long mix(long sum, long value) {
        long x = (sum + value + 1) * 0x9E3779B97F4A7C15L;
        return x ^ (x >>> 29);
    }

    static long random(long seed) { return mix(mix(seed, seed), 7); }

    // Runs `count` calls that throw nothing, so that the last ones are compiled, and then some with `wild` set.
    static void sweep(String name, int count, Test test) {
        long sum = 0;
        int thrown = 0;
        for (int i = 0; i < count + WILD_CALLS; i++) {
            wild = i >= count;
            try {
                sum = mix(sum, test.run(i));
            } catch (Exception e) {
                sum = mix(sum, e.getClass().getName().hashCode());
                thrown++;
            }
        }
        System.out.println(name + " " + sum + ", thrown " + thrown);
    }

    static long testFields(int i) {
        Cell cell = wild && i % 3 == 0 ? null : i % 2 == 0 ? CELL : new Cell();
        int before = CELL.count;
        COUNT.set(cell, i);
        cell.total = before;
        TOTAL.set(cell, (long) TOTAL.get(cell) + CELL.count);
        WEIGHT.set(cell, i / 2.0);
        OWNER.set(cell, "o" + i % 10);
        return mix(mix(cell.total, (long) cell.weight), cell.owner.hashCode()) + OWNER.get(CELL).hashCode();
    }

    static long testAtomics(int i) {
        Cell cell = CELL;
        long sum = mix((byte) TINY.getAndAdd(cell, (byte) i), (short) SMALL.getAndAdd(cell, (short) (-97 * i)));
        sum = mix(sum, TINY.compareAndSet(cell, (byte) (cell.tiny + i % 2), (byte) -i) ? 1 : 0);
        sum = mix(sum, SMALL.compareAndSet(cell, (short) (cell.small + i % 3), (short) (i * 31)) ? 1 : 0);
        sum = mix(sum, (byte) TINY.compareAndExchange(cell, (byte) -i, (byte) 200) + (byte) TINY.getAndSet(cell, (byte) (i * 3)));
        sum = mix(sum, (short) SMALL.getAndSet(cell, (short) -i) + (int) COUNT.getAndSet(cell, -i));
        sum = mix(sum, (long) TOTAL.getAndSet(cell, sum) + OWNER.getAndSet(cell, Integer.valueOf(i)).hashCode());
        return sum + cell.neighbour;
    }

    static long testElements(int i) {
        int[] ints = {1, 2, 3, 4};
        Object[] words = new String[3];
        byte[] bytes = new byte[12];
        int index = wild ? i % 6 - 1 : i % 3, before = ints[1] + bytes[7];
        INTS.set(ints, index, i);
        ints[2]++;
        WORDS.set((String[]) words, index, "w" + index);
        bytes[3] = 5;
        long wide = (long) LONG_VIEW.get(bytes, index);
        LONG_VIEW.set(bytes, index + 1, random(i));
        return mix(mix(before + ints[1] + (int) INTS.get(ints, 2), wide), bytes[3] + bytes[7]) + words[index].hashCode();
    }

    static long exercise(ByteBuffer buffer, int i) {
        int at = wild ? i % 220 - 10 : i % 180;
        buffer.order(i % 2 == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN).putLong(at, random(i));
        int before = buffer.getInt(at + 2);
        buffer.putShort(at + 3, (short) i).putFloat(at + 8, i);
        return mix(mix(before, buffer.getInt(at + 2)), buffer.getChar(at + 1)) + buffer.get(at + 4) + (long) buffer.getFloat(at + 8);
    }

    static long testSegments(int i) {
        int[] ints = new int[50];
        MemorySegment heap = MemorySegment.ofArray(ints);
        int count = wild ? i % 230 : i % 150, before = ints[1];
        heap.set(ValueLayout.JAVA_SHORT, 6, (short) i);
        long sum = mix(before, ints[1]);
        NATIVE.asSlice(i % 9, count).fill((byte) i);
        NATIVE.set(ValueLayout.JAVA_LONG, 8, sum);
        MemorySegment.copy(NATIVE, i % 7, heap, i % 5, count);
        DIRECT.put(i % 11, NATIVE.toArray(ValueLayout.JAVA_BYTE), 0, count);
        return mix(mix(sum, Arrays.hashCode(ints)), NATIVE.mismatch(heap)) + DIRECT.getLong(count) + NATIVE.get(ValueLayout.JAVA_INT, 12);
    }

    static long testOthers(int i) {
        WeakReference<Cell> weak = new WeakReference<>(CELL);
        if (i % 2 == 0) weak.clear();
        try {
            long sum = mix((int) CHOICE.invokeExact(!wild || i % 2 == 0), weak.refersTo(null) ? 1 : 0);
            sum = mix(sum, Math.unsignedMultiplyHigh(random(i), -i) + SCOPED.get());
            return sum + MethodHandles.lookup().lookupClass().getName().length();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) {
        sweep("fields", CALLS, MemoryIntrinsics::testFields);
        sweep("atomics", CALLS, MemoryIntrinsics::testAtomics);
        sweep("elements", CALLS, MemoryIntrinsics::testElements);
        sweep("direct buffer", CALLS, i -> exercise(DIRECT, i));
        sweep("heap buffer", CALLS, i -> exercise(ByteBuffer.allocate(200), i));
        sweep("segments", CALLS, MemoryIntrinsics::testSegments);
        ScopedValue.where(SCOPED, 5).run(() -> sweep("others", CALLS, MemoryIntrinsics::testOthers));
    }
}
