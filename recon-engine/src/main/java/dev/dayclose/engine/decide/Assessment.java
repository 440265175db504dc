package dev.dayclose.engine.decide;

import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Origin;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.engine.task.Task;
import org.jspecify.annotations.Nullable;

/** What is known so far about a segment. */
public sealed interface Assessment {
    /** What a failure that ended the work means. */
    static Assessment of(RuntimeException failure) {
        return failure instanceof BlockedException blocked
                ? new Blocked(blocked.reason())
                : new Failed(new Reason.Quoted(String.valueOf(failure.getMessage())));
    }

    /** The same with a further reason, if it has one. */
    default Assessment and(Reason more) {
        return this instanceof Blocked blocked
                ? new Blocked(blocked.reason.and(more))
                : this instanceof Failed failed ? new Failed(failed.reason.and(more)) : this;
    }

    /** How the report differed from its truth, as far as that is known. */
    default Drift drift() {
        return Drift.NONE;
    }

    default @Nullable Origin origin() {
        return null;
    }

    record NotCompared() implements Assessment {}

    record OutOfTime() implements Assessment {}

    /** It cannot be compared, and no replay can change it for its reader. */
    record Unaffected(Reason reason) implements Assessment {}

    /** The schema or the servers allow no verdict. */
    record Blocked(Reason reason) implements Assessment {}

    record Failed(Reason reason) implements Assessment {}

    /**
     * A comparison, made now or taken from the segment's record.
     *
     * @param origin null unless it differs
     * @param byEarlierRun whether another run made it
     * @param repair what a repair has done for the columns that no comparison shows
     * @param heldUpstream why a report that feeds this one is held, or null
     */
    record Compared(
            Task task,
            Comparison comparison,
            @Nullable Origin origin,
            boolean byEarlierRun,
            UnseenColumns repair,
            @Nullable Reason heldUpstream)
            implements Assessment {
        public static Compared of(Task task, SegmentRecord stored, String run) {
            return new Compared(
                    task,
                    stored.comparison(),
                    stored.comparison().differs() ? stored.origin() : null,
                    !stored.run().equals(run),
                    stored.rebuilt() == null ? UnseenColumns.AS_WRITTEN : UnseenColumns.REWRITTEN,
                    null);
        }

        @Override
        public Drift drift() {
            return comparison.drift();
        }

        public ReportInfo report() {
            return task.report();
        }

        /** Whether the report is known to be right. Where a comparison cannot show a replay, only a repair tells that. */
        public boolean isRight() {
            return !comparison.differs()
                    && comparison.obstacle() == null
                    && repair != UnseenColumns.HALF_REWRITTEN
                    && (report().blindToReplays() == null || repair == UnseenColumns.REWRITTEN);
        }
    }

    /** The state of the columns that are not compared. */
    enum UnseenColumns {
        AS_WRITTEN,
        /** A repair began on them, and it is unknown how far it got. */
        HALF_REWRITTEN,
        /** A repair gave them their truth, and nothing was inserted since. */
        REWRITTEN
    }

    /** A repair has made it right, and that was verified on every replica. The drift is the one that readers saw before. */
    record Repaired(Drift drift, @Nullable Origin origin) implements Assessment {}
}
