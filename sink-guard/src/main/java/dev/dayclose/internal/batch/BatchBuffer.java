package dev.dayclose.internal.batch;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.progress.DayIndex;
import dev.dayclose.internal.types.Bytes;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * Collects encoded rows until they are sealed as a batch of RowBinaryWithNamesAndTypes. Its header keeps the server from
 * misreading rows whose column has since changed its type. It is for one thread.
 */
final class BatchBuffer {
    private final TableName table;
    private final List<String> columns;
    private final Bytes bytes = new Bytes();
    private final DayIndex index;
    private final BitSet days = new BitSet();

    /** The end of the header, and then that of each row. */
    private int[] ends = new int[1024];

    private int rows;
    private long sealed;

    BatchBuffer(TableName table, List<Column> columns, ZoneId zone) {
        this.table = table;
        this.columns = columns.stream().map(Column::name).toList();
        this.index = new DayIndex(zone);
        bytes.putLength(columns.size());
        Stream.concat(this.columns.stream(), columns.stream().map(Column::type))
                .forEach(text -> bytes.putString(text.getBytes(StandardCharsets.UTF_8)));
        ends[0] = bytes.size();
    }

    void add(Bytes row) {
        bytes.put(row.array(), 0, row.size());
        if (++rows == ends.length) {
            ends = Arrays.copyOf(ends, 2 * rows);
        }
        ends[rows] = bytes.size();
    }

    /** Notes a day whose rows the batch changes. */
    void noteEventTime(long epochMillis) {
        int day = index.dayOf(epochMillis);
        if (day != DayIndex.NONE) {
            days.set(day);
        }
    }

    /** How many batches it has given. */
    long sealed() {
        return sealed;
    }

    boolean isEmpty() {
        return rows == 0;
    }

    /**
     * Compresses all rows as one checksummed block of ClickHouse's own framing. The server can read no row before it has
     * the whole block, so a broken upload never stores half a batch under the whole batch's token.
     */
    Batch seal() {
        Batch batch = new Batch(
                table,
                columns,
                rows,
                days.stream().mapToObj(LocalDate::ofEpochDay).toList(),
                new Payload.InMemory(Rows.pack(bytes.array(), ends, rows)));
        bytes.truncate(ends[0]);
        rows = 0;
        sealed++;
        days.clear();
        return batch;
    }
}
