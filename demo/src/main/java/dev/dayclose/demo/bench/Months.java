package dev.dayclose.demo.bench;

import dev.dayclose.core.time.Pause;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.time.Duration;
import java.time.LocalDate;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Nights on monthly partitions that today is still being written to. The yardstick is one aggregate of the new day under FINAL. */
final class Months {
    private static final LocalDate FIRST = Bench.LAST_DAY.minusDays(13);
    private static final LocalDate TODAY = Bench.LAST_DAY.plusDays(1);

    private Months() {}

    static void measure(TestServer server, long rows) {
        try (Bench bench = new Bench(server, Workload.schema().replace("toYYYYMMDD", "toYYYYMM"))) {
            FIRST.datesUntil(Bench.LAST_DAY).forEach(day -> bench.load(day, rows, 1, Bench.WORKLOAD_USERS));
            bench.dayclose("run", "--settle", "0s");
            bench.load(Bench.LAST_DAY, rows, 20, Bench.WORKLOAD_USERS);
            Cost aggregate = bench.measure(() ->
                    bench.db.query(bench.runbook.aggregate(Bench.LAST_DAY) + " SETTINGS max_threads = 2 FORMAT Null"));
            System.out.printf(
                    Locale.ROOT,
                    "Monthly partitions, 13 days of %,d rows verified, today being written%n  one aggregate: %s%n",
                    rows,
                    aggregate);
            night("the new day is clean", bench, aggregate, "clean");
            bench.drift(rows, Bench.WORKLOAD_USERS);
            night("the new day has drifted, and the report has merged", bench, aggregate, "rebuilt");
            night("nothing has changed", bench, aggregate, "unchanged");
            bench.requireEqualSums();
        }
    }

    private static void night(String title, Bench bench, Cost aggregate, String outcome) {
        AtomicLong next = new AtomicLong(System.currentTimeMillis() % 1_000_000 * 1000);
        Cost cost = bench.measure(() -> {
            CompletableFuture<Void> run = CompletableFuture.runAsync(() -> bench.run(outcome, "--max-open", "99999d"));
            while (!run.isDone()) {
                Workload.insert(bench.db, TODAY, next.getAndAdd(10), 10);
                Pause.sleep(Duration.ofSeconds(1));
            }
            run.join();
        });
        System.out.println("  " + title + ": " + cost);
        Benchmark.target("server CPU", cost.cpu() / aggregate.cpu(), 5);
    }
}
