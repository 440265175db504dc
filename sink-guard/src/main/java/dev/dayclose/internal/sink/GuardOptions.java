package dev.dayclose.internal.sink;

import dev.dayclose.core.check.Subject;
import dev.dayclose.internal.progress.WatermarkPolicy;
import java.io.Serializable;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The builder's options, validated.
 *
 * @param build differs for each built sink, and survives failovers with the job graph
 * @param policy null for a sink without an event time, which publishes no write watermark
 */
public record GuardOptions(
        Subject subject,
        String pipeline,
        boolean backfill,
        String build,
        @Nullable WatermarkPolicy policy,
        Duration publishInterval,
        Duration checkInterval,
        Duration startupTimeout)
        implements Serializable {

    public boolean hasTime() {
        return policy != null;
    }

    /** Tells one submission of the pipeline from the next. */
    public String run(String jobId) {
        return jobId + "/" + build;
    }
}
