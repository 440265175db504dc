package dev.dayclose.internal.encode;

import dev.dayclose.internal.types.Bytes;
import dev.dayclose.internal.types.ColumnType;
import dev.dayclose.internal.types.ValueWriter;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One field of a user's rows. */
public interface RowField<R> {
    /** The name of the column, or of the Nested structure, that it goes into. */
    String column();

    /** As a Java value. */
    @Nullable
    Object value(R row);

    /** Empty if some value of the field could fit the type. Otherwise a clause that names the field and its own type. */
    Optional<String> mismatch(ColumnType type);

    /** It is chosen once, so a field that knows its own type can do without the Java value. */
    default Writer<R> writer(ColumnType type) {
        return Writer.of(this::value, type.writer());
    }

    /** Passes a field to the {@link ValueWriter} of one type. */
    @FunctionalInterface
    interface Writer<R> {
        /** Returns false, and writes nothing, if the field is null. */
        boolean write(R row, Bytes out);

        static <R> Writer<R> of(Function<R, @Nullable Object> field, ValueWriter writer) {
            return (row, out) -> {
                Object value = field.apply(row);
                if (value != null) {
                    writer.write(value, out);
                }
                return value != null;
            };
        }
    }
}
