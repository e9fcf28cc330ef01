import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/** Parses nested settings with combinators built from lambdas. */
public final class ConfigParser implements Workload {
    private static final int DOCUMENTS = 2000;

    record Result<T>(T value, int end) {}

    interface Parser<T> {
        /** Returns null if the text at the position does not match. */
        Result<T> parse(String text, int at);

        default <R> Parser<R> map(Function<T, R> f) {
            return (text, at) -> {
                Result<T> r = parse(text, at);
                return r == null ? null : new Result<>(f.apply(r.value()), r.end());
            };
        }

        default <U, R> Parser<R> then(Parser<U> next, BiFunction<T, U, R> join) {
            return (text, at) -> {
                Result<T> a = parse(text, at);
                Result<U> b = a == null ? null : next.parse(text, a.end());
                return b == null ? null : new Result<>(join.apply(a.value(), b.value()), b.end());
            };
        }

        default Parser<T> or(Parser<T> other) {
            return (text, at) -> {
                Result<T> r = parse(text, at);
                return r != null ? r : other.parse(text, at);
            };
        }

        default <R> Parser<R> fold(R initial, BiFunction<R, T, R> step) {
            return (text, at) -> {
                R total = initial;
                for (Result<T> r; (r = parse(text, at)) != null; at = r.end()) total = step.apply(total, r.value());
                return new Result<>(total, at);
            };
        }

        default Parser<T> before(char c) { return then(symbol(c), (value, ignored) -> value); }

        default Parser<T> between(char open, char close) {
            return symbol(open).then(this, (ignored, value) -> value).before(close);
        }
    }

    private static Parser<Character> symbol(char c) {
        return (text, at) -> at < text.length() && text.charAt(at) == c ? new Result<>(c, at + 1) : null;
    }

    private static Parser<String> span(IntPredicate accepts) {
        return (text, at) -> {
            int end = at;
            while (end < text.length() && accepts.test(text.charAt(end))) end++;
            return end == at ? null : new Result<>(text.substring(at, end), end);
        };
    }

    private static <T> Parser<T> lazy(Supplier<Parser<T>> parser) {
        return (text, at) -> parser.get().parse(text, at);
    }

    private final String[] documents = new String[DOCUMENTS];
    private final Parser<Long> value = grammar();

    ConfigParser() {
        Rng rng = new Rng(109);
        for (int i = 0; i < documents.length; i++) documents[i] = generate(rng, 5);
    }

    private Parser<Long> grammar() {
        Parser<Long> nested = lazy(() -> value);
        Parser<Long> number = span(c -> c >= '0' && c <= '9').map(Long::parseLong);
        Parser<Long> name = span(c -> c >= 'a' && c <= 'z').map(word -> (long) word.hashCode());
        Parser<Long> list = nested.before(',').fold(1L, Harness::mix).between('[', ']');
        Parser<Long> setting = name.before('=').then(nested, Harness::mix).before(';');
        return number.or(name.between('"', '"')).or(list).or(setting.fold(2L, Long::sum).between('{', '}'));
    }

    private static String generate(Rng rng, int depth) {
        int kind = rng.nextInt(depth == 0 ? 2 : 6);
        if (kind == 0) return Integer.toString(rng.nextSkewed(100_000));
        if (kind == 1) return '"' + rng.nextWord() + '"';
        StringBuilder text = new StringBuilder();
        for (int n = 2 + rng.nextInt(4); n > 0; n--) {
            if (kind == 2) text.append(generate(rng, depth - 1)).append(',');
            else text.append(rng.nextWord()).append('=').append(generate(rng, depth - 1)).append(';');
        }
        return kind == 2 ? "[" + text + "]" : "{" + text + "}";
    }

    @Override
    public long iterate() {
        long sum = 0;
        for (String document : documents) sum = Harness.mix(sum, value.parse(document, 0).value());
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new ConfigParser(), args);
    }
}
