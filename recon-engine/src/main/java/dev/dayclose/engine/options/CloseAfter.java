package dev.dayclose.engine.options;

import dev.dayclose.core.sql.TableName;
import java.io.Serializable;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How long after its end a day closes if no pipeline says more. Null means that only write watermarks close days.
 *
 * @param named for the table that the command is about
 * @param configured for the tables that have this setting of their own
 * @param common for any other table that feeds the same reports
 */
public record CloseAfter(
        @Nullable Duration named,
        Map<TableName, Duration> configured,
        @Nullable Duration common) implements Serializable {
    public static CloseAfter everywhere(@Nullable Duration time) {
        return new CloseAfter(time, Map.of(), time);
    }

    public @Nullable Duration ofOther(TableName table) {
        return configured.containsKey(table) ? configured.get(table) : common;
    }
}
