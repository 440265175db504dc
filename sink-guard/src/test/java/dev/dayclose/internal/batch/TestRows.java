package dev.dayclose.internal.batch;

import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.encode.MappedFormat;
import dev.dayclose.internal.encode.RowEncoder;
import dev.dayclose.internal.encode.Target;
import java.time.ZoneOffset;
import java.util.BitSet;
import java.util.List;

/** Makes batches of the given values, without a sink. */
public final class TestRows {
    private final RowEncoder<Object[], ?> encoder;
    private final BatchBuffer buffer;

    public TestRows(Statements server, TableName table, List<String> columns) {
        encoder = new RowEncoder<>(server, Target.read(server, table), new MappedFormat<Object[]>(columns, row -> row));
        buffer = new BatchBuffer(table, encoder.layout().columnsWithout(new BitSet()), ZoneOffset.UTC);
    }

    public void add(Object[] row) {
        buffer.add(encoder.encode(row).bytes());
    }

    public void noteEventTime(long epochMillis) {
        buffer.noteEventTime(epochMillis);
    }

    /** Takes the rows that were added since the last call. */
    public Batch seal() {
        return buffer.seal();
    }
}
