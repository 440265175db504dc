package dev.dayclose.core.commit;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.sql.Labelled;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;

/**
 * An event after which rows of an exactly-once pipeline may count twice, or have only one copy.
 *
 * @param id the same for every report of one event
 * @param at the server's clock when it was noticed
 * @param days the days of those rows, in order
 * @param cause one sentence that says what happened
 */
public record Incident(String pipeline, Kind kind, String id, Instant at, List<LocalDate> days, String cause)
        implements Serializable {
    private static final int DAYS_NAMED = 40;

    /** What happened. The labels are stored, so they never change. */
    public enum Kind implements Labelled {
        /** A batch was sent again when ClickHouse may no longer have recognised it. */
        BATCH_IN_DOUBT,
        /** The job was restored from a checkpoint older than the last committed one. */
        OLDER_CHECKPOINT,
        /** In BATCH mode, Flink computed rows again that had been partly committed, and they came out differently. */
        RECOMPUTED,
        /** One of the last two cannot be ruled out, because the commit log could not be read whole. */
        UNVERIFIED_RESTORE,
        /** Another job that continues the same checkpoint writes the table too. */
        SECOND_JOB,
        /** A batch was written again, because the replica that may have had its only copy was lost. */
        REPLICA_LOST,
        /** Batches were committed although no second replica had taken them. */
        SINGLE_REPLICA;

        public boolean mayCountTwice() {
            return this != SINGLE_REPLICA;
        }
    }

    /** The whole incident in words, for the log and for {@code status}. */
    public String sentence() {
        String named = days.stream().limit(DAYS_NAMED).map(LocalDate::toString).collect(joining(", "));
        String more = days.size() > DAYS_NAMED
                ? " and " + (days.size() - DAYS_NAMED) + " more days up to " + days.get(days.size() - 1)
                : "";
        return "Pipeline " + pipeline + " [" + kind.label() + "]: " + cause + " Rows "
                + (days.isEmpty()
                        ? kind == Kind.UNVERIFIED_RESTORE ? "of any day" : "without a day"
                        : "of " + named + more)
                + (kind.mayCountTwice()
                        ? " may count twice."
                        : " are lost if that replica is lost before another has fetched them.");
    }
}
