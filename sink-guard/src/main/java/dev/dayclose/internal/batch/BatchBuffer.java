package dev.dayclose.internal.batch;

import dev.dayclose.internal.encode.RowEncoder;
import dev.dayclose.internal.encode.RowLayout;
import dev.dayclose.internal.progress.DayIndex;
import java.io.IOException;
import java.io.OutputStream;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Collects the rows of one table until they are sealed as a batch. It is for one thread. */
public final class BatchBuffer {
    /** Below the block size that {@link BatchSender} asks for, so that the server never splits a batch by rows. */
    static final int MOST_ROWS = 1_000_000;

    private final RowLayout layout;
    private final int fullAt;
    private final Bytes bytes = new Bytes();
    private final RowEncoder encoder;
    private final DayIndex index;
    private final BitSet days = new BitSet();
    private int[] ends = new int[1024];
    private int rows;

    /** It is full at {@code fullAt} bytes before compression. */
    public BatchBuffer(RowLayout layout, ZoneId zone, int fullAt) {
        this.layout = layout;
        this.fullAt = fullAt;
        this.encoder = new RowEncoder(layout, bytes);
        this.index = new DayIndex(zone);
    }

    /** Adds the row, or throws and stays as it was. */
    public void add(@Nullable Object @Nullable [] row) throws IOException {
        if (bytes.size == 0) {
            encoder.writeHeader();
            ends[0] = bytes.size;
        }
        encoder.write(row);
        rows++;
        if (rows == ends.length) {
            ends = Arrays.copyOf(ends, 2 * rows);
        }
        ends[rows] = bytes.size;
    }

    /** Notes the day of the row that was added last. */
    public void noteEventTime(long epochMillis) {
        int day = index.dayOf(epochMillis);
        if (day != DayIndex.NONE) {
            days.set(day);
        }
    }

    public boolean isEmpty() {
        return rows == 0;
    }

    public boolean isFull() {
        return rows > 0 && (bytes.size >= fullAt || rows >= MOST_ROWS);
    }

    /**
     * Compresses all rows as one checksummed block of ClickHouse's own framing. The server can read no row before it has
     * the whole block, so a broken upload never stores half a batch under the whole batch's token.
     */
    public Batch seal() throws IOException {
        Batch batch = new Batch(
                layout.table(),
                layout.names(),
                rows,
                days.stream().mapToObj(LocalDate::ofEpochDay).toList(),
                new Payload.InMemory(Rows.pack(bytes.array, ends, rows)));
        bytes.size = 0;
        rows = 0;
        days.clear();
        return batch;
    }

    /** ByteArrayOutputStream takes a lock for every write, and the library writes many values a byte at a time. */
    private static final class Bytes extends OutputStream {
        private byte[] array = new byte[1024];
        private int size;

        @Override
        public void write(int value) {
            makeRoom(1);
            array[size++] = (byte) value;
        }

        @Override
        public void write(byte[] source, int from, int length) {
            makeRoom(length);
            System.arraycopy(source, from, array, size, length);
            size += length;
        }

        private void makeRoom(int more) {
            if (more > array.length - size) {
                array = Arrays.copyOf(array, Math.max(Math.addExact(size, more), size + size / 2));
            }
        }
    }
}
