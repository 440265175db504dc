package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestServer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Several views of one report read the same detail table, which is then read once for all of them. */
class SeveralViewsTest extends OnOneNode {

    private static final int ROWS = 40_000;

    /** An alias that hides a column in the filter, a star in a function, and a union. */
    private static final String REPORT = """
            CREATE TABLE {db}.rpt (day Date, tenant UInt16, n UInt64, total Decimal(38, 2)) ENGINE = SummingMergeTree PARTITION BY day ORDER BY (day, tenant);
            CREATE MATERIALIZED VIEW {db}.shifted TO {db}.rpt AS
            SELECT toDate(ts) AS day, tenant + 1 AS tenant, count() AS n, sum(amount) AS total FROM {db}.events WHERE tenant = 1 GROUP BY day, tenant;
            CREATE MATERIALIZED VIEW {db}.both TO {db}.rpt AS SELECT day, tenant, count() AS n, sum(signed) AS total FROM (
                SELECT toDate(ts) AS day, toUInt16(10) AS tenant, amount AS signed FROM {db}.events WHERE user = 1
                UNION ALL SELECT toDate(ts) AS day, toUInt16(20) AS tenant, -amount AS signed FROM {db}.events WHERE user = 2) GROUP BY day, tenant;
            """;

    private String right;

    /** One day, with a replay after the report was right. */
    private Dayclose load(String engine, String report) {
        Events.create(db, engine, report);
        insert(ROWS);
        right = reported();
        insert(100);
        assertThat(reported()).isNotEqualTo(right);
        return Dayclose.on(db).closeThrough(Dayclose.DAY_3);
    }

    private void insert(int rows) {
        db.query("""
                INSERT INTO {db}.events (ts, id, tenant, user, amount, price)
                SELECT toDateTime('2026-03-08', 'UTC') + number, number, number % 4, number % 10, 1 + number % 7, number FROM numbers(""" + rows + ")");
    }

    private static boolean isExtract(FaultProxy.Statement statement) {
        return statement.sql().matches("(?s)INSERT INTO \\S+dayclose_staging\\S+ SELECT .*`events`.*");
    }

    private String reported() {
        return db.query("SELECT tenant, sum(n), sum(total) FROM {db}.rpt GROUP BY tenant ORDER BY tenant");
    }

