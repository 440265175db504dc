package dev.dayclose.sql;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.internal.encode.RowField;
import dev.dayclose.internal.encode.RowFormat;
import dev.dayclose.internal.encode.WatermarkReading;
import dev.dayclose.internal.types.ColumnType;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The rows of an INSERT.
 *
 * @param columns those of the row's fields that the INSERT lists
 * @param deleteMark the column that the sink adds to a change log's rows; null if there is none to add
 * @param eventTime null for a table without a time
 */
record SqlFormat(
        RowType rowType,
        List<String> columns,
        List<String> primaryKey,
        @Nullable String deleteMark,
        @Nullable EventTimeColumn eventTime)
        implements RowFormat<RowData, RowData> {

    @Override
    public List<RowField<RowData>> fields(Table table) {
        return Stream.<RowField<RowData>>concat(
                        columns.stream().map(this::field),
                        Stream.ofNullable(deleteMark).map(NotDeleted::new))
                .toList();
    }

    private Field field(String column) {
        int position = rowType.getFieldIndex(column);
        return new Field(column, rowType.getTypeAt(position), position);
    }

    @Override
    public RowData row(RowData record) {
        return record;
    }

    @Override
    public boolean retracts(RowData record) {
        return record.getRowKind() == RowKind.UPDATE_BEFORE || record.getRowKind() == RowKind.DELETE;
    }

    @Override
    public WatermarkReading watermarks() {
        return eventTime == null ? WatermarkReading.AS_IS : eventTime.watermarks();
    }

    private record Field(String column, LogicalType type, int position) implements RowField<RowData> {
        @Override
        public @Nullable Object value(RowData row) {
            return SqlValues.field(type, position).apply(row);
        }

        @Override
        public Optional<String> mismatch(ColumnType target) {
            return new SqlType(type).fits(target)
                    ? Optional.empty()
                    : Optional.of("it takes no value of " + type.asSummaryString()
                            + ", its type in Flink; declare a matching type there, and CAST to it in the query");
        }

        @Override
        public Writer<RowData> writer(ColumnType target) {
            return SqlWriters.field(type, position, target);
        }
    }

    /** The change log sets the mark where it deletes a row. */
    private record NotDeleted(String column) implements RowField<RowData> {
        @Override
        public Object value(RowData row) {
            return false;
        }

        @Override
        public Optional<String> mismatch(ColumnType type) {
            return Optional.empty();
        }
    }
}
