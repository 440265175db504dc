package dev.dayclose.internal.encode;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.internal.types.ColumnType;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rows whose values a function of the user's lists, in the order of the columns. */
public record MappedFormat<T>(List<String> columns, ValuesOf<T> values) implements RowFormat<T, @Nullable Object[]> {

    /** The user's function. It may return null by mistake. */
    public interface ValuesOf<T> extends Serializable {
        @Nullable
        Object @Nullable [] apply(T record);
    }

    @Override
    public List<RowField<@Nullable Object[]>> fields(Table table) {
        return IntStream.range(0, columns.size())
                .<RowField<@Nullable Object[]>>mapToObj(position -> new Element(columns.get(position), position))
                .toList();
    }

    @Override
    public @Nullable Object[] row(T record) {
        @Nullable Object[] row = values.apply(record);
        if (row == null || row.length != columns.size()) {
            throw new IllegalArgumentException("The row mapper gave " + (row == null ? "null" : row.length + " values")
                    + ", but setColumns names " + columns.size() + " columns: " + String.join(", ", columns)
                    + ". Give one value for each, in that order.");
        }
        return row;
    }

    private record Element(String column, int position) implements RowField<@Nullable Object[]> {
        @Override
        public @Nullable Object value(@Nullable Object[] row) {
            return row[position];
        }

        @Override
        public Optional<String> mismatch(ColumnType type) {
            return Optional.empty();
        }
    }
}
