package dev.dayclose.sql;

import static dev.dayclose.sql.Flink.CHECKPOINTS;
import static dev.dayclose.sql.Flink.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.testkit.Scratch;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.ScalarFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

public class ConnectorTest {
    private static final String COLUMNS = "id BIGINT, ts TIMESTAMP_LTZ(3), amount DECIMAL(12, 2)";
    private static final String ONE_ROW = "INSERT INTO events SELECT 1, TO_TIMESTAMP_LTZ(1709294400000, 3), 2.50";

    private final TestDatabase database = TestServer.single().createDatabase();
    private final Map<String, String> options = Flink.options(database, "events");

    @BeforeEach
    void createTable() {
        assertThat(EnvironmentInformation.getVersion()).startsWith(System.getProperty("expected.flink", "2."));
        database.execute("""
                CREATE TABLE {db}.events (
                    note String DEFAULT 'none', amount Decimal(12, 2), ts DateTime64(3, 'Asia/Tokyo'), id UInt32,
                    flag Bool, ratio Float64, day Date, local DateTime('Asia/Tokyo'), ip IPv4, bytes String,
                    tags Array(Nullable(String)), counts Map(String, Int32), pair Tuple(a Int8, b Nullable(Date)),
                    doc JSON, row_doc JSON, items Nested(sku String, qty UInt8), either Variant(Int64, String), anything Dynamic,
                    clock Time, spot Point, area Polygon, words Map(String, UInt8), vector Array(Float32), big Decimal(38, 4))
                ENGINE = MergeTree PARTITION BY toDate(ts) ORDER BY id {window}, enable_time_time64_type = 1""");
    }

    @AfterEach
    void close() {
        database.close();
    }

    private TableEnvironment flink(String columns, Map<String, String> settings) {
        return Flink.with(settings).declare("events", columns, options).sql();
    }

    private static Long slowly(Long id) throws InterruptedException {
        Thread.sleep(FailOnce.watched == null ? 0 : 100);
        return id;
    }

    /** Fails its task at the first row that it sees after some rows are in ClickHouse. */
    public static final class FailOnce extends ScalarFunction {
        private static final long serialVersionUID = 1;
        private static volatile TestDatabase watched;

        public Long eval(Long id) {
            if (watched != null
                    && !watched.query("SELECT count() FROM {db}.events").equals("0")) {
                watched = null;
                throw new IllegalStateException("The test fails this task.");
            }
            return id;
        }
    }

    @Test
    @Tag("versions")
    void aStreamingInsertCountsEachRowOnceThroughAFailureAndMatchesColumnsByName() throws Exception {
        options.put("sink.batch-size", "1 kb");
        Flink job = Flink.with(Flink.RESTARTS).declare("events", COLUMNS, options);
        StreamTableEnvironment flink = job.sql();
        // The datagen connector can skip the row at which its task fails. This source goes back to its checkpoint.
        flink.createTemporaryView(
                "ids",
                flink.fromDataStream(job.streams().fromSequence(1, 300).map(ConnectorTest::slowly))
                        .as("id"));
        flink.createTemporaryFunction("fail_once", FailOnce.class);
        FailOnce.watched = database;
        flink.executeSql(
                        "INSERT INTO events SELECT fail_once(id), TO_TIMESTAMP_LTZ(1709294400000 + id, 3), 2.50 FROM ids")
                .await(2, TimeUnit.MINUTES);

        assertThat(FailOnce.watched).as("the failure happened").isNull();
        assertThat(database.query("SELECT count(), uniqExact(id), sum(amount), any(note) FROM {db}.events"))
                .isEqualTo("300\t300\t750\tnone");
        assertThat(database.query("SELECT phase, reached FROM {db}.dayclose_watermarks FINAL WHERE kind = 'subtask'"))
                .isEqualTo("finished\t2024-03-01 12:00:00.300");
    }

