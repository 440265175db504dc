package dev.dayclose.engine.close;

import dev.dayclose.core.time.Days;
import dev.dayclose.core.watermark.Watermarks;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Timing;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which days of one detail table are closed, at one instant of the server's clock.
 *
 * @param seenWrites the last write to each day that the server itself shows, whoever made it
 * @param closeAfter how long after its end a day closes unless a pipeline is behind; null if only write watermarks close days
 */
public record ClosedDays(
        Days days,
        Watermarks watermarks,
        Map<LocalDate, Instant> seenWrites,
        Duration settle,
        @Nullable Duration closeAfter,
        Instant now)
        implements Serializable {
    /** Whether anything can close a day. */
    public boolean canClose() {
        return closeAfter != null || !watermarks.isEmpty();
    }

    public Optional<Instant> lastWrite(LocalDate day) {
        return Stream.concat(watermarks.lastWrite(day).stream(), Stream.ofNullable(seenWrites.get(day)))
                .max(Comparator.naturalOrder());
    }

    /** Empty if the day is closed. */
    public Optional<Reason> whyOpen(LocalDate day) {
        Instant end = days.end(day);
        if (now.isBefore(end)) {
            return Optional.of(Timing.NOT_ENDED.with(end));
        }
        if (now.isBefore(earliestClose(day))) {
            return Optional.of(Timing.BEFORE_CLOSE_AFTER.with(earliestClose(day)));
        }
        return watermarks
                .whyOpen(day, end)
                .filter(any -> closeAfter == null || watermarks.isHeldOpen(day, end))
                .<Reason>map(Reason.Quoted::new)
                .or(() -> lastWrite(day)
                        .filter(write -> !settle.isZero() && write.plus(settle).isAfter(now))
                        .map(write -> Timing.NOT_SETTLED.with(
                                write.truncatedTo(ChronoUnit.SECONDS),
                                write.plus(settle).truncatedTo(ChronoUnit.SECONDS))));
    }

    public Instant earliestClose(LocalDate day) {
        return days.end(day).plus(closeAfter == null ? Duration.ZERO : closeAfter);
    }

    public boolean isClosed(LocalDate day) {
        return whyOpen(day).isEmpty();
    }

    public LocalDate today() {
        return days.dayOf(now);
    }
}
