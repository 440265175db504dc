package dev.dayclose.demo.bench;

import dev.dayclose.core.time.Pause;
import dev.dayclose.recon.server.Limits;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The manual runbook and the job side by side. Every target is a ratio within this one run. */
@Command(
        name = "dayclose bench",
        description = "Runs the manual runbook and the job side by side on a throw-away ClickHouse.")
public final class Benchmark implements Runnable {
    /** What to measure. */
    enum Case {
        /** One drifted day, one clean day, and inserts beside a rebuild. */
        DAY,
        STEADY,
        /** A steady night on small days whose report has merged since it was verified. */
        MERGED,
        MONTHLY,
        /** The bytes that an update of 100 keys writes. */
        BYTES,
        /** A day in which a twentieth of --rows keys have all drifted. */
        KEYS,
        /** How long a state counts twice during an update. */
        STATES,
        BACKFILL,
        QUIET,
        MANY,
        /** Two views of one table feed a report. */
        VIEWS,
        LARGE,
        ROW_ID,
        /** It needs the cluster in DAYCLOSE_TEST_SHARDS, and so is not among the default cases. */
        SHARDS
    }

    @Option(names = "--case", split = ",", description = "Of ${COMPLETION-CANDIDATES}. Default: all but SHARDS.")
    private List<Case> cases = List.copyOf(EnumSet.complementOf(EnumSet.of(Case.SHARDS)));

    @Option(names = "--rows", defaultValue = "20000000", description = "Rows in a day. Default: ${DEFAULT-VALUE}.")
    private long rows;

    @Option(
            names = "--rounds",
            defaultValue = "3",
            description = "Paired rounds, of which the median counts. Default: ${DEFAULT-VALUE}.")
    private int rounds;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Benchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public void run() {
        TestServer server = TestServer.single();
        System.out.printf(
                Locale.ROOT,
                "ClickHouse %s, %d cores, %,d rows a day%n",
                server.query("SELECT version()"),
                Runtime.getRuntime().availableProcessors(),
                rows);
        for (Case each : cases) {
            switch (each) {
                case DAY -> oneDay(server);
                case STEADY -> steadyNight(server);
                case MERGED -> mergedNight(server);
                case MONTHLY -> Months.measure(server, rows / 5);
                case BYTES -> Updates.bytesWritten(server, rows / 10);
                case KEYS -> Updates.manyKeys(server, rows / 20);
                case STATES -> Updates.states(server, rows / 1000);
                case BACKFILL -> Backfill.measure(server, rows / 1000);
                case MANY -> ManyReports.measure(server);
                case VIEWS -> TwoViews.measure(server, rows, rounds);
                case ROW_ID -> rowId(server);
                case SHARDS -> Shards.measure(rows);
                case QUIET -> quietNight(server);
                case LARGE -> largeDay(server);
            }
        }
    }

    private void oneDay(TestServer server) {
        try (Bench bench = new Bench(server)) {
            bench.load(Bench.LAST_DAY, rows, 20, Bench.WORKLOAD_USERS);
            List<LocalDate> day = List.of(Bench.LAST_DAY);
            Pair drifted = driftedNight("One drifted day", bench, day);
            target("server time", drifted.job.server() / drifted.runbook.server(), 0.6);
            Pair clean = pair(
                    "One clean day",
                    () -> bench.measure(() -> bench.runbook.night(day)),
                    () -> bench.measure(() -> bench.run("clean", "--full")));
            target("server time", clean.job.server() / clean.runbook.server(), 1.2);

            System.out.println("Inserts of 100 rows");
            System.out.println(
                    "  idle:    " + InsertLatency.during(bench.db, () -> Pause.sleep(Duration.ofSeconds(10))));
            bench.drift(rows, Bench.WORKLOAD_USERS);
            bench.runbook.copyReport(day);
            System.out.println("  runbook: " + InsertLatency.during(bench.db, () -> bench.runbook.night(day)));
            System.out.println("  job:     " + InsertLatency.during(bench.db, () -> bench.run("rebuilt")));
        }
    }

    private void steadyNight(TestServer server) {
        try (Bench bench = new Bench(server)) {
            List<LocalDate> days = Bench.LAST_DAY
                    .minusDays(13)
                    .datesUntil(Bench.LAST_DAY.plusDays(1))
                    .toList();
            // Earlier days have no overlapping parts, as after merges, which favours the runbook.
            days.subList(0, 13).forEach(day -> bench.load(day, rows, 1, Bench.WORKLOAD_USERS));
            bench.load(Bench.LAST_DAY, rows, 20, Bench.WORKLOAD_USERS);
            bench.run("clean");
            Pair night = driftedNight("Steady night", bench, days);
            target("rows read", night.job.rows() / night.runbook.rows(), 1 / 12.0);
            target("server CPU", night.job.cpu() / night.runbook.cpu(), 0.25);
            target("wall time", night.job.wall() / night.runbook.wall(), 0.5);
        }
    }

