/** What is timed. It picks its input by {@code i}, which is below {@link Loop#REPEATS}. */
interface Operation {
    long run(int i) throws Throwable;
}
