package dev.dayclose.core.client;

import dev.dayclose.core.sql.TableName;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One row of a result. A cell is a value's text, a list of texts for an array, or null for NULL. */
public record Row(Map<String, ? extends @Nullable Object> cells) {
    public boolean has(String column) {
        return cells.containsKey(column);
    }

    public boolean isNull(String column) {
        return cell(column) == null;
    }

    /** Empty for NULL. */
    public String text(String column) {
        return Objects.toString(cell(column), "");
    }

    public long number(String column) {
        return Long.parseLong(text(column));
    }

    public boolean flag(String column) {
        return text(column).equals("1") || text(column).equals("true");
    }

    /** A column of epoch milliseconds. */
    public Instant instant(String column) {
        return Instant.ofEpochMilli(number(column));
    }

    public LocalDate date(String column) {
        return LocalDate.parse(text(column));
    }

    /** The table that a row of a system table is about. Its database is in the column {@code database}. */
    public TableName table(String nameColumn) {
        return new TableName(text("database"), text(nameColumn));
    }

    /** The elements of an array. */
    public List<String> texts(String column) {
        return ((List<?>) Objects.requireNonNull(cell(column)))
                .stream().map(String::valueOf).toList();
    }

    private @Nullable Object cell(String column) {
        if (!has(column)) {
            throw new IllegalArgumentException("The server's answer has no column " + column + ".");
        }
        return cells.get(column);
    }
}
