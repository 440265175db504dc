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
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Any two statements may reach different nodes, and any node may lag or be down. */
class ReplicaTest extends OnReplicas {

    @ParameterizedTest
    @CsvSource({"update, true, false", "replace-partition, false, true"})
    void rebuildsAndUndoesWhenEachStatementReachesAnotherNode(
            String method, boolean inTurn, boolean replicatedStaging) {
        loadDay();
        writePastTheView();
        if (inTurn) {
            proxy.routeInTurn();
        } else {
            proxy.routeByRequest(3);
        }
        if (replicatedStaging) {
            replicateStaging();
        }
        assertRebuilt(runDay("--method", method));
        assertThat(dayclose.scratch("staging")).isEmpty();
        dayclose.succeed("undo", "--day", day.toString());
        db.server()
                .liveNodes()
                .forEach(node -> assertThat(
                                db.query(node, "SELECT sum(rows) FROM {db}.rpt WHERE toDate(bucket) = '" + day + "'"))
                        .isEqualTo(Integer.toString(ROWS + 20)));
        assertThat(
                        db.query(
                                "SELECT DISTINCT engine FROM system.tables WHERE database = '{db}' AND name IN ('dayclose_history', 'dayclose_runs', 'dayclose_swaps')"))
                .isEqualTo("ReplicatedReplacingMergeTree");
    }

    @Test
    void aDistributedTableOfOneShardStandsForItsLocalTableAndTheNativePortIsNamed() {
        loadDay();
        db.query("CREATE TABLE {db}.front AS {db}.events ENGINE = Distributed('{db}', '{db}', events)");
        direct.table("front").expect("drifted", "--dry-run", "--day", day.toString());

        db.query("DROP TABLE {db}.front");
        String port = db.query("SELECT tcpPort()");
        if (System.getenv("DAYCLOSE_TEST_REPLICAS") == null) {
            throw TestServer.unavailable("A container maps only its HTTP port.");
        }
        Dayclose.Output output =
                direct.via(direct.url().replaceFirst(":[0-9]+/?$", ":" + port)).command("run");
        assertThat(output.err().lines()).singleElement().asString().contains("native port");
        assertThat(output.exitCode()).isEqualTo(2);
    }

    @Test
    void neverBuildsOnAReplicaThatIsBehind() {
        loadDay();
        writeLateBehindTheBackOf(0, 50);

        DayResult behind = runDay("--replica-timeout", "1s");
        DayResult looked = dayclose.as("reader")
                .run("--dry-run", "--replica-timeout", "1s", "--day", day.toString())
                .results()
                .get(0);

        assertThat(List.of(behind, looked))
                .allSatisfy(result -> assertThat(result.reason()).contains("A replica is behind"));
        assertThat(count(Sent::isScan)).isZero();
        resumeFetches();
        assertThat(runDay("--dry-run").drift().excess().get("rows")).isEqualByComparingTo("20");
    }

    @ParameterizedTest
    @CsvSource({"update, made no progress", "replace-partition, A replica is behind"})
    void isNotRebuiltUntilEveryReplicaHasTheChange(String method, String reason) {
        loadDay();
        before(Sent::changesReport, swap -> db.query(2, "SYSTEM STOP REPLICATION QUEUES {db}.rpt"));

        DayResult stuck = runDay("--method", method, "--replica-timeout", "2s");

        assertThat(stuck.outcome()).isEqualTo(Outcome.HELD);
        assertThat(stuck.reason()).contains(reason, "not verified yet");
        db.query(2, "SYSTEM START REPLICATION QUEUES {db}.rpt");
        assertRebuilt(runDay("--method", method));
        assertThat(count(Sent::isReplacement)).isLessThanOrEqualTo(1);
    }

    @Test
    void aReplicaThatIsDownHoldsTheDaysAndTheNextRunGoesOn() {
        loadDay();
        db.server().assumeCanCrash();
        before(Sent::changesReport, swap -> db.server().crash(2));

        assertThat(runDay("--replica-timeout", "2s").reason())
                .contains("Replica r2", "does not answer", "not verified yet");
        TableResult down = dayclose.expect("held", "--day", Dayclose.DAY_1.toString(), "--replica-timeout", "2s");
        assertThat(down.exitCode()).isEqualTo(1);
        assertThat(dayclose.succeed("status")).contains("Replica r2 does not answer");

        // The node comes back without part_log and query_log.
        db.server().restart(2);
        assertRebuilt(runDay("--settle", "1s"));
    }

    @Test
    void aReadOnlyReplicaHoldsTheDays() {
        try (TestDatabase atomic = atomicWithLiteralPaths()) {
            Dayclose onAtomic = Dayclose.on(atomic).closeThrough(Dayclose.DAY_3);
            atomic.query(2, "DETACH TABLE {db}.rpt SYNC");
            atomic.query(0, "SYSTEM DROP REPLICA 'r2' FROM TABLE {db}.rpt");
            atomic.query(2, "ATTACH TABLE {db}.rpt");
            assertThat(onAtomic.expect("held").results().get(0).reason()).contains("Replica r2 is read-only");
        }
    }

