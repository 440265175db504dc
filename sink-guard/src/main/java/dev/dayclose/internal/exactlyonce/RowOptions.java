package dev.dayclose.internal.exactlyonce;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.encode.RowFormat;
import dev.dayclose.internal.sink.Guard;
import dev.dayclose.internal.sink.GuardOptions;
import java.io.Serializable;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The options of a sink that writes rows itself, validated.
 *
 * @param eventTime for a table without a time, one that gives no day
 * @param batchBytes the size of a full batch before compression
 * @param memoryLimit the most compressed bytes that a subtask holds for commit
 */
public record RowOptions<T>(
        GuardOptions guard,
        Guard.TimeOf<T> eventTime,
        RowFormat<T, ?> format,
        @Nullable TableName deadLetterTable,
        int batchBytes,
        long memoryLimit,
        @Nullable String spillDirectory,
        Duration commitTimeout)
        implements Serializable {}
