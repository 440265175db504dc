package dev.dayclose.engine.result;

import dev.dayclose.core.sql.Labelled;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Wording;
import java.io.Serializable;

/**
 * Why one day of one report drifted, as it is shown.
 *
 * @param span the event time that the drifted keys lie in: whole hours if the report's key has a time of day, else days
 */
public record Cause(Kind kind, Span span, Reason evidence) implements Serializable {
    /** The labels are stored and printed, so they never change. */
    public enum Kind implements Labelled {
        REPLAY,
        BATCH_IN_DOUBT,
        NEW_VERSIONS,
        /** Copies or new versions that no recorded restart accounts for. */
        COPIES,
        MISSED_ROWS,
        /** The detail table has lost rows. */
        DELETION,
        VIEW_CHANGE,
        OTHER_WRITER,
        UNKNOWN;
    }

    public String sentence() {
        return Wording.of(evidence);
    }
}
