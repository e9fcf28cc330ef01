import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAdjusters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Repayment schedules and monthly income in BigDecimal, on business days from java.time. */
public final class LoanSchedule implements Workload {
    private static final int LOANS = 600;
    private static final BigDecimal MONTHS = BigDecimal.valueOf(12);
    private static final BigDecimal DAYS = BigDecimal.valueOf(365);

    record Loan(BigDecimal principal, BigDecimal rate, String start, int months) {}

    private final List<Loan> loans = new ArrayList<>();

    LoanSchedule() {
        Rng rng = new Rng(112);
        for (int i = 0; i < LOANS; i++) {
            loans.add(new Loan(BigDecimal.valueOf(500_000 + rng.nextSkewed(50_000_000), 2),
                    BigDecimal.valueOf(150 + rng.nextInt(900), 4),
                    LocalDate.of(2015, 1, 1).plusDays(rng.nextInt(3000)).toString(), 12 * (1 + rng.nextInt(15))));
        }
    }

    private static BigDecimal instalment(Loan loan) {
        BigDecimal monthly = loan.rate().divide(MONTHS, MathContext.DECIMAL64);
        BigDecimal growth = BigDecimal.ONE.add(monthly).pow(loan.months(), MathContext.DECIMAL128);
        return loan.principal().multiply(monthly).multiply(growth)
                .divide(growth.subtract(BigDecimal.ONE), 2, RoundingMode.HALF_UP);
    }

    private static LocalDate businessDay(LocalDate date) {
        return switch (date.getDayOfWeek()) {
            case SATURDAY, SUNDAY -> date.with(TemporalAdjusters.next(DayOfWeek.MONDAY));
            default -> date;
        };
    }

    @Override
    public long iterate() {
        Map<YearMonth, BigDecimal> income = new HashMap<>();
        long sum = 0;
        for (Loan loan : loans) {
            BigDecimal payment = instalment(loan);
            BigDecimal balance = loan.principal();
            LocalDate start = LocalDate.parse(loan.start());
            LocalDate previous = start;
            for (int month = 1; month <= loan.months(); month++) {
                LocalDate due = businessDay(start.plusMonths(month));
                BigDecimal days = BigDecimal.valueOf(ChronoUnit.DAYS.between(previous, due));
                BigDecimal interest =
                        balance.multiply(loan.rate()).multiply(days).divide(DAYS, 2, RoundingMode.HALF_EVEN);
                balance = balance.add(interest).subtract(payment).max(BigDecimal.ZERO);
                income.merge(YearMonth.from(due), interest, BigDecimal::add);
                String line = due.format(DateTimeFormatter.ISO_LOCAL_DATE) + " " + balance.toPlainString();
                sum = Harness.mix(sum, line.hashCode());
                previous = due;
            }
        }
        for (BigDecimal total : new TreeMap<>(income).values()) {
            sum = Harness.mix(sum, total.movePointRight(2).longValueExact());
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new LoanSchedule(), args);
    }
}
