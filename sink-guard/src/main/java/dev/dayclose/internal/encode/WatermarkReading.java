package dev.dayclose.internal.encode;

import org.jspecify.annotations.Nullable;

/** Tells which instant a Flink watermark stands for. In Flink SQL it can be a local time, counted as if in UTC. */
public interface WatermarkReading {
    /** For streams whose watermarks are instants. */
    WatermarkReading AS_IS = watermark -> watermark;

    /** Both in epoch milliseconds. */
    long instantOf(long watermark);

    /** Shows it a row's event time beside the record's timestamp, which Flink counts as it does the watermarks. */
    default void observe(long eventMillis, @Nullable Long timestamp) {}
}
