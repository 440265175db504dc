package dev.dayclose.internal.batch;

import dev.dayclose.internal.encode.ChangeLog;
import dev.dayclose.internal.encode.EncodedRow;
import dev.dayclose.internal.encode.RowLayout;
import java.io.IOException;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The batches that a subtask is filling for one table. There is one, unless some rows omit a column to have the server
 * compute its default: such rows need an insert of their own. Where the table's engine goes by the order of inserts,
 * the rows of one sorting key still leave in their order. It is for one thread.
 */
public final class OpenBatches {
    /** Below the block size that {@link BatchSender} asks for, so that the server never splits a batch by rows. */
    static final int MOST_ROWS = 1_000_000;

    /** Takes each batch that is sealed. */
    public interface Output {
        void accept(Batch batch) throws IOException;
    }

    /** A row is still in its buffer as long as that has sealed no further batch. */
    private record Place(BatchBuffer buffer, long sealed) {}

    private final RowLayout layout;
    private final ZoneId zone;
    private final int fullAt;
    private final int[] key;
    private final BatchBuffer complete;
    private final Map<BitSet, BatchBuffer> byOmitted = new LinkedHashMap<>();

    /** Where the rows of each key are, by its hash. Null until the order is at risk. */
    private @Nullable Map<Long, Place> byKey;

    private int rows;
    private long bytes;

    /** They are full at {@code fullAt} bytes together, before compression. */
    public OpenBatches(RowLayout layout, ZoneId zone, int fullAt) {
        this.layout = layout;
        this.zone = zone;
        this.fullAt = fullAt;
        this.key = layout.keyPositions();
        this.complete = newBuffer(new BitSet());
    }

    private BatchBuffer newBuffer(BitSet omitted) {
        return new BatchBuffer(layout.target().table().name(), layout.columnsWithout(omitted), zone);
    }

    /** The two times are those of {@link ChangeLog.Output}. */
    public void add(EncodedRow row, long eventTime, long replacedEventTime, Output sealed) throws IOException {
        BatchBuffer buffer = byKey == null && row.omitted().isEmpty() ? complete : bufferFor(row, sealed);
        buffer.add(row.bytes());
        buffer.noteEventTime(eventTime);
        if (replacedEventTime != eventTime) {
            buffer.noteEventTime(replacedEventTime);
        }
        bytes += row.bytes().size();
        if (++rows >= MOST_ROWS || bytes >= fullAt) {
            flush(sealed);
        }
    }

    private BatchBuffer bufferFor(EncodedRow row, Output sealed) throws IOException {
        if (byKey == null && layout.target().dependsOnOrder()) {
            flush(sealed);
            byKey = new HashMap<>();
        }
        BatchBuffer buffer = row.omitted().isEmpty() ? complete : byOmitted.get(row.omitted());
        if (buffer == null) {
            buffer = newBuffer(row.omitted());
            byOmitted.put((BitSet) row.omitted().clone(), buffer);
        }
        Place earlier = byKey == null ? null : byKey.put(row.hash(key), new Place(buffer, buffer.sealed()));
        if (earlier != null && earlier.buffer != buffer && earlier.sealed == earlier.buffer.sealed()) {
            seal(earlier.buffer, sealed);
        }
        return buffer;
    }

    public void flush(Output sealed) throws IOException {
        seal(complete, sealed);
        for (BatchBuffer buffer : byOmitted.values()) {
            seal(buffer, sealed);
        }
        byOmitted.clear();
        if (byKey != null) {
            byKey.clear();
        }
        rows = 0;
        bytes = 0;
    }

    private static void seal(BatchBuffer buffer, Output sealed) throws IOException {
        if (!buffer.isEmpty()) {
            sealed.accept(buffer.seal());
        }
    }
}
