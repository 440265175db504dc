package dev.dayclose.core.catalog;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.core.time.Days;
import java.io.Serializable;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * A column that holds a point in time or a day.
 *
 * @param zone the zone in which a time becomes a day
 */
public record TimeColumn(Column column, Encoding encoding, ZoneId zone) implements Serializable {
    /** How the time is written. */
    public enum Encoding {
        DATE_TIME("DateTime.*", 0),
        DATE("Date(32)?", 0),
        EPOCH_MILLIS(1_000),
        EPOCH_SECONDS(1),
        EPOCH_MICROS(1_000_000),
        EPOCH_NANOS(1_000_000_000),
        /** 20260308, as a number or as text. */
        DAY_DIGITS("U?Int(32|64)|String|FixedString\\(8\\)", 0),
        /** '2026-03-08'. */
        DAY_TEXT("String|FixedString\\(10\\)", 0);

        private final String types;
        private final long unitsPerSecond;

        Encoding(long unitsPerSecond) {
            this("U?Int(32|64|128|256)|Float64|Decimal.*", unitsPerSecond);
        }

        Encoding(String types, long unitsPerSecond) {
            this.types = types;
            this.unitsPerSecond = unitsPerSecond;
        }

        /** Whether the column's type alone says that it is a time. */
        boolean isTyped() {
            return this == DATE_TIME || this == DATE;
        }

        boolean isEpoch() {
            return unitsPerSecond > 0;
        }
    }

    /** The ways in which this column could hold a time; none if its type cannot. */
    public static List<TimeColumn> readings(Column column, ZoneId zone) {
        return Arrays.stream(Encoding.values())
                .filter(encoding -> column.baseType().matches(encoding.types))
                .map(encoding -> new TimeColumn(column, encoding, zone))
                .toList();
    }

    TimeColumn in(ZoneId other) {
        return new TimeColumn(column, encoding, other);
    }

    /** SQL for the column's value at an SQL expression of epoch seconds. */
    public String at(String seconds) {
        String value = switch (encoding) {
            case DATE_TIME -> "toDateTime(" + seconds + ")";
            case DATE -> dateAt(seconds);
            case DAY_DIGITS -> "toString(toYYYYMMDD(" + dateAt(seconds) + "))";
            case DAY_TEXT -> "toString(" + dateAt(seconds) + ")";
            default -> "toInt64(" + seconds + ") * " + encoding.unitsPerSecond;
        };
        return cast(value);
    }

    /** SQL for the column's last value before an SQL expression of epoch seconds. */
    public String justBefore(String seconds) {
        if (encoding.isEpoch()) {
            return cast(at(seconds) + " - 1");
        }
        return column.baseType().startsWith("DateTime64")
                ? cast("fromUnixTimestamp64Nano(toInt64(" + seconds + ") * 1000000000 - 1)")
                : at(seconds + " - 1");
    }

    /** An expression over this column, evaluated at an SQL expression of epoch seconds. */
    public String evaluate(String expression, String seconds) {
        return Tokens.of(expression).substitute(Map.of(column.name(), at(seconds)));
    }

    /** A condition that holds for the rows of these days, in a form that indexes can use. */
    public String within(LocalDate first, LocalDate last) {
        Days days = new Days(zone);
        String name = column.sql();
        String from = Long.toString(days.startSecond(first));
        return name + " >= " + at(from) + " AND " + name + " < "
                + at(Long.toString(days.end(last).getEpochSecond()));
    }

    /** SQL for a row's day, counted from 1970; -1 if the value is no day from 1970 to 2105. */
    public String epochDay() {
        String name = column.sql();
        String date = switch (encoding) {
            case DATE_TIME -> dateAt("toUnixTimestamp(" + name + ")");
            case DATE -> name;
            case DAY_DIGITS, DAY_TEXT ->
                "toDateOrNull(extract(toString(" + name + "), '^"
                        + (encoding == Encoding.DAY_TEXT ? "[0-9]{4}-[0-9]{2}-[0-9]{2}" : "[0-9]{8}") + "$'))";
            default -> dateAt("intDiv(toInt64(" + name + "), " + encoding.unitsPerSecond + ")");
        };
        // The last day that a narrow type can hold may be before 2105, so the upper bound is left to the date.
        String notTooLate = encoding.isEpoch()
                ? name + " / " + encoding.unitsPerSecond + " < "
                        + new Days(zone).end(Days.LAST).getEpochSecond()
                : name + " < " + at(Long.toString(new Days(zone).end(Days.LAST).getEpochSecond()));
        return "ifNull(if(" + name + " >= " + at("0") + " AND " + notTooLate + ", toInt32(" + date + "), -1), -1)";
    }

    /** SQL for the date in this column's zone at an SQL expression of epoch seconds. */
    public String dateAt(String seconds) {
        return zone instanceof ZoneOffset offset
                ? "toDate(toDateTime(greatest(0, toInt64(" + seconds + ") + " + offset.getTotalSeconds() + ")), 'UTC')"
                : "toDate(toDateTime(" + seconds + "), " + Sql.literal(zone.getId()) + ")";
    }

    private String cast(String value) {
        return "CAST(" + value + ", " + Sql.literal(column.type()) + ")";
    }
}
