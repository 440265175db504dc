package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestServer;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each shape is clean on the days without drift, and equals plain FINAL after drift and a run. */
class ShapesTest extends OnOneNode {
    private static final String ONE = "clean rebuilt";

    private static String summing(String columns, String keys, String select) {
        return "CREATE TABLE {db}.rpt (" + columns + ") ENGINE = SummingMergeTree" + keys + ";\n"
                + "CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS " + select.replace('\n', ' ') + ";\n";
    }

    private static String daily(String select) {
        return summing("day Date, k String, n UInt64", " PARTITION BY day ORDER BY (day, k)", select);
    }

    private static String hourly(String partitionKey) {
        return summing(
                "hour DateTime('UTC'), n UInt64",
                " PARTITION BY " + partitionKey + " ORDER BY hour",
                "SELECT toStartOfHour(ts) AS hour, count() AS n FROM {db}.events GROUP BY hour");
    }

    static Stream<Arguments> reports() {
        return Stream.of(
                Arguments.of("summing", Events.BY_DAY, ONE),
                Arguments.of("inner table", """
                        CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY (day, tenant) AS
                        SELECT toDate(ts) AS day, tenant, countState(), sumIfState(amount, user > 9) AS s, uniqExactState(user) AS u,
                               avgState(price) AS mean, maxSimpleState(amount) AS top, groupBitmapState(user) AS bits,
                               groupUniqArrayState(user) AS who, sumMapState([tenant], [version]) AS m
                        FROM {db}.events GROUP BY day, tenant;
                        """, ONE),
                Arguments.of("WHERE, WITH and aliases", daily("""
                        WITH toDate(e.ts) AS d, 12 AS least SELECT d AS day, toString(e.tenant) AS k, count() AS n
                        FROM {db}.events AS e WHERE e.amount >= least AND version = 1 GROUP BY day, k"""), ONE),
                Arguments.of(
                        "qualified columns",
                        daily(
                                "SELECT toDate({db}.events.ts) AS day, toString(events.tenant) AS k, count() AS n FROM {db}.events GROUP BY ALL"),
                        ONE),
                Arguments.of("subquery", daily("""
                        SELECT toDate(t) AS day, k, sum(c) AS n FROM (SELECT ts AS t, 'x' AS k, count() AS c
                        FROM (SELECT * FROM {db}.events) GROUP BY t) GROUP BY day, k"""), ONE),
                Arguments.of(
                        "named subquery",
                        daily(
                                "WITH rows AS (SELECT ts, tenant FROM {db}.events) SELECT toDate(ts) AS day, toString(tenant) AS k, count() AS n FROM rows GROUP BY day, k"),
                        ONE),
                Arguments.of(
                        "ARRAY JOIN",
                        daily(
                                "SELECT toDate(ts) AS day, k, count() AS n FROM {db}.events ARRAY JOIN tags AS k GROUP BY day, k"),
                        ONE),
                Arguments.of(
                        "arrayJoin and no GROUP BY",
                        daily("SELECT toDate(ts) AS day, arrayJoin(tags) AS k, 1 AS n FROM {db}.events"),
                        ONE),
                Arguments.of(
                        "text that looks like SQL",
                        daily(
                                "SELECT toDate(ts) AS day, ' FROM x JOIN now() ? {a:b} %s $table # \\' \\\\' AS k, count() AS n FROM {db}.events GROUP BY day"),
                        ONE),
                Arguments.of(
                        "columns in another order, or missing",
                        summing(
                                "n UInt64, spare UInt32, at DateTime DEFAULT now(), ts DateTime('UTC'), day Date MATERIALIZED toDate(ts)",
                                "((n)) PARTITION BY day ORDER BY ts",
                                "SELECT toStartOfHour(ts) AS ts, count() AS n FROM {db}.events GROUP BY ts"),
                        ONE),
                Arguments.of(
                        "Nullable key",
                        summing(
                                "day Date, region Nullable(String), n UInt64",
                                " PARTITION BY day ORDER BY (region, day) SETTINGS allow_nullable_key = 1",
                                "SELECT toDate(ts) AS day, region, count() AS n FROM {db}.events GROUP BY day, region"),
                        ONE),
                Arguments.of("odd identifiers", """
                        CREATE TABLE {db}.`r.p\\`t 'ü` (`the day` Date, `key` UInt8, `a0` UInt64, `100% #"` Int64, `differs` UInt64)
                        ENGINE = SummingMergeTree PARTITION BY `the day` ORDER BY (`the day`, `key`);
                        CREATE MATERIALIZED VIEW {db}.`m v` TO {db}.`r.p\\`t 'ü` AS SELECT toDate(ts) AS `the day`, tenant AS `key`,
                        count() AS `a0`, -sum(user) AS `100% #"`, count() AS `differs` FROM {db}.events GROUP BY 1, 2;
                        """, ONE),
                Arguments.of(
                        "index and projection",
                        summing(
                                "day Date, k String, n UInt64, INDEX i k TYPE bloom_filter, PROJECTION p (SELECT k, sum(n) GROUP BY k)",
                                " PARTITION BY (toYYYYMM(day), toDayOfMonth(day)) PRIMARY KEY day ORDER BY (day, k) SETTINGS deduplicate_merge_projection_mode = 'rebuild', index_granularity = 64",
                                "SELECT toDate(ts) AS day, toString(tenant) AS k, count() AS n FROM {db}.events GROUP BY day, k"),
                        ONE),
                Arguments.of(
                        "a date in three columns",
                        summing(
                                "y UInt16, m UInt8, d UInt8, n UInt64",
                                " PARTITION BY (y, m) ORDER BY (y, m, d)",
                                "SELECT toYear(ts) AS y, toMonth(ts) AS m, toDayOfMonth(ts) AS d, count() AS n FROM {db}.events GROUP BY y, m, d"),
                        ONE),
                Arguments.of("monthly partitions", hourly("toYYYYMM(hour)"), ONE),
                Arguments.of("weekly partitions", hourly("toMonday(hour)"), ONE),
                Arguments.of("partitions of six hours", hourly("toStartOfInterval(hour, INTERVAL 6 HOUR)"), ONE),
                Arguments.of("partitions cut in another zone", hourly("toDate(hour, 'Pacific/Auckland')"), ONE),
                Arguments.of(
                        "days of another zone",
                        daily(
                                "SELECT toDate(ts, 'America/New_York') AS day, '' AS k, count() AS n FROM {db}.events GROUP BY day"),
                        "clean clean rebuilt"),
                Arguments.of(
                        "two reports and a cascade",
                        hourly("toDate(hour)")
                                + Events.BY_DAY.replace(".rpt", ".side").replace(".mv", ".side_mv") + """
                        CREATE TABLE {db}.rpt2 (day Date, n UInt64) ENGINE = SummingMergeTree PARTITION BY toYYYYMM(day) ORDER BY day;
                        CREATE MATERIALIZED VIEW {db}.mv2 TO {db}.rpt2 AS SELECT toDate(hour) AS day, sum(n) AS n FROM {db}.rpt GROUP BY day;
                        """,
                        ONE + " " + ONE + " " + ONE));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("reports")
    void repairsReport(String shape, String reports, String outcomes) {
        if (reports.contains("PROJECTION")) {
            TestServer.assumeUpdatesBesideProjections();
        }
        Dayclose dayclose = Events.load(db, Events.DAILY, reports);

        Events.driftSecondDay(db);
        assertThat(Truth.wrongReports(db)).as(shape).isNotEmpty();

        dayclose.expect(outcomes, "--max-change", "20%", "--to", "2026-03-08");
        assertThat(Truth.wrongReports(db)).isEmpty();
        dayclose.expect(outcomes.replaceAll("clean|rebuilt", "unchanged"), "--to", "2026-03-08");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            Date                         | toDate(s)               | t                                           | t
            DateTime                     | s                       | toDate(t)                                   | toDate(t)
            DateTime('America/New_York') | s                       | toYYYYMMDD(t)                               | toDate(t)
            DateTime64(6, 'UTC')         | toDateTime64(s, 6) + .5 | toStartOfDay(t, 'Pacific/Kiritimati')       | toDate(t, 'Pacific/Kiritimati')
            UInt32                       | s                       | toDate(toDateTime(t), 'Asia/Kolkata')       | toDate(toDateTime(t), 'Asia/Kolkata')
            Int64                        | s * 1000                | intDiv(t, 86400000)                         | toDate(fromUnixTimestamp64Milli(t), 'UTC')
            Int64                        | s * 1000000             | toYYYYMMDD(fromUnixTimestamp64Micro(t))     | toDate(fromUnixTimestamp64Micro(t))
            DateTime('UTC')              | s                       | toDate(t + 28800)                           | toDate(t + 28800)
            """)
    void cutsDaysFromAnyKindOfTime(String type, String value, String partitionKey, String day) {
        db.execute("""
                CREATE TABLE {db}.events (t %s, id UInt64) ENGINE = ReplacingMergeTree PARTITION BY %s ORDER BY (id, t);
                CREATE TABLE {db}.rpt (day Date, n UInt64) ENGINE = SummingMergeTree PARTITION BY day ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT %s AS day, count() AS n FROM {db}.events GROUP BY day;
                """.formatted(type, partitionKey, day));
        String rows = "INSERT INTO {db}.events WITH 1772841600 + number * 600 AS s SELECT " + value + ", number FROM ";
        db.query(rows + "numbers(432)");
        db.query(rows + "numbers(216, 2)");
        String drifted = db.query("SELECT DISTINCT " + day + " FROM {db}.events WHERE id = 216");

        TableResult result =
                Dayclose.on(db).closeThrough(LocalDate.of(2026, 4, 1)).expect("rebuilt", "--day", drifted);
        assertThat(result.results().get(0).drift().excess().get("n")).isEqualByComparingTo("2");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void followsAMaterializedDayToItsSource() {
        db.execute(
                "CREATE TABLE {db}.events (" + Events.COLUMNS
                        + ", d Date MATERIALIZED toDate(ts, 'Asia/Tokyo')) ENGINE = ReplacingMergeTree(version)"
                        + " PARTITION BY d ORDER BY (ts, id);\n"
                        + summing(
                                "day Date, hour DateTime, n UInt64",
                                " PARTITION BY day ORDER BY hour",
                                "SELECT d AS day, toStartOfHour(ts) AS hour, count() AS n FROM {db}.events GROUP BY day, hour"));
        Events.insert(db, 0, 2 * Events.PER_DAY);
        Events.driftSecondDay(db);
        assertThat(Dayclose.on(db)
                        .closeThrough(Dayclose.DAY_3)
                        .expect(ONE + " clean")
                        .zone())
                .isEqualTo(ZoneId.of("Asia/Tokyo"));
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void mendsUnderCountingAndMissingDaysOfAPlainMergeTree() {
        Dayclose dayclose = Events.load(db, "MergeTree PARTITION BY toDate(ts) ORDER BY id", Events.BY_DAY);
        db.query("ALTER TABLE {db}.rpt DROP PARTITION '2026-03-07'");
        db.query("DELETE FROM {db}.rpt WHERE day = '2026-03-09' AND tenant = 1");

        TableResult result = dayclose.expect("rebuilt clean rebuilt");

        assertThat(result.results())
                .extracting(each -> Drift.text(each.drift().excess().get("n")))
                .containsExactly("-288", "0", "-96");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void aClosedDayOfAnOpenMonthIsRepairedAtOnce() {
        Events.create(db, Events.DAILY, hourly("toYYYYMM(hour)"));
        Events.insert(db, 0, 3 * Events.PER_DAY);
        Events.driftSecondDay(db);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_2);

        TableResult repaired = dayclose.expect("clean rebuilt open", "--max-open", "9999d");

        assertThat(repaired.results().get(1).drift().byHour()).containsOnlyKeys(10, 11, 12);
        assertThat(repaired.exitCode()).isZero();
        Events.insert(db, 3 * Events.PER_DAY, 5);
        dayclose.expect("unchanged unchanged open open");
        dayclose.closeThrough(LocalDate.of(2026, 3, 31)).expect("unchanged unchanged clean clean");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void aReportKeyedByMonthIsOnePieceThatIsRebuiltOnlyWhenItsStartIsVouchedFor() {
        Dayclose dayclose = Events.load(
                db,
                Events.DAILY,
                summing(
                        "month Date, n UInt64",
                        " PARTITION BY month ORDER BY month",
                        "SELECT toStartOfMonth(ts) AS month, count() AS n FROM {db}.events GROUP BY month"));
        Events.driftSecondDay(db);
        db.query("OPTIMIZE TABLE {db}.events FINAL");
        assertThat(reason(dayclose.expect("held held held held"), 0)).contains("has no rows", "--day 2026-03-01");
        assertThat(dayclose.expect("drifted", "--dry-run", "--day", "2026-03-08")
                        .results()
                        .get(0)
                        .drift()
                        .excess()
                        .get("n"))
                .isEqualByComparingTo("9");
        dayclose.expect("rebuilt", "--day", "2026-03-01");

        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void passesThroughANullTable() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE TABLE {db}.pipe (ts DateTime('UTC'), tenant UInt8, amount Decimal(18, 2)) ENGINE = Null;
                CREATE MATERIALIZED VIEW {db}.pipe_mv TO {db}.pipe AS SELECT ts, tenant, amount FROM {db}.events;
                """ + Events.BY_DAY.replace("{db}.events", "{db}.pipe"));
        Events.driftSecondDay(db);
        dayclose.expect(ONE, "--to", "2026-03-08");
        assertThat(db.query("SELECT sum(n), sum(amount) FROM {db}.rpt"))
                .isEqualTo(db.query("SELECT count(), sum(amount) FROM {db}.events FINAL"));
    }
}
