package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** A drifted day of the reference workload, behind a proxy. A test begins with one of the {@code load} methods. */
abstract class DriftedDay {
    static final int ROWS = 400;
    static final String REPLACE = "--method=replace-partition";

    TestDatabase db;
    LocalDate day;
    FaultProxy proxy;
    Dayclose direct;
    Dayclose dayclose;
    private TestDatabase own;
    private long nextLateRow = 1_000_000;

    abstract TestServer server();

    abstract SharedDatabase shared();

    /** With a clean {@link Dayclose#DAY_1}. */
    static SharedDatabase sharedOn(Supplier<TestServer> server) {
        return new SharedDatabase(() -> {
            TestDatabase created = server.get().createDatabase();
            Workload.create(created);
            Workload.insert(created, Dayclose.DAY_1, 0, ROWS);
            Dayclose.on(created).closeThrough(SharedDatabase.LAST_DAY);
            return created;
        });
    }

    /** A day with a replay of 20 rows, in the shared database. The test must leave no repair unfinished, and the schema as it is. */
    void loadDay() {
        db = shared().get();
        day = shared().unusedDay();
        Workload.insert(db, day, 0, ROWS);
        direct = Dayclose.on(db);
        connectAndReplay();
    }

    /** Three closed days in a database of the test's own. The second has the replay. */
    void loadOwnDatabase(String schema) {
        own = server().createDatabase();
        db = own;
        day = Dayclose.DAY_2;
        direct = Dayclose.withWorkload(db, schema, ROWS);
        connectAndReplay();
    }

    /** On replicas, the proxy leads to one node until a test routes otherwise, since each statement on a wrong node costs a repeat. */
    private void connectAndReplay() {
        proxy = FaultProxy.start(db.server().urls()).pinTo(0);
        dayclose = direct.via(proxy.url());
        replay();
    }

    @AfterEach
    void dropOwnDatabase() {
        try {
            if (proxy != null) {
                proxy.close();
            }
        } finally {
            if (own != null) {
                own.close();
            }
        }
    }

    void replay() {
        Workload.insert(db, day, 0, 20);
        db.sync();
    }

    void writeLate(int node, int rows) {
        Workload.insert(db, node, day, nextLateRow, rows);
        nextLateRow += rows;
    }

    /** Five rows of keys that the report lacks, which the view does not see. */
    void writePastTheView() {
        db.query("CREATE TABLE {db}.imported AS {db}.events");
        db.query("INSERT INTO {db}.imported SELECT * REPLACE (777 AS tenant_id) FROM (" + Workload.rows(day, 500_000, 5)
                + ")");
        db.query("ALTER TABLE {db}.events ATTACH PARTITION " + partition() + " FROM {db}.imported");
        db.query("DROP TABLE {db}.imported");
        db.sync();
    }

    String partition() {
        return day.format(DateTimeFormatter.BASIC_ISO_DATE);
    }

    long reportedRows() {
        db.sync();
        return Long.parseLong(db.query("SELECT sum(rows) FROM {db}.rpt WHERE toDate(bucket) = '" + day + "'"));
    }

    long count(Predicate<FaultProxy.Statement> kind) {
        return proxy.statements().stream().filter(kind).count();
    }

    /** Acts around the first statement of a kind. The answers of the two functions go to the proxy. */
    void around(
            Predicate<FaultProxy.Statement> kind,
            Function<FaultProxy.Statement, FaultProxy.Action> before,
            Function<FaultProxy.Statement, FaultProxy.Action> after) {
        proxy.plantOnce(kind, FaultProxy.Interceptor.of(before, after));
    }

    void before(Predicate<FaultProxy.Statement> kind, Consumer<FaultProxy.Statement> action) {
        around(kind, passing(action), statement -> FaultProxy.Action.pass());
    }

    void after(Predicate<FaultProxy.Statement> kind, Consumer<FaultProxy.Statement> action) {
        around(kind, statement -> FaultProxy.Action.pass(), passing(action));
    }

    static Function<FaultProxy.Statement, FaultProxy.Action> passing(Consumer<FaultProxy.Statement> action) {
        return statement -> {
            action.accept(statement);
            return FaultProxy.Action.pass();
        };
    }

    /** Only the drifted day. */
    TableResult run(String... options) {
        return dayclose.run(Stream.concat(Stream.of("--day", day.toString()), Stream.of(options))
                .toArray(String[]::new));
    }

    DayResult runDay(String... options) {
        return run(options).results().get(0);
    }

    void assertRebuilt(DayResult result) {
        assertThat(result.outcome()).as(result.reason()).isEqualTo(Outcome.REBUILT);
        assertThat(Truth.driftedDaysNow(db)).doesNotContain(day);
    }
}
