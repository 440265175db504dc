package dev.dayclose.demo.bench;

import dev.dayclose.recon.server.Limits;
import dev.dayclose.testkit.TestServer;
import java.util.Locale;
import java.util.stream.IntStream;

/** What an update in place costs, on a report without partitions that has a key for each detail row. */
final class Updates {
    private static final int DAYS = 100;
    private static final int USERS = Bench.WORKLOAD_USERS;

    /** It merges only when it is told to, so that the parts are the same in every run. */
    private static final String REPORT = """
            CREATE TABLE {db}.rpt (day Date, id String, rows UInt64, amount Decimal(38, 8)%s)
            ENGINE = SummingMergeTree ORDER BY (day, id) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1;
            CREATE MATERIALIZED VIEW {db}.rpt_mv TO {db}.rpt AS
            SELECT toDate(intDiv(settle_ms, 86400000)) AS day, id, count() AS rows, sum(amount) AS amount%s
            FROM {db}.events GROUP BY day, id""";

    private Updates() {}

    private static Bench withSums(TestServer server) {
        return new Bench(server, Bench.DETAIL_DDL + REPORT.formatted("", ""));
    }

    /** All days but the last are one part. */
    static void bytesWritten(TestServer server, long keys) {
        long dayKeys = Math.max(2000, keys / DAYS);
        try (Bench bench = withSums(server)) {
            IntStream.range(1, DAYS).forEach(back -> bench.load(Bench.LAST_DAY.minusDays(back), dayKeys, 1, USERS));
            bench.db.query("OPTIMIZE TABLE {db}.rpt FINAL");
            bench.load(Bench.LAST_DAY, dayKeys, 1, USERS);
            bench.replay(dayKeys, USERS, 100);
            double size = Double.parseDouble(
                    bench.db.query(
                            "SELECT sum(bytes_on_disk) FROM system.parts WHERE database = '{db}' AND table = 'rpt' AND active"));
            Cost cost = bench.measure(() -> bench.run("rebuilt", "--day", Bench.LAST_DAY.toString()));
            bench.requireEqualSums();
            System.out.printf(
                    Locale.ROOT,
                    "100 drifted keys of %,d, in a report of %,.0f kB%n  job: %s%n",
                    dayKeys * DAYS,
                    size / 1000,
                    cost);
            Benchmark.target("bytes written over the report's size", cost.writtenBytes() / size, 0.05);
        }
    }

    static void manyKeys(TestServer server, long keys) {
        try (Bench bench = withSums(server)) {
            Cost cost = repairWholeReplay(bench, keys);
            System.out.printf(Locale.ROOT, "One day with %,d drifted keys%n  job: %s%n", keys, cost);
            Benchmark.target("peak memory over --max-memory", cost.peakBytes() / Limits.DEFAULT.maxMemory(), 1);
        }
    }

    /** From the first part that the first mutation has changed to the last that the second has. */
    static void states(TestServer server, long keys) {
        String schema = Bench.DETAIL_DDL
                + REPORT.formatted(", mean AggregateFunction(avg, UInt64)", ", avgState(user_id) AS mean");
        try (Bench bench = new Bench(server, schema)) {
            repairWholeReplay(bench, keys);
            String millis = bench.db.query("""
                    SELECT dateDiff('millisecond', min(event_time_microseconds), max(event_time_microseconds))
                    FROM system.part_log WHERE database = '{db}' AND table = 'rpt' AND event_type = 'MutatePart'
                    HAVING count() > 1""");
            System.out.printf(
                    Locale.ROOT,
                    "An update of %,d means that each lie in two parts%n  readers count old states too for up to %d ms%n",
                    keys,
                    Long.parseLong(millis));
        }
    }

    private static Cost repairWholeReplay(Bench bench, long keys) {
        bench.load(Bench.LAST_DAY, keys, 1, USERS);
        bench.replay(keys, USERS, keys);
        Cost cost = bench.measure(() -> bench.run("rebuilt", "--max-change", "100%"));
        bench.requireEqualSums();
        return cost;
    }
}
