package java.io;

public class FilterOutputStream extends OutputStream {
    protected OutputStream out;
    boolean closed;

    public FilterOutputStream(OutputStream out) {
        this.out = out;
    }

    @Override
    public void write(int value) throws IOException {
        out.write(value);
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }

    @Override
    public void close() throws IOException {
        if (!closed) {
            try (OutputStream target = out) {
                flush();
            } finally {
                closed = true;
            }
        }
    }
}
