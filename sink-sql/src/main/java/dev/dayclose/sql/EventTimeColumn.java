package dev.dayclose.sql;

import dev.dayclose.core.catalog.TimeColumn;
import dev.dayclose.guard.EventTime;
import dev.dayclose.internal.encode.WatermarkReading;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * The column that {@code event-time-column} names.
 *
 * @param unit what an integer counts from the epoch
 * @param zone the zone that a TIMESTAMP or a DATE is in
 * @param sessionZone the zone in which the query casts between local times and instants
 */
record EventTimeColumn(int position, LogicalType type, TimeUnit unit, ZoneId zone, ZoneId sessionZone)
        implements EventTime<RowData> {
    /** A row whose time is null belongs to no day. */
    private static final long NO_TIME = Long.MIN_VALUE;

    private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

    /**
     * Throws a {@link ValidationException} for a type that holds no point in time.
     *
     * @param columnZone that of the column in ClickHouse, if it is a DateTime
     * @param days the column that decides a row's day
     */
    static EventTimeColumn of(
            RowType rowType, String column, @Nullable ZoneId columnZone, TimeColumn days, ZoneId sessionZone) {
        int position = rowType.getFieldIndex(column);
        LogicalType type = rowType.getTypeAt(position);
        TimeUnit unit = switch (type.getTypeRoot()) {
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE, TIMESTAMP_WITHOUT_TIME_ZONE, DATE -> TimeUnit.MILLISECONDS;
            case INTEGER, BIGINT -> unitOf(column, days);
            default -> throw unusable(column, "is " + type.asSummaryString());
        };
        return new EventTimeColumn(
                position, type, unit, Objects.requireNonNullElse(columnZone, days.zone()), sessionZone);
    }

    /** The table's keys show the unit of its own time column. Any other number is taken for milliseconds. */
    private static TimeUnit unitOf(String column, TimeColumn days) {
        return switch (days.column().name().equals(column) ? days.encoding() : TimeColumn.Encoding.EPOCH_MILLIS) {
            case EPOCH_SECONDS -> TimeUnit.SECONDS;
            case EPOCH_MILLIS -> TimeUnit.MILLISECONDS;
            case EPOCH_MICROS -> TimeUnit.MICROSECONDS;
            case EPOCH_NANOS -> TimeUnit.NANOSECONDS;
            default -> throw unusable(column, "does not count from the epoch");
        };
    }

    private static ValidationException unusable(String column, String why) {
        return new ValidationException("The event time column " + column + " " + why
                + ". Use a TIMESTAMP_LTZ, a TIMESTAMP, a DATE, or a BIGINT of epoch time.");
    }

    @Override
    public long epochMillis(RowData row) {
        if (row.isNullAt(position)) {
            return NO_TIME;
        }
        return switch (type.getTypeRoot()) {
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamp(row);
            case TIMESTAMP_WITHOUT_TIME_ZONE -> SqlWatermarks.instantAt(timestamp(row), zone);
            case DATE -> SqlWatermarks.instantAt(row.getInt(position) * DAY_MILLIS, zone);
            case INTEGER -> unit.toMillis(row.getInt(position));
            default -> unit.toMillis(row.getLong(position));
        };
    }

    private long timestamp(RowData row) {
        return row.getTimestamp(position, LogicalTypeChecks.getPrecision(type)).getMillisecond();
    }

    WatermarkReading watermarks() {
        return switch (type.getTypeRoot()) {
            case TIMESTAMP_WITHOUT_TIME_ZONE -> SqlWatermarks.ofLocalTimes(zone, sessionZone, Duration.ofSeconds(1));
            case DATE -> SqlWatermarks.ofLocalTimes(zone, sessionZone, Duration.ofDays(1));
            default -> SqlWatermarks.ofInstants(sessionZone);
        };
    }
}
