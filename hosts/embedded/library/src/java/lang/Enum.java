package java.lang;

import java.io.Serializable;
import java.lang.constant.Constable;
import java.util.Objects;
import seaway.vm.Vm;

public abstract class Enum<E extends Enum<E>> implements Constable, Comparable<E>, Serializable {
    private final String name;
    private final int ordinal;

    protected Enum(String name, int ordinal) {
        this.name = name;
        this.ordinal = ordinal;
    }

    public final String name() { return name; }

    public final int ordinal() { return ordinal; }

    @Override
    public String toString() { return name; }

    @Override
    public final boolean equals(Object other) { return this == other; }

    @Override
    public final int hashCode() { return super.hashCode(); }

    @Override
    protected final Object clone() throws CloneNotSupportedException {
        throw new CloneNotSupportedException();
    }

    @Override
    public final int compareTo(E other) {
        if (getClass() != other.getClass() && getDeclaringClass() != other.getDeclaringClass()) {
            throw new ClassCastException();
        }
        return ordinal - other.ordinal();
    }

    public final Class<E> getDeclaringClass() {
        Class<?> type = getClass();
        return (Class<E>) (type.isEnum() ? type : type.getSuperclass());
    }

    public static <T extends Enum<T>> T valueOf(Class<T> type, String name) {
        Object[] constants = type.isEnum() ? Vm.enumValues(type) : null;
        if (constants == null) {
            throw new IllegalArgumentException(type.getName() + " is not an enum class");
        }
        Objects.requireNonNull(name, "Name is null");
        for (Object constant : constants) {
            if (((T) constant).name().equals(name)) {
                return (T) constant;
            }
        }
        throw new IllegalArgumentException("No enum constant " + canonicalName(type) + "." + name);
    }

    /** Null inside a method or an anonymous class, where the binary name has a number after a dollar sign. */
    private static String canonicalName(Class<?> type) {
        String name = type.getName();
        String simple = Vm.simpleName(type);
        if (simple == null) {
            return name;
        }
        String outer = name.substring(0, name.length() - simple.length());
        for (char digit = '1'; digit <= '9'; digit++) {
            if (outer.contains("$" + digit)) {
                return null;
            }
        }
        return outer.replace('$', '.') + simple;
    }
}
