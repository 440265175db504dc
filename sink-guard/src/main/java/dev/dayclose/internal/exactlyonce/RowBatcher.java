package dev.dayclose.internal.exactlyonce;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.TimeAxis;
import dev.dayclose.core.check.Code;
import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.OpenBatches;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.encode.BadValueException;
import dev.dayclose.internal.encode.ChangeLog;
import dev.dayclose.internal.encode.EncodedRow;
import dev.dayclose.internal.encode.RowEncoder;
import dev.dayclose.internal.encode.Target;
import dev.dayclose.internal.encode.WatermarkReading;
import dev.dayclose.internal.types.RowText;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/** Encodes one subtask's records into batches. A bad row goes to the dead-letter table, or fails the task at once. */
final class RowBatcher<T> {
    /** The event time of a row that went to the dead-letter table. */
    static final long NOT_WRITTEN = Long.MIN_VALUE;

    private static final Duration BETWEEN_READS = Duration.ofSeconds(1);

    private final RowOptions<T> options;
    private final Statements server;
    private final ZoneId zone;
    private final OutputDigest digest;
    private final WatermarkReading watermarks;
    private final @Nullable DeadLetters deadLetters;
    private Encoding encoding;
    private Instant lastRead = Clock.MONOTONIC.now();
    private boolean hasRejected;

    /** Reads the tables' columns. It needs the connection for as long as it is used. */
    RowBatcher(RowOptions<T> options, Statements server, MetricGroup metrics, OutputDigest digest) {
        Subject subject = options.guard().subject();
        Target target = Target.read(server, subject.table());
        TableName deadLetterTable = options.deadLetterTable();
        this.options = options;
        this.server = server;
        this.digest = digest;
        this.watermarks = options.format().watermarks();
        this.zone = options.guard().hasTime()
                ? TimeAxis.discover(server, target.local(), subject.time())
                        .days()
                        .zone()
                : ZoneOffset.UTC;
        this.encoding = new Encoding(target);
        this.deadLetters = deadLetterTable == null
                ? null
                : new DeadLetters(options, server, Target.read(server, deadLetterTable), target.table(), metrics);
    }

    /** Under one token, a retry that is split differently over the shards loses rows. */
    static void requireStableShards(Statements server, Table table, List<String> written) {
        Distribution.of(server, table)
                .filter(rows -> rows.shards().size() > 1)
                .flatMap(rows -> rows.firstVolatileFunction(server, table, column -> written.contains(column.name())))
                .ifPresent(function -> {
                    throw new ConfigurationException(
                            "[" + Code.SHARDING_KEY.label()
                                    + "] With the columns that this sink writes, the sharding key of " + table.name()
                                    + " depends on " + function
                                    + "(), so a retry would lose rows. Write every column that the key reads, or use a key that follows from them.");
                });
    }

    /** The zone in which the table's days are cut. */
    ZoneId zone() {
        return zone;
    }

    WatermarkReading watermarks() {
        return watermarks;
    }

    /** Passes on the batches that this record fills, and returns the record's event time. */
    long add(T record, ThrowingConsumer<Batch, IOException> full) throws IOException {
        try {
            return encoding.add(record, full);
        } catch (BadValueException e) {
            // The table may take the value by now, as after an enum has been given another constant.
            if (hasTableChanged(hasRejected ? BETWEEN_READS : Duration.ZERO, full)) {
                return add(record, full);
            }
            reject(record, e, full);
            return NOT_WRITTEN;
        }
    }

    /** Looks only if it has not done so for this long. */
    private boolean hasTableChanged(Duration pause, ThrowingConsumer<Batch, IOException> sealed) throws IOException {
        if (Clock.MONOTONIC.now().isBefore(lastRead.plus(pause))) {
            return false;
        }
        try {
            return readColumnsAgain(sealed);
        } catch (ClickHouseException e) {
            // The columns then count as they were last read.
            return false;
        } finally {
            lastRead = Clock.MONOTONIC.now();
        }
    }

    /** If the table has changed, passes on the rows that have the old types, and returns true. */
    boolean readColumnsAgain(ThrowingConsumer<Batch, IOException> sealed) throws IOException {
        Target target = Target.read(server, options.guard().subject().table());
        if (target.equals(encoding.encoder.layout().target())) {
            return false;
        }
        Encoding next = new Encoding(target);
        encoding.flush(sealed);
        encoding = next;
        return true;
    }

    private void reject(T record, BadValueException problem, ThrowingConsumer<Batch, IOException> full)
            throws IOException {
        if (deadLetters == null) {
            throw new IOException(problem.getMessage() + " The row has entered no checkpoint. Correct the value, or"
                    + " name a dead-letter table to take such rows.");
        }
        hasRejected = true;
        Map<String, @Nullable String> row = encoding.encoder.text(record);
        deadLetters.add(row, problem, full::accept);
        // A dead letter's own bytes hold the time at which it was made, which differs between equal outputs.
        digest.add(RowText.of(row).getBytes(StandardCharsets.UTF_8));
    }

    /** Passes on all rows that are left. */
    void flush(ThrowingConsumer<Batch, IOException> sealed) throws IOException {
        encoding.flush(sealed);
        if (deadLetters != null) {
            deadLetters.flush(sealed::accept);
        }
        // The encoder writes constant defaults itself, and no insert fails when one has been altered.
        if (encoding.encoder.layout().hasDefaults()) {
            hasTableChanged(options.guard().checkInterval(), sealed);
        }
    }

    /** All that depends on the table's columns. */
    private final class Encoding {
        private final RowEncoder<T, ?> encoder;
        private final @Nullable ChangeLog changeLog;
        private final OpenBatches batches;

        Encoding(Target target) {
            encoder = new RowEncoder<>(server, target, options.format());
            changeLog = encoder.changeLog().orElse(null);
            batches = new OpenBatches(encoder.layout(), zone, options.batchBytes());
            requireStableShards(
                    server,
                    target.table(),
                    encoder.layout().columnsWithout(new BitSet()).stream()
                            .map(Column::name)
                            .toList());
        }

        long add(T record, ThrowingConsumer<Batch, IOException> full) throws IOException {
            EncodedRow row = encoder.encode(record);
            long eventTime = options.eventTime().applyAsLong(record);
            if (options.format().retracts(record)) {
                requireChangeLog().retract(row, eventTime, into(full));
            } else if (changeLog != null) {
                changeLog.add(row, eventTime, into(full));
            } else {
                batches.add(row, eventTime, eventTime, digested(full));
            }
            return eventTime;
        }

        private ChangeLog requireChangeLog() throws IOException {
            if (changeLog == null) {
                throw new IOException("The query updates or deletes a row, but "
                        + options.guard().subject().table()
                        + " cannot hold a change log. Plan the query again to see why.");
            }
            return changeLog;
        }

        void flush(ThrowingConsumer<Batch, IOException> sealed) throws IOException {
            if (changeLog != null) {
                changeLog.flush(into(sealed));
            }
            batches.flush(digested(sealed));
        }

        private ChangeLog.Output into(ThrowingConsumer<Batch, IOException> full) {
            return (row, eventTime, replacedEventTime) ->
                    batches.add(row, eventTime, replacedEventTime, digested(full));
        }

        private OpenBatches.Output digested(ThrowingConsumer<Batch, IOException> sealed) {
            return batch -> {
                digest.add(((Payload.InMemory) batch.payload()).bytes());
                sealed.accept(batch);
            };
        }
    }
}
