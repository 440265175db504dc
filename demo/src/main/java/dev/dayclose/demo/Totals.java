package dev.dayclose.demo;

import static java.util.stream.Collectors.joining;

import dev.dayclose.testkit.TestDatabase;
import java.util.stream.Stream;

/**
 * The report beside its truth, by queries that owe nothing to the job.
 *
 * @param table each day's totals, for people
 * @param equal whether every key has the same rows, amount and users on both sides
 */
record Totals(String table, boolean equal) {
    private static final String KEYS = """
            SELECT bucket, tenant_id, side, n, total, people FROM (
                SELECT bucket, tenant_id, 'report' AS side, sum(rows) AS n, sum(amount) AS total, uniqExactMerge(users) AS people
                FROM {db}.rpt GROUP BY bucket, tenant_id
                UNION ALL
                SELECT toDateTime(intDiv(settle_ms, 1800000) * 1800, 'UTC') AS bucket, tenant_id, 'truth', count(), sum(amount), uniqExact(user_id)
                FROM {db}.events FINAL GROUP BY bucket, tenant_id)""";

    static Totals of(TestDatabase shop) {
        String days = shop.query("SELECT toDate(bucket) AS day, sumIf(n, side = 'report'), sumIf(n, side = 'truth'),"
                + " toDecimalString(sumIf(total, side = 'report'), 2), toDecimalString(sumIf(total, side = 'truth'), 2)"
                + " FROM (" + KEYS + ") GROUP BY day ORDER BY day");
        String differing = shop.query("SELECT count() FROM (SELECT 1 FROM (" + KEYS + ")"
                + " GROUP BY bucket, tenant_id, n, total, people HAVING count() != 2)");
        String table = Stream.concat(Stream.of("DAY\tREPORT ROWS\tTRUE ROWS\tREPORT AMOUNT\tTRUE AMOUNT"), days.lines())
                .map(line -> line.split("\t", -1))
                .map(cells -> String.format("%-10s  %11s  %9s  %13s  %13s", (Object[]) cells)
                        + (cells[1].matches("\\d+") && !cells[1].equals(cells[2]) ? "  <- drift" : ""))
                .collect(joining("\n"));
        return new Totals(table, differing.equals("0"));
    }
}
