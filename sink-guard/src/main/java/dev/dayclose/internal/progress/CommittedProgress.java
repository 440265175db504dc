package dev.dayclose.internal.progress;

import dev.dayclose.core.client.ServerClock;
import dev.dayclose.core.watermark.Mistake;
import dev.dayclose.core.watermark.Progress;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Publishes a committer's progress. A day is named as soon as it is about to be written, and the write watermark moves
 * only after the commit. Progress that changes no day waits for the publish interval.
 */
public final class CommittedProgress {
    private final Publisher publisher;
    private final ZoneId zone;
    private final Duration interval;
    private final ServerClock clock;
    private final Set<LocalDate> unpublishedDays = new HashSet<>();
    private Set<LocalDate> publishedDays = Set.of();
    private Progress.Basis basis;
    private @Nullable Instant watermark;
    private @Nullable Instant reached;
    private @Nullable Instant latestRow;
    private Map<Mistake.Kind, Instant> mistakes = Map.of();
    private long nextPublication;
    private boolean ended;

    public CommittedProgress(
            Publisher publisher, Progress.Basis basis, ZoneId zone, Duration interval, ServerClock clock) {
        this.publisher = publisher;
        this.basis = basis;
        this.zone = zone;
        this.interval = interval;
        this.clock = clock;
    }

    /** A backfill holds only the days that it has named, and its commit may take long. */
    public synchronized void aboutToWrite(Set<LocalDate> days) {
        unpublishedDays.addAll(days);
        if (!ended && !publishedDays.containsAll(days)) {
            publisher.offer(report(Progress.Phase.RUNNING));
        }
    }

    /** A restored write watermark may be that of another subtask, so only its days and how far it reached count. */
    public synchronized void restored(Progress progress) {
        unpublishedDays.addAll(progress.days());
        Instant other = progress.reached();
        if (other != null && (reached == null || other.isAfter(reached))) {
            reached = other;
            latestRow = progress.latestRow() == null ? latestRow : progress.latestRow();
        }
    }

    public synchronized void committed(Progress progress) throws InterruptedException {
        restored(progress);
        boolean changesADay = !Objects.equals(dayOf(watermark), dayOf(progress.watermark()));
        watermark = progress.watermark();
        basis = progress.basis();
        latestRow = progress.latestRow() == null ? latestRow : progress.latestRow();
        mistakes = progress.mistakes();
        if (progress.phase() == Progress.Phase.FINISHED) {
            ended = true;
            publisher.publishEnd(report(Progress.Phase.FINISHED));
        } else if (!ended && (changesADay || clock.millis() >= nextPublication)) {
            nextPublication = clock.millis() + interval.toMillis();
            publisher.offer(report(Progress.Phase.RUNNING));
        }
    }

    public synchronized void stop() {
        if (!ended) {
            ended = true;
            publisher.publishStop(report(Progress.Phase.STOPPED));
        }
    }

    private Progress report(Progress.Phase phase) {
        publishedDays = Set.copyOf(unpublishedDays);
        unpublishedDays.clear();
        return new Progress(phase, watermark, reached, publishedDays, basis, latestRow, mistakes);
    }

    private @Nullable LocalDate dayOf(@Nullable Instant instant) {
        return instant == null ? null : LocalDate.ofInstant(instant, zone);
    }
}
