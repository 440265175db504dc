package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestServer;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a night reads and sends. Counts, never times. */
class CostTest extends OnOneNode {

    private List<FaultProxy.Statement> statements(Dayclose dayclose, String outcomes, String... options) {
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            dayclose.via(proxy.url()).expect(outcomes, options);
            return proxy.statements();
        }
    }

    private static List<FaultProxy.Statement> scans(List<FaultProxy.Statement> statements) {
        return statements.stream()
                .filter(each ->
                        each.sql().contains("`events` FINAL") && !each.sql().matches("(?s)(EXPLAIN|DESCRIBE).*"))
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            OPTIMIZE TABLE {db}.events PARTITION 20260308 FINAL | unchanged
            OPTIMIZE TABLE {db}.rpt FINAL | unchanged
            ALTER TABLE {db}.events MODIFY SETTING non_replicated_deduplication_window = 5 | unchanged
            INSERT INTO {db}.events (ts, id, amount) VALUES (1772971200, 9999, 1) | clean
            INSERT INTO {db}.events SELECT * FROM {db}.events WHERE id = 300; OPTIMIZE TABLE {db}.events PARTITION 20260308 FINAL | rebuilt
            INSERT INTO {db}.rpt SELECT toDate(ts), tenant, 1, amount FROM {db}.events WHERE id = 300; OPTIMIZE TABLE {db}.rpt FINAL | rebuilt
            ALTER TABLE {db}.events UPDATE amount = 1 WHERE id = 300 SETTINGS mutations_sync = 1 | rebuilt
            ALTER TABLE {db}.rpt UPDATE n = 1 WHERE day = '2026-03-08' SETTINGS mutations_sync = 1 | rebuilt
            DELETE FROM {db}.events WHERE id = 300 | rebuilt
            UPDATE {db}.events SET amount = 1 WHERE id = 300 | rebuilt
            ALTER TABLE {db}.events DROP PART '{first}'; OPTIMIZE TABLE {db}.events PARTITION 20260308 FINAL | rebuilt
            ALTER TABLE {db}.rpt DROP PART '{first}'; OPTIMIZE TABLE {db}.rpt FINAL | rebuilt
            """)
    void onlyAChangedDayIsScannedAndOnlyOnce(String change, String outcome) {
        TestServer.assumeSupported(change);
        String noMerges = " SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0";
        Dayclose dayclose = Events.load(
                db,
                Events.DAILY + noMerges + ", enable_block_number_column = 1, enable_block_offset_column = 1",
                Events.BY_DAY.replace("(day, tenant);", "(day, tenant)" + noMerges.replace("= 0", "= 1") + ";"));
        dayclose.expect("clean clean", "--to", "2026-03-08", "--from", "2026-03-07");
        String table = change.contains(".rpt") ? "rpt" : "events";
        String first = db.query("SELECT min(name) FROM system.parts WHERE database = '{db}' AND table = '" + table
                + "' AND partition_id = '20260308'");
        db.execute(change.replace("; ", ";\n").replace("{first}", first));

        List<FaultProxy.Statement> sent = statements(
                dayclose,
                "unchanged " + outcome,
                "--from",
                "2026-03-07",
                "--to",
                "2026-03-08",
                "--max-change",
                "100%",
                "--accept-other-writers",
                "--accept-deletes");

        assertThat(scans(sent)).hasSize(outcome.equals("unchanged") ? 0 : 1);
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void eachTableOfAReportIsReadOnceForAChangedDayAndNotAtAllForAnUnchangedOne() {
        TestServer.assumeNoFront("the query log");
        Events.create(db, Events.DAILY, Events.BY_DAY + """
                CREATE TABLE {db}.refunds AS {db}.events;
                CREATE MATERIALIZED VIEW {db}.refunded TO {db}.rpt AS SELECT toDate(ts) AS day, tenant, count() AS n, sum(amount) AS amount FROM {db}.refunds GROUP BY day, tenant;
                INSERT INTO {db}.events (ts, id) SELECT '2026-03-08 10:00:00', number FROM numbers(30000);
                INSERT INTO {db}.refunds (ts, id) SELECT '2026-03-08 10:00:00', number FROM numbers(50000);""");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        dayclose.table("refunds").closeThrough(Dayclose.DAY_3);
        String read = """
                SELECT sum(read_rows) FROM system.query_log WHERE type = 'QueryFinish' AND startsWith(query_id, 'dayclose-')
                    AND query_kind IN ('Select', 'Insert') AND hasAny(tables, ['{db}.events', '{db}.refunds'])""";

        dayclose.expect("clean");
        dayclose.expect("unchanged");

        db.query("SYSTEM FLUSH LOGS");
        assertThat(Long.parseLong(db.query(read))).isBetween(80_000L, 81_000L);
    }

    @Test
    void afterAMergeWithAnotherDayOnlyOneSliceReadsTheWholeDayForItsChecksum() {
        TestServer.assumeNoFront("the query log");
        Events.create(db, Events.DAILY.replace("toYYYYMMDD", "toYYYYMM"), """
                CREATE MATERIALIZED VIEW {db}.rpt ENGINE = AggregatingMergeTree ORDER BY hour AS
                SELECT toStartOfHour(ts) AS hour, uniqExactState(user) AS users FROM {db}.events GROUP BY hour;""");
        db.query(
                "INSERT INTO {db}.events (ts, id) SELECT toDateTime('2026-03-08', 'UTC') + number % 86400, number FROM numbers(432000)");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_2);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.plantOnce(
                    statement -> statement.sql().matches("(?s)CREATE TABLE [^(]+dayclose_staging.*"),
                    FaultProxy.Interceptor.of(
                            DriftedDay.passing(scan -> db.execute("""
                                    INSERT INTO {db}.events (ts) VALUES ('2026-03-20 00:00:00');
                                    OPTIMIZE TABLE {db}.events FINAL""")), scan -> FaultProxy.Action.pass()));

            dayclose.via(proxy.url()).expect("clean", "--day", "2026-03-08", "--max-memory", "128MiB");
        }

        db.query("SYSTEM FLUSH LOGS");
        assertThat(db.query("""
                        SELECT groupArray(read_rows > 432000) FROM (SELECT read_rows FROM system.query_log
                            WHERE type = 'QueryFinish' AND query_kind = 'Insert' AND startsWith(query_id, 'dayclose-') AND has(tables, '{db}.events')
                            ORDER BY event_time_microseconds)""")).isEqualTo("[1,0,0]");
    }

    @Test
    void aQuietNightSendsNoMoreStatementsForALongerHistory() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        dayclose.expect("clean clean clean");
        int few = statements(dayclose, "unchanged unchanged unchanged").size();
        Events.insert(db, 3 * Events.PER_DAY, 3 * Events.PER_DAY);
        dayclose.run();

        List<FaultProxy.Statement> many =
                statements(dayclose, "unchanged ".repeat(6).strip());

        assertThat(many).hasSize(few);
        assertThat(many)
                .noneMatch(
                        each -> each.sql().contains("`events`") && !each.sql().matches("(?s)(EXPLAIN|DESCRIBE).*"));
        assertThat(scans(statements(dayclose, "clean", "--full", "--day", "2026-03-08")))
                .hasSize(1);
    }

    @Test
    void goesNewestFirstWithinTheThreadLimit() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        List<FaultProxy.Statement> sent = statements(dayclose, "clean clean clean", "--max-threads", "1");
        assertThat(scans(sent))
                .extracting(scan -> scan.sql().replaceAll("(?s).*_partition_id IN \\['(\\d+)'.*", "$1"))
                .containsExactly("20260309", "20260308", "20260307");
        assertThat(sent)
                .filteredOn(each -> each.sql().startsWith("SELECT dayclose_period")
                        || scans(sent).contains(each))
                .hasSize(6)
                .allSatisfy(each -> assertThat(each.parameters())
                        .containsEntry("max_threads", "1")
                        .containsEntry("max_insert_threads", "1")
                        .containsEntry("max_memory_usage", "4294967296"));
    }

    @Test
    void defersWhatTheTimeBudgetDoesNotReach() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        TableResult result =
                dayclose.expect("deferred deferred deferred", "--time-budget", "0s", "--rebuild-within", "1d");
        assertThat(result.results()).extracting(DayResult::exitCode).containsExactly(0, 1, 1);
        dayclose.expect("clean clean clean");
    }

    @ParameterizedTest
    @CsvSource({"toStartOfHour(ts), 1, rebuilt", "toDate(ts), 64, rebuilt", "toDate(ts), 1, held"})
    void slicesByKeyToStayUnderTheMemoryLimit(String time, int tenants, String outcome) {
        db.execute("""
                CREATE TABLE {db}.events (ts DateTime('UTC'), user UInt64) ENGINE = ReplacingMergeTree PARTITION BY toDate(ts) ORDER BY (user, ts);
                CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY toDate(t) ORDER BY (t, tenant) SETTINGS index_granularity = 1 AS
                SELECT %s AS t, user %% %d AS tenant, countState() AS n, uniqExactState(user) AS users FROM {db}.events GROUP BY t, tenant;
                INSERT INTO {db}.events SELECT 1772928000 + number %% 86400, number FROM numbers(1000000);
                INSERT INTO {db}.events SELECT 1772928000 + number %% 86400, number FROM numbers(10);
                """.formatted(time, tenants));
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);

        if (outcome.equals("held")) {
            assertThat(reason(dayclose.expect("held", "--max-memory", "32MiB"), 0))
                    .contains("One key", "--max-memory");
        } else {
            assertThat(scans(statements(dayclose, outcome, "--max-memory", "32MiB")))
                    .hasSizeGreaterThan(1);
            assertThat(Truth.wrongReports(db)).isEmpty();
        }
    }

    @Test
    void aViewThatGroupsByMoreThanTheReportsKeyIsFoldedInOneScan() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, u AggregateFunction(uniqExact, UInt64), n SimpleAggregateFunction(sum, UInt64))
                ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY day SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS
                SELECT toDate(ts) AS day, uniqExactState(user) AS u, count() AS n FROM {db}.events GROUP BY day, tenant;""");
        Events.driftSecondDay(db);
        assertThat(scans(statements(dayclose, "rebuilt", "--day", "2026-03-08")))
                .hasSize(1);
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt WHERE day = '2026-03-08'"))
                .isEqualTo("287");
    }

    @Test
    void aCorrectedCopyThatGetsTheBlockNumbersOfADroppedDayIsNoMerge() {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, 0, 2 * Events.PER_DAY);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        dayclose.expect("clean clean");
        String blocks =
                "SELECT max(max_block_number), sum(rows) FROM system.parts WHERE database = '{db}' AND table = 'events' AND active AND partition_id = '20260308'";
        String before = db.query(blocks);

        db.execute("""
        CREATE TABLE {db}.corrected AS {db}.events;
        INSERT INTO {db}.corrected SELECT * REPLACE (amount + 1 AS amount) FROM {db}.events WHERE id >= 288;
        ALTER TABLE {db}.events MODIFY SETTING old_parts_lifetime = 0;
        ALTER TABLE {db}.events DROP PARTITION 20260308""");
        Awaitility.await().atMost(Duration.ofMinutes(1)).until(() -> {
            db.execute("DETACH TABLE {db}.events SYNC;\nATTACH TABLE {db}.events");
            return db.query(
                            "SELECT count() FROM system.parts WHERE database = '{db}' AND table = 'events' AND partition_id = '20260308'")
                    .equals("0");
        });
        db.execute(
                "DETACH TABLE {db}.events SYNC;\nATTACH TABLE {db}.events;\nALTER TABLE {db}.events ATTACH PARTITION 20260308 FROM {db}.corrected;\nOPTIMIZE TABLE {db}.events PARTITION 20260308 FINAL;\nSYSTEM FLUSH LOGS");

        assertThat(db.query(blocks)).isEqualTo(before);
        dayclose.expect("unchanged rebuilt", "--accept-deletes");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void thePartLogVouchesForAMergeThatNoOlderPartDoes() {
        TestServer.assumeNoFront("part_log");
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        dayclose.expect("clean clean clean");
        db.execute("OPTIMIZE TABLE {db}.events FINAL;\nOPTIMIZE TABLE {db}.rpt FINAL;\nSYSTEM FLUSH LOGS");

        assertThat(statements(dayclose, "unchanged unchanged unchanged"))
                .noneMatch(each -> each.sql().contains("dayclose_left"));
    }
}