    @Test
    void worksInAnAtomicDatabaseWithLiteralKeeperPathsBehindARoundRobinBalancer() {
        try (TestDatabase atomic = atomicWithLiteralPaths();
                FaultProxy balancer = FaultProxy.start(atomic.server().urls()).routeInTurn()) {
            Dayclose onAtomic = Dayclose.on(atomic).via(balancer.url()).closeThrough(Dayclose.DAY_3);
            onAtomic.expect("rebuilt");
            assertThat(Truth.driftedDaysNow(atomic)).isEmpty();
            assertThat(onAtomic.scratch("staging")).isEmpty();
            onAtomic.succeed("undo", "--day", "2026-03-08");
            onAtomic.via(atomic.server().urls().get(2)).expect("frozen");
            assertThat(Truth.driftedDays(atomic)).containsExactly(Dayclose.DAY_2);
        }
    }

    @Test
    void theUrlOfOneReplicaIsEnoughInAnAtomicDatabase() {
        try (TestDatabase atomic = atomicWithLiteralPaths()) {
            atomic.sync();
            atomic.query("ALTER TABLE {db}.rpt DELETE WHERE tenant_id = 7 SETTINGS mutations_sync = 2");
            Dayclose onAtomic = Dayclose.on(atomic).closeThrough(Dayclose.DAY_3);
            onAtomic.expect("rebuilt");
            assertThat(Truth.driftedDaysNow(atomic)).isEmpty();
            assertThat(onAtomic.succeed("check", "--rehearse")).contains("Rehearsed on 1 replica(s)");

            Workload.insert(atomic, Dayclose.DAY_2, 0, 20);
            onAtomic.expect("rebuilt", REPLACE);
            assertThat(Truth.driftedDaysNow(atomic)).isEmpty();

            onAtomic.succeed("purge", "--from", "2026-03-08", "--to", "2026-03-08");
            assertThat(onAtomic.scratch("backup")).isEmpty();
        }
    }

    private TestDatabase atomicWithLiteralPaths() {
        TestDatabase atomic = TestServer.replicas().createAtomicDatabase();
        for (int node = 0; node < 3; node++) {
            String schema = Workload.schema()
                    .replace(
                            "{R}ReplacingMergeTree(",
                            "ReplicatedReplacingMergeTree('/test/{db}/events', 'r" + node + "', ")
                    .replace(
                            "{R}AggregatingMergeTree",
                            "ReplicatedAggregatingMergeTree('/test/{db}/rpt', 'r" + node + "')")
                    .replace("{window}", "");
            // Two views share the rows, so that the scan goes through a table in one node's memory.
            String view = schema.substring(schema.indexOf("CREATE MATERIALIZED VIEW"));
            schema = schema.replace("GROUP BY", "WHERE user_id % 2 = 0 GROUP BY")
                    + view.replace("rpt_mv", "odd_mv").replace("GROUP BY", "WHERE user_id % 2 = 1 GROUP BY");
            for (String statement : schema.strip().split(";\\s*", 0)) {
                atomic.query(node, statement);
            }
        }
        Workload.insert(atomic, 1, Dayclose.DAY_2, 0, ROWS);
        Workload.insert(atomic, 2, Dayclose.DAY_2, 0, 20);
        return atomic;
    }

    @Test
    void aDeleteIsNotTakenForAnOlderMutationThatHasItsNumberInAnotherPartition() {
        try (TestDatabase own = TestServer.replicas().createDatabase()) {
            own.execute("""
                    CREATE TABLE {db}.events (ts DateTime('UTC'), id UInt64, amount UInt32) ENGINE = {R}ReplacingMergeTree PARTITION BY toDate(ts) ORDER BY (ts, id);
                    CREATE TABLE {db}.rpt (day Date, amount UInt64) ENGINE = {R}SummingMergeTree ORDER BY day;
                    CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, sum(amount) AS amount FROM {db}.events GROUP BY day;
                    INSERT INTO {db}.events SELECT toDateTime('2026-03-08 10:00:00', 'UTC') + 86400 * (number % 2), number, 1 FROM numbers(100);
                    INSERT INTO {db}.events VALUES ('2026-03-07 10:00:00', 1, 1), ('2026-03-08 11:00:00', 1, 1);
                    INSERT INTO {db}.events VALUES ('2026-03-08 12:00:00', 1, 1), ('2026-03-09 12:00:00', 1, 1);
                    ALTER TABLE {db}.events DELETE WHERE id = 1000 SETTINGS mutations_sync = 2""");
            Dayclose job = Dayclose.on(own).closeThrough(Dayclose.DAY_3).onlyOn(Dayclose.DAY_2);
            job.expect("clean");
            own.execute("""
                    ALTER TABLE {db}.events DELETE WHERE id = 2 SETTINGS mutations_sync = 2;
                    INSERT INTO {db}.events VALUES ('2026-03-08 13:00:00', 1, 1)""");

            assertThat(job.expect("held").results().get(0).reason()).contains("--accept-deletes");
        }
    }
}
