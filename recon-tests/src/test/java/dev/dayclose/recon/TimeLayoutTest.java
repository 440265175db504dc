package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.result.DayState;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Days are told by time, however the detail table is partitioned. */
class TimeLayoutTest extends OnOneNode {
    private static final String REPORT = """
            CREATE TABLE {db}.rpt (day Date, n UInt64, ids UInt64) ENGINE = SummingMergeTree PARTITION BY day ORDER BY day;
            CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT %s AS day, count() AS n, sum(id) AS ids FROM {db}.events GROUP BY day;
            """;

    /** A row every ten minutes from noon UTC of the first day. */
    private void insert(String value, int from, int count) {
        db.query(
                "INSERT INTO {db}.events (t, id, tenant) WITH 1772884800 + number * 600 AS s SELECT %s, number, number %% 3 FROM numbers(%s, %s)"
                        .formatted(value, from, count));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            DateTime('UTC')           | s                                   | PARTITION BY toMonday(t) ORDER BY (tenant, t, id)                       | toDate(t)                               | UTC
            DateTime('Asia/Tokyo')    | s                                   | PARTITION BY toYYYYMM(t) ORDER BY (toStartOfHour(t), id)                | toDate(t)                               | Asia/Tokyo
            DateTime64(3, 'UTC')      | toDateTime64(s, 3) - 0.001          | PARTITION BY toStartOfHour(t) ORDER BY (toDate(t), id)                  | toDate(t)                               | UTC
            UInt32                    | s                                   | PARTITION BY intDiv(t, 100000) ORDER BY (id, t)                         | toDate(toDateTime(t))                   | UTC
            Int64                     | s * 1000                            | PARTITION BY toYYYYMM(toDateTime(t / 1000), 'Europe/Berlin') ORDER BY (t, id) | toDate(toDateTime(intDiv(t, 1000)), 'Europe/Berlin') | Europe/Berlin
            UInt64                    | s * 1000                            | PARTITION BY intDiv(t, 2160000) ORDER BY (t, id)                     | toDate(toDateTime(intDiv(t, 1000)))     | UTC
            "Tuple(DateTime, UInt8), d Date MATERIALIZED t.1" | (s, 0)      | PARTITION BY d ORDER BY (d, id)                                         | d                                       | UTC
            DateTime('UTC')           | s                                   | PARTITION BY (tenant, toYYYYMM(t)) ORDER BY (toYYYYMM(t), toDayOfMonth(t), id) | toDate(t)                        | UTC
            DateTime                  | s                                   | ORDER BY (tenant, toDate(t, 'America/New_York'), id)                    | toDate(t, 'America/New_York')           | America/New_York
            UInt64                    | s * 1000000                         | ORDER BY (id, t)                                                        | toDate(toDateTime(intDiv(t, 1000000)))  | UTC
            UInt32                    | toYYYYMMDD(toDateTime(s))           | PARTITION BY intDiv(t, 100) ORDER BY (t, id)                            | YYYYMMDDToDate(t)                       | UTC
            LowCardinality(String)    | toString(toDate(toDateTime(s)))     | PARTITION BY t ORDER BY (t, id)                                         | toDate(t)                               | UTC
            FixedString(10)           | toString(toDate(toDateTime(s)))     | ORDER BY (t, id)                                                        | toDate(toString(t))                     | UTC
            "DateTime('UTC'), d Date MATERIALIZED t" | s                    | ORDER BY (d, id)                                                        | d                                       | UTC
            """)
    void repairsTheDriftedDayOfAnyLayout(String type, String value, String keys, String day, String zone) {
        db.execute("CREATE TABLE {db}.events (t " + type + ", id UInt64, tenant UInt8) ENGINE = ReplacingMergeTree "
                + keys + ";\n" + REPORT.formatted(day));
        insert(value, 0, 288);
        insert(value, 144, 2);
        Dayclose dayclose = Dayclose.on(db).closeThrough(LocalDate.of(2026, 3, 10));

        TableResult result = dayclose.expect("rebuilt", "--day", "2026-03-08");
        assertThat(result.zone()).isEqualTo(ZoneId.of(zone));
        assertThat(result.state().days())
                .extracting(DayState::day)
                .containsExactly(Dayclose.DAY_1, Dayclose.DAY_2, Dayclose.DAY_3);
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void asksForTheTimeColumnWhereTheKeysDoNotShowIt() {
        db.execute(
                "CREATE TABLE {db}.events (t DateTime('UTC'), id UInt64, tenant UInt8) ENGINE = MergeTree PARTITION BY tenant ORDER BY id;\n"
                        + REPORT.formatted("toDate(t, 'Asia/Tokyo')"));
        insert("s", 0, 288);
        db.query("ALTER TABLE {db}.rpt DROP PARTITION '2026-03-08'");
        Dayclose dayclose = Dayclose.on(db);

        assertThat(dayclose.command("status").err()).contains("--time-column");
        assertThat(dayclose.command("status", "--time-column", "T").err())
                .contains("not a stored column", "t, id, tenant");
        assertThat(dayclose.command("status", "--time-column", "id").err()).contains("does not hold times");
        assertThat(dayclose.command("status", "--time-column", "t", "--time-zone", "JST+9")
                        .err())
                .contains("is not a time zone");
        assertThat(dayclose.command("check").out()).contains("partition-key", "--time-column");
        assertThat(dayclose.command("check", "--time-column", "t").out()).doesNotContain("partition-key");

        dayclose.succeed(
                "close",
                "--pipeline",
                "p",
                "--through",
                "2026-03-08",
                "--time-column",
                "t",
                "--time-zone",
                "asia/tokyo");
        TableResult result = dayclose.expect("clean rebuilt open", "--time-column", "`t`", "--time-zone", "Asia/Tokyo");
        assertThat(result.state().days().get(1).end()).isEqualTo("2026-03-08T15:00:00Z");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            toStartOfHour(t)                      | true
            -toInt64(toUnixTimestamp(t))          | true
            toYear(t), toMonth(t), toDayOfMonth(t) | true
            toMonday(t)                           | false
            toDayOfYear(t)                        | false
            toDate(t, 'Asia/Tokyo')               | false
            toStartOfHour(t, 'Asia/Kolkata')      | false
            toStartOfHour(t + INTERVAL 1 MILLISECOND) | false
            toUnixTimestamp(t) % 86399            | false
            """)
    void aSortingKeyFixesTheDayOnlyIfEqualKeysShareOne(String elements, boolean fixes) {
        db.execute(
                "CREATE TABLE {db}.events (t DateTime64(3, 'UTC'), id UInt64, tenant UInt8) ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(t) ORDER BY ("
                        + elements + ", id);\n" + REPORT.formatted("toDate(t)"));

        assertThat(Dayclose.on(db).succeed("run", "--explain"))
                .contains(fixes ? "Reading one day is safe" : "Reading one day is not safe");
    }

