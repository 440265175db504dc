package dev.dayclose.internal.commit;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.commit.CommitLog;
import dev.dayclose.core.commit.History;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.sql.TableName;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports a restore from a checkpoint that is older than the last committed one. */
public record RestoreCheck(SinkState state) {
    private static final Logger LOG = LoggerFactory.getLogger(RestoreCheck.class);

    /** Also records that {@code run} continues the checkpoint, so that a later restore of it finds this run's commits. */
    public void check(String run, WriterState restored) {
        CommitLog earlier = state.logOf(restored.run(), restored.stateDatabase());
        boolean moved = !earlier.equals(state.log());
        if (!run.equals(restored.run())) {
            state.record(state.log(), log -> log.restored(run, restored.run(), state.now()));
        }
        if (moved) {
            leaveAddress(earlier, run, restored);
        }
        Set<String> details = new HashSet<>(Set.of(state.detail().toString()));
        if (!moved) {
            // Before a rename, the detail table was in the database that the checkpoint names.
            details.add(new TableName(restored.stateDatabase(), state.detail().table()).toString());
        }
        state.reportRepeated(
                state.retries()
                        .call(() -> history(earlier, restored))
                        .sentAfter(
                                restored.run(),
                                restored.checkpoint(),
                                state.retries().pipeline(),
                                details),
                Incident.Kind.OLDER_CHECKPOINT,
                run + "/" + restored.checkpoint(),
                "It was restored from checkpoint " + restored.checkpoint() + " of " + restored.takenAt()
                        + ", but later checkpoints had been committed, and their rows are written again.");
    }

    private void leaveAddress(CommitLog earlier, String run, WriterState restored) {
        try {
            state.record(earlier, log -> log.moved(run, restored.run(), state.database(), state.now()));
        } catch (ClickHouseException e) {
            if (e.code() != ClickHouseException.ACCESS_DENIED) {
                throw e;
            }
            LOG.warn(
                    "Pipeline {} may not write {}, so a later restore of a savepoint from that state database will not find its commits.",
                    state.retries().pipeline(),
                    earlier.name());
        }
    }

    /** Reads the checkpoint's log, the present one, and each to which a later submission has moved. */
    private History history(CommitLog earlier, WriterState restored) {
        Duration patience = state.retries().timeout();
        // A log that was dropped has been created again by now, but lacks the submission's rows.
        History history = new History(List.of(), earlier.knows(restored.run(), patience));
        Set<String> read = new HashSet<>();
        Set<String> known = new HashSet<>(List.of(earlier.name().database(), state.database()));
        while (!read.containsAll(known)) {
            for (String database : known) {
                if (read.add(database)) {
                    CommitLog log = state.logIn(database);
                    history = history.and(
                            log.exists() ? log.since(restored.takenAt(), patience) : new History(List.of(), false));
                }
            }
            known.addAll(history.databasesAfter(restored.run()));
        }
        return history;
    }
}
