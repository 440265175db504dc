package dev.dayclose.internal.exactlyonce;

import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.BatchSender;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.commit.Retries;
import dev.dayclose.internal.sink.ForwardingSink;
import dev.dayclose.internal.sink.Guard;
import dev.dayclose.internal.sink.GuardOptions;
import dev.dayclose.internal.sink.RejectingWriter;
import dev.dayclose.internal.sink.SinkConnection;
import dev.dayclose.internal.sink.SinkShape;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.function.LongConsumer;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/**
 * Inserts each batch as soon as it is full or flushed, inside the same guard that wraps a user's sink. A retry has the
 * batch's token and counts once. A replay after a restart counts again.
 */
public final class AtLeastOnceSink<T> implements Sink<T> {
    private static final long serialVersionUID = 1;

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
        try (ClickHouse server = new ClickHouse(guard.subject().endpoint(), Duration.ofSeconds(30))) {
            return Starting.orClose(
                    context.getTaskInfo(),
                    server,
                    () -> starting.call(() -> new Writer<>(
                            new RowBatcher<>(
                                    options, server, context.metricGroup().addGroup("dayclose"), OutputDigest.none()),
                            BatchSender.open(server, guard.subject().endpoint(), connection.settings()),
                            new Retries(guard.pipeline(), options.commitTimeout()))));
        }
    }

    private record Writer<T>(RowBatcher<T> batcher, BatchSender sender, Retries retries) implements RejectingWriter<T> {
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
        }

        private void insert(Batch batch) {
            String token = "dayclose-" + UUID.randomUUID();
            retries.run(() -> sender.send(batch, ((Payload.InMemory) batch.payload()).bytes(), token));
        }

        @Override
        public void close() {
            sender.close();
        }
    }
}