    @Test
    void batchModeWritesEveryTypeAndLeavesUnlistedColumnsToTheirDefaults() throws Exception {
        flink(
                        COLUMNS
                                + ", note STRING, flag BOOLEAN, ratio DOUBLE, `day` DATE, `local` TIMESTAMP(0), ip STRING,"
                                + " `bytes` BYTES, tags ARRAY<STRING>, counts MAP<STRING, INT>, pair ROW<b DATE, a TINYINT>,"
                                + " doc STRING, row_doc ROW<n INT, s STRING>, items ARRAY<ROW<qty INT, sku STRING>>, either INT,"
                                + " anything ARRAY<DECIMAL(5, 1)>, clock TIME, spot ROW<y DOUBLE, x DOUBLE>, area STRING,"
                                + " words MULTISET<STRING>, vector ARRAY<FLOAT>, big DECIMAL(30, 2)",
                        Map.of("execution.runtime-mode", "BATCH"))
                .executeSql("""
                        INSERT INTO events (ts, id, flag, ratio, `day`, `local`, ip, `bytes`, tags, counts, pair, note,
                            doc, row_doc, items, either, anything, clock, spot, area, words, vector, big)
                        SELECT TO_TIMESTAMP_LTZ(1709294400123, 3), 7, TRUE, 0.5, DATE '2024-03-01',
                               TIMESTAMP '2024-03-01 08:00:00', '192.0.2.1', x'4142', ARRAY['a', CAST(NULL AS STRING)],
                               MAP['k', 1], ROW(CAST(NULL AS DATE), CAST(3 AS TINYINT)), CAST(NULL AS STRING),
                               '{"a": {"b": true}}', ROW(1, 'x'), ARRAY[ROW(2, 'a'), ROW(3, 'b')], 5, ARRAY[1.5], TIME '08:00:01',
                               ROW(2e0, 1e0), 'POLYGON ((0 0, 1 1))', COLLECT(word), ARRAY[CAST(0.5 AS FLOAT)], CAST('-12345678901234567890.5' AS DECIMAL(30, 2))
                        FROM (VALUES ('w'), ('w')) AS t(word)""")
                .await(2, TimeUnit.MINUTES);

        assertThat(database.query("SELECT * FROM {db}.events FORMAT Values"))
                .isEqualTo("('none',0,'2024-03-01 21:00:00.123',7,true,0.5,'2024-03-01','2024-03-01 08:00:00',"
                        + "'192.0.2.1','AB',['a',NULL],{'k':1},(3,NULL),'{\"a\":{\"b\":true}}',"
                        + "'{\"n\":1,\"s\":\"x\"}',['a','b'],[2,3],5,[1.5],'08:00:01',(1,2),[[(0,0),(1,1)]],{'w':2},[0.5],"
                        + "-12345678901234567890.5)");
    }

    /** Makes a string of any bytes, as a format does that reads them without decoding. Flink's CAST would mend them. */
    public static final class Undecoded extends ScalarFunction {
        private static final long serialVersionUID = 1;

        public @DataTypeHint(value = "STRING", bridgedTo = StringData.class) StringData eval(byte[] bytes) {
            return StringData.fromBytes(bytes);
        }
    }

    @Test
    void aComputedColumnShiftsNoListedColumnAndAStringKeepsItsBytes() throws Exception {
        TableEnvironment flink = flink(
                "id BIGINT, ts TIMESTAMP_LTZ(3), next_id AS id + 1, note STRING, `bytes` STRING, tags ARRAY<STRING>",
                Map.of("execution.runtime-mode", "BATCH"));
        flink.createTemporaryFunction("undecoded", Undecoded.class);
        flink.executeSql("""
                        INSERT INTO events (id, ts, note, tags)
                        SELECT 7, TO_TIMESTAMP_LTZ(1709294400123, 3), undecoded(b), ARRAY[undecoded(b)]
                        FROM (VALUES (x'41ff'), (x'c3a9')) AS t(b)""").await(2, TimeUnit.MINUTES);

        assertThat(database.query("SELECT hex(note), hex(tags[1]), length(bytes) FROM {db}.events ORDER BY 1"))
                .isEqualTo("41FF\t41FF\t0\nC3A9\tC3A9\t0");
    }

    @Test
    void twoInsertsIntoOneTableCountOnceAndKeepTheirProgressApart() throws Exception {
        TableEnvironment flink = flink(COLUMNS, CHECKPOINTS);
        flink.executeSql("CREATE TABLE ids (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100',"
                + " 'fields.id.kind' = 'sequence', 'fields.id.start' = '2', 'fields.id.end' = '200')");

        flink.createStatementSet()
                .addInsertSql(ONE_ROW)
                .addInsertSql("INSERT INTO events (id, ts) SELECT id, TO_TIMESTAMP_LTZ(1709294400000 + id, 3) FROM ids")
                .execute()
                .await(2, TimeUnit.MINUTES);

        assertThat(database.query("SELECT count(), uniqExact(id) FROM {db}.events"))
                .isEqualTo("200\t200");
        assertThat(
                        database.query(
                                "SELECT phase, reached FROM {db}.dayclose_watermarks FINAL WHERE kind LIKE 'subtask of %' ORDER BY 2"))
                .isEqualTo("finished\t2024-03-01 12:00:00.000\nfinished\t2024-03-01 12:00:00.200");
    }

