package dev.dayclose.internal.sink;

import dev.dayclose.core.watermark.Progress;
import dev.dayclose.internal.progress.ProgressTracker;
import dev.dayclose.internal.progress.Publisher;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.LongConsumer;
import java.util.function.ToLongFunction;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.operators.ProcessingTimeService;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.metrics.Counter;

/**
 * Forwards everything to the wrapped writer, and publishes progress only straight after a flush that has had every row
 * acknowledged. All of it runs on the task's thread.
 */
final class GuardedWriter<T, S> implements StatefulSinkWriter<T, S>, CommittingSinkWriter<T, Object> {
    /** A savepoint looks like a checkpoint here, so the timer comes back when no other has followed for this long. */
    private static final Duration CHECKPOINTS_CEASED = Duration.ofMinutes(30);

    private final GuardOptions options;
    private final ToLongFunction<T> eventTime;
    private final boolean drains;
    private final SinkWriter<T> writer;
    private final Session session;
    private final Publisher publisher;
    private final ProgressTracker tracker;
    private final StartRecorder start;
    private final Counter lateRows;
    private final LongConsumer track = this::track;

    private long timerSilentUntil;
    private long nextPublication;
    private boolean inWriter;
    private boolean timerDue;
    private boolean ended;

    GuardedWriter(
            Guard<T> guard,
            SinkWriter<T> writer,
            Session session,
            Publisher publisher,
            ProgressTracker tracker,
            StartRecorder start,
            Counter lateRows) {
        this.options = guard.options();
        this.eventTime = guard.eventTime();
        this.drains = guard.shape().flush() == SinkShape.Flush.BY_DRAINING;
        this.writer = writer;
        this.session = session;
        this.publisher = publisher;
        this.tracker = tracker;
        this.start = start;
        this.lateRows = lateRows;
    }

    @Override
    public void write(T record, Context context) throws IOException, InterruptedException {
        session.throwIfFatal();
        inWriter = true;
        if (writer instanceof RejectingWriter<T> own) {
            own.writeOrReject(record, context, track);
        } else {
            track(eventTime.applyAsLong(record));
            writer.write(record, context);
        }
        inWriter = false;
        if (timerDue) {
            flushAndPublish();
        }
    }

    private void track(long eventMillis) {
        start.row(eventMillis);
        if (tracker.row(eventMillis)) {
            lateRows.inc();
        }
    }

    @Override
    public void writeWatermark(Watermark watermark) throws IOException, InterruptedException {
        inWriter = true;
        writer.writeWatermark(watermark);
        inWriter = false;
        long millis = watermark.getTimestamp();
        tracker.flinkWatermark(writer instanceof RejectingWriter<T> own ? own.instantOf(millis) : millis);
    }

    @Override
    public void flush(boolean endOfInput) throws IOException, InterruptedException {
        session.throwIfFatal();
        if (endOfInput) {
            finish();
            return;
        }
        long now = session.clock().millis();
        timerSilentUntil = now + CHECKPOINTS_CEASED.toMillis();
        if (tracker.changesADay() || now >= nextPublication) {
            flushAndPublish();
        } else {
            flushWriter(false);
        }
        start.checkpoint();
    }

    void startTimer(ProcessingTimeService timers) {
        Future<?> unused = timers.registerTimer(
                timers.getCurrentProcessingTime() + options.publishInterval().toMillis(), time -> {
                    if (ended) {
                        return;
                    }
                    session.throwIfFatal();
                    timerDue = session.clock().millis() >= timerSilentUntil;
                    // A buffering writer runs timers while it waits, with a row in hand that no flush would cover.
                    if (timerDue && !inWriter) {
                        flushAndPublish();
                    }
                    startTimer(timers);
                });
    }

    private void flushAndPublish() throws IOException, InterruptedException {
        flushWriter(drains);
        timerDue = false;
        nextPublication = session.clock().millis() + options.publishInterval().toMillis();
        publisher.offer(tracker.acknowledged(Progress.Phase.RUNNING));
    }

    private void flushWriter(boolean everything) throws IOException, InterruptedException {
        inWriter = true;
        writer.flush(everything);
        inWriter = false;
    }

    private void finish() throws IOException, InterruptedException {
        flushWriter(true);
        ended = true;
        start.checkpoint();
        start.end();
        publisher.publishEnd(tracker.acknowledged(Progress.Phase.FINISHED));
    }

    // Flink calls this only if the wrapped sink has writer state, and then S is its type.
    @SuppressWarnings("unchecked")
    @Override
    public List<S> snapshotState(long checkpointId) throws IOException {
        return ((StatefulSinkWriter<T, S>) writer).snapshotState(checkpointId);
    }

    @Override
    public Collection<Object> prepareCommit() throws IOException, InterruptedException {
        return writer instanceof CommittingSinkWriter<?, ?> committing
                ? List.copyOf(committing.prepareCommit())
                : List.of();
    }

    @Override
    public void close() throws Exception {
        try (session) {
            try {
                writer.close();
            } finally {
                publishStop();
            }
        }
    }

    /** Closing may have written rows. */
    private void publishStop() {
        if (!ended) {
            ended = true;
            start.end();
            publisher.publishStop(tracker.stopped());
        }
    }
}
