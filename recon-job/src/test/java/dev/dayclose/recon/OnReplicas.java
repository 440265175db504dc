package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.time.LocalDate;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Three closed days on three replicas, the second of them drifted, behind a proxy that sends each connection anywhere. */
@ResourceLock("replicas")
abstract class OnReplicas {
    static final int ROWS = 2000;
    static final LocalDate DAY = Dayclose.DAY_2;

    TestDatabase db;
    FaultProxy proxy;
    Dayclose direct;
    Dayclose dayclose;
    private long nextLateRow = 1_000_000;

    @BeforeEach
    void loadDays() {
        db = TestServer.replicas().createDatabase();
        direct = Dayclose.withWorkload(db, schema(), ROWS);
        proxy = FaultProxy.start(db.server().urls()).routeByConnection(1);
        dayclose = direct.via(proxy.url());
        if (Boolean.getBoolean("dayclose.replicatedStaging")) {
            replicateStaging();
        }
        replay();
    }

    /** As Aiven does with any MergeTree in a Replicated database. {@code -Ddayclose.replicatedStaging=true} does so in every test. */
    void replicateStaging() {
        proxy.rewriteAll(sql -> sql.startsWith("CREATE TABLE IF NOT EXISTS `" + db.name())
                ? sql.replaceFirst("ENGINE = (?!Replicated)", "ENGINE = Replicated")
                : sql);
    }

    String schema() {
        return Workload.schema();
    }

    @AfterEach
    void dropDatabase() {
        if (db != null) {
            try {
                proxy.close();
            } finally {
                db.close();
            }
        }
    }

    void replay() {
        Workload.insert(db, DAY, 0, 20);
        db.sync();
    }

    void writeLate(int node, int rows) {
        Workload.insert(db, node, DAY, nextLateRow, rows);
        nextLateRow += rows;
    }

    /** Late rows that the given node does not get until {@link #resumeFetches()}, so that a swap there erases them. */
    void writeLateBehindTheBackOf(int node, int rows) {
        db.query(node, "SYSTEM STOP FETCHES {db}.events");
        db.query(node, "SYSTEM STOP FETCHES {db}.rpt");
        writeLate((node + 1) % 3, rows);
    }

    void resumeFetches() {
        for (int node : db.server().liveNodes()) {
            db.query(node, "SYSTEM START FETCHES {db}.events");
            db.query(node, "SYSTEM START FETCHES {db}.rpt");
        }
    }

    long reportedRows() {
        db.sync();
        return Long.parseLong(db.query("SELECT sum(rows) FROM {db}.rpt WHERE toDate(bucket) = '" + DAY + "'"));
    }

    static boolean isSwap(FaultProxy.Statement statement) {
        return statement.sql().matches("(?s)ALTER TABLE \\S+`rpt` (REPLACE|DROP) PARTITION.*")
                && isOnItsNode(statement);
    }

    static boolean isScan(FaultProxy.Statement statement) {
        return statement.sql().contains("`events` FINAL")
                && !statement.sql().matches("(?s)(EXPLAIN|DESCRIBE).*")
                && isOnItsNode(statement);
    }

    static boolean isComparison(FaultProxy.Statement statement) {
        return statement.sql().startsWith("SELECT dayclose_partition") && isOnItsNode(statement);
    }

    /** A guarded statement that reaches another node is refused there. The lab's node N is replica rN. */
    static boolean isOnItsNode(FaultProxy.Statement statement) {
        return statement.sql().contains("= 'r" + statement.node() + "'");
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
    DayResult runDay(String... options) {
        return dayclose.run(Stream.concat(Stream.of("--day", DAY.toString()), Stream.of(options))
                        .toArray(String[]::new))
                .results()
                .get(0);
    }

    void assertRebuilt(DayResult result) {
        assertThat(result.outcome()).as(result.reason()).isEqualTo(Outcome.REBUILT);
        assertThat(Truth.driftedDaysNow(db)).isEmpty();
    }
}
