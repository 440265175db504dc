package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestServer;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Ways to lose a few detail rows of a day that no run has verified. The table has a delete mark, so new versions could explain any of
 * them, and only the server's records tell.
 */
class LostRowsTest extends OnOneNode {
    private static final String CONTENT =
            "SELECT day, tenant, sum(n), sum(amount) FROM {db}.rpt GROUP BY ALL ORDER BY ALL";

    private Dayclose load(String partitioning) {
        TestServer.assumeNoFront("part_log");
        Events.create(
                db,
                "ReplacingMergeTree(version, deleted) PARTITION BY "
                        + partitioning.replace("{order}", "ORDER BY (ts, id)"),
                Events.BY_DAY);
        db.query("ALTER TABLE {db}.events RESET SETTING max_bytes_to_merge_at_max_space_in_pool");
        Events.insert(db, Events.PER_DAY, Events.PER_DAY);
        return Dayclose.on(db).closeThrough(Dayclose.DAY_3).onlyOn(Dayclose.DAY_2);
    }

    private void execute(String statements) {
        db.execute(statements.replace("; ", ";\n") + ";\nSYSTEM FLUSH LOGS");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            (toDate(ts), id % 20) {order}                | ALTER TABLE {db}.events DROP PARTITION ('2026-03-08', 7)
            (toYYYYMM(ts), toString(id % 20)) {order}    | ALTER TABLE {db}.events DROP PARTITION (202603, '7')
            id % 20 {order}                              | ALTER TABLE {db}.events DETACH PARTITION 7
            toStartOfHour(ts) {order}                    | ALTER TABLE {db}.events DROP PARTITION '2026-03-08 12:00:00'
            toDate(ts) {order}                           | ALTER TABLE {db}.events MODIFY COLUMN tenant UInt8 MATERIALIZED id % 3 + (id % 20 = 7); ALTER TABLE {db}.events MATERIALIZE COLUMN tenant SETTINGS mutations_sync = 1
            toYYYYMM(ts) {order}                         | ALTER TABLE {db}.events MODIFY TTL ts + if(id < 300, 0, 1000000000) SETTINGS mutations_sync = 1; ALTER TABLE {db}.events MODIFY TTL ts + INTERVAL 50 YEAR SETTINGS mutations_sync = 1
            toYYYYMM(ts) {order} TTL ts + INTERVAL 50 YEAR | SYSTEM STOP MERGES {db}.events; INSERT INTO {db}.events (ts, id, amount) VALUES ('2026-03-08 12:00:01', 1, 5); ALTER TABLE {db}.events DROP PART '202603_2_2_1'
            """)
    void theReportKeepsWhatTheDetailHasLost(String partitioning, String statements) {
        Dayclose dayclose = load(partitioning);
        execute(statements);
        String before = db.query(CONTENT);

        assertThat(reason(dayclose.expect("held"), 0)).contains("--accept-deletes");
        assertThat(db.query(CONTENT)).isEqualTo(before);
    }

    @Test
    void theReportKeepsWhatATtlThatIsGoneHasRemoved() {
        Dayclose dayclose = load("toDate(ts) {order} TTL ts WHERE id % 20 = 7");
        awaitLoss();
        execute("ALTER TABLE {db}.events REMOVE TTL");

        assertThat(reason(dayclose.expect("held"), 0)).contains("A merge by TTL", "--accept-deletes");
    }

    @Test
    void aDeleteRelativeToTheClockIsJudgedByTheTimeAtWhichItRan() {
        Dayclose dayclose = load("toDate(ts) {order}");
        long now = Long.parseLong(db.query("SELECT toUnixTimestamp(now())"));
        long dayEnd = Dayclose.DAY_3.toEpochDay() * 86_400;
        // The bound passes the day's last second three seconds from now.
        execute(
                "INSERT INTO {db}.events (ts, id, amount) VALUES ('2026-03-08 23:59:59', 1, 5), ('2026-03-08 00:00:01', 1, 5); ALTER TABLE {db}.events DELETE WHERE ts > now() - "
                        + (now - dayEnd + 4) + " SETTINGS mutations_sync = 1");
        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .until(() ->
                        db.query("SELECT toUnixTimestamp(now()) > " + (now + 4)).equals("1"));

        assertThat(reason(dayclose.expect("held"), 0)).contains("Mutation", "--accept-deletes");
    }

    @Test
    void anUpdateReachesTheViewThroughAMaterializedColumn() {
        Events.create(
                db,
                Events.DAILY,
                "ALTER TABLE {db}.events ADD COLUMN counts UInt8 MATERIALIZED price < 100;\n"
                        + Events.BY_DAY.replace("GROUP BY day", "WHERE counts GROUP BY day"));
        Events.insert(db, 0, Events.PER_DAY);
        execute("ALTER TABLE {db}.events UPDATE price = 100 WHERE id = 7 SETTINGS mutations_sync = 1");

        assertThat(reason(Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("held"), 0))
                .contains("Mutation", "--accept-deletes");
    }

    @Test
    void aDeleteCountsThatWasStillQueuedWhenTheDayWasVerified() {
        Dayclose dayclose = load("toDate(ts) {order}");
        execute(
                "SYSTEM STOP MERGES {db}.events; ALTER TABLE {db}.events DELETE WHERE id % 20 = 7 SETTINGS mutations_sync = 0; SELECT sleep(1)");
        dayclose.expect("clean");
        execute("SYSTEM START MERGES {db}.events");
        awaitLoss();

        assertThat(reason(dayclose.expect("held"), 0)).contains("Mutation", "--accept-deletes");
    }

    @Test
    void aLightweightUpdateCountsAfterAHarmlessMutationHasAppliedIt() {
        assumeTrue(db.query("SELECT count() FROM system.settings WHERE name = 'enable_lightweight_update'")
                .equals("1"));
        Dayclose dayclose =
                load("toDate(ts) {order} SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1");
        execute(
                "UPDATE {db}.events SET tenant = 9 WHERE id = 300; ALTER TABLE {db}.events APPLY PATCHES SETTINGS mutations_sync = 1");
        String patches =
                db.query("SELECT any(partition_id) FROM system.parts WHERE database = '{db}' AND name LIKE 'patch-%'");
        execute("ALTER TABLE {db}.events DROP PARTITION ID '" + patches + "'");

        assertThat(reason(dayclose.expect("held"), 0)).contains("--accept-deletes");
    }

    private void awaitLoss() {
        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .until(() -> !db.query("SELECT count() FROM {db}.events").equals("288"));
    }

    @Test
    void theOldestHoursThatRetentionHasDroppedExpireTheirDay() {
        Dayclose dayclose = load("toStartOfHour(ts) {order}");
        execute("ALTER TABLE {db}.events DROP PARTITION '2026-03-08 00:00:00'");

        dayclose.expect("expired");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            (toDate(ts), id % 2) {order} | ALTER TABLE {db}.events DROP PARTITION ('2026-03-07', 1)
            (toYear(ts), toDayOfMonth(ts) - 6) {order} | ALTER TABLE {db}.events DROP PARTITION (2026, 1)
            toStartOfHour(ts) {order}    | ALTER TABLE {db}.events DROP PARTITION '2026-03-07 23:00:00'
            toYYYYMM(ts) {order}         | ALTER TABLE {db}.events MODIFY TTL ts + INTERVAL 50 YEAR SETTINGS mutations_sync = 1; ALTER TABLE {db}.events DROP COLUMN price SETTINGS mutations_sync = 1
            """)
    void whatSparedTheDayHoldsNoRepairOfMergedCopies(String partitioning, String statements) {
        Dayclose dayclose = load(partitioning);
        Events.insert(db, Events.PER_DAY - 20, 24);
        execute("OPTIMIZE TABLE {db}.events FINAL; " + statements);

        dayclose.expect("rebuilt");
    }
}
