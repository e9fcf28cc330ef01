/** Spreadsheet formulas as trees of nine node classes, walked by an evaluating and a costing visitor. */
public final class FormulaVisitor implements Workload {
    private static final int ROUNDS = 90;
    private static final int CELLS = 400;

    interface Expr { <R> R accept(Visitor<R> v); }

    interface Visitor<R> {
        R visit(Literal e);
        R visit(Cell e);
        R visit(Negate e);
        R visit(Add e);
        R visit(Multiply e);
        R visit(Divide e);
        R visit(Less e);
        R visit(If e);
        R visit(Max e);
    }

    record Literal(int value) implements Expr { public <R> R accept(Visitor<R> v) { return v.visit(this); } }
    record Cell(int index) implements Expr { public <R> R accept(Visitor<R> v) { return v.visit(this); } }
    record Negate(Expr a) implements Expr { public <R> R accept(Visitor<R> v) { return v.visit(this); } }
    record Add(Expr a, Expr b) implements Expr { public <R> R accept(Visitor<R> v) { return v.visit(this); } }
    record Multiply(Expr a, Expr b) implements Expr { public <R> R accept(Visitor<R> v) { return v.visit(this); } }
    record Divide(Expr a, Expr b) implements Expr { public <R> R accept(Visitor<R> v) { return v.visit(this); } }
    record Less(Expr a, Expr b) implements Expr { public <R> R accept(Visitor<R> v) { return v.visit(this); } }
    record If(Expr test, Expr a, Expr b) implements Expr { public <R> R accept(Visitor<R> v) { return v.visit(this); } }
    record Max(Expr[] terms) implements Expr { public <R> R accept(Visitor<R> v) { return v.visit(this); } }

    record Evaluator(long[] cells) implements Visitor<Long> {
        public Long visit(Literal e) { return (long) e.value(); }
        public Long visit(Cell e) { return cells[e.index()]; }
        public Long visit(Negate e) { return -e.a().accept(this); }
        public Long visit(Add e) { return e.a().accept(this) + e.b().accept(this); }
        public Long visit(Multiply e) { return e.a().accept(this) * e.b().accept(this); }
        public Long visit(Less e) { return e.a().accept(this) < e.b().accept(this) ? 1L : 0L; }
        public Long visit(If e) { return (e.test().accept(this) != 0 ? e.a() : e.b()).accept(this); }

        public Long visit(Divide e) {
            long divisor = e.b().accept(this);
            return divisor == 0 ? 0 : e.a().accept(this) / divisor;
        }

        public Long visit(Max e) {
            long max = Long.MIN_VALUE;
            for (Expr term : e.terms()) max = Math.max(max, term.accept(this));
            return max;
        }
    }

    static final class Cost implements Visitor<Integer> {
        public Integer visit(Literal e) { return 0; }
        public Integer visit(Cell e) { return 1; }
        public Integer visit(Negate e) { return 1 + of(e.a()); }
        public Integer visit(Add e) { return 1 + of(e.a(), e.b()); }
        public Integer visit(Multiply e) { return 3 + of(e.a(), e.b()); }
        public Integer visit(Divide e) { return 20 + of(e.a(), e.b()); }
        public Integer visit(Less e) { return 1 + of(e.a(), e.b()); }
        public Integer visit(If e) { return of(e.test()) + Math.max(of(e.a()), of(e.b())); }
        public Integer visit(Max e) { return e.terms().length + of(e.terms()); }

        int of(Expr... parts) {
            int total = 0;
            for (Expr part : parts) total += part.accept(this);
            return total;
        }
    }

    private final Rng rng = new Rng(108);
    private final Expr[] formulas = new Expr[CELLS];

    FormulaVisitor() {
        for (int i = 0; i < CELLS; i++) formulas[i] = random(4);
    }

    private Expr random(int depth) {
        int d = depth - 1;
        return switch (rng.nextInt(depth == 0 ? 2 : 10)) {
            case 0 -> new Literal(rng.nextInt(500));
            case 1 -> new Cell(rng.nextInt(CELLS));
            case 2 -> new Negate(random(d));
            case 3 -> new Multiply(random(d), random(d));
            case 4 -> new Divide(random(d), random(d));
            case 5 -> new If(new Less(random(d), random(d)), random(d), random(d));
            case 6 -> new Max(new Expr[] {random(d), random(d), random(d)});
            default -> new Add(random(d), random(d));
        };
    }

    @Override
    public long iterate() {
        long[] cells = new long[CELLS];
        Evaluator evaluator = new Evaluator(cells);
        Cost cost = new Cost();
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < CELLS; i++) {
                cells[i] = (formulas[i].accept(evaluator) + round) % 10_007;
                sum = Harness.mix(sum, cells[i] + cost.of(formulas[i]));
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new FormulaVisitor(), args);
    }
}
