package dev.dayclose.core.watermark;

import dev.dayclose.core.sql.Labelled;
import java.io.Serializable;
import java.time.Instant;

/**
 * A mistake in how a pipeline is set up, which keeps its days from closing as they should.
 *
 * @param time the event time or the Flink watermark that shows it; for a shared name, when the jobs were last seen
 */
public record Mistake(String pipeline, Kind kind, Instant time) implements Serializable {
    private static final Instant END_OF_JANUARY_1970 = Instant.parse("1970-02-01T00:00:00Z");

    /** What is wrong. The labels are stored, so they never change. */
    public enum Kind implements Labelled {
        /** The table has no row where the sink's event time says that it wrote one. */
        EVENT_TIME_MISMATCH,
        /** Flink's watermark has jumped far ahead of the clock, and the sink may follow nothing else. */
        FUTURE_WATERMARK,
        /** Two sinks publish under one name at the same time. */
        SHARED_PIPELINE_NAME;
    }

    /** The mistake with its code, for the log and for {@code status}. */
    public String sentence() {
        return "[" + kind.label() + "] " + explanation();
    }

    public String explanation() {
        return switch (kind) {
            case EVENT_TIME_MISMATCH ->
                "Pipeline " + pipeline + " wrote a row with the event time " + time
                        + ", but the table has no row at that time, so the pipeline closes no further day. "
                        + (time.isBefore(END_OF_JANUARY_1970)
                                ? "The event time looks like seconds: give setEventTime epoch milliseconds."
                                : "Give setEventTime the table's time column in epoch milliseconds, and make sure that the sink writes this table.");
            case FUTURE_WATERMARK ->
                "Pipeline " + pipeline + " got the Flink watermark " + time
                        + ", probably from one row with a wrong date. A Flink watermark never goes back, so the pipeline closes no further day. Keep such times out of the WatermarkStrategy, and restart the job.";
            case SHARED_PIPELINE_NAME ->
                "Two or more sinks write under the pipeline name " + pipeline
                        + ", and its days wait for the slowest. Give each its own name; in SQL, join two INSERTs into one table with UNION ALL. A sink that is gone holds days for an hour, or until you run: dayclose retire --pipeline "
                        + Watermarks.shellWord(pipeline);
        };
    }
}
