package dev.dayclose.sql;

import dev.dayclose.internal.types.EncodedText;
import dev.dayclose.internal.types.Struct;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.variant.Variant;
import org.jspecify.annotations.Nullable;

/** Turns Flink's internal values into the Java values that the sink takes. */
final class SqlValues {
    private static final long NANOS_A_MILLI = 1_000_000;

    private SqlValues() {}

    /** Reads one field of a row. */
    static Function<RowData, @Nullable Object> field(LogicalType type, int position) {
        RowData.FieldGetter getter = getter(type, position);
        UnaryOperator<Object> converter = converter(type);
        return row -> {
            Object internal = getter.getFieldOrNull(row);
            return internal == null ? null : converter.apply(internal);
        };
    }

    /** A column that is declared NOT NULL can still hold a null, for which Flink's getter would return garbage. */
    static RowData.FieldGetter getter(LogicalType type, int position) {
        return RowData.createFieldGetter(type.copy(true), position);
    }

    static ArrayData.ElementGetter elementGetter(LogicalType type) {
        return ArrayData.createElementGetter(type.copy(true));
    }

    static UnaryOperator<Object> converter(LogicalType type) {
        List<LogicalType> children = SqlType.children(type);
        return switch (type.getTypeRoot()) {
            case DECIMAL -> value -> ((DecimalData) value).toBigDecimal();
            case CHAR, VARCHAR -> SqlValues::unchanged;
            case VARIANT -> value -> ((Variant) value).toJson();
            case DATE -> value -> LocalDate.ofEpochDay((Integer) value);
            case TIME_WITHOUT_TIME_ZONE -> value -> LocalTime.ofNanoOfDay((Integer) value * NANOS_A_MILLI);
            case TIMESTAMP_WITHOUT_TIME_ZONE -> value -> ((TimestampData) value).toLocalDateTime();
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> value -> ((TimestampData) value).toInstant();
            case ARRAY -> {
                Elements elements = Elements.of(children.get(0));
                yield value -> elements.read((ArrayData) value);
            }
            case MAP, MULTISET -> map(Elements.of(children.get(0)), Elements.of(children.get(1)));
            case ROW, STRUCTURED_TYPE -> struct(new SqlType(type).fieldNames(), children);
            default -> value -> value;
        };
    }

    /** Flink holds a string as a Java String or as bytes, and replaces what is invalid when it converts between them. */
    private static Object unchanged(Object text) {
        return text instanceof BinaryStringData binary && binary.getBinarySection() != null
                ? new EncodedText(binary.toBytes())
                : text.toString();
    }

    private static UnaryOperator<Object> struct(List<String> names, List<LogicalType> types) {
        List<Function<RowData, @Nullable Object>> fields = IntStream.range(0, types.size())
                .mapToObj(position -> field(types.get(position), position))
                .toList();
        return row -> new Struct(
                names, fields.stream().map(field -> field.apply((RowData) row)).toList());
    }

    private static UnaryOperator<Object> map(Elements keys, Elements items) {
        return value -> {
            List<@Nullable Object> keyList = keys.read(((MapData) value).keyArray());
            List<@Nullable Object> itemList = items.read(((MapData) value).valueArray());
            Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
            for (int i = 0; i < keyList.size(); i++) {
                map.put(keyList.get(i), itemList.get(i));
            }
            return map;
        };
    }

    private record Elements(ArrayData.ElementGetter getter, UnaryOperator<Object> converter) {
        static Elements of(LogicalType type) {
            return new Elements(elementGetter(type), SqlValues.converter(type));
        }

        List<@Nullable Object> read(ArrayData array) {
            List<@Nullable Object> elements = new ArrayList<>(array.size());
            for (int i = 0; i < array.size(); i++) {
                Object internal = getter.getElementOrNull(array, i);
                elements.add(internal == null ? null : converter.apply(internal));
            }
            return elements;
        }
    }
}
