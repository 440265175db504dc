package dev.dayclose.demo.bench;

import dev.dayclose.testkit.TestServer;
import java.util.Locale;
import java.util.stream.Stream;

/** A clean day of a report that two views of one table feed. A run stages the day's rows, and a dry run reads them for each view. */
final class TwoViews {
    private static final String REPORT = """
            CREATE TABLE {db}.rpt (hour DateTime('UTC'), tenant_id UInt32, rows UInt64, total Decimal(38, 2))
            ENGINE = SummingMergeTree PARTITION BY toDate(hour) ORDER BY (hour, tenant_id);
            """;

    private static final String VIEW = """
            CREATE MATERIALIZED VIEW {db}.mv%1$s TO {db}.rpt AS
            SELECT toStartOfHour(toDateTime(intDiv(settle_ms, 1000), 'UTC')) AS hour, tenant_id, count() AS rows, sum(amount) AS total
            FROM {db}.events WHERE user_id %% 2 = %1$s GROUP BY hour, tenant_id;
            """;

    private TwoViews() {}

    static void measure(TestServer server, long rows, int rounds) {
        measure(server, rows, rounds, 20);
        measure(server, rows, rounds, 1);
    }

    private static void measure(TestServer server, long rows, int rounds, int inserts) {
        try (Bench bench = new Bench(server, Bench.DETAIL_DDL + REPORT + VIEW.formatted(0) + VIEW.formatted(1))) {
            bench.load(Bench.LAST_DAY, rows, inserts, Bench.WORKLOAD_USERS);
            Cost direct = median(bench, rounds, "--full", "--dry-run");
            Cost staged = median(bench, rounds, "--full");
            System.out.printf(
                    Locale.ROOT,
                    "Two views of one table, filled by %d inserts%n  dry run: %s%n  run:     %s%n  server time: %.3f%n",
                    inserts,
                    direct,
                    staged,
                    staged.server() / direct.server());
            Benchmark.target("reads of the day", staged.detailRows() / rows, 1.1);
        }
    }

    private static Cost median(Bench bench, int rounds, String... options) {
        return Cost.median(Stream.generate(() -> bench.measure(() -> bench.run("clean", options)))
                .limit(rounds)
                .toList());
    }
}