    private void mergedNight(TestServer server) {
        long dayRows = rows / 5;
        try (Bench bench = new Bench(server)) {
            List<LocalDate> days = Bench.LAST_DAY
                    .minusDays(13)
                    .datesUntil(Bench.LAST_DAY.plusDays(1))
                    .toList();
            bench.db.query("SYSTEM STOP MERGES {db}.rpt");
            days.subList(0, 13).forEach(day -> bench.load(day, dayRows, 1, 5000));
            bench.dayclose("run", "--settle", "0s");
            bench.db.query("SYSTEM START MERGES {db}.rpt");
            bench.db.query("OPTIMIZE TABLE {db}.rpt FINAL");
            bench.load(Bench.LAST_DAY, dayRows, 20, 5000);
            bench.drift(dayRows, 5000);
            // Only the first run after the merge has to look at it, so there is one round.
            Cost runbook = bench.repairByHand(days);
            Cost job = bench.repair();
            System.out.printf(
                    Locale.ROOT,
                    "Steady night of %,d rows a day, with the report merged since%n  runbook: %s%n  job:     %s%n",
                    dayRows,
                    runbook,
                    job);
            target("server CPU", job.cpu() / runbook.cpu(), 0.25);
            target("wall time", job.wall() / runbook.wall(), 1);
        }
    }

    private void rowId(TestServer server) {
        System.out.println("One drifted day of a plain MergeTree, with --row-id");
        Cost usual = withRowId(server, rows);
        Cost tenfold = withRowId(server, 10 * rows);
        target("peak memory over --max-memory", tenfold.peakBytes() / Limits.DEFAULT.maxMemory(), 1);
        target("wall time", tenfold.wall() / usual.wall(), 12);
        target("server CPU", tenfold.cpu() / usual.cpu(), 12);
    }

    private static Cost withRowId(TestServer server, long dayRows) {
        try (Bench bench =
                new Bench(server, Workload.schema().replace("ReplacingMergeTree(create_time)", "MergeTree"))) {
            bench.load(Bench.LAST_DAY, dayRows, 1, 5000);
            bench.replay(dayRows, 5000, Bench.REPLAYED);
            Cost cost = bench.measure(() -> bench.run("rebuilt", "--row-id", "settle_ms,id"));
            if (Long.parseLong(bench.db.query("SELECT sum(rows) FROM {db}.rpt")) != dayRows) {
                throw new IllegalStateException("The report still counts copies after the run.");
            }
            System.out.printf(Locale.ROOT, "  %,d rows: %s%n", dayRows, cost);
            return cost;
        }
    }

    private static void quietNight(TestServer server) {
        System.out.println("Nothing changed");
        Cost few = quiet(server, 10);
        Cost many = quiet(server, 1000);
        target("detail rows read", many.detailRows(), 0);
        target("statements", many.statements() / few.statements(), 1);
    }

    private static Cost quiet(TestServer server, int days) {
        try (Bench bench = new Bench(server)) {
            IntStream.range(0, days).forEach(back -> Workload.insert(bench.db, Bench.LAST_DAY.minusDays(back), 0, 100));
            bench.run("clean");
            Cost cost = bench.measure(() -> bench.run("unchanged"));
            System.out.println("  " + days + " days: " + cost);
            return cost;
        }
    }

    private void largeDay(TestServer server) {
        System.out.println("One drifted day with a distinct user for every ten rows");
        Cost usual = large(server, rows);
        Cost tenfold = large(server, 10 * rows);
        target("peak memory over --max-memory", tenfold.peakBytes() / Limits.DEFAULT.maxMemory(), 1);
        target("wall time", tenfold.wall() / usual.wall(), 12);
        target("server time", tenfold.server() / usual.server(), 12);
    }

    private static Cost large(TestServer server, long dayRows) {
        try (Bench bench = new Bench(server)) {
            bench.load(Bench.LAST_DAY, dayRows, 20, dayRows / 10);
            bench.drift(dayRows, dayRows / 10);
            Cost cost = bench.measure(() -> bench.run("rebuilt"));
            // The runbook holds every distinct user in memory at once, so at this size only the sums are checked.
            bench.requireEqualSums();
            System.out.printf(Locale.ROOT, "  %,d rows: %s%n", dayRows, cost);
            return cost;
        }
    }

    private record Pair(Cost runbook, Cost job) {}

    /** In each round the last day drifts anew, and both repair it. */
    private Pair driftedNight(String title, Bench bench, List<LocalDate> days) {
        return pair(
                title,
                () -> {
                    bench.drift(rows, Bench.WORKLOAD_USERS);
                    return bench.repairByHand(days);
                },
                bench::repair);
    }

    private Pair pair(String title, Supplier<Cost> runbook, Supplier<Cost> job) {
        List<Cost> manual = new ArrayList<>();
        List<Cost> automatic = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            manual.add(runbook.get());
            automatic.add(job.get());
        }
        Pair pair = new Pair(Cost.median(manual), Cost.median(automatic));
        System.out.printf("%s%n  runbook: %s%n  job:     %s%n", title, pair.runbook, pair.job);
        return pair;
    }

    static void target(String what, double value, double limit) {
        System.out.printf(
                Locale.ROOT,
                "  %s: %.3f, target at most %.3f: %s%n",
                what,
                value,
                limit,
                value <= limit ? "met" : "MISSED");
    }
}
