package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** One run repairs a report of each kind on several nodes. Each test looks at one result. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ReportKinds {
    private static final String DETAIL = """
            CREATE TABLE {db}.%s (ts DateTime('UTC'), id UInt64, customer String, amount UInt32, version UInt8)
            ENGINE = {R}ReplacingMergeTree(version) PARTITION BY toDate(ts) ORDER BY (ts, id)""";
    private static final String REPORTS = """
            CREATE TABLE {db}.turnover (day Date, customer String, amount Int64) ENGINE = {R}SummingMergeTree PARTITION BY toYYYYMM(day) ORDER BY (day, customer);
            CREATE MATERIALIZED VIEW {db}.sold TO {db}.turnover AS SELECT toDate(ts) AS day, customer, sum(amount) AS amount FROM {db}.events GROUP BY day, customer;
            CREATE MATERIALIZED VIEW {db}.refunded TO {db}.turnover AS SELECT toDate(ts) AS day, customer, -sum(amount) AS amount FROM {db}.refunds GROUP BY day, customer;
            CREATE MATERIALIZED VIEW {db}.fee TO {db}.turnover AS SELECT toDate(ts) AS day, customer, -count() AS amount FROM {db}.events GROUP BY day, customer;
            CREATE TABLE {db}.copied (ts DateTime('UTC'), id UInt64, customer String) ENGINE = {R}MergeTree ORDER BY (customer, ts);
            CREATE MATERIALIZED VIEW {db}.copied_mv TO {db}.copied AS SELECT ts, id, customer FROM {db}.events WHERE amount > 0;
            CREATE TABLE {db}.latest (ts DateTime('UTC'), id UInt64, amount UInt32, version UInt8) ENGINE = {R}ReplacingMergeTree(version) ORDER BY (id, ts);
            CREATE MATERIALIZED VIEW {db}.latest_mv TO {db}.latest AS SELECT ts, id, amount, version FROM {db}.events;
            CREATE TABLE {db}.sides (ts DateTime('UTC'), id UInt64, amount Int64) ENGINE = {R}MergeTree ORDER BY id;
            CREATE MATERIALIZED VIEW {db}.sides_mv TO {db}.sides AS
            SELECT * FROM (SELECT ts, id, amount FROM {db}.events UNION ALL SELECT ts, id, -amount FROM {db}.events);
            """;
    private static final String CUSTOMER = "Mallory";

    private TestDatabase db;
    private Dayclose dayclose;
    private TableResult result;

    abstract TestDatabase createDatabase();

    /** One node of each shard. */
    abstract List<Integer> writtenNodes();

    private void insert(List<Integer> nodes, String table, int from, int count, int amount, int version) {
        for (int node : nodes) {
            db.query(node, """
                    INSERT INTO {db}.%s SELECT toDateTime('2026-03-08', 'UTC') + number * 60, number * 2 + %d, concat('%s ', toString(number %% 3)), %d, %d
                    FROM numbers(%d, %d)""".formatted(table, node, CUSTOMER, amount, version, from, count));
        }
    }

    @BeforeAll
    void driftAndRun() {
        db = createDatabase();
        for (String table : List.of("events", "refunds")) {
            db.query(DETAIL.formatted(table));
            if (writtenNodes().size() > 1) {
                db.query("CREATE TABLE {db}.%1$s_all AS {db}.%1$s ENGINE = Distributed(default, {db}, %1$s, id)"
                        .formatted(table));
            }
        }
        db.execute(REPORTS);
        insert(writtenNodes(), "events", 0, 200, 10, 1);
        insert(writtenNodes(), "refunds", 0, 100, 1, 1);
        // Only the last shard drifts, and the other must stay as it is.
        List<Integer> last =
                writtenNodes().subList(writtenNodes().size() - 1, writtenNodes().size());
        insert(last, "events", 0, 4, 10, 1);
        insert(last, "refunds", 0, 3, 1, 1);
        insert(last, "events", 10, 2, 11, 2);
        db.sync();
        db.execute("""
                ALTER TABLE {db}.latest DELETE WHERE version = 2 OR id = %1$d SETTINGS mutations_sync = 2;
                ALTER TABLE {db}.copied DELETE WHERE id = %1$d SETTINGS mutations_sync = 2""".formatted(100 + last.get(0)));
        dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_2);
        dayclose.table("refunds").closeThrough(Dayclose.DAY_2);
        result = dayclose.run();
    }

    @AfterAll
    void dropDatabase() {
        if (db != null) {
            db.close();
        }
    }

    private void assertRebuilt(String report, String rows, String truth) {
        assertThat(result.results())
                .filteredOn(day -> day.report().table().equals(report))
                .singleElement()
                .satisfies(day -> assertThat(day.outcome()).as(day.reason()).isEqualTo(Outcome.REBUILT));
        for (int node : db.server().liveNodes()) {
            assertThat(db.query(node, rows + " ORDER BY ALL"))
                    .as("node %d", node)
                    .isNotEmpty()
                    .isEqualTo(db.query(node, truth + " ORDER BY ALL"));
        }
    }

    @Test
    void aReportWithSeveralFeedsGetsTheirCombinedResult() {
        assertRebuilt("turnover", "SELECT customer, sum(amount) FROM {db}.turnover GROUP BY customer", """
                SELECT customer, sum(signed) FROM (SELECT customer, toInt64(amount) - 1 AS signed FROM {db}.events FINAL
                UNION ALL SELECT customer, -toInt64(amount) FROM {db}.refunds FINAL) GROUP BY customer""");
    }

    @Test
    void aPlainCopyLosesItsSurplusRowsAndGetsItsMissingOnes() {
        assertRebuilt(
                "copied", "SELECT ts, id, customer FROM {db}.copied", "SELECT ts, id, customer FROM {db}.events FINAL");
    }

    @Test
    void aUnionIntoACopyWithoutTimeInItsKeysGetsTheRowsOfBothBranches() {
        assertRebuilt(
                "sides",
                "SELECT ts, id, amount FROM {db}.sides",
                "SELECT ts, id, arrayJoin([1, -1]) * amount FROM {db}.events FINAL");
    }

    @Test
    void aReplacingTargetGetsItsMissingAndOutdatedRows() {
        assertRebuilt(
                "latest",
                "SELECT ts, id, amount FROM {db}.latest FINAL",
                "SELECT ts, id, amount FROM {db}.events FINAL");
    }

    /** Dayclose's own tables that show a customer's name, on any node. */
    private List<String> tablesWithKeyValues() {
        db.sync();
        return db.server().liveNodes().stream()
                .flatMap(node -> db.query(node, "SHOW TABLES FROM {db} LIKE 'dayclose%'")
                        .lines()
                        .filter(table ->
                                db.query(node, "SELECT * FROM {db}." + table).contains(CUSTOMER)))
                .distinct()
                .toList();
    }

    @Test
    void purgeLeavesNoKeyValueOnAnyNode() {
        assertThat(tablesWithKeyValues())
                .contains("dayclose_history")
                .anyMatch(table -> table.startsWith("dayclose_backup"));
        assertThat(dayclose.succeed("purge", "--from", "2026-03-08", "--to", "2026-03-08"))
                .contains("turnover for 2026-03-08 can no longer be undone");
        assertThat(tablesWithKeyValues()).isEmpty();
        assertThat(dayclose.scratch("backup")).isEmpty();
    }
}
