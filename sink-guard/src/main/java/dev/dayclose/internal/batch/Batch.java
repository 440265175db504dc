package dev.dayclose.internal.batch;

import dev.dayclose.core.sql.TableName;
import java.time.LocalDate;
import java.util.List;

/**
 * The rows of one insert. Its bytes never change, so every attempt to insert it is the same.
 *
 * @param days the days of its rows, in order
 */
public record Batch(TableName table, List<String> columns, int rows, List<LocalDate> days, Payload payload) {

    public Batch into(TableName other) {
        return new Batch(other, columns, rows, days, payload);
    }

    public Batch with(Payload other) {
        return new Batch(table, columns, rows, days, other);
    }
}
