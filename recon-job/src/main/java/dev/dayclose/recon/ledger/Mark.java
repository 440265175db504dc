package dev.dayclose.recon.ledger;

import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;

/**
 * A fact about a day that outlasts a run.
 *
 * @param report the report that it is about; empty for all
 * @param note empty once the mark is lifted
 */
public record Mark(Kind kind, String report, LocalDate day, String note, Instant at) implements Serializable {
    public static final String CLOSED = "closed";
    public static final String REOPENED = "reopened";

    /** What the note says. */
    public enum Kind {
        /** The operator's reason. */
        FROZEN,
        /** Why the rows are gone. */
        EXPIRED,
        /** {@link Mark#CLOSED} or {@link Mark#REOPENED}. */
        SEEN
    }

    public Mark lifted(Instant now) {
        return new Mark(kind, report, day, "", now);
    }
}
