package dev.dayclose.core.watermark;

import dev.dayclose.core.sql.Labelled;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one subtask has had acknowledged.
 *
 * @param watermark null while it cannot vouch for any time
 * @param reached the last real event time that it got to, which is all that counts once the pipeline is finished
 * @param days the days written since its last publication
 * @param latestRow the event time of its latest acknowledged row, which the table must confirm; null if it had none
 * @param mistakes what it has found wrong, each with the time that shows it
 */
public record Progress(
        Phase phase,
        @Nullable Instant watermark,
        @Nullable Instant reached,
        Set<LocalDate> days,
        Basis basis,
        @Nullable Instant latestRow,
        Map<Mistake.Kind, Instant> mistakes) {

    public Progress(
            Phase phase, @Nullable Instant watermark, @Nullable Instant reached, Set<LocalDate> days, Basis basis) {
        this(phase, watermark, reached, days, basis, null, Map.of());
    }
    /** Sent before the first row, to withdraw what an earlier attempt published. */
    public static Progress started(Basis basis) {
        return new Progress(Phase.RUNNING, null, null, Set.of(), basis);
    }

    /** Whether the pipeline is known to have Flink watermarks. Once it is, their absence means a stalled source. */
    public enum Basis {
        EVENT_TIMES,
        FLINK_WATERMARKS
    }

    /** Where a subtask is in its life. */
    public enum Phase implements Labelled {
        RUNNING,
        STOPPED,
        FINISHED;
    }

    /** This progress, standing in for an earlier one that was never published. */
    public Progress including(Progress earlier) {
        Set<LocalDate> all = new HashSet<>(days);
        all.addAll(earlier.days);
        return new Progress(phase, watermark, reached, all, basis, latestRow, mistakes);
    }

    /** This progress, going no further than an earlier one. */
    public Progress heldAt(Progress earlier) {
        return new Progress(phase, earlier.watermark, earlier.reached, days, basis, latestRow, mistakes);
    }

    public Progress with(Mistake.Kind mistake, Instant time) {
        Map<Mistake.Kind, Instant> all = new HashMap<>(mistakes);
        all.put(mistake, time);
        return new Progress(phase, watermark, reached, days, basis, latestRow, all);
    }
}
