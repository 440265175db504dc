package dev.dayclose.sql;

import dev.dayclose.internal.encode.RowField;
import dev.dayclose.internal.types.Bytes;
import dev.dayclose.internal.types.ColumnType;
import dev.dayclose.internal.types.ColumnType.Family;
import dev.dayclose.internal.types.ValueWriter;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Writes Flink's internal values straight into RowBinary. The rarer pairs of types go through {@link SqlValues}. */
final class SqlWriters {
    private static final int MILLIS_A_SECOND = 1000;
    private static final int NANOS_A_MILLI = 1_000_000;

    private SqlWriters() {}

    static RowField.Writer<RowData> field(LogicalType type, int position, ColumnType column) {
        ToLongFunction<RowData> unboxed = column.family() == Family.INTEGER ? unboxed(type, position) : null;
        if (unboxed != null) {
            ValueWriter writer = column.writer();
            return new RowField.Writer<>(
                    row -> row.isNullAt(position) ? null : row,
                    (row, out) -> writer.writeLong(unboxed.applyAsLong((RowData) row), out));
        }
        return new RowField.Writer<>(SqlValues.getter(type, position)::getFieldOrNull, value(type, column));
    }

    /** The box of a smaller integer comes from a cache, or is seldom met. */
    private static @Nullable ToLongFunction<RowData> unboxed(LogicalType type, int position) {
        return switch (type.getTypeRoot()) {
            case INTEGER -> row -> row.getInt(position);
            case BIGINT -> row -> row.getLong(position);
            default -> null;
        };
    }

    private static ValueWriter value(LogicalType type, ColumnType column) {
        ValueWriter writer = column.writer();
        UnaryOperator<Object> converter = SqlValues.converter(type);
        ValueWriter converted = (value, out) -> writer.write(converter.apply(value), out);
        return switch (type.getTypeRoot()) {
            case CHAR, VARCHAR -> column.family() == Family.STRING ? string(writer) : converted;
            case BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT, FLOAT, DOUBLE -> writer;
            case DECIMAL -> decimal(writer);
            case DATE -> (value, out) -> writer.writeDate((Integer) value, out);
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> instant(writer);
            case ARRAY -> column.family() == Family.ARRAY ? array(Element.of(type, column, 0)) : converted;
            case MAP, MULTISET ->
                column.family() == Family.MAP
                        ? map(Element.of(type, column, 0), Element.of(type, column, 1))
                        : converted;
            default -> converted;
        };
    }

    private static ValueWriter string(ValueWriter writer) {
        return (value, out) -> {
            if (value instanceof BinaryStringData text && text.getBinarySection() != null) {
                int size = text.getSizeInBytes();
                out.putLength(size);
                int at = out.reserve(size);
                BinarySegmentUtils.copyToBytes(text.getSegments(), text.getOffset(), out.array(), at, size);
            } else {
                writer.write(value.toString(), out);
            }
        };
    }

    private static ValueWriter decimal(ValueWriter writer) {
        return (value, out) -> {
            DecimalData number = (DecimalData) value;
            if (number.isCompact()) {
                writer.writeDecimal(number.toUnscaledLong(), number.scale(), out);
            } else {
                writer.write(number.toBigDecimal(), out);
            }
        };
    }

    private static ValueWriter instant(ValueWriter writer) {
        return (value, out) -> {
            TimestampData time = (TimestampData) value;
            writer.writeInstant(
                    Math.floorDiv(time.getMillisecond(), MILLIS_A_SECOND),
                    Math.floorMod(time.getMillisecond(), MILLIS_A_SECOND) * NANOS_A_MILLI + time.getNanoOfMillisecond(),
                    out);
        };
    }

    private static ValueWriter array(Element element) {
        return (value, out) -> {
            ArrayData array = (ArrayData) value;
            out.putLength(array.size());
            for (int i = 0; i < array.size(); i++) {
                element.write(array, i, out);
            }
        };
    }

    private static ValueWriter map(Element key, Element item) {
        return (value, out) -> {
            ArrayData keys = ((MapData) value).keyArray();
            ArrayData items = ((MapData) value).valueArray();
            out.putLength(keys.size());
            for (int i = 0; i < keys.size(); i++) {
                key.write(keys, i, out);
                item.write(items, i, out);
            }
        };
    }

    /** An array's elements, or a map's keys or values. */
    private record Element(ArrayData.ElementGetter getter, ColumnType column, ValueWriter writer) {
        static Element of(LogicalType container, ColumnType column, int child) {
            LogicalType type = SqlType.children(container).get(child);
            List<ColumnType> columns = column.elements();
            return new Element(SqlValues.elementGetter(type), columns.get(child), value(type, columns.get(child)));
        }

        void write(ArrayData array, int position, Bytes out) {
            Object value = getter.getElementOrNull(array, position);
            if (value == null) {
                column.writeNull(out);
            } else {
                column.beginValue(out);
                writer.write(value, out);
            }
        }
    }
}
