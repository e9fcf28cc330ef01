package seaway.vm;

import java.io.OutputStream;

/** Standard output or error, written line by line. Both share one buffer, so that their order is kept. */
public final class StandardStream extends OutputStream {
    private static final byte[] BUFFER = new byte[8192];
    private static int buffered;
    private static int bufferedDescriptor;

    private final int descriptor;

    public StandardStream(int descriptor) {
        this.descriptor = descriptor;
    }

    @Override
    public void write(int value) {
        if (descriptor != bufferedDescriptor || buffered == BUFFER.length) {
            drain();
            bufferedDescriptor = descriptor;
        }
        BUFFER[buffered++] = (byte) value;
        if ((byte) value == '\n') {
            drain();
        }
    }

    @Override
    public void flush() {
        drain();
    }

    static void drain() {
        if (buffered > 0) {
            Vm.write(bufferedDescriptor, BUFFER, buffered);
            buffered = 0;
        }
    }
}
