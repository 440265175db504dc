package dev.dayclose.demo.bench;

import dev.dayclose.core.time.Pause;
import dev.dayclose.testkit.TestDatabase;
import java.time.Duration;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.List;

/** What a careful operator does by hand each night, on one node: the baseline for every figure. */
final class Runbook {
    /** It works on a copy of the report, since the job would take it for another writer. */
    static final String OWN_REPORT = "rpt_manual";

    private static final String TRUTH = """
            SELECT toStartOfInterval(toDateTime(intDiv(settle_ms, 1000), 'UTC'), INTERVAL 30 MINUTE) AS bucket, tenant_id,
                   count() AS rows, sum(amount) AS amount, %s(user_id) AS users
            FROM {db}.events FINAL WHERE _partition_id = '%s' GROUP BY bucket, tenant_id""";

    private final TestDatabase db;

    Runbook(TestDatabase db) {
        this.db = db;
    }

    static String partition(LocalDate day) {
        return day.format(DateTimeFormatter.BASIC_ISO_DATE);
    }

    /** The view's SELECT over one day under FINAL, whatever the partitions are. */
    String aggregate(LocalDate day) {
        return TRUTH.formatted("uniqExact", "")
                .replace(
                        "_partition_id = ''",
                        "settle_ms >= %s AND settle_ms < %s"
                                .formatted(day.toEpochDay() * 86_400_000, (day.toEpochDay() + 1) * 86_400_000));
    }

    /** Gives its own report these days as the real one has them now. */
    void copyReport(List<LocalDate> days) {
        db.query("CREATE TABLE IF NOT EXISTS {db}." + OWN_REPORT + " AS {db}.rpt");
        days.forEach(day -> db.query(
                "ALTER TABLE {db}." + OWN_REPORT + " REPLACE PARTITION ID '" + partition(day) + "' FROM {db}.rpt"));
        // Its gate looks five seconds back, and must not see the write that made the day drift.
        Pause.sleep(Duration.ofSeconds(6));
    }

    void requireRight(String report, LocalDate day) {
        if (differs(report, day)) {
            throw new IllegalStateException(report + " differs from its truth after the work.");
        }
    }

    void night(List<LocalDate> days) {
        for (LocalDate day : days) {
            if (differs(OWN_REPORT, day)) {
                rebuild(day);
            }
        }
    }

    private boolean differs(String report, LocalDate day) {
        return !db.query("""
                        SELECT count() FROM (
                            SELECT bucket, tenant_id, sum(rows) AS rows, sum(amount) AS amount, uniqExactMerge(users) AS users
                            FROM {db}.%s WHERE _partition_id = '%s' GROUP BY bucket, tenant_id) AS report
                        FULL JOIN (%s) AS truth USING (bucket, tenant_id)
                        WHERE report.rows != truth.rows OR report.amount != truth.amount OR report.users != truth.users
                        SETTINGS max_threads = 2""".formatted(report, partition(day), TRUTH.formatted("uniqExact", partition(day))))
                .equals("0");
    }

    private void rebuild(LocalDate day) {
        db.query("CREATE TABLE {db}.rpt_copy AS {db}." + OWN_REPORT);
        String started = db.query("SELECT toUnixTimestamp(now())");
        db.query("INSERT INTO {db}.rpt_copy (bucket, tenant_id, rows, amount, users) "
                + TRUTH.formatted("uniqExactState", partition(day)) + " SETTINGS max_threads = 2");
        requireQuiet(day, started);
        db.query("ALTER TABLE {db}." + OWN_REPORT + " REPLACE PARTITION ID '" + partition(day)
                + "' FROM {db}.rpt_copy SETTINGS alter_sync = 2");
        requireQuiet(day, started);
        db.query("DROP TABLE {db}.rpt_copy SYNC");
    }

    private void requireQuiet(LocalDate day, String since) {
        db.query("SYSTEM FLUSH LOGS");
        if (!db.query(
                        "SELECT count() FROM system.part_log WHERE database = '{db}' AND table = 'events' AND event_type = 'NewPart' AND error = 0"
                                + " AND partition_id = '" + partition(day) + "' AND event_time >= " + since + " - 5")
                .equals("0")) {
            throw new IllegalStateException(
                    "The runbook's gate saw a write to " + day + ", which the benchmark does not make.");
        }
    }
}
