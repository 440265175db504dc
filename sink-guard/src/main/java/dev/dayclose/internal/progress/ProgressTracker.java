package dev.dayclose.internal.progress;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.watermark.Mistake;
import dev.dayclose.core.watermark.Progress;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides one subtask's write watermark. Its answers hold for the rows that it has been shown, so the caller asks only
 * once those are acknowledged. It has a fixed size, allocates nothing for a row, and is for one thread.
 */
public final class ProgressTracker {
    private static final long NONE = Long.MIN_VALUE;

    /** A time further ahead of the server's clock is a mistake, and must not stand for progress. */
    private static final long PLAUSIBLY_AHEAD = Duration.ofHours(1).toMillis();

    private final WatermarkPolicy policy;
    private final LongSupplier clock;
    private final DayIndex index;
    private final BitSet written = new BitSet(DayIndex.DAYS);
    private Set<LocalDate> lastDays = Set.of();

    private long plausibleUntil;
    private long greatestEvent = NONE;
    private long lastImplausibleEvent = NONE;
    private long flinkWatermark = NONE;
    private Progress.Basis basis;
    private long implausibleFlinkWatermark = NONE;
    private boolean active;
    private long lastActive;
    private long vouched = NONE;
    private long reached = NONE;
    private long latestRow = NONE;

    /** The basis is that of the pipeline's earlier attempts. The clock is the server's, in epoch milliseconds. */
    public ProgressTracker(@Nullable WatermarkPolicy policy, Progress.Basis basis, ZoneId zone, LongSupplier clock) {
        this.basis = basis;
        this.policy = policy == null ? new WatermarkPolicy(null, null) : policy;
        this.clock = clock;
        this.index = new DayIndex(zone);
        this.lastActive = clock.getAsLong();
        this.plausibleUntil = lastActive + PLAUSIBLY_AHEAD;
    }

    /** Notes a row, and tells whether it is late: behind a write watermark that has been given out. */
    public boolean row(long eventMillis) {
        active = true;
        int day = index.dayOf(eventMillis);
        if (day != DayIndex.NONE) {
            written.set(day);
            if (eventMillis > greatestEvent && isPlausible(eventMillis)) {
                greatestEvent = eventMillis;
            }
        }
        if (greatestEvent == NONE && eventMillis >= 0) {
            lastImplausibleEvent = eventMillis;
        }
        return eventMillis < vouched;
    }

    /** Notes a Flink watermark. The one that ends the input is no event time, and is passed over. */
    public void flinkWatermark(long millis) {
        if (millis == Long.MAX_VALUE || millis < 0) {
            return;
        }
        active = true;
        implausibleFlinkWatermark = isPlausible(millis) ? NONE : millis;
        if (implausibleFlinkWatermark == NONE) {
            flinkWatermark = millis;
            basis = Progress.Basis.FLINK_WATERMARKS;
        }
    }

    private boolean isPlausible(long millis) {
        if (millis > plausibleUntil) {
            plausibleUntil = clock.getAsLong() + PLAUSIBLY_AHEAD;
        }
        return millis <= plausibleUntil;
    }

    /** Whether publishing now would tell of another day than the last publication did. */
    public boolean changesADay() {
        return index.dayOf(candidate()) != index.dayOf(vouched) || !lastDays.containsAll(days());
    }

    /** Call when every row so far is acknowledged. */
    public Progress acknowledged(Progress.Phase phase) {
        vouched = candidate();
        reached = Math.max(greatestEvent, flinkWatermark);
        latestRow = greatestEvent == NONE ? lastImplausibleEvent : greatestEvent;
        return report(phase);
    }

    /** Vouches for nothing new, but tells of the days that may have been written. */
    public Progress stopped() {
        return report(Progress.Phase.STOPPED);
    }

    private Progress report(Progress.Phase phase) {
        lastDays = days();
        written.clear();
        Map<Mistake.Kind, Instant> mistakes = implausibleFlinkWatermark != NONE && policy.lateness() == null
                ? Map.of(Mistake.Kind.FUTURE_WATERMARK, Instant.ofEpochMilli(implausibleFlinkWatermark))
                : Map.of();
        return new Progress(phase, instant(vouched), instant(reached), lastDays, basis, instant(latestRow), mistakes);
    }

    private long candidate() {
        long now = clock.getAsLong();
        if (active) {
            active = false;
            lastActive = now;
        }
        long watermark = flinkWatermark;
        Duration lateness = policy.lateness();
        if (lateness != null
                && greatestEvent != NONE
                && (basis == Progress.Basis.EVENT_TIMES || implausibleFlinkWatermark != NONE)) {
            watermark = Math.max(watermark, greatestEvent - lateness.toMillis());
        }
        Duration idle = policy.idleTimeout();
        if (idle != null && now - lastActive >= idle.toMillis()) {
            watermark =
                    Math.max(watermark, now - Math.max(idle.toMillis(), lateness == null ? 0 : lateness.toMillis()));
        }
        return Math.min(watermark, now);
    }

    private Set<LocalDate> days() {
        return written.stream().mapToObj(LocalDate::ofEpochDay).collect(toSet());
    }

    private static @Nullable Instant instant(long millis) {
        return millis == NONE ? null : Instant.ofEpochMilli(Math.max(0, millis));
    }
}
