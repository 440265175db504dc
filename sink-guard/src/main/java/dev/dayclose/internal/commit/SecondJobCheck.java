package dev.dayclose.internal.commit;

import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.LogRow;
import dev.dayclose.core.commit.SentDays;
import dev.dayclose.core.watermark.Progress;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Reports that a restored job writes beside another that continues the same checkpoint, or beside the job that took it.
 * Both have then read the same rows. Each looks after it has recorded its own batches, so the later of two sees the other.
 */
public final class SecondJobCheck {
    private final SinkState state;
    private final Duration interval;
    private final Set<LocalDate> checkedDays = new HashSet<>();
    private Instant due = Instant.MIN;
    private boolean unchecked;
    private List<LocalDate> reported = List.of();
    private boolean hasReported;

    public SecondJobCheck(SinkState state, Duration interval) {
        this.state = state;
        this.interval = interval;
    }

    /** Looks after the first batches, after those of a new day, at the end of input, and otherwise once in the interval. */
    public void afterCommit(Committable committable) {
        unchecked |= !committable.batches().isEmpty();
        boolean newDay = checkedDays.addAll(committable.progress().days());
        if (unchecked
                && (newDay || state.now().isAfter(due) || committable.progress().phase() == Progress.Phase.FINISHED)) {
            String run = committable.origin().run();
            state.retries()
                    .call(() -> state.log().restoreOf(run, SinkState.BRIEF_WAIT))
                    .ifPresent(restore -> check(run, restore));
            unchecked = false;
            due = state.now().plus(interval);
        }
    }

    private void check(String run, LogRow restore) {
        SentDays sent = state.retries()
                .call(() -> state.log().since(restore.origin().sealedAt(), SinkState.BRIEF_WAIT))
                .sentBeside(run, restore.restoredFrom(), state.detail().toString());
        if (sent.any() && (!hasReported || !sent.days().equals(reported))) {
            state.report(
                    Incident.Kind.SECOND_JOB,
                    run,
                    sent.days(),
                    "Another job that continues the same checkpoint or savepoint has written the table since this one was restored. Stop one of them.");
            reported = sent.days();
            hasReported = true;
        }
    }
}