    private long logged(String rows) {
        TestServer.assumeNoFront("the query log");
        db.query("SYSTEM FLUSH LOGS");
        return Long.parseLong(db.query("SELECT sum(" + rows + ") FROM system.query_log WHERE type = 'QueryFinish'"
                + " AND startsWith(query_id, 'dayclose-') AND query_kind = 'Insert' AND has(tables, '{db}.events')"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ReplacingMergeTree PARTITION BY toDate(ts) ORDER BY (ts, id) | --attempts=3
            ReplacingMergeTree PARTITION BY toYYYYMM(ts) ORDER BY id | --allow-full-scan
            MergeTree PARTITION BY toDate(ts) ORDER BY user | --row-id=id
            """)
    void theTableIsReadOnceAndNoneOfItsRowsStayBehind(String engine, String option) {
        Dayclose dayclose = load(engine, REPORT);

        dayclose.expect("rebuilt", option);

        assertThat(reported()).isEqualTo(right);
        assertThat(dayclose.scratch("staging")).isEmpty();
        assertThat(logged("read_rows")).isBetween((long) ROWS, ROWS * 11L / 10);
    }

    @Test
    void rowsThatNoViewKeepsAreNotStaged() {
        load(Events.DAILY, REPORT.replace("WHERE tenant = 1", "WHERE user = 3")).expect("rebuilt");

        assertThat(reported()).isEqualTo(right);
        assertThat(logged("written_rows")).isBetween(ROWS * 3L / 10, ROWS * 4L / 10);
    }

    @Test
    void aStarInsideAFunctionReadsEveryColumn() {
        load(Events.DAILY, REPORT.replace("WHERE user = 1", "WHERE cityHash64(toString(tuple(*))) % 2 = 0"))
                .expect("rebuilt");

        assertThat(reported()).isEqualTo(right);
    }

    @Test
    void aDryRunStagesNothing() {
        Dayclose dayclose = load(Events.DAILY, REPORT);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            dayclose.via(proxy.url()).expect("drifted", "--dry-run");

            assertThat(proxy.statements()).noneMatch(each -> each.sql().matches("(?s)(CREATE|INSERT).*"));
        }
    }

    private void assertRepairedDespite(Predicate<FaultProxy.Statement> kind, FaultProxy.Interceptor fault) {
        Dayclose dayclose = load(Events.DAILY, REPORT);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls()).plantOnce(kind, fault)) {
            dayclose.via(proxy.url()).expect("rebuilt", "--max-change", "100%", "--accept-deletes");

            assertThat(proxy.statements()).filteredOn(Sent::isMutation).hasSize(1);
        }
        assertThat(reported()).isEqualTo(right);
        assertThat(dayclose.scratch("staging")).isEmpty();
    }

    private Function<FaultProxy.Statement, FaultProxy.Action> inTheExtract(String change) {
        return DriftedDay.passing(
                any -> db.query(
                        change.replace(
                                "{extract}",
                                "{db}."
                                        + db.query(
                                                "SELECT table FROM system.columns WHERE database = '{db}' AND startsWith(table, 'dayclose_staging') AND name = 'user'"))));
    }

    @Test
    void rowsThatDoNotFitInMemoryAreReadOnceToo() {
        String wide = "ALTER TABLE {db}.events ADD COLUMN text String DEFAULT repeat(toString(id % 10), 7000);\n";
        Dayclose dayclose = load(Events.DAILY, wide + REPORT.replace("WHERE user = 1", "WHERE cityHash64(text) != 0"));

        dayclose.expect("rebuilt", "--max-memory", "256MiB");

        assertThat(reported()).isEqualTo(right);
        assertThat(logged("written_bytes")).isGreaterThan(256L << 20);
        assertThat(logged("read_rows")).isBetween((long) ROWS, ROWS * 11L / 10);
    }

    @Test
    void eachSliceReadsOnlyItsShareOfTheStagedRows() {
        TestServer.assumeNoFront("the query log");
        String view = """
                CREATE MATERIALIZED VIEW {db}.mv%1$s TO {db}.rpt AS
                SELECT toStartOfHour(ts) AS hour, uniqExactState(user) AS users FROM {db}.events WHERE id %% 2 = %1$s GROUP BY hour;
                """;
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (hour DateTime('UTC'), users AggregateFunction(uniqExact, UInt64)) ENGINE = AggregatingMergeTree ORDER BY hour;
                """ + view.formatted(0) + view.formatted(1));
        db.query(
                "INSERT INTO {db}.events (ts, id) SELECT toDateTime('2026-03-08', 'UTC') + number % 86400, number FROM numbers(432000)");

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("clean", "--max-memory", "128MiB");

        assertThat(logged("read_rows")).isBetween(432_000L, 440_000L);
        assertThat(db.query("""
                        SELECT count(), sum(read_rows) < 2.5 * 432000 FROM system.query_log WHERE type = 'QueryFinish'
                            AND query LIKE 'INSERT INTO%dayclose_marker = 0%' AND has(databases, '{db}')""")).isEqualTo("3\t1");
    }

    @Test
    void aDayOfWhichNoViewKeepsARowIsReadOnce() {
        Events.create(db, Events.DAILY, REPORT.replaceAll("WHERE \\w+ = (\\d)", "WHERE user + 1 = 10$1"));
        insert(ROWS);

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("clean");

        assertThat(logged("read_rows")).isBetween((long) ROWS, ROWS * 11L / 10);
    }

    @Test
    void aNearlyFullDiskOnlyMakesEachViewReadTheTable() {
        assertRepairedDespite(
                SeveralViewsTest::isExtract,
                FaultProxy.Interceptor.onRequest(inTheExtract(
                        "ALTER TABLE {extract} MODIFY SETTING min_free_disk_ratio_to_perform_insert = 1")));

        assertThat(logged("read_rows")).isGreaterThan(2L * ROWS);
    }

    @Test
    void aRepeatedInsertDoesNotDoubleTheTruth() {
        assertRepairedDespite(
                SeveralViewsTest::isExtract,
                FaultProxy.Interceptor.onRequest(
                        inTheExtract("INSERT INTO {extract} (ts, user, amount) VALUES ('2026-03-08 01:00:00', 1, 5)")));
    }

    @Test
    void aTableThatLosesItsRowsIsNotTakenForTheTruth() {
        assertRepairedDespite(
                statement -> statement.sql().matches("(?s)INSERT INTO \\S+ \\(pass, .*"),
                FaultProxy.Interceptor.onRequest(inTheExtract("TRUNCATE TABLE {extract}")));
    }

    @Test
    void aTableThatIsEmptiedBeforeItsRowsAreCountedIsNotTakenForTheTruth() {
        assertRepairedDespite(
                SeveralViewsTest::isExtract, FaultProxy.Interceptor.onReply(inTheExtract("TRUNCATE TABLE {extract}")));
    }

    @Test
    void aRowThatIsInTheDetailTableOnlyWhileItIsReadDoesNotReachTheReport() {
        assertRepairedDespite(
                SeveralViewsTest::isExtract,
                FaultProxy.Interceptor.of(
                        DriftedDay.passing(any -> db.execute("""
                                CREATE TABLE {db}.guest AS {db}.events;
                                INSERT INTO {db}.guest (ts, id, user, amount) VALUES ('2026-03-08 01:00:00', 999999, 1, 5);
                                ALTER TABLE {db}.events ATTACH PARTITION 20260308 FROM {db}.guest""")),
                        DriftedDay.passing(any -> db.query("ALTER TABLE {db}.events DROP PART '"
                                + db.query("SELECT _part FROM {db}.events WHERE id = 999999") + "'"))));
    }
}
