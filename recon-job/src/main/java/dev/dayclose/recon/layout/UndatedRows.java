package dev.dayclose.recon.layout;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.recon.schema.Report;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * Looks for report rows from before a column of the time key was added. They hold its type's default, so they are missed
 * in their own day, and a repair would add that day a second time.
 *
 * @param stored answers the statements that read the report
 */
record UndatedRows(Grid grid, Report report, Function<Query, List<Row>> stored) {
    /**
     * Why no repair may raise a total: there are rows with the default, and no other column tells whether they are old
     * ones, or stand for events whose time is really 0 or NULL.
     *
     * @throws BlockedException if another column shows that they are old ones
     */
    Optional<Reason> find(String key) {
        Set<String> columns = new TreeSet<>(report.table().columnsIn(key));
        // A column of the partition key cannot have been added later.
        columns.removeAll(report.table().columnsIn(report.table().partitionKey()));
        for (String column : columns) {
            Optional<String> isAfter1970 = report.firstFeed().timeColumns().keySet().stream()
                    .filter(other -> !other.equals(column))
                    .sorted()
                    .map(Sql::identifier)
                    .map(other -> other + " > " + inYear(1970, "max(" + grid.ofSecond(other) + ")"))
                    .reduce((left, right) -> left + " OR " + right);
            if (!hasRows(isUnfilled(column) + " AND (" + isAfter1970.orElse("1") + ")")) {
                continue;
            }
            Reason why = SchemaLimit.UNDATED_ROWS.with(report.name(), Sql.display(column));
            if (isAfter1970.isPresent()) {
                throw new BlockedException(why);
            }
            return Optional.of(why);
        }
        return Optional.empty();
    }

    private boolean hasRows(String condition) {
        return !stored.apply(Query.of("SELECT 1 FROM " + report.name().sql() + " WHERE " + condition + " LIMIT 1"))
                .isEmpty();
    }

    /** A default that today's rows can have too, as an hour of 0, moves no row to another day. */
    private String isUnfilled(String column) {
        String name = Sql.identifier(column);
        return isDefault(name) + " AND " + inYear(2024, "countIf(" + isDefault(grid.ofSecond(name)) + ")") + " = 0";
    }

    private static String isDefault(String value) {
        return "(isNull(%1$s) OR %1$s = defaultValueOfArgumentType(%1$s))".formatted(value);
    }

    /** A subquery for an aggregate over the first and the last second of each hour of a year. */
    private static String inYear(int year, String aggregate) {
        return "(SELECT %s FROM (SELECT toInt64(%s + number * 3600 + arrayJoin([0, 3599])) AS dayclose_second FROM numbers(8760)))"
                .formatted(aggregate, LocalDate.of(year, 1, 1).toEpochDay() * 86400);
    }
}
