package java.lang;

import seaway.vm.Vm;

public final class Void {
    public static final Class<Void> TYPE = (Class<Void>) Vm.primitiveClass('V');

    private Void() {}
}
