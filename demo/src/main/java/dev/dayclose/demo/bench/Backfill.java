package dev.dayclose.demo.bench;

import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.time.LocalDate;
import java.util.Locale;

/** How the time to fill a new report grows with the days of history. */
final class Backfill {
    private Backfill() {}

    static void measure(TestServer server, long dayRows) {
        System.out.printf(Locale.ROOT, "Backfill of a new report, %,d rows a day%n", dayRows);
        Cost few = fill(server, 10, dayRows);
        Cost many = fill(server, 100, dayRows);
        Benchmark.target("wall time", many.wall() / few.wall(), 12);
        Benchmark.target("server CPU", many.cpu() / few.cpu(), 12);
    }

    private static Cost fill(TestServer server, int days, long dayRows) {
        try (Bench bench = new Bench(server, Bench.DETAIL_DDL)) {
            LocalDate first = Bench.LAST_DAY.minusDays(days - 1);
            first.datesUntil(Bench.LAST_DAY.plusDays(1)).forEach(day -> bench.load(day, dayRows, 1, 5000));
            bench.db.execute(Workload.schema().substring(Bench.DETAIL_DDL.length()));
            Cost cost = bench.measure(
                    () -> bench.run("rebuilt", "--report", bench.db.name() + ".rpt", "--from", first.toString()));
            bench.requireEqualSums();
            System.out.println("  " + days + " days: " + cost);
            return cost;
        }
    }
}
