package dev.dayclose.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.commit.Attempt;
import dev.dayclose.core.commit.CommitLog;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.LogRow;
import dev.dayclose.core.commit.Origin;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RestoreCheckTest {
    private static final LocalDate DAY = LocalDate.parse("2024-03-01");
    private final Rig rig = new Rig(TestServer.single().createDatabase());
    private final String database = rig.database.name();
    private final WriterState savepoint =
            new WriterState("job1/sink", 5, rig.state("live", database).now(), database);

    @BeforeEach
    void begin() {
        record("live", log -> log.began(savepoint.run(), savepoint.takenAt()));
    }

    @AfterEach
    void close() {
        rig.close();
    }

    private void record(String pipeline, Function<CommitLog, List<LogRow>> event) {
        SinkState state = rig.state(pipeline, database);
        state.record(state.log(), event);
    }

    private Instant now() {
        return rig.state("live", database).now();
    }

    private void send(String pipeline, String run, long afterCheckpoint) {
        send(rig.state(pipeline, database), run, afterCheckpoint);
    }

    private Committable send(SinkState state, String run, long afterCheckpoint) {
        Origin origin = new Origin(WriterNames.random(), run, 0, afterCheckpoint, state.now());
        state.record(state.log(), log -> log.sending(origin, 1, Attempt.whole(state.now()), List.of(DAY)));
        return new Committable(
                origin,
                state.database(),
                1,
                List.of(new Batch(state.detail(), List.of(), 1, List.of(DAY), null)),
                Progress.started(Progress.Basis.EVENT_TIMES));
    }

    private void restore(String pipeline, String run, WriterState from) {
        new RestoreCheck(rig.state(pipeline, database)).check(run, from);
    }

    private void assertReported(List<Incident> incidents) {
        assertThat(incidents)
                .singleElement()
                .satisfies(incident ->
                        assertThat(incident.sentence()).contains("[older-checkpoint]", "Rows of 2024-03-01"));
    }

    @Test
    void laterCommitsAreFoundUnderANewName() {
        send("live", "job1/sink", 5);
        restore("renamed", "job2/sink", savepoint);
        assertReported(rig.incidents());
    }

    @Test
    void aRollbackFindsTheCommitsOfEverySubmissionThatContinuedTheSavepoint() {
        restore("second", "job2/sink", savepoint);
        record("second", log -> log.began("job2/sink", now()));
        restore(
                "third",
                "job3/sink",
                new WriterState("job2/sink", 6, rig.state("second", database).now(), database));
        send("third", "job3/sink", 6);
        assertThat(rig.incidents()).isEmpty();

        restore("live", "job4/sink", savepoint);

        assertReported(rig.incidents());
    }

    @Test
    void laterCommitsAreFoundFromANewStateDatabase() {
        try (TestDatabase moved = TestServer.single().createDatabase()) {
            send("live", "job1/sink", 5);
            SinkState state = rig.state("live", moved.name());

            new RestoreCheck(state).check("job2/sink", savepoint);

            assertThat(moved.query("SELECT kind, days FROM {db}.dayclose_incidents FORMAT TSVRaw"))
                    .isEqualTo("older-checkpoint\t['2024-03-01']");
        }
    }

    @Test
    void aRollbackFindsTheCommitsOfASubmissionThatMovedToAnotherStateDatabase() {
        try (TestDatabase other = TestServer.single().createDatabase()) {
            SinkState moved = rig.state("live", other.name());
            new RestoreCheck(moved).check("job2/sink", savepoint);
            send(moved, "job2/sink", 5);
            restore("live", "job3/sink", savepoint);
            assertReported(rig.incidents());
        }
    }

    @Test
    void rowsThatFollowAnEarlierCheckpointCountAfterAFailover() {
        record("live", log -> log.failedOver("job1/sink", now()));
        send("live", "job1/sink", 4);
        restore("live", "job2/sink", savepoint);
        assertReported(rig.incidents());
    }

    @ParameterizedTest
    @ValueSource(strings = {"job1/sink", "job2/sink"})
    void aRestoredJobReportsItsParentOrSiblingThatWritesBesideIt(String other) {
        restore("blue", "job2/sink", savepoint);
        restore("green", "job3/sink", savepoint);
        SinkState green = rig.state("green", database);
        SecondJobCheck check = new SecondJobCheck(green, Duration.ZERO);
        send("unrelated", "job8/sink", 5);
        check.afterCommit(send(green, "job3/sink", 5));
        assertThat(rig.incidents()).isEmpty();

        send("blue", other, 5);
        check.afterCommit(send(green, "job3/sink", 6));
        assertThat(rig.incidents())
                .singleElement()
                .satisfies(incident -> assertThat(incident.sentence()).contains("[second-job]", "Rows of 2024-03-01"));
    }

    @Test
    void aLogThatIsGoneRulesOutNothing() {
        restore("live", "job2/sink", new WriterState("job0/sink", 5, savepoint.takenAt(), "dropped"));
        assertThat(rig.incidents()).extracting(Incident::kind).containsExactly(Incident.Kind.UNVERIFIED_RESTORE);
    }

    @Test
    void onlyAnotherJobUnderTheSameNameCountsBesideThose() {
        send("live", "job1/sink", 4);
        send("live", "job1/otherSink", 5);
        send("unrelated", "job8/sink", 5);
        restore("live", "job2/sink", savepoint);
        assertThat(rig.incidents()).isEmpty();

        send("live", "job9/sink", 0);
        restore("live", "job3/sink", savepoint);

        assertReported(rig.incidents());
    }

    @Test
    void aLogThatWasDroppedAndCreatedAgainRulesOutNothing() {
        rig.database.query("DROP TABLE {db}.dayclose_commits SYNC");
        rig.state("live", database).prepare();
        // The committer starts first, and sends the checkpoint's batches again.
        send("live", "job1/sink", 4);

        restore("live", "job2/sink", savepoint);

        assertThat(rig.incidents()).extracting(Incident::kind).containsExactly(Incident.Kind.UNVERIFIED_RESTORE);
    }
}
