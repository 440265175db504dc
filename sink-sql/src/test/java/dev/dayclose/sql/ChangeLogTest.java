package dev.dayclose.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChangeLogTest {
    private static final String COLUMNS = "id BIGINT, ts DATE, shop STRING, ver BIGINT, n BIGINT";
    private static final String KEY = ", PRIMARY KEY (id) NOT ENFORCED";
    private static final String INSERT = "INSERT INTO events SELECT * FROM changes";
    private static final String TABLE =
            "CREATE TABLE {db}.events (id UInt32, ts Date, shop String, ver UInt64, n Int64, gone UInt8%s) ENGINE = %s {window}";
    private static final String MOVABLE = "ReplacingMergeTree(ver, gone) PARTITION BY ts ORDER BY (shop, id)";
    private static final String MATERIALIZE = "table.exec.sink.upsert-materialize";
    private static final LocalDate FIRST = LocalDate.of(2024, 3, 1);

    /** The source's steps. Each is one change: a row, or the two rows of an update. */
    private static volatile List<List<Row>> log;

    private static volatile int slowFrom;
    private static final AtomicBoolean FAIL = new AtomicBoolean();

    private final TestDatabase database = TestServer.single().createDatabase();
    private final Map<String, String> options = Flink.options(database, "events");

    private final Map<String, String> settings = new HashMap<>(Flink.CHECKPOINTS);

    @AfterEach
    void close() {
        database.close();
    }

    private static Row row(RowKind kind, long id, int day, String shop, long version, long n) {
        return Row.ofKind(kind, id, FIRST.plusDays(day), shop, version, n);
    }

    private static Row as(RowKind kind, Row row) {
        Row copy = Row.copy(row);
        copy.setKind(kind);
        return copy;
    }

    private static final class Replay implements FlatMapFunction<Long, Row> {
        private static final long serialVersionUID = 1;

        @Override
        public void flatMap(Long step, Collector<Row> out) throws InterruptedException {
            if (FAIL.getAndSet(false)) {
                throw new IllegalStateException("The test fails this task.");
            }
            Thread.sleep(step < slowFrom ? 0 : 20);
            log.get(step.intValue()).forEach(out::collect);
        }
    }

    private Flink flink(Map<String, String> settings, String columns, ChangelogMode mode) {
        Flink flink = Flink.with(settings).declare("events", columns, options);
        flink.sql()
                .createTemporaryView(
                        "changes",
                        flink.sql()
                                .fromChangelogStream(
                                        flink.streams()
                                                .fromSequence(0, log.size() - 1)
                                                .flatMap(new Replay())
                                                .returns(Types.ROW_NAMED(
                                                        new String[] {"id", "ts", "shop", "ver", "n"},
                                                        Types.LONG,
                                                        Types.LOCAL_DATE,
                                                        Types.STRING,
                                                        Types.LONG,
                                                        Types.LONG)),
                                        Schema.newBuilder()
                                                .column("id", "BIGINT NOT NULL")
                                                .column("ts", "DATE")
                                                .column("shop", "STRING")
                                                .column("ver", "BIGINT")
                                                .column("n", "BIGINT")
                                                .primaryKey("id")
                                                .build(),
                                        mode));
        return flink;
    }

    private void run(ChangelogMode mode, List<List<Row>> steps) throws Exception {
        log = steps;
        slowFrom = Integer.MAX_VALUE;
        flink(settings, COLUMNS + KEY, mode).sql().executeSql(INSERT).await(2, TimeUnit.MINUTES);
    }

    private String stored() {
        return database.query("SELECT id, ts, shop, ver, n FROM {db}.events FINAL ORDER BY id");
    }

    /** Versions often stay as they are, and a delete always has that of its row. */
    private static Map<Long, Row> randomLog(Random random, int steps) {
        Map<Long, Row> source = new TreeMap<>();
        Map<Long, Long> versions = new HashMap<>();
        log = new ArrayList<>();
        for (int step = 0; step < steps; step++) {
            long id = random.nextInt(10 + step / 20);
            Row old = source.remove(id);
            if (old != null && random.nextInt(4) == 0) {
                log.add(List.of(as(RowKind.DELETE, old)));
                continue;
            }
            int day = random.nextInt(3);
            boolean earlier = old == null ? day < 2 : FIRST.plusDays(day).isBefore(old.getFieldAs(1));
            long version = versions.merge(id, earlier ? 1L : random.nextInt(2), Long::sum);
            Row row = row(
                    old == null ? RowKind.INSERT : RowKind.UPDATE_AFTER,
                    id,
                    day,
                    "s" + random.nextInt(2),
                    version,
                    step);
            source.put(id, row);
            log.add(old == null ? List.of(row) : List.of(as(RowKind.UPDATE_BEFORE, old), row));
        }
        return source;
    }

    @Test
    void underFinalTheTableEqualsTheSourceThroughAFailureAndARescaling(@TempDir Path savepoints) throws Exception {
        database.execute(TABLE.formatted("", MOVABLE));
        Map<Long, Row> source = randomLog(new Random(24), 4000);
        slowFrom = 500;
        options.put("sink.parallelism", "2");
        JobClient first = flink(Flink.RESTARTS, COLUMNS + KEY, ChangelogMode.all())
                .sql()
                .executeSql(INSERT)
                .getJobClient()
                .orElseThrow();
        awaitStep(500);
        FAIL.set(true);
        awaitStep(Long.parseLong(database.query("SELECT max(n) FROM {db}.events")) + 40);
        String savepoint = first.stopWithSavepoint(false, savepoints.toUri().toString(), SavepointFormatType.CANONICAL)
                .get();

        slowFrom = Integer.MAX_VALUE;
        options.put("sink.parallelism", "3");
        TableResult second = flink(
                        Map.of(
                                "execution.checkpointing.interval",
                                "100 ms",
                                "execution.state-recovery.path",
                                savepoint),
                        COLUMNS + KEY,
                        ChangelogMode.all())
                .sql()
                .executeSql(INSERT);
        second.await(2, TimeUnit.MINUTES);

        assertThat(FAIL).as("the failure happened").isFalse();
        String expected = source.values().stream()
                .map(row -> row.toString().replaceAll("^..\\[|]", "").replace(", ", "\t"))
                .collect(joining("\n"));
        assertThat(stored()).isEqualTo(expected);
        database.execute("OPTIMIZE TABLE {db}.events FINAL");
        assertThat(stored()).as("once merged").isEqualTo(expected);
    }

    private void awaitStep(long step) {
        assertThat(RetryPolicy.within(Duration.ofMinutes(2))
                        .until(
                                Clock.MONOTONIC,
                                () -> Long.parseLong(database.query("SELECT max(n) FROM {db}.events")) >= step))
                .isTrue();
    }

    @Test
    @Tag("versions")
    void aVersionThatIsThePositionInTheLogMovesARowToAnEarlierPartition() throws Exception {
        if (System.getProperty("expected.flink", "2.").startsWith("1.")) {
            assertThat(refusal("", MOVABLE)).contains("SET '" + MATERIALIZE + "' = 'NONE'");
            settings.put(MATERIALIZE, "NONE");
        } else {
            database.execute(TABLE.formatted("", MOVABLE));
        }

        run(
                ChangelogMode.all(),
                List.of(
                        List.of(row(RowKind.INSERT, 1, 2, "a", 255, 0), row(RowKind.INSERT, 2, 0, "a", 255, 0)),
                        List.of(
                                row(RowKind.UPDATE_BEFORE, 1, 2, "a", 256, 0),
                                row(RowKind.UPDATE_AFTER, 1, 1, "a", 256, 1)),
                        List.of(
                                row(RowKind.UPDATE_BEFORE, 2, 0, "a", 257, 0),
                                row(RowKind.UPDATE_AFTER, 2, 0, "a", 257, 1))));

        assertThat(stored()).isEqualTo("1\t2024-03-02\ta\t256\t1\n2\t2024-03-01\ta\t257\t1");
        assertThat(database.query("SELECT id, ts, ver FROM {db}.events WHERE gone"))
                .as("an update in place needs no delete")
                .isEqualTo("1\t2024-03-03\t255");
    }

    @Test
    void upsertsWithoutOldRowsMoveAndDeleteRowsToo() throws Exception {
        database.execute(TABLE.formatted("", "ReplacingMergeTree(ver, gone) ORDER BY (shop, id)"));

        run(
                ChangelogMode.upsert(),
                List.of(
                        List.of(row(RowKind.INSERT, 1, 2, "a", 1, 0), row(RowKind.INSERT, 2, 0, "a", 1, 0)),
                        List.of(row(RowKind.UPDATE_AFTER, 1, 0, "b", 2, 1)),
                        List.of(Row.ofKind(RowKind.DELETE, 2L, null, null, null, null))));

        assertThat(stored()).isEqualTo("1\t2024-03-01\tb\t2\t1");
    }

    @Test
    void aChangeThatTheTableWouldNotShowIsABadRow() throws Exception {
        database.execute(TABLE.formatted("", MOVABLE) + """
                ;
                CREATE TABLE {db}.letters (at DateTime, pipeline String, detail String, bad_column String, reason String,
                    row Map(String, Nullable(String))) ENGINE = MergeTree ORDER BY at {window}""");
        options.put("sink.dead-letter-table", database.name() + ".letters");

        run(
                ChangelogMode.all(),
                List.of(
                        List.of(row(RowKind.INSERT, 1, 2, "a", 5, 0), row(RowKind.INSERT, 2, 2, "a", 5, 0)),
                        List.of(
                                row(RowKind.UPDATE_BEFORE, 1, 2, "a", 5, 0),
                                row(RowKind.UPDATE_AFTER, 1, 2, "a", 4, 1)),
                        List.of(
                                row(RowKind.UPDATE_BEFORE, 2, 2, "a", 5, 0),
                                row(RowKind.UPDATE_AFTER, 2, 1, "a", 5, 1))));

        assertThat(database.query("SELECT reason FROM {db}.letters ORDER BY row['id']")
                        .lines())
                .satisfiesExactly(
                        reason -> assertThat(reason).contains("Column ver", "falls from 5 to 4"),
                        reason -> assertThat(reason).contains("stays 5", "earlier partition"));
    }

    @Test
    void aTableThatCannotHoldAChangeLogIsRefusedWhilePlanningWithTheFix() {
        assertThat(refusal("", "MergeTree ORDER BY id"))
                .contains("it is a MergeTree", "ENGINE = ReplacingMergeTree(version, is_deleted)");
        assertThat(refusal("", "ReplacingMergeTree(ver) ORDER BY id")).contains("its engine lacks is_deleted");
        assertThat(refusal("", "ReplacingMergeTree(ver, gone) ORDER BY shop"))
                .contains("lacks the PRIMARY KEY's column id");
        assertThat(refusal("", "ReplacingMergeTree(ver, gone) ORDER BY (gone, id)"))
                .contains("its keys read the delete mark");
        assertThat(refusal(
                        ", at DateTime DEFAULT now()",
                        "ReplacingMergeTree(ver, gone) PARTITION BY toDate(at) ORDER BY id"))
                .contains("the column at, which comes from now()");
        assertThat(refusal(", other UInt8", "ReplacingMergeTree(other, gone) ORDER BY id"))
                .contains("does not write its version column other");
        assertThat(Flink.failureOf(() -> flink(Flink.CHECKPOINTS, COLUMNS, ChangelogMode.all())
                        .sql()
                        .explainSql(INSERT)))
                .contains("takes only inserts", "Declare PRIMARY KEY");
    }

    private String refusal(String moreColumns, String engine) {
        database.execute("DROP TABLE IF EXISTS {db}.events;\n" + TABLE.formatted(moreColumns, engine));
        log = List.of(List.of());
        return Flink.failureOf(() -> flink(Flink.CHECKPOINTS, COLUMNS + KEY, ChangelogMode.all())
                .sql()
                .explainSql(INSERT));
    }

    @Test
    void keysThatAreExpressionsAreComparedByTheirValues() throws Exception {
        database.execute(TABLE.formatted(
                "", "ReplacingMergeTree(ver, gone) PARTITION BY (shop, toYYYYMM(ts)) ORDER BY (toYear(ts), id)"));

        run(
                ChangelogMode.all(),
                List.of(
                        List.of(
                                row(RowKind.INSERT, 1, 2, "a", 5, 0),
                                row(RowKind.INSERT, 2, 2, "b", 5, 0),
                                row(RowKind.INSERT, 3, 2, "a", 5, 0)),
                        List.of(
                                row(RowKind.UPDATE_BEFORE, 1, 2, "a", 6, 0),
                                row(RowKind.UPDATE_AFTER, 1, 3, "b", 6, 1)),
                        List.of(
                                row(RowKind.UPDATE_BEFORE, 2, 2, "b", 6, 0),
                                row(RowKind.UPDATE_AFTER, 2, 3, "a", 6, 1)),
                        List.of(
                                row(RowKind.UPDATE_BEFORE, 3, 2, "a", 5, 0),
                                row(RowKind.UPDATE_AFTER, 3, 1, "a", 5, 1))));

        assertThat(stored()).isEqualTo("1\t2024-03-04\tb\t6\t1\n2\t2024-03-04\ta\t6\t1\n3\t2024-03-02\ta\t5\t1");
    }
}
