package dev.dayclose.internal.catalog;

import dev.dayclose.internal.sql.Sql;
import java.io.Serializable;
import java.util.List;
import java.util.stream.LongStream;

/**
 * A column that holds a point in time.
 *
 * @param unitsPerSecond the scale of an epoch column; 1 for the date and time types
 * @param dateZone the zone in which a Date column is taken to be cut
 */
public record TimeColumn(Column column, long unitsPerSecond, String dateZone) implements Serializable {

    /** The ways in which this column could hold a time; none if its type cannot. */
    public static List<TimeColumn> readings(Column column, String dateZone) {
        if (column.baseType().startsWith("Date")) {
            return List.of(new TimeColumn(column, 1, dateZone));
        }
        if (!column.baseType().matches("U?Int(32|64|128|256)|Float64|Decimal.*")) {
            return List.of();
        }
        return LongStream.of(1_000, 1, 1_000_000, 1_000_000_000)
                .mapToObj(units -> new TimeColumn(column, units, dateZone))
                .toList();
    }

    /** SQL for the column's value at an SQL expression of epoch seconds. */
    public String at(String seconds) {
        String type = column.baseType();
        String value;
        if (type.startsWith("DateTime")) {
            value = "toDateTime(" + seconds + ")";
        } else if (type.startsWith("Date")) {
            value = "toDate(toDateTime(" + seconds + "), " + Sql.literal(dateZone) + ")";
        } else {
            value = "toInt64(" + seconds + ") * " + unitsPerSecond;
        }
        return "CAST(" + value + ", " + Sql.literal(column.type()) + ")";
    }
}
