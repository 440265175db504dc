package dev.dayclose.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.commit.Attempt;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.delivery.Inserter;
import dev.dayclose.testkit.FaultProxy.Action;
import dev.dayclose.testkit.FaultProxy.Interceptor;
import dev.dayclose.testkit.FaultProxy.Statement;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A restore may reach another replica than the one that recorded the commit. */
class ReplicatedCommitTest {

    @Test
    void aReplicaThatLacksTheRecordIsNotBelieved() throws IOException {
        try (Rig rig = new Rig(TestServer.replicas().createDatabase())) {
            rig.database.sync();
            rig.database.query(1, "SYSTEM STOP FETCHES {db}.dayclose_commits");
            rig.proxy.pinTo(0);
            Committable committable = rig.committable(1, 10);
            rig.committer().commitNew(committable);
            assertThat(rig.database.query(1, "SELECT max(committed) FROM {db}.dayclose_commits"))
                    .isEqualTo("0");

            AtomicInteger staleAnswers = new AtomicInteger();
            rig.proxy.pinTo(1).intercept(new Interceptor() {
                @Override
                public Action after(Statement statement) {
                    if (statement.sql().contains("replica_idle") && staleAnswers.incrementAndGet() == 5) {
                        rig.database.query(1, "SYSTEM START FETCHES {db}.dayclose_commits");
                    }
                    return Action.pass();
                }
            });
            rig.committer().commitRestored(committable);

            assertThat(staleAnswers).hasValueGreaterThan(5);
            assertThat(rig.inserts()).isEqualTo(1);
        }
    }

    @Test
    void withoutAReplicaThatHasCaughtUpALateRestoreIsReportedAsInDoubt() throws IOException {
        try (Rig rig = new Rig(TestServer.replicas().createDatabase())) {
            rig.database.sync();
            rig.database.query(1, "SYSTEM STOP FETCHES {db}.dayclose_commits");
            rig.proxy.pinTo(0);
            Committable committable = rig.committable(1, 10);
            rig.committer().commitNew(committable);
            rig.passTheWindow();
            rig.database.query(1, "SYSTEM SYNC REPLICA {db}.events LIGHTWEIGHT");

            rig.proxy.pinTo(1);
            rig.committer(Duration.ofMillis(500)).commitRestored(committable);
            rig.database.query(1, "SYSTEM START FETCHES {db}.dayclose_commits");

            // In so short a time, a second replica may also fail to take the rows.
            assertThat(rig.incidents())
                    .filteredOn(incident -> incident.kind() != Incident.Kind.SINGLE_REPLICA)
                    .singleElement()
                    .satisfies(incident -> assertThat(incident.sentence()).contains("batch-in-doubt", "2024-03-01"));
        }
    }

    @Test
    void aLaggingReplicaRulesOutNeitherAnOlderCheckpointNorARecomputedOutput() throws IOException {
        try (Rig rig = new Rig(TestServer.replicas().createDatabase())) {
            rig.database.sync();
            rig.database.query(1, "SYSTEM STOP FETCHES {db}.dayclose_commits");
            SinkState impatient = rig.state(Duration.ofMillis(300));
            WriterState older = new WriterState("run", 0, impatient.now(), rig.database.name());
            rig.committer().commitNew(rig.committable(WriterNames.ofWholeInput("task", new byte[16]), 1, 10));

            rig.proxy.pinTo(1);
            new RestoreCheck(impatient).check("next", older);
            rig.committer(Duration.ofMillis(300))
                    .commitNew(rig.committable(
                            WriterNames.ofWholeInput("task", "another digest of it".getBytes(StandardCharsets.UTF_8)),
                            0,
                            0));

            rig.database.query(1, "SYSTEM START FETCHES {db}.dayclose_commits");
            assertThat(rig.incidents())
                    .extracting(Incident::sentence)
                    .hasSize(2)
                    .allMatch(sentence -> sentence.contains("[unverified-restore]"))
                    .anyMatch(sentence -> sentence.contains("older-checkpoint"))
                    .anyMatch(sentence -> sentence.contains("recomputed"));
        }
    }

    @Test
    void blocksThatTheAnsweringReplicaHasNotFetchedCountAgainstTheWindow() throws IOException {
        try (Rig rig = new Rig(TestServer.replicas().createDatabase())) {
            rig.database.sync();
            rig.database.query(1, "SYSTEM STOP FETCHES {db}.events");
            rig.database.query(1, "SYSTEM STOP FETCHES {db}.rpt");
            Inserter inserter = rig.inserter(Duration.ZERO);
            Attempt sent = Attempt.whole(rig.state(Duration.ZERO).now());
            Committable committable = rig.committable(1, 10);
            Batch events = committable.batches().get(0);
            rig.committer().commitNew(committable);
            rig.proxy.pinTo(1);
            assertThat(inserter.whyForgotten(events, sent)).isEmpty();

            rig.passTheWindow();

            assertThat(rig.database.query(1, "SELECT count() FROM {db}.events")).isEqualTo("0");
            assertThat(inserter.whyForgotten(events, sent)).get().asString().contains("remembers 5 blocks");
        }
    }

    @Test
    void outsideAReplicatedDatabaseANodeThatLacksTheLogJoinsItFirst() throws IOException {
        TestDatabase atomic = TestServer.replicas().createAtomicDatabase();
        try (Rig rig = new Rig(atomic, "", "/dayclose-test/" + atomic.name() + "/")) {
            rig.proxy.pinTo(0);
            Committable committable = rig.committable(2, 10);
            CommitProtocolTest.dieAfter(4, rig, committable);
            assertThat(atomic.query(2, "EXISTS {db}.dayclose_commits")).isEqualTo("0");

            rig.proxy.pinTo(2);
            rig.committer().commitRestored(committable);
            assertThat(rig.inserts())
                    .as("the second batch is sent again, and once more to confirm that")
                    .isEqualTo(4);
            assertThat(rig.counts()).containsExactly(20L, 20L, 20L);
        }
    }
}
