package dev.dayclose.internal.sink;

import dev.dayclose.core.start.StartStore;
import dev.dayclose.internal.progress.ProgressTracker;
import java.io.IOException;
import java.io.Serializable;
import java.time.Instant;
import java.util.function.ToLongFunction;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.SupplierWithException;

/** Starts one subtask: the checks, then the withdrawal of its old write watermark, and only then the wrapped writer. */
public record Guard<T>(GuardOptions options, TimeOf<T> eventTime, SinkConnection connection, SinkShape shape)
        implements Serializable {

    /** A record's event time in epoch milliseconds. */
    public interface TimeOf<T> extends ToLongFunction<T>, Serializable {}

    <S> GuardedWriter<T, S> start(WriterInitContext context, SupplierWithException<SinkWriter<T>, IOException> opener)
            throws IOException {
        Session session = new Session(options, connection, shape, context);
        try {
            Startup.Result started = new Startup(options, session, context, context.metricGroup()).run();
            // A buffering writer may send its restored rows as soon as it exists.
            SinkWriter<T> writer = opener.get();
            ProgressTracker tracker =
                    new ProgressTracker(options.policy(), started.basis(), started.zone(), session.clock()::millis);
            MetricGroup metrics = context.metricGroup().addGroup("dayclose");
            GuardMetrics.register(metrics, session, started);
            GuardedWriter<T, S> guarded = new GuardedWriter<>(
                    this,
                    writer,
                    session,
                    started.publisher(),
                    tracker,
                    new StartRecorder(
                            new StartStore(session.state()),
                            options.hasTime() ? session.publishing() : skipped -> {},
                            options.pipeline(),
                            context,
                            Instant.ofEpochMilli(session.clock().millis())),
                    metrics.counter("lateRows"));
            session.started();
            guarded.startTimer(context.getProcessingTimeService());
            session.checkPeriodically(started.publisher());
            return guarded;
        } catch (IOException | RuntimeException e) {
            IOUtils.closeQuietly(session);
            throw e;
        }
    }
}