    @Test
    void onlyAtLeastOnceRunsWithoutCheckpoints() throws Exception {
        assertThat(failureOf(() -> flink(COLUMNS, Map.of()).executeSql(ONE_ROW)))
                .contains("checkpoints are off");

        options.put("sink.delivery-guarantee", "at-least-once");
        flink(COLUMNS, Map.of()).executeSql(ONE_ROW).await(2, TimeUnit.MINUTES);
        assertThat(database.query("SELECT id, amount FROM {db}.events")).isEqualTo("1\t2.5");
    }

    @Test
    void aTableWithoutATimeIsWrittenWithThePasswordOfAFileAndGetsNoWriteWatermark(@TempDir Path directory)
            throws Exception {
        database.execute("CREATE TABLE {db}.profiles (id UInt64, name String) ENGINE = MergeTree ORDER BY id {window}");
        options.put("table-name", database.name() + ".profiles");
        options.remove("event-time-column");
        Path password = Files.writeString(directory.resolve("password"), "wrong\n");
        options.put("password-file", password.toString());
        String right = options.remove("password");
        String columns = "id BIGINT, name STRING, PRIMARY KEY (id) NOT ENFORCED";
        String insert = "INSERT INTO events SELECT 1, 'a'";
        assertThat(planningFailure(columns, insert)).contains("the password is wrong");

        Files.writeString(password, right + "\n");
        flink(columns, CHECKPOINTS).executeSql(insert).await(2, TimeUnit.MINUTES);

        assertThat(database.query("SELECT * FROM {db}.profiles")).isEqualTo("1\ta");
        assertThat(
                        database.query(
                                "SELECT count() FROM merge('{db}', '^(profiles|dayclose_watermarks)$') WHERE _table != 'profiles'"))
                .isEqualTo("0");
    }

    @Test
    void aWrongColumnOrTypeIsReportedWhilePlanning() {
        assertThat(planningFailure(COLUMNS.replace("amount", "total"), ONE_ROW)).contains("has no column total");
        assertThat(planningFailure(
                        "id STRING, ts TIMESTAMP_LTZ(3), tags ARRAY<INT>",
                        "INSERT INTO events SELECT '1', TO_TIMESTAMP_LTZ(0, 3), ARRAY[1]"))
                .contains("Column id", "is UInt32: it takes no value of STRING", "Column tags", "ARRAY<INT>");
        assertThat(planningFailure(
                        "ts TIMESTAMP_LTZ(3), pair ROW<b DATE, c TINYINT>",
                        "INSERT INTO events SELECT TO_TIMESTAMP_LTZ(0, 3), CAST(NULL AS ROW<b DATE, c TINYINT>)"))
                .contains("Column pair", "by position b would not go into its namesake");
    }

    @Test
    void aWrongOptionIsReportedWhilePlanningWithoutThePassword() {
        assertThat(failureWith("event-time-column", "time")).contains("'event-time-column' is 'time'");
        assertThat(failureWith("sink.batchsize", "1 mb")).contains("Unsupported options", "sink.batchsize");
        assertThat(failureWith("sink.batch-size", "0")).contains("The option 'sink.batch-size' got 0 bytes");
        assertThat(failureWith("sink.delivery-guarantee", "none")).contains("Give 'exactly-once' or 'at-least-once'");
        assertThat(failureWith("password-file", "/no/such/file")).containsAnyOf("/no/such/file", "are both set");
        assertThat(failureWith("table-name", "events")).contains("Write it as database.table");
        assertThat(failureWith("url", "http://127.0.0.1:" + Scratch.freePort())).contains("No answer from ClickHouse");
        assertThat(failureWith("password", "s3cret"))
                .contains("the password is wrong")
                .doesNotContain("s3cret");
    }

    @Test
    void theManualListsEveryOption() throws IOException {
        assertThat(Files.readString(Path.of("../docs/exactly-once.md"))
                        + Files.readString(Path.of("../docs/sink-types.md")))
                .contains(Stream.concat(Options.REQUIRED.stream(), Options.OPTIONAL.stream())
                        .map(option -> "`" + option.key() + "`")
                        .toList());
    }

    private String failureWith(String option, String value) {
        Map<String, String> before = Map.copyOf(options);
        options.put(option, value);
        String failure = planningFailure(COLUMNS, ONE_ROW);
        options.clear();
        options.putAll(before);
        return failure;
    }

    private String planningFailure(String columns, String insert) {
        return failureOf(() -> flink(columns, CHECKPOINTS).explainSql(insert));
    }
}
