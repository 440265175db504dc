package dev.dayclose.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.api.StatementSet;
import org.junit.jupiter.api.Test;

/** The write watermark stands in the day in which the rows land, whichever kind of time Flink's watermarks count. */
class EventTimeTest {
    /**
     * One sink.
     *
     * @param select its time, from the local time 23:30 in {@code locals}, or from the instant 23:30 UTC in {@code instants}
     * @param stored the rows' time in UTC
     * @param watermark the same, unless the sink cannot tell how Flink's watermarks count
     */
    private record Case(
            String flinkType, String column, String select, String guarantee, String stored, String watermark) {
        Case(String flinkType, String column, String select, String guarantee, String stored) {
            this(flinkType, column, select, guarantee, stored, stored);
        }
    }

    private static final String ONCE = "exactly-once";
    private static final String LOCAL = "TIMESTAMP(3)";

    private static final List<Case> CASES = List.of(
            new Case(LOCAL, "DateTime('Asia/Tokyo')", "t FROM locals", ONCE, "2024-03-01 14:30:00"),
            new Case(LOCAL, "DateTime('America/New_York')", "t FROM locals", ONCE, "2024-03-02 04:30:00"),
            new Case(LOCAL, "DateTime('Asia/Tokyo')", "t FROM locals", "at-least-once", "2024-03-01 14:30:00"),
            // The session's zone is Berlin's, an hour ahead of UTC. A cast drops the records' timestamps.
            new Case(
                    LOCAL,
                    "DateTime('America/New_York')",
                    "CAST(t AS TIMESTAMP(3)) FROM instants",
                    ONCE,
                    "2024-03-02 05:30:00",
                    "2024-03-01 23:30:00"),
            new Case("TIMESTAMP_LTZ(3)", "DateTime('Asia/Tokyo')", "t FROM instants", ONCE, "2024-03-01 23:30:00"),
            new Case(
                    "TIMESTAMP_LTZ(3)",
                    "DateTime('UTC')",
                    "CAST(t AS TIMESTAMP_LTZ(3)) FROM locals",
                    ONCE,
                    "2024-03-01 22:30:00"));

    @Test
    void theWriteWatermarkIsTheTimeOfTheStoredRows() throws Exception {
        Flink flink = Flink.with(Map.of(
                "execution.checkpointing.interval", "300 ms",
                "pipeline.auto-watermark-interval", "10 ms",
                "table.local-time-zone", "Europe/Berlin"));
        Map<String, String> source = Map.of("connector", "datagen", "rows-per-second", "1", "number-of-rows", "3");
        flink.declare(
                "locals", "n INT, t AS CAST('2024-03-01 23:30:00' AS TIMESTAMP(3)), WATERMARK FOR t AS t", source);
        flink.declare("instants", "n INT, t AS TO_TIMESTAMP_LTZ(1709335800000, 3), WATERMARK FOR t AS t", source);
        try (TestDatabase database = TestServer.single().createDatabase()) {
            StatementSet inserts = flink.sql().createStatementSet();
            for (int i = 0; i < CASES.size(); i++) {
                Case each = CASES.get(i);
                database.execute("CREATE TABLE {db}.t" + i + " (ts " + each.column()
                        + ") ENGINE = MergeTree PARTITION BY toDate(ts) ORDER BY ts {window}");
                Map<String, String> options = Flink.options(database, "t" + i);
                options.put("sink.delivery-guarantee", each.guarantee());
                flink.declare("t" + i, "ts " + each.flinkType(), options);
                inserts.addInsertSql("INSERT INTO t" + i + " SELECT " + each.select());
            }
            inserts.execute().await(2, TimeUnit.MINUTES);

            for (int i = 0; i < CASES.size(); i++) {
                String stored = "(SELECT toDateTime(max(ts), 'UTC') FROM {db}.t" + i + ")";
                assertThat(database.query("SELECT " + stored + ", toDateTime(watermark, 'UTC')"
                                + " FROM {db}.dayclose_watermarks FINAL WHERE kind LIKE 'subtask%' AND pipeline = 't"
                                + i + "'"))
                        .as(CASES.get(i).toString())
                        .isEqualTo(CASES.get(i).stored() + "\t" + CASES.get(i).watermark());
            }
        }
    }
}
