package java.lang;

import java.io.Serializable;
import java.util.Objects;
import seaway.vm.Vm;

public final class StackTraceElement implements Serializable {
    private static final int NATIVE_LINE = -2;

    private final String moduleName;
    private final String className;
    private final String methodName;
    private final String fileName;
    private final int lineNumber;

    public StackTraceElement(String className, String methodName, String fileName, int lineNumber) {
        this(null, className, methodName, fileName, lineNumber);
    }

    private StackTraceElement(String moduleName, String className, String methodName, String fileName, int line) {
        this.moduleName = moduleName;
        this.className = Objects.requireNonNull(className, "Declaring class is null");
        this.methodName = Objects.requireNonNull(methodName, "Method name is null");
        this.fileName = fileName;
        this.lineNumber = line;
    }

    /** Decodes one frame of a backtrace. */
    static StackTraceElement of(int method, int bci) {
        String holder = Vm.methodClass(method).getName();
        String module = holder.startsWith("java.") || holder.startsWith("seaway.vm.") ? "java.base" : null;
        return new StackTraceElement(
                module, holder, Vm.methodName(method), Vm.methodFile(method), Vm.methodLine(method, bci));
    }

    public String getModuleName() { return moduleName; }

    public String getClassName() { return className; }

    public String getMethodName() { return methodName; }

    public String getFileName() { return fileName; }

    public int getLineNumber() { return lineNumber; }

    public boolean isNativeMethod() { return lineNumber == NATIVE_LINE; }

    @Override
    public String toString() {
        String place = isNativeMethod() ? "Native Method"
                : fileName == null ? "Unknown Source"
                : lineNumber < 0 ? fileName
                : fileName + ":" + lineNumber;
        return (moduleName == null ? "" : moduleName + "/") + className + "." + methodName + "(" + place + ")";
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof StackTraceElement that
                && lineNumber == that.lineNumber
                && className.equals(that.className)
                && methodName.equals(that.methodName)
                && Objects.equals(fileName, that.fileName)
                && Objects.equals(moduleName, that.moduleName);
    }

    @Override
    public int hashCode() {
        return Objects.hash(className, methodName, fileName, lineNumber);
    }
}
