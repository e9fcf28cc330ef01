package java.lang;

import java.io.Serializable;
import java.lang.constant.Constable;
import seaway.vm.Vm;

/** The VM allocates these itself, without running a constructor. */
public final class Class<T> implements Serializable, Constable {
    /** The VM's own number for the class. */
    private int handle;
    private String name;

    private Class() {}

    public native Class<? super T> getSuperclass();

    public native Class<?> getComponentType();

    public native boolean isInstance(Object object);

    public native boolean isAssignableFrom(Class<?> other);

    public native boolean isInterface();

    public Class<?> componentType() {
        return getComponentType();
    }

    public boolean isArray() {
        return getComponentType() != null;
    }

    public boolean isPrimitive() {
        return getSuperclass() == null && !isInterface() && this != Object.class;
    }

    public boolean isEnum() {
        return getSuperclass() == Enum.class;
    }

    public boolean isRecord() {
        return getSuperclass() == Record.class;
    }

    public boolean isAnonymousClass() {
        return "".equals(Vm.simpleName(this));
    }

    public String getName() {
        if (name == null) {
            name = Vm.className(this).intern();
        }
        return name;
    }

    public String getTypeName() {
        return isArray() ? getComponentType().getTypeName() + "[]" : getName();
    }

    public String getSimpleName() {
        if (isArray()) {
            return getComponentType().getSimpleName() + "[]";
        }
        String nested = Vm.simpleName(this);
        return nested != null ? nested : getName().substring(getName().lastIndexOf('.') + 1);
    }

    public String getPackageName() {
        if (isArray()) {
            return getComponentType().getPackageName();
        }
        return isPrimitive() ? "java.lang" : getName().substring(0, Math.max(getName().lastIndexOf('.'), 0));
    }

    public T cast(Object object) {
        if (object != null && !isInstance(object)) {
            throw castFailure(object);
        }
        return (T) object;
    }

    private ClassCastException castFailure(Object object) {
        return new ClassCastException("Cannot cast " + object.getClass().getName() + " to " + getName());
    }

    public T[] getEnumConstants() {
        Object[] constants = isEnum() ? Vm.enumValues(this) : null;
        return constants == null ? null : (T[]) constants.clone();
    }

    /** Assertions are off, as they are by default in Java. */
    public boolean desiredAssertionStatus() {
        return false;
    }

    @Override
    public String toString() {
        return (isInterface() ? "interface " : isPrimitive() ? "" : "class ") + getName();
    }
}
