package dev.dayclose.internal.encode;

import dev.dayclose.core.catalog.Table;
import java.io.Serializable;
import java.util.List;

/**
 * Where a record holds the values of a row.
 *
 * @param <T> the stream's records
 * @param <R> what the fields are read from: the record itself, or something that is made from it
 */
public interface RowFormat<T, R> extends Serializable {
    /** In the order in which they are written. */
    List<RowField<R>> fields(Table table);

    R row(T record);

    /** The columns that identify a row of a change log. None if every record is an insert. */
    default List<String> primaryKey() {
        return List.of();
    }

    /** Whether the record takes a row back: a delete, or the old row of an update. */
    default boolean retracts(T record) {
        return false;
    }

    /** A new one, for one subtask. */
    default WatermarkReading watermarks() {
        return WatermarkReading.AS_IS;
    }
}
