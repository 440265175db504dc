package dev.dayclose.internal.commit;

import dev.dayclose.core.commit.Attempt;
import dev.dayclose.core.commit.CommitLog;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.Origin;
import dev.dayclose.core.commit.Position;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.batch.Retries;
import dev.dayclose.internal.delivery.Inserter;
import dev.dayclose.internal.delivery.Journal;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Commits batches one at a time: record that it is about to be sent, insert it with its token, record that it is
 * committed. A batch that is recorded as committed is never sent again. One that may have been sent is sent again, and
 * is reported as in doubt if ClickHouse may not have recognised its token by then. No batch is ever dropped.
 */
public final class CommitProtocol {
    private final SinkState state;
    private final Inserter inserter;
    private final SpillFiles files;
    private final Retries retries;

    /** Stored attempts of which one request got no answer, oldest first. */
    private final List<Unanswered> unanswered = new ArrayList<>();

    private record Unanswered(Batch batch, Attempt attempt, String token, Instant until) {}

    public CommitProtocol(SinkState state, Inserter inserter, SpillFiles files) {
        this.state = state;
        this.inserter = inserter;
        this.files = files;
        this.retries = state.retries();
    }

    /** For batches that come from a checkpoint, which an earlier attempt may have sent. */
    public void commitRestored(Committable committable) throws IOException {
        if (!committable.batches().isEmpty()) {
            commit(
                    committable,
                    retries.call(() -> logOf(committable)
                            .position(committable.origin().writer(), committable.lastNumber(), retries.timeout())));
        }
    }

    /** For batches that come straight from the writer. */
    public void commitNew(Committable committable) throws IOException {
        Origin origin = committable.origin();
        Optional<String> task = WriterNames.taskPrefix(origin.writer());
        if (task.isEmpty()) {
            commit(committable, Position.START);
        } else {
            state.reportRepeated(
                    retries.call(() -> logOf(committable).sentByOthers(origin.writer(), task.get(), retries.timeout())),
                    Incident.Kind.RECOMPUTED,
                    origin.writer(),
                    "Flink lost the output of subtask " + origin.subtask() + " after its commit had begun, and"
                            + " computed it again with other batches. All of the new batches are inserted.");
            commitRestored(committable);
        }
        checkUnanswered(committable.progress().phase() == Progress.Phase.FINISHED ? Instant.MAX : state.now());
    }

    private CommitLog logOf(Committable committable) {
        return state.logOf(committable.origin().run(), committable.stateDatabase());
    }

    private void commit(Committable committable, Position position) throws IOException {
        long first = Math.max(committable.firstNumber(), position.committed() + 1);
        for (long number = first; number <= committable.lastNumber(); number++) {
            insert(committable, number, position);
        }
        if (first <= committable.lastNumber()) {
            state.record(logOf(committable), log -> log.committed(committable.origin(), committable.lastNumber()));
        }
        for (Batch batch : committable.batches()) {
            if (batch.payload() instanceof Payload.Spilled file) {
                files.delete(file);
            }
        }
    }

    private void insert(Committable committable, long number, Position position) throws IOException {
        Batch batch = inserter.inPresentTable(committable.batches().get((int) (number - committable.firstNumber())));
        byte[] bytes = batch.payload() instanceof Payload.Spilled file
                ? files.read(file)
                : ((Payload.InMemory) batch.payload()).bytes();
        BatchJournal journal = new BatchJournal(committable, number, batch);
        Optional<Attempt> earlier = position.next().filter(attempt -> number == position.committed() + 1);
        if (!position.current()
                || committable.origin().sealedAt().plus(CommitLog.RETENTION).isBefore(state.now())) {
            journal.report(
                    Incident.Kind.BATCH_IN_DOUBT,
                    committable.token(number),
                    describe(batch)
                            + " is sent after a restore, and dayclose_commits cannot show whether it had been stored: no replica of it caught up, or its records have expired.");
            earlier = earlier.or(
                    () -> Optional.of(Attempt.whole(committable.origin().sealedAt())));
        }
        inserter.insert(batch, bytes, committable.token(number), earlier, journal);
    }

    /** A proxy may deliver a request although it closed the connection, for as long as the retry horizon. */
    private void checkUnanswered(Instant now) {
        while (!unanswered.isEmpty() && unanswered.get(0).until().isBefore(now)) {
            Unanswered request = unanswered.remove(0);
            retries.call(() -> inserter.whyForgotten(request.batch(), request.attempt()))
                    .ifPresent(why -> state.report(
                            Incident.Kind.BATCH_IN_DOUBT,
                            request.token(),
                            request.batch().days(),
                            describe(request.batch())
                                    + " was sent again, and its first request, which got no answer, may have reached the server when its token had been forgotten: "
                                    + why + "."));
        }
    }

    private static String describe(Batch batch) {
        return "A batch of " + batch.rows() + " rows for " + batch.table();
    }

    /** Keeps one batch's records in the commit log, and its incidents. */
    private final class BatchJournal implements Journal {
        private final Committable committable;
        private final long number;
        private final Batch batch;
        private boolean inDoubt;

        BatchJournal(Committable committable, long number, Batch batch) {
            this.committable = committable;
            this.number = number;
            this.batch = batch;
        }

        @Override
        public void sending(Attempt attempt) {
            state.record(logOf(committable), log -> log.sending(committable.origin(), number, attempt, batch.days()));
        }

        /** Asked after the insert, because a window can pass between the question and the insert. */
        @Override
        public void sentAgain(Attempt attempt) {
            inserter.whyNotRecognised(batch, attempt)
                    .ifPresent(why -> report(
                            Incident.Kind.BATCH_IN_DOUBT,
                            attempt.token(committable.token(number)),
                            describe(batch)
                                    + " may have been stored already, and was sent again when its token may not have been recognised: "
                                    + why + "."));
        }

        @Override
        public void mayArriveAgain(Attempt attempt) {
            if (!inDoubt) {
                unanswered.add(new Unanswered(
                        batch.with(new Payload.InMemory(new byte[0])),
                        attempt,
                        attempt.token(committable.token(number)),
                        state.now().plus(state.retryHorizon())));
            }
        }

        /** One incident names all days of the batch, so a second of its kind would add nothing. */
        @Override
        public void report(Incident.Kind kind, String token, String cause) {
            if (kind == Incident.Kind.SINGLE_REPLICA) {
                state.reportLasting(kind, batch.days(), cause);
            } else if (kind != Incident.Kind.BATCH_IN_DOUBT || !inDoubt) {
                state.report(kind, token, batch.days(), cause);
                inDoubt |= kind == Incident.Kind.BATCH_IN_DOUBT;
            }
        }
    }
}
