package dev.dayclose.internal.commit;

import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.check.InsertSetting;
import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.ServerClock;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.IncidentStore;
import dev.dayclose.core.commit.Origin;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Retries;
import dev.dayclose.internal.batch.TestRows;
import dev.dayclose.internal.delivery.Inserter;
import dev.dayclose.internal.shared.SharedValues;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestDatabase;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** The commit protocol without Flink, on a table and a report that remember five blocks, behind a fault proxy. */
final class Rig implements AutoCloseable {
    static final Instant NOON = Instant.parse("2024-03-01T12:00:00Z");
    private static final int WINDOW = 5;

    final TestDatabase database;
    final FaultProxy proxy;
    private final Subject subject;
    private final ClickHouse server;
    private final ServerClock clock = new ServerClock();
    private final TestRows buffer;

    private final List<Runnable> closers = new ArrayList<>();
    private TableName deadLetterTable;
    private long nextId;

    /** A database that does not spread DDL gets the tables on each node, under one Keeper path. */
    Rig(TestDatabase database, String urlParameters, String keeperPath) {
        this.database = database;
        this.proxy = FaultProxy.start(database.server().urls()).pinTo(0);
        boolean replicated = database.server().urls().size() > 1;
        String window = " SETTINGS " + (replicated ? "" : "non_") + "replicated_deduplication_window = " + WINDOW;
        for (int node : keeperPath.isEmpty() ? List.of(0) : database.server().liveNodes()) {
            for (String table : List.of("events", "rpt")) {
                String engine = keeperPath.isEmpty()
                        ? "{R}MergeTree"
                        : "ReplicatedMergeTree('" + keeperPath + table + "', '{replica}')";
                database.query(
                        node,
                        "CREATE TABLE {db}." + table + " (id Int64, ts DateTime('UTC')) ENGINE = " + engine
                                + " ORDER BY id" + window);
            }
            database.query(node, "CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT id, ts FROM {db}.events");
        }
        Endpoint endpoint = new Endpoint(
                proxy.url() + "/" + urlParameters,
                database.server().user(),
                database.server().password(),
                Map.of());
        TableName table = new TableName(database.name(), "events");
        this.subject = new Subject(
                endpoint, table, new TimeOptions(null, null), database.name(), Duration.ofMinutes(5), Set.of());
        this.server = new ClickHouse(endpoint, Duration.ofSeconds(30));
        clock.set(server.now());
        this.buffer = new TestRows(server, table, List.of("id", "ts"));

        state(Duration.ofSeconds(30)).prepare();
    }

    Rig(TestDatabase database) {
        this(database, "", "");
    }

    /** The state as a pipeline of another name or state database sees it. */
    SinkState state(String pipeline, String stateDatabase) {
        Subject moved = new Subject(
                subject.endpoint(), subject.table(), subject.time(), stateDatabase, subject.retryHorizon(), Set.of());
        return new SinkState(
                server, moved, clock, new Retries(pipeline, Duration.ofSeconds(30)), shared(), incident -> {});
    }

    SinkState state(Duration timeout) {
        return new SinkState(server, subject, clock, new Retries("live", timeout), shared(), incident -> {});
    }

    /** A committer that has just started, and retries each step for this long. */
    CommitProtocol committer(Duration timeout) {
        return new CommitProtocol(state(timeout), inserter(timeout), null);
    }

    Inserter inserter(Duration timeout) {
        Inserter inserter = Inserter.open(
                new Inserter.Target(
                        subject.endpoint(), subject.table(), deadLetterTable, InsertSetting.portable(Set.of())),
                server,
                new Retries("live", timeout),
                shared(),
                clock);
        closers.add(inserter::close);
        return inserter;
    }

    /** Those of a JVM that has just started. */
    private SharedValues shared() {
        SharedValues shared = new SharedValues(UUID.randomUUID().toString());
        closers.add(shared::close);
        return shared;
    }

    /** Later committers send rejected rows to {@code dead}. */
    void addDeadLetterTable() {
        database.execute("""
            CREATE TABLE {db}.dead (at DateTime('UTC'), pipeline String, detail String, bad_column String, reason String,
                row Map(String, Nullable(String))) ENGINE = {R}MergeTree ORDER BY at {window}""");
        deadLetterTable = new TableName(database.name(), "dead");
    }

    CommitProtocol committer() {
        return committer(Duration.ofSeconds(30));
    }

    Committable committable(int batches, int rowsEach) throws IOException {
        return committable(WriterNames.random(), batches, rowsEach);
    }

    /** Rows with new ids. The first batch is of 1 March, and each further one of the next day. */
    Committable committable(String writer, int batches, int rowsEach) throws IOException {
        List<Batch> sealed = new ArrayList<>();
        for (int batch = 0; batch < batches; batch++) {
            Instant time = NOON.plus(Duration.ofDays(batch));
            for (int row = 0; row < rowsEach; row++) {
                buffer.add(new Object[] {++nextId, time});
                buffer.noteEventTime(time.toEpochMilli());
            }
            sealed.add(buffer.seal());
        }
        return new Committable(
                new Origin(writer, "run", 0, 0, Instant.ofEpochMilli(clock.millis())),
                database.name(),
                1,
                sealed,
                Progress.started(Progress.Basis.EVENT_TIMES));
    }

    /** Commits a batch whose first insert is carried out but not answered, with a change before its retry. */
    void commitWithLostReply(Runnable between) throws IOException {
        proxy.plantOnce(Rig::isRows, FaultProxy.Interceptor.onReply(statement -> {
            between.run();
            return FaultProxy.Action.drop();
        }));
        committer().commitNew(committable(1, 10));
    }

    List<String> sentences() {
        return incidents().stream().map(Incident::sentence).toList();
    }

    /** For tests that insert more blocks than five. */
    Rig withWideWindow() {
        for (String table : List.of("events", "rpt")) {
            database.query("ALTER TABLE {db}." + table + " MODIFY SETTING "
                    + (database.server().urls().size() > 1 ? "" : "non_") + "replicated_deduplication_window = 1000");
        }
        return this;
    }

    /** Another writer fills both windows. Its ids are negative. */
    void passTheWindow() {
        for (int block = 0; block <= WINDOW; block++) {
            database.query("INSERT INTO {db}.events SETTINGS async_insert = 0, insert_deduplication_token = '"
                    + WriterNames.random()
                    + "', deduplicate_blocks_in_dependent_materialized_views = 1 VALUES (-1, 0)");
        }
    }

    /** The distinct ids, the rows of the table, and the rows of the report. */
    List<Long> counts() {
        database.sync();
        String row = database.query("SELECT uniqExact(id), count(), (SELECT count() FROM {db}.rpt WHERE id > 0)"
                + " FROM {db}.events WHERE id > 0");
        return List.of(row.split("\t")).stream().map(Long::valueOf).toList();
    }

    List<Incident> incidents() {
        database.sync();
        return IncidentStore.read(new StateStore(server, subject.table(), database.name()));
    }

    static boolean isRows(FaultProxy.Statement statement) {
        return statement.sql().matches("(?s)INSERT INTO \\S*events.*");
    }

    long inserts() {
        return proxy.statements().stream().filter(Rig::isRows).count();
    }

    void heal() {
        proxy.intercept(new FaultProxy.Interceptor() {});
    }

    @Override
    public void close() {
        try (database;
                server) {
            closers.forEach(Runnable::run);
            proxy.close();
        }
    }
}
