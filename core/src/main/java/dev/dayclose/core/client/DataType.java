package dev.dayclose.core.client;

import com.clickhouse.data.ClickHouseColumn;
import java.util.List;

/**
 * A ClickHouse type as the client library parses it, for code that may not name {@link OwnDriver its classes}. Nullable
 * is a flag, and LowCardinality is left out.
 *
 * @param name without parameters, such as DateTime64
 * @param text the whole type
 * @param label the name of a tuple's field or of a JSON path that has this type; otherwise of no meaning
 * @param parameters as SQL. The library's own readings of them lose an enum's escapes, and turn an unknown zone into GMT.
 * @param arguments the types inside it
 */
public record DataType(
        String name, String text, String label, boolean nullable, List<String> parameters, List<DataType> arguments) {

    /** Throws {@link IllegalArgumentException} for a type that the library does not know. */
    public static DataType parse(String text) {
        return of(ClickHouseColumn.of("", text));
    }

    private static DataType of(ClickHouseColumn column) {
        return new DataType(
                column.getDataType().name(),
                column.getOriginalTypeName(),
                column.getColumnName(),
                column.isNullable(),
                column.getParameters(),
                column.getNestedColumns().stream().map(DataType::of).toList());
    }
}