    @ParameterizedTest
    @ValueSource(strings = {"default", "v25_3"})
    void aFilterOfTheViewNeverBringsBackARowThatMovedToAnotherPartition(String user) {
        db.execute(
                "CREATE TABLE {db}.events (t DateTime('UTC'), id UInt64, tenant UInt8) ENGINE = ReplacingMergeTree PARTITION BY (tenant, toYYYYMM(t)) ORDER BY (t, id);\n"
                        + REPORT.formatted("toDate(t)").replace("GROUP BY", "WHERE tenant = 1 GROUP BY"));
        insert("s", 72, 144);
        db.query("INSERT INTO {db}.events SELECT t, id, 2 FROM {db}.events WHERE id = 100");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);

        (user.equals("default") ? dayclose : dayclose.as(user)).expect("rebuilt", "--verify-final");

        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("47");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"ORDER BY (t, id)", "ORDER BY (d, id)", "PARTITION BY toMonday(t) ORDER BY (id, toDate(t))"})
    void readingOneDayPrunesByKey(String keys) {
        db.execute(
                "CREATE TABLE {db}.events (t DateTime('UTC'), d Date MATERIALIZED t, id UInt64, tenant UInt8) ENGINE = ReplacingMergeTree "
                        + keys + " SETTINGS index_granularity = 16;\n" + REPORT.formatted("toDate(t)"));
        insert("s", 0, 144 * 70);

        Dayclose dayclose = Dayclose.on(db).closeThrough(LocalDate.of(2026, 6, 1));

        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            dayclose.via(proxy.url()).expect("clean", "--day", "2026-04-08");
            List<String> scans = proxy.statements().stream()
                    .filter(each ->
                            each.sql().contains("`events` FINAL") && !each.sql().matches("(?s)(EXPLAIN|DESCRIBE).*"))
                    .map(each -> each.parameters().get("query_id"))
                    .toList();
            assertThat(scans).hasSize(2);
            TestServer.assumeNoFront("query_log");
            Awaitility.await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                db.query("SYSTEM FLUSH LOGS");
                assertThat(db.query("SELECT read_rows FROM system.query_log WHERE type = 'QueryFinish' AND query_id IN "
                                        + Sql.array(scans))
                                .lines()
                                .map(Long::valueOf))
                        .hasSize(2)
                        .allMatch(rows -> rows < 144L * (keys.contains("toMonday") ? 16 : 2));
            });
        }
    }

    @Test
    void aClosedDayIsRepairedAndUndoneWhileItsPartitionIsWrittenAndThenNotReadAgain() {
        db.execute(
                "CREATE TABLE {db}.events (t DateTime('UTC'), id UInt64, tenant UInt8) ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(t) ORDER BY (toDate(t), id) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;\n"
                        + REPORT.formatted("toDate(t)"));
        insert("s", 0, 216);
        insert("s", 144, 2);
        Dayclose direct = Dayclose.on(db).closeThrough(Dayclose.DAY_2);
        AtomicInteger next = new AtomicInteger(216);

        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.intercept(new FaultProxy.Interceptor() {
                @Override
                public FaultProxy.Action after(FaultProxy.Statement statement) {
                    if (statement.sql().contains("system.parts")) {
                        insert("s", next.getAndIncrement(), 1);
                    }
                    return FaultProxy.Action.pass();
                }
            });
            Dayclose busy = direct.via(proxy.url());
            busy.expect("clean rebuilt", "--to", "2026-03-08", "--attempts", "1");
            assertThat(Truth.wrongReports(db)).isEmpty();

            int sent = proxy.statements().size();
            busy.expect("unchanged unchanged open");
            assertThat(proxy.statements().stream().skip(sent))
                    .noneMatch(each -> each.sql().matches("(?s)(SELECT|INSERT).*`events` FINAL.*"));

            busy.succeed("undo", "--day", "2026-03-08");
            assertThat(next).hasValueGreaterThan(226);
        }
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt WHERE day = '2026-03-08'"))
                .isEqualTo("146");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            OPTIMIZE TABLE {db}.events FINAL | unchanged
            DETACH TABLE {db}.mv; INSERT INTO {db}.events SELECT t, id, 9 FROM {db}.events WHERE id = 100; ATTACH TABLE {db}.mv; OPTIMIZE TABLE {db}.events FINAL | rebuilt
            UPDATE {db}.events SET tenant = 9 WHERE id = 100 | rebuilt
            DELETE FROM {db}.events WHERE id = 100 | rebuilt
            """)
    void aChangeToOneDayOfAPartitionIsFoundAndTheOthersStayUnchanged(String change, String outcome) {
        TestServer.assumeSupported(change);
        db.execute(
                "CREATE TABLE {db}.events (t DateTime('UTC'), id UInt64, tenant UInt8) ENGINE = ReplacingMergeTree ORDER BY (t, id) SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1;\n"
                        + REPORT.formatted("toDate(t)").replace("sum(id)", "sum(tenant)"));
        insert("s", 0, 288);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        dayclose.expect("clean clean clean");

        db.execute(change.replace("; ", ";\n"));

        dayclose.expect("unchanged " + outcome + " unchanged", "--accept-deletes");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"PARTITION BY toYYYYMM(t)", ""})
    void aLateWriteReopensOnlyItsOwnDayOfAPartition(String partitionKey) {
        db.execute("CREATE TABLE {db}.events (t DateTime('UTC'), id UInt64, tenant UInt8) ENGINE = ReplacingMergeTree "
                + partitionKey + " ORDER BY (t, id);\n" + REPORT.formatted("toDate(t)"));
        insert("s", 0, 144);
        insert("s", 144, 144);
        // Reloading the table forgets the inserted parts that the merge has replaced.
        db.execute(
                "OPTIMIZE TABLE {db}.events FINAL;\nALTER TABLE {db}.events MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 0, old_parts_lifetime = 0;\nDETACH TABLE {db}.events;\nATTACH TABLE {db}.events");
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .until(() -> db.query("SELECT count() FROM system.parts WHERE database = '{db}' AND table = 'events'")
                        .equals("1"));
        insert("s", 150, 1);

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("clean open clean", "--settle", "1h");
    }

    @Test
    void theOldestDayIsNotRebuiltFromWhatRetentionHasLeftOfIt() {
        db.execute(
                "CREATE TABLE {db}.events (t DateTime('UTC'), id UInt64, tenant UInt8) ENGINE = ReplacingMergeTree PARTITION BY toStartOfHour(t) ORDER BY (t, id);\n"
                        + REPORT.formatted("toDate(t)"));
        insert("s", 66, 150);
        db.execute(
                "ALTER TABLE {db}.events DROP PARTITION '2026-03-07 23:00:00';\nALTER TABLE {db}.events DROP PARTITION '2026-03-08 00:00:00'");

        TableResult result = Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("expired expired");
        // The evidence depends on whether the server has yet logged the dropped part.
        assertThat(reason(result, 1)).containsAnyOf("oldest day", "older days are gone");
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("150");
    }

    @Test
    void anotherWritersRowsAreSeenAlthoughTheDayHasMergedWithNewerRows() {
        db.execute(
                "CREATE TABLE {db}.events (t DateTime('UTC'), id UInt64, tenant UInt8) ENGINE = MergeTree ORDER BY t;\n"
                        + REPORT.formatted("toDate(t)"));
        insert("s", 72, 144);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_2);
        dayclose.expect("clean");
        db.query("INSERT INTO {db}.rpt SETTINGS log_queries = 0 VALUES ('2026-03-08', 1, 1)");
        insert("s", 216, 1);
        db.query("OPTIMIZE TABLE {db}.events FINAL");

        assertThat(reason(dayclose.expect("held open"), 0)).contains("gained rows while");
    }

    @ParameterizedTest
    @CsvSource({"UInt32, 1", "UInt64, 1000"})
    void thePageChartsTheHoursOfAReportThatIsKeyedByEpochTime(String type, int perSecond, @TempDir Path folder)
            throws IOException {
        db.execute("""
            CREATE TABLE {db}.events (t %1$s, id UInt64, tenant UInt8) ENGINE = ReplacingMergeTree PARTITION BY intDiv(t, 86400 * %2$s) ORDER BY (t, id);
            CREATE TABLE {db}.rpt (hour %1$s, n UInt64) ENGINE = SummingMergeTree PARTITION BY intDiv(hour, 86400 * %2$s) ORDER BY hour;
            CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT intDiv(t, 3600 * %2$s) * 3600 * %2$s AS hour, count() AS n FROM {db}.events GROUP BY hour;
            """.formatted(type, perSecond));
        insert("s * " + perSecond, 0, 288);
        insert("s * " + perSecond, 144, 8);
        Path page = folder.resolve("page.html");

        Dayclose.on(db).closeThrough(LocalDate.of(2026, 3, 10)).succeed("run", "--html", page.toString());

        assertThat(Files.readString(page)).contains("<title>12:00 +6</title>", "<title>13:00 +2</title>");
    }
}
