package dev.dayclose.testkit;

import java.time.LocalDate;
import java.util.Locale;
import java.util.UUID;

/** The reference workload: settlements in {@code events}, and the half-hour report {@code rpt} fed by {@code rpt_mv}. */
public final class Workload {
    private Workload() {}

    /** The DDL, with the placeholders of {@link TestDatabase}. */
    public static String schema() {
        return Environment.resource("workload.sql");
    }

    public static void create(TestDatabase database) {
        database.execute(schema());
    }

    /**
     * Inserts rows {@code from} to {@code from + count - 1} of a UTC day. A row's number always gives the same row, and
     * no call is deduplicated as a block, so an overlapping range is a replay.
     */
    public static void insert(TestDatabase database, LocalDate day, long from, long count) {
        insert(database, database.server().liveNodes().get(0), day, from, count);
    }

    public static void insert(TestDatabase database, int node, LocalDate day, long from, long count) {
        database.query(
                node,
                "INSERT INTO {db}.events (id, settle_ms, rev, tenant_id, user_id, amount, create_time)"
                        + " SETTINGS insert_deduplication_token = '" + UUID.randomUUID() + "' "
                        + rows(day, from, count));
    }

    /** A SELECT of the rows that {@link #insert} writes, with the columns of {@code events}. */
    public static String rows(LocalDate day, long from, long count) {
        return String.format(Locale.ROOT, """
                SELECT
                    concat('%1$s/', toString(number)) AS id,
                    toUInt64(%2$d * 86400000 + number * 53398081 %% 86400000) AS settle_ms,
                    toInt8(1) AS rev,
                    toUInt32(intHash32(number) %% 50) AS tenant_id,
                    intHash64(number) %% 100000 AS user_id,
                    CAST(toDecimal64(1 + intHash32(number + %2$d) %% 100000, 2) / 100, 'Decimal(20, 8)') AS amount,
                    toDateTime(intDiv(settle_ms, 1000)) AS create_time
                FROM numbers(%3$d, %4$d)""", day, day.toEpochDay(), from, count);
    }
}
