package dev.dayclose.internal.exactlyonce;

import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.batch.Retries;
import dev.dayclose.internal.delivery.Inserter;
import dev.dayclose.internal.shared.ColumnChanges;
import dev.dayclose.internal.sink.ForwardingSink;
import dev.dayclose.internal.sink.Guard;
import dev.dayclose.internal.sink.GuardOptions;
import dev.dayclose.internal.sink.RejectingWriter;
import dev.dayclose.internal.sink.Session;
import dev.dayclose.internal.sink.SinkConnection;
import dev.dayclose.internal.sink.SinkShape;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import java.util.function.LongConsumer;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.MetricGroup;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Inserts each batch as soon as it is full or flushed, inside the same guard that wraps a user's sink. A retry has the
 * batch's token and counts once. A replay after a restart counts again.
 */
public final class AtLeastOnceSink<T> implements Sink<T> {
    private static final long serialVersionUID = 1;
    private static final Logger LOG = LoggerFactory.getLogger(AtLeastOnceSink.class);

    private final RowOptions<T> options;
    private final SinkConnection connection;

    private AtLeastOnceSink(RowOptions<T> options, SinkConnection connection) {
        this.options = options;
        this.connection = connection;
    }

    public static <T> Sink<T> guarded(RowOptions<T> options) {
        SinkConnection connection = new SinkConnection(options.guard().subject());
        return ForwardingSink.wrap(
                new AtLeastOnceSink<>(options, connection),
                new Guard<>(options.guard(), options.eventTime(), connection, SinkShape.OWN_INSERTS));
    }

    @Override
    public SinkWriter<T> createWriter(WriterInitContext context) throws IOException {
        GuardOptions guard = options.guard();
        Retries starting = new Retries(guard.pipeline(), guard.startupTimeout());
        Session session = Session.forOwnInserts(guard, context);
        MetricGroup metrics = context.metricGroup().addGroup("dayclose");
        return Starting.orClose(context.getTaskInfo(), session, () -> {
            starting.run(() -> session.clock().set(session.startup().now()));
            Writer<T> writer = new Writer<>(
                    session,
                    starting.call(() -> new RowBatcher<>(options, session.startup(), metrics, OutputDigest.none())),
                    Starting.inserter(options, session, connection.settings(), metrics),
                    new ColumnChanges(session.shared()));
            session.started();
            return writer;
        });
    }

    private record Writer<T>(Session session, RowBatcher<T> batcher, Inserter inserter, ColumnChanges columnChanges)
            implements RejectingWriter<T> {
        @Override
        public void write(T record, Context context) throws IOException {
            writeOrReject(record, context, eventTime -> {});
        }

        @Override
        public void writeOrReject(T record, Context context, LongConsumer accepted) throws IOException {
            long eventTime = batcher.add(record, this::insert);
            if (eventTime != RowBatcher.NOT_WRITTEN) {
                batcher.watermarks().observe(eventTime, context.timestamp());
                accepted.accept(eventTime);
            }
        }

        @Override
        public long instantOf(long watermark) {
            return batcher.watermarks().instantOf(watermark);
        }

        @Override
        public void flush(boolean endOfInput) throws IOException {
            batcher.flush(this::insert);
            if (columnChanges.poll()) {
                batcher.readColumnsAgain(this::insert);
            }
        }

        private void insert(Batch batch) {
            String token = "dayclose-" + UUID.randomUUID();
            inserter.insert(
                    batch,
                    ((Payload.InMemory) batch.payload()).bytes(),
                    token,
                    Optional.empty(),
                    (kind, id, cause) -> LOG.warn("[{}] {}", kind.label(), cause));
        }

        @Override
        public void close() {
            try (session) {
                inserter.close();
            }
        }
    }
}
