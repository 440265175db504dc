package dev.dayclose.internal.progress;

import dev.dayclose.core.client.ServerClock;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.core.watermark.Mistake;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.core.watermark.Subtask;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.core.watermark.Watermarks;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes one subtask's progress on another thread, so that a slow or failing insert never holds up ingest. Only the
 * newest progress waits, and it takes over the days of any that was not published.
 */
public final class Publisher {
    private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);
    private static final Duration PATIENCE_AT_END = Duration.ofSeconds(30);
    private static final Duration PATIENCE_AT_STOP = Duration.ofSeconds(3);

    private final @Nullable WatermarkStore store;
    private final Subtask subtask;
    private final ServerClock clock;
    private final ExecutorService thread;
    private final UnaryOperator<Progress> confirmation;
    private final Set<Mistake.Kind> mistakes = ConcurrentHashMap.newKeySet();
    private final AtomicLong failures = new AtomicLong();
    private volatile @Nullable Instant published;
    private @Nullable Progress waiting;
    private boolean scheduled;
    private long version;

    /**
     * @param store null for a sink without an event time, which publishes nothing
     * @param confirmation runs before each publication, and gives the progress that may be published
     */
    public Publisher(
            @Nullable WatermarkStore store,
            Subtask subtask,
            ServerClock clock,
            UnaryOperator<Progress> confirmation,
            ExecutorService thread) {
        this.store = store;
        this.subtask = subtask;
        this.clock = clock;
        this.version = subtask.startVersion();
        this.confirmation = confirmation;
        this.thread = thread;
    }

    /** Returns at once. After a failure, the next call tries again. */
    public synchronized void offer(Progress progress) {
        hold(progress);
        if (!scheduled) {
            scheduled = true;
            thread.execute(this::sendWaiting);
        }
    }

    /** Waits for the last publication of a subtask that has written all its rows. */
    public void publishEnd(Progress progress) throws InterruptedException {
        if (!publish(progress, PATIENCE_AT_END)) {
            LOG.error(
                    "Pipeline {} has written all its rows but could not publish its end, so it still holds days open."
                            + " Release them with: dayclose retire",
                    subtask.pipeline());
        }
    }

    /** Waits briefly, also on a thread that cancelling has interrupted. */
    public void publishStop(Progress progress) {
        boolean interrupted = Thread.interrupted();
        try {
            publish(progress, PATIENCE_AT_STOP);
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Tries until it is published or the time is up, and tells which. */
    private boolean publish(Progress progress, Duration patience) throws InterruptedException {
        hold(progress);
        Future<Boolean> sent =
                thread.submit(() -> RetryPolicy.within(patience).until(Clock.MONOTONIC, this::sendWaiting));
        try {
            return sent.get(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException e) {
            return false;
        } finally {
            sent.cancel(true);
        }
    }

    /** One attempt on the caller's thread, which gets the failure. */
    public void publishOnce(Progress progress) {
        send(progress, hold(progress));
    }

    private synchronized long hold(Progress progress) {
        waiting = waiting == null ? progress : progress.including(waiting);
        version = Math.max(version + 1, clock.micros());
        return version;
    }

    private boolean sendWaiting() {
        Progress progress;
        long itsVersion;
        synchronized (this) {
            scheduled = false;
            progress = waiting;
            itsVersion = version;
        }
        try {
            if (progress != null) {
                send(progress, itsVersion);
            }
            return true;
        } catch (RuntimeException e) {
            LOG.warn(
                    "Pipeline {} could not publish its write watermark. Ingest goes on, and its days stay open: {}",
                    subtask.pipeline(),
                    e.getMessage());
            return false;
        }
    }

    private void send(Progress progress, long itsVersion) {
        if (store == null) {
            return;
        }
        try {
            Progress confirmed = confirmation.apply(progress);
            for (Mistake.Kind kind : List.of(Mistake.Kind.EVENT_TIME_MISMATCH, Mistake.Kind.FUTURE_WATERMARK)) {
                note(
                        kind,
                        Optional.ofNullable(confirmed.mistakes().get(kind))
                                .map(time -> new Mistake(subtask.pipeline(), kind, time)));
            }
            store.publish(subtask, confirmed, itsVersion);
            published = confirmed.watermark();
        } catch (RuntimeException e) {
            failures.incrementAndGet();
            throw e;
        }
        synchronized (this) {
            if (version == itsVersion) {
                waiting = null;
            }
        }
    }

    /** Only the stored rows show another sink under this pipeline's name. */
    public void noteSharedName(Watermarks stored) {
        note(
                Mistake.Kind.SHARED_PIPELINE_NAME,
                stored.mistakes().stream()
                        .filter(mistake -> mistake.kind() == Mistake.Kind.SHARED_PIPELINE_NAME
                                && mistake.pipeline().equals(subtask.pipeline()))
                        .findFirst());
    }

    private void note(Mistake.Kind kind, Optional<Mistake> found) {
        if (found.isPresent() && mistakes.add(kind)) {
            LOG.error("{}", found.get().sentence());
        } else if (found.isEmpty() && mistakes.remove(kind)) {
            LOG.info("Pipeline {} no longer has the problem {}.", subtask.pipeline(), kind.label());
        }
    }

    public boolean has(Mistake.Kind mistake) {
        return mistakes.contains(mistake);
    }

    /** The write watermark that ClickHouse has last taken. */
    public Optional<Instant> published() {
        return Optional.ofNullable(published);
    }

    public long failures() {
        return failures.get();
    }
}
