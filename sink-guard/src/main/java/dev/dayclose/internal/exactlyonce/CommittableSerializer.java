package dev.dayclose.internal.exactlyonce;

import dev.dayclose.core.commit.Origin;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.watermark.Mistake;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.commit.Committable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * Format 2 of a committable. Its batches are RowBinaryWithNamesAndTypes in one LZ4 block of ClickHouse's framing, and
 * the lengths of the rows in a second. Format 1 differs only in that it lacks the second. The tokens and the pinned
 * block settings belong to the format too: a change to either needs a new version.
 */
final class CommittableSerializer implements SimpleVersionedSerializer<Committable> {
    private static final int VERSION = 2;
    private static final long NO_TIME = Long.MIN_VALUE;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(Committable committable) throws IOException {
        // The size is found first, so that the rows are copied only once.
        DataOutputSerializer withoutRows = new DataOutputSerializer(1024);
        write(committable, withoutRows, false);
        DataOutputSerializer out = new DataOutputSerializer(withoutRows.length()
                + committable.batches().stream()
                        .mapToInt(batch -> batch.payload().memory())
                        .sum());
        write(committable, out, true);
        return out.length() == out.getSharedBuffer().length ? out.getSharedBuffer() : out.getCopyOfBuffer();
    }

    private static void write(Committable committable, DataOutput out, boolean withRows) throws IOException {
        Origin origin = committable.origin();
        out.writeUTF(origin.writer());
        out.writeUTF(origin.run());
        out.writeInt(origin.subtask());
        out.writeLong(origin.afterCheckpoint());
        out.writeLong(origin.sealedAt().toEpochMilli());
        out.writeUTF(committable.stateDatabase());
        out.writeLong(committable.firstNumber());
        out.writeInt(committable.batches().size());
        for (Batch batch : committable.batches()) {
            write(batch, out, withRows);
        }
        Progress progress = committable.progress();
        out.writeBoolean(progress.phase() == Progress.Phase.FINISHED);
        writeTime(progress.watermark(), out);
        writeTime(progress.reached(), out);
        writeDays(progress.days(), out);
        out.writeBoolean(progress.basis() == Progress.Basis.FLINK_WATERMARKS);
        writeTime(progress.latestRow(), out);
        writeTime(progress.mistakes().get(Mistake.Kind.FUTURE_WATERMARK), out);
    }

    @Override
    public Committable deserialize(int version, byte[] bytes) throws IOException {
        requireVersion(version, VERSION);
        DataInput in = new DataInputDeserializer(bytes);
        return new Committable(
                new Origin(
                        in.readUTF(), in.readUTF(), in.readInt(), in.readLong(), Instant.ofEpochMilli(in.readLong())),
                in.readUTF(),
                in.readLong(),
                readList(in, () -> readBatch(in)),
                new Progress(
                        in.readBoolean() ? Progress.Phase.FINISHED : Progress.Phase.RUNNING,
                        readTime(in),
                        readTime(in),
                        Set.copyOf(readDays(in)),
                        in.readBoolean() ? Progress.Basis.FLINK_WATERMARKS : Progress.Basis.EVENT_TIMES,
                        readTime(in),
                        Optional.ofNullable(readTime(in))
                                .map(time -> Map.of(Mistake.Kind.FUTURE_WATERMARK, time))
                                .orElse(Map.of())));
    }

    static void requireVersion(int found, int known) throws IOException {
        if (found < 1 || found > known) {
            throw new IOException("The checkpoint holds the exactly-once sink's state in format " + found
                    + ", but this release reads formats up to " + known
                    + ". Restore it with the release that wrote it.");
        }
    }

    private static void write(Batch batch, DataOutput out, boolean withRows) throws IOException {
        out.writeUTF(batch.table().database());
        out.writeUTF(batch.table().table());
        out.writeInt(batch.columns().size());
        for (String column : batch.columns()) {
            out.writeUTF(column);
        }
        out.writeInt(batch.rows());
        writeDays(batch.days(), out);
        out.writeBoolean(batch.payload() instanceof Payload.Spilled);
        if (batch.payload() instanceof Payload.Spilled file) {
            out.writeUTF(file.path());
            out.writeInt(file.size());
        } else if (batch.payload() instanceof Payload.InMemory held) {
            out.writeInt(held.bytes().length);
            out.write(held.bytes(), 0, withRows ? held.bytes().length : 0);
        }
    }

    private static Batch readBatch(DataInput in) throws IOException {
        return new Batch(
                new TableName(in.readUTF(), in.readUTF()),
                readList(in, in::readUTF),
                in.readInt(),
                readDays(in),
                in.readBoolean() ? new Payload.Spilled(in.readUTF(), in.readInt()) : readBytes(in));
    }

    private static Payload readBytes(DataInput in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return new Payload.InMemory(bytes);
    }

    private static void writeDays(Collection<LocalDate> days, DataOutput out) throws IOException {
        out.writeInt(days.size());
        for (LocalDate day : days) {
            out.writeInt((int) day.toEpochDay());
        }
    }

    private static List<LocalDate> readDays(DataInput in) throws IOException {
        return readList(in, () -> LocalDate.ofEpochDay(in.readInt()));
    }

    private static void writeTime(@Nullable Instant time, DataOutput out) throws IOException {
        out.writeLong(time == null ? NO_TIME : time.toEpochMilli());
    }

    private static @Nullable Instant readTime(DataInput in) throws IOException {
        long millis = in.readLong();
        return millis == NO_TIME ? null : Instant.ofEpochMilli(millis);
    }

    private static <V> List<V> readList(DataInput in, SupplierWithException<V, IOException> element)
            throws IOException {
        List<V> list = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            list.add(element.get());
        }
        return list;
    }
}
