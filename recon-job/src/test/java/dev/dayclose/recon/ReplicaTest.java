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
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Any two statements may reach different nodes, and any node may lag or be down. */
class ReplicaTest extends OnReplicas {

    @Test
    void rebuildsAndUndoesWhenEachStatementReachesARandomNode() {
        proxy.routeByRequest(3);
        dayclose.expect("clean rebuilt clean");
        assertThat(Truth.driftedDaysNow(db)).isEmpty();
        assertThat(dayclose.scratch("staging")).isEmpty();
        dayclose.succeed("undo", "--day", DAY.toString());
        assertThat(reportedRows()).isEqualTo(ROWS + 20);
    }

    @Test
    void aDistributedTableOfOneShardStandsForItsLocalTableAndTheNativePortIsNamed() {
        db.query("CREATE TABLE {db}.front AS {db}.events ENGINE = Distributed('{db}', '{db}', events)");
        direct.table("front").expect("drifted", "--dry-run", "--day", DAY.toString());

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
        proxy.pinTo(0);
        writeLateBehindTheBackOf(0, 50);

        DayResult behind = runDay("--replica-timeout", "1s");
        DayResult looked = dayclose.as("reader")
                .run("--dry-run", "--replica-timeout", "1s", "--day", DAY.toString())
                .results()
                .get(0);

        assertThat(List.of(behind, looked))
                .allSatisfy(result -> assertThat(result.reason()).contains("A replica is behind"));
        assertThat(count(OnReplicas::isScan)).isZero();
        resumeFetches();
        assertRebuilt(runDay());
        assertThat(reportedRows()).isEqualTo(ROWS + 50);
    }

    @Test
    void isNotRebuiltUntilEveryReplicaHasTheSwap() {
        proxy.pinTo(0);
        before(OnReplicas::isSwap, swap -> db.query(2, "SYSTEM STOP REPLICATION QUEUES {db}.rpt"));

        DayResult stuck = runDay("--replica-timeout", "2s");

        assertThat(stuck.outcome()).isEqualTo(Outcome.HELD);
        assertThat(stuck.reason()).contains("A replica is behind", "not verified yet");
        db.query(2, "SYSTEM START REPLICATION QUEUES {db}.rpt");
        assertRebuilt(runDay());
        assertThat(count(OnReplicas::isSwap)).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void neverSwapsFromStagingThatLostItsRows(boolean justBeforeTheSwap) {
        Consumer<FaultProxy.Statement> empty = statement ->
                direct.scratch("staging").forEach(table -> db.query(statement.node(), "TRUNCATE TABLE {db}." + table));
        if (justBeforeTheSwap) {
            before(OnReplicas::isSwap, empty);
        } else {
            after(OnReplicas::isScan, empty);
        }
        assertRebuilt(runDay("--max-change", "100%"));
        assertThat(count(OnReplicas::isScan)).isGreaterThan(1);
    }

    @Test
    void aReplicaThatIsDownHoldsTheDaysAndTheNextRunGoesOn() {
        db.server().assumeCanCrash();
        proxy.pinTo(0);
        before(OnReplicas::isSwap, swap -> db.server().crash(2));

        assertThat(runDay("--replica-timeout", "5s").reason())
                .contains("Replica r2", "does not answer", "not verified yet");
        TableResult down = dayclose.expect("held held held", "--replica-timeout", "5s");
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
    void worksInAnAtomicDatabaseWithLiteralKeeperPaths() {
        try (TestDatabase atomic = atomicWithLiteralPaths()) {
            proxy.routeByRequest(5);
            Dayclose onAtomic = Dayclose.on(atomic).via(proxy.url()).closeThrough(Dayclose.DAY_3);

            onAtomic.expect("rebuilt");

            assertThat(Truth.driftedDaysNow(atomic)).isEmpty();
            assertThat(onAtomic.scratch("staging")).isEmpty();
            onAtomic.expect("unchanged");
            onAtomic.succeed("undo", "--day", DAY.toString());
            onAtomic.via(atomic.server().urls().get(2)).expect("frozen");
            assertThat(Truth.driftedDays(atomic)).containsExactly(DAY);
            assertThat(onAtomic.succeed("check", "--rehearse")).contains("3 replica(s)");
        }
    }

    private TestDatabase atomicWithLiteralPaths() {
        TestDatabase atomic = db.server().createAtomicDatabase();
        for (int node = 0; node < 3; node++) {
            String schema = Workload.schema()
                    .replace(
                            "{R}ReplacingMergeTree(",
                            "ReplicatedReplacingMergeTree('/test/{db}/events', 'r" + node + "', ")
                    .replace(
                            "{R}AggregatingMergeTree",
                            "ReplicatedAggregatingMergeTree('/test/{db}/rpt', 'r" + node + "')")
                    .replace("{window}", "");
            for (String statement : schema.strip().split(";\\s*", 0)) {
                atomic.query(node, statement);
            }
        }
        Workload.insert(atomic, 1, DAY, 0, ROWS);
        Workload.insert(atomic, 2, DAY, 0, 20);
        return atomic;
    }
}
