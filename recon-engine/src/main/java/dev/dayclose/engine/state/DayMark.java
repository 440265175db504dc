package dev.dayclose.engine.state;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Reason;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;

/**
 * A fact about a day that outlasts a run.
 *
 * @param subject the detail table or the report that it is about
 * @param note empty once the mark is lifted
 */
public record DayMark(Kind kind, TableName subject, LocalDate day, String note, Instant at) implements Serializable {
    /** The notes of {@link Kind#SEEN}. */
    public static final String CLOSED = "closed";

    public static final String REOPENED = "reopened";

    /** What the mark says. */
    public enum Kind {
        /** The operator has frozen the day. The note is their reason. */
        FROZEN(false),
        /** An undo has frozen it. */
        UNDONE(false),
        /** A run has seen it closed. */
        SEEN(false),
        /** The note is a digest of the day's rows on all shards when none had a copy on another shard. */
        NO_COPIES(false),
        /** Some of its rows are gone or due. */
        EXPIRED(true),
        /** All its detail rows were gone. */
        EMPTIED(true),
        /** The report holds rows of another writer. */
        OTHER_WRITER(true),
        /** The last scan was stopped. */
        SLOW(true);

        private final boolean aboutAReport;

        Kind(boolean aboutAReport) {
            this.aboutAReport = aboutAReport;
        }

        public boolean isAboutAReport() {
            return aboutAReport;
        }

        /** Whether it is about all shards of a table, and not about one. */
        public boolean isForAllShards() {
            return !aboutAReport && this != SEEN;
        }
    }

    public DayMark lifted(Instant now) {
        return new DayMark(kind, subject, day, "", now);
    }

    public Reason reason() {
        return new Reason.Quoted(note);
    }
}
