import com.sun.jdi.Bootstrap;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.ExceptionEvent;
import com.sun.jdi.event.VMDisconnectEvent;
import com.sun.jdi.request.EventRequest;
import java.util.ArrayList;
import java.util.List;

/** Debugs `Watched`. Its arguments are the command that stands for `java`. */
public class Debugger {
    static VirtualMachine vm;
    static ReferenceType watched;

    /** Lets the program run up to an event of this type, and leaves it suspended. */
    static <T extends Event> T runUntil(Class<T> type) throws Exception {
        vm.resume();
        for (;;) {
            EventSet events = vm.eventQueue().remove();
            for (Event event : events) if (type.isInstance(event)) return type.cast(event);
            events.resume();
        }
    }

    static EventRequest breakAt(String name) {
        Method method = watched.methodsByName(name).getFirst();
        EventRequest request = vm.eventRequestManager().createBreakpointRequest(method.location());
        request.enable();
        return request;
    }

    static void show(StackFrame frame) throws Exception {
        StringBuilder line = new StringBuilder(frame.location().method().name());
        for (var variable : frame.visibleVariables()) {
            Object value = frame.getValue(variable);
            if (value instanceof ObjectReference object) value = object.getValue(object.referenceType().fieldByName("y"));
            line.append(" ").append(variable.name()).append("=").append(value);
        }
        System.out.println(line);
    }

    public static void main(String[] java) throws Exception {
        var connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(it -> it.transport().name().equals("dt_socket")).findFirst().orElseThrow();
        var settings = connector.defaultArguments();
        settings.get("localAddress").setValue("127.0.0.1");
        settings.get("timeout").setValue("120000");
        String address = connector.startListening(settings);
        List<String> command = new ArrayList<>(List.of(java));
        command.addAll(List.of("-agentlib:jdwp=transport=dt_socket,address=127.0.0.1" + address.substring(address.lastIndexOf(':')),
                "-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Watched::p*",
                "-XX:CompileCommand=exclude,Watched::debugged", "Watched", "debugged"));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        try {
            vm = connector.accept(settings);
            debug();
            System.out.write(process.getInputStream().readAllBytes());
            process.waitFor();
        } finally {
            process.destroyForcibly();
        }
    }

    static void debug() throws Exception {
        var requests = vm.eventRequestManager();
        vm.eventQueue().remove();
        var loading = requests.createClassPrepareRequest();
        loading.addClassFilter("Watched");
        loading.enable();
        watched = runUntil(ClassPrepareEvent.class).referenceType();
        breakAt("pause");

        // The callers of `probe` stay compiled.
        runUntil(BreakpointEvent.class);
        EventRequest request = breakAt("probe");
        var thread = runUntil(BreakpointEvent.class).thread();
        show(thread.frame(1));
        show(thread.frame(2));
        request.disable();
        thread.popFrames(thread.frame(1));

        runUntil(BreakpointEvent.class);
        request = requests.createExceptionRequest(vm.classesByName("java.lang.ArithmeticException").getFirst(), true, true);
        request.enable();
        System.out.println("thrown at " + runUntil(ExceptionEvent.class).location());
        request.disable();

        runUntil(BreakpointEvent.class);
        breakAt("inner");
        show(runUntil(BreakpointEvent.class).thread().frame(0));
        runUntil(VMDisconnectEvent.class);
    }
}
