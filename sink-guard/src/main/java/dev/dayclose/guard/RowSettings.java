package dev.dayclose.guard;

import static dev.dayclose.guard.Arguments.required;
import static dev.dayclose.guard.Arguments.text;

import dev.dayclose.core.check.Code;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.encode.MappedFormat;
import dev.dayclose.internal.encode.RecordFormat;
import dev.dayclose.internal.encode.RowFormat;
import dev.dayclose.internal.exactlyonce.RowOptions;
import dev.dayclose.internal.sink.GuardOptions;
import dev.dayclose.internal.types.Struct;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.configuration.MemorySize;
import org.jspecify.annotations.Nullable;

/** The builder's options for a sink that writes the rows itself. */
final class RowSettings<T> {
    private static final MemorySize LARGEST_BATCH = MemorySize.ofMebiBytes(128);

    /** Flink stores all of a committer's pending batches in one array. */
    private static final MemorySize LARGEST_LIMIT = MemorySize.ofMebiBytes(1024);

    /** The event time of every row of a table without a time. */
    private static final long NO_DAY = Long.MIN_VALUE;

    private static final List<Code> NEEDED_BY_TOKENS = List.of(
            Code.INSERT_DEDUPLICATE,
            Code.DEDUPLICATE_INSERT,
            Code.VIEW_ERRORS_IGNORED,
            Code.FOREGROUND_INSERT,
            Code.SHARDING_KEY,
            Code.STATE_SPLIT);

    private @Nullable List<String> columns;
    private @Nullable RowMapper<T> mapper;
    private @Nullable RowFormat<T, ?> format;
    private @Nullable TableName deadLetterTable;
    private @Nullable MemorySize batchSize;
    private @Nullable MemorySize memoryLimit;
    private @Nullable String spillDirectory;
    private @Nullable Duration commitTimeout;

    void columns(String[] names) {
        List<String> given =
                Arrays.stream(names).map(name -> text(name, "setColumns")).toList();
        if (given.isEmpty() || Set.copyOf(given).size() < given.size()) {
            throw new IllegalArgumentException("setColumns got " + given + ". Name one or more columns, each once.");
        }
        columns = given;
    }

    void mapper(RowMapper<T> value) {
        mapper = value;
    }

    void recordType(Class<?> type) {
        if (Struct.fieldsOf(type).isEmpty()) {
            throw new IllegalArgumentException("setRecordType got " + type.getName()
                    + ", which is not a record or a POJO with fields. Use setColumns and setRowMapper for it.");
        }
        format = new RecordFormat<>(type);
    }

    void format(RowFormat<T, ?> value) {
        format = value;
    }

    void deadLetterTable(TableName value) {
        deadLetterTable = value;
    }

    void batchSize(MemorySize value) {
        batchSize = upTo(LARGEST_BATCH, value, "setBatchSize");
    }

    void memoryLimit(MemorySize value) {
        memoryLimit = upTo(LARGEST_LIMIT, value, "setMemoryLimit");
    }

    void spillDirectory(String value) {
        spillDirectory = value;
    }

    void commitTimeout(Duration value) {
        commitTimeout = value;
    }

    private static MemorySize upTo(MemorySize most, MemorySize value, String setter) {
        if (value.getBytes() == 0 || value.compareTo(most) > 0) {
            throw new IllegalArgumentException(setter + " got " + value + ". Give from 1 byte to " + most + ".");
        }
        return value;
    }

    /** A wrapped sink would ignore these options in silence. */
    void requireUnused() {
        if (Stream.of(columns, mapper, format, deadLetterTable, batchSize, memoryLimit, spillDirectory, commitTimeout)
                .anyMatch(Objects::nonNull)) {
            throw new IllegalArgumentException("build() wraps the sink from setSink, and has no use for columns, a row"
                    + " mapper, a record type or the options of batches. Remove them, or call buildExactlyOnce().");
        }
    }

    RowOptions<T> options(GuardOptions guard, @Nullable EventTime<T> eventTime) {
        for (Code code : NEEDED_BY_TOKENS) {
            if (guard.subject().waived().contains(code)) {
                throw new IllegalArgumentException("A sink that writes the rows itself cannot count them once without"
                        + " the check " + code.label() + ". Remove that waiver, and fix what the check reports.");
            }
        }
        if (guard.subject().table().equals(deadLetterTable)) {
            throw new IllegalArgumentException("The dead-letter table is the detail table. Name another one.");
        }
        return new RowOptions<>(
                guard,
                eventTime == null ? record -> NO_DAY : eventTime::epochMillis,
                format(),
                deadLetterTable,
                (int) Objects.requireNonNullElse(batchSize, MemorySize.ofMebiBytes(16))
                        .getBytes(),
                Objects.requireNonNullElse(memoryLimit, MemorySize.ofMebiBytes(64))
                        .getBytes(),
                spillDirectory,
                Objects.requireNonNullElse(commitTimeout, Duration.ofMinutes(2)));
    }

    private RowFormat<T, ?> format() {
        if (format == null) {
            List<String> names = required(columns, "setRecordType or setColumns");
            RowMapper<T> values = required(mapper, "setRowMapper");
            return new MappedFormat<>(names, values::values);
        }
        if (columns != null || mapper != null) {
            throw new IllegalArgumentException(
                    "setRecordType stands in place of setColumns and setRowMapper. Remove it, or both of those.");
        }
        return format;
    }
}
