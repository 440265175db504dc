package dev.dayclose.internal.encode;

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
        return new Writer<>(this::value, type.writer());
    }

    /**
     * How a field is written as one type.
     *
     * @param field gives null if the field is null, and otherwise whatever {@code value} takes
     */
    record Writer<R>(Function<R, @Nullable Object> field, ValueWriter value) {}
}
