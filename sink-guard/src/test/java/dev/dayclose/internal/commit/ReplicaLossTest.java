package dev.dayclose.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.dayclose.internal.delivery.Inserter;
import dev.dayclose.testkit.FaultProxy.Action;
import dev.dayclose.testkit.FaultProxy.Interceptor;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A batch is committed only when a second replica has it, or when the wait for one has run out. */
class ReplicaLossTest {
    private final TestServer server = TestServer.replicas();
    private final Rig rig = new Rig(server.createDatabase());

    @BeforeEach
    void writeThroughNode2() {
        rig.database.sync();
        rig.proxy.pinTo(2);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    private void fetches(String verb) {
        for (int node : List.of(0, 1)) {
            rig.database.query(node, "SYSTEM " + verb + " FETCHES {db}.events");
        }
    }

    @Test
    void theWaitIsBoundedAndReportedAndEndsWhenAReplicaIsBack() throws IOException {
        rig.withWideWindow();
        Duration timeout = Duration.ofSeconds(6);
        Inserter inserter = rig.inserter(timeout);
        CommitProtocol committer = new CommitProtocol(rig.state(timeout), inserter, null);
        fetches("STOP");

        committer.commitNew(rig.committable(1, 10));
        assertThat(inserter.isOnOneReplica()).isTrue();
        committer.commitNew(rig.committable(1, 10));

        fetches("START");
        assertThat(rig.counts()).containsOnly(20L);
        assertThat(rig.sentences())
                .isNotEmpty()
                .allSatisfy(sentence ->
                        assertThat(sentence).contains("[single-replica]", "Rows of 2024-03-01 are lost if"));
        await().until(() -> {
            committer.commitNew(rig.committable(1, 1));
            return !inserter.isOnOneReplica();
        });
    }

    @Test
    void aReplicaThatLacksTheRowsAndAcknowledgesARetryIsNoSecondCopy() throws IOException {
        fetches("STOP");
        rig.proxy.plantOnce(Rig::isRows, Interceptor.onReply(statement -> {
            rig.proxy.pinTo(0);
            return Action.pass();
        }));

        rig.committer(Duration.ofSeconds(6)).commitNew(rig.committable(1, 10));

        fetches("START");
        assertThat(rig.counts()).containsOnly(10L);
        assertThat(rig.sentences()).anySatisfy(sentence -> assertThat(sentence).contains("[single-replica]"));
    }

    /**
     * Node 2 takes two batches, and dies before another has them. The first waited for a quorum. The second did not, so
     * its block stays in the others' queues, and only a new token stores it.
     */
    @Test
    void rowsWhoseOnlyCopyIsOnADeadReplicaAreWrittenAgain() throws IOException {
        server.assumeCanCrash();
        try (Rig other = new Rig(server.createDatabase())) {
            other.database.sync();
            other.proxy.pinTo(2);
            fetches("STOP");
            List.of(0, 1).forEach(node -> other.database.query(node, "SYSTEM STOP FETCHES {db}.events"));
            Committable withQuorum = rig.committable(1, 10);
            Committable without = other.committable(1, 10);
            // Each task dies at the reply to a request that has stored the rows on node 2.
            failAt(rig, withQuorum);
            other.proxy.rewriteAll(sql -> sql.replace("insert_quorum = '2'", "insert_quorum = '0'"));
            failAt(other, without);
            other.proxy.rewriteAll(sql -> sql);

            server.crash(2);
            List.of(0, 1).forEach(node -> server.query(node, "SYSTEM START FETCHES"));
            rig.proxy.pinTo(1);
            other.proxy.pinTo(1);
            rig.committer(Duration.ofMinutes(2)).commitRestored(withQuorum);
            other.committer(Duration.ofSeconds(4)).commitRestored(without);

            for (Rig each : List.of(rig, other)) {
                assertThat(each.database.query(
                                1, "SELECT count(), (SELECT uniqExact(id) FROM {db}.rpt) FROM {db}.events"))
                        .isEqualTo("10\t10");
                assertThat(each.database.query(
                                1, "SELECT days FROM {db}.dayclose_incidents FINAL WHERE kind = 'replica-lost'"))
                        .contains("2024-03-01");
            }
            assertThat(rig.database.query(1, "SELECT count() FROM {db}.rpt")).isEqualTo("10");

            // The lost block stays in the queue. A later batch that waits in vain for a second replica is not lost with
            // it.
            other.database.query(0, "SYSTEM STOP FETCHES {db}.events");
            Committable later = other.committable(1, 10);
            assertTimeoutPreemptively(
                    Duration.ofSeconds(40),
                    () -> other.committer(Duration.ofSeconds(4)).commitNew(later));
            assertThat(other.database.query(1, "SELECT count() FROM {db}.events"))
                    .isEqualTo("20");
        }
    }

    private static void failAt(Rig rig, Committable committable) {
        CommitProtocol committer = rig.committer(Duration.ofSeconds(2));
        rig.proxy.plantOnce(Rig::isRows, Interceptor.onReply(statement -> Action.error(49, "Fatal, by the test")));
        assertThatThrownBy(() -> committer.commitNew(committable)).hasMessageContaining("Fatal, by the test");
    }
}
