package dev.dayclose.internal.sink;

import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.flink.api.connector.sink2.SinkWriter;

/** A writer that may send a record to a dead-letter table. Such a record must not move the write watermark. */
public interface RejectingWriter<T> extends SinkWriter<T> {
    /** Writes the record, and passes on its event time unless it was rejected. */
    void writeOrReject(T record, Context context, LongConsumer accepted) throws IOException;

    /** The instant that a Flink watermark stands for, in epoch milliseconds. */
    long instantOf(long watermark);
}
