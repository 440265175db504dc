package dev.dayclose.engine.result;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Brake;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Wording;
import java.io.Serializable;
import java.time.LocalDate;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * The outcome for one day of one report.
 *
 * @param cause null without drift
 * @param notCompared the report's columns that cannot promise equality
 * @param shards each shard's own result, by its number; empty unless the day was judged shard by shard
 */
public record DayResult(
        TableName report,
        LocalDate day,
        Outcome outcome,
        Drift drift,
        @Nullable Reason why,
        @Nullable Cause cause,
        List<String> notCompared,
        int exitCode,
        SortedMap<Integer, DayResult> shards)
        implements Serializable {
    /** By report, then by day. */
    public static final Comparator<DayResult> ORDER =
            Comparator.comparing((DayResult result) -> result.report.toString()).thenComparing(DayResult::day);

    public DayResult(
            TableName report,
            LocalDate day,
            Outcome outcome,
            Drift drift,
            @Nullable Reason why,
            @Nullable Cause cause,
            List<String> notCompared,
            int exitCode) {
        this(report, day, outcome, drift, why, cause, notCompared, exitCode, Collections.emptySortedMap());
    }

    /** The reason in words. */
    public @Nullable String reason() {
        return why == null ? null : Wording.of(why);
    }

    public boolean isHeld() {
        return outcome == Outcome.HELD;
    }

    public boolean isRebuilt() {
        return outcome == Outcome.REBUILT;
    }

    /** One result for a day whose rows lie in two partitions of the report. */
    public DayResult and(DayResult other) {
        DayResult worse = outcome.compareTo(other.outcome) >= 0 ? this : other;
        Reason reason = worse.why;
        if (!worse.isRebuilt() && (isRebuilt() || other.isRebuilt())) {
            reason = reason == null
                    ? Brake.PARTLY_REBUILT.with()
                    : Brake.PARTLY_REBUILT.with().and(reason);
        }
        Cause first = worse.cause != null ? worse.cause : cause != null ? cause : other.cause;
        return new DayResult(
                report,
                day,
                worse.outcome,
                drift.plus(other.drift),
                reason,
                first,
                notCompared,
                Math.max(exitCode, other.exitCode));
    }
}
