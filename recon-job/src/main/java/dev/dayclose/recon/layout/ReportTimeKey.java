package dev.dayclose.recon.layout;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.segment.Partitioning;
import dev.dayclose.engine.segment.Segment;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a report's rows are cut into ranges of time: by its partitions, and by the element of its keys that rises with event time.
 *
 * @param period the id that a row's partition would have if its key held nothing but time, over the report's columns
 * @param key the element, over the report's columns; a constant if the key has none
 * @param ofSecond its value at the epoch second {@code dayclose_second}
 * @param grain about how much time one value covers, and at least a quarter of an hour
 */
public record ReportTimeKey(
        Partitioning partitioning, String period, String key, String ofSecond, String type, Duration grain)
        implements Serializable {
    /** For a report whose rows only its partitions tell apart. */
    static ReportTimeKey none(Partitioning partitioning, String period) {
        return new ReportTimeKey(partitioning, period, "0", "0", "UInt8", Duration.ofDays(366));
    }

    /** A condition for the rows of the segments' periods. */
    public String inPeriodsOf(Collection<Segment> segments) {
        String ids = Sql.array(segments.stream()
                .flatMap(segment -> segment.periods().stream())
                .distinct()
                .toList());
        return switch (partitioning) {
            case BY_TIME -> "_partition_id IN " + ids;
            case BY_TIME_AND_MORE -> period + " IN " + ids;
            case NOT_BY_TIME -> "1";
        };
    }

    /** A condition for exactly one segment's rows, in any table that has the report's columns. */
    public String within(Segment segment) {
        return period + " IN " + Sql.array(segment.periods()) + " AND " + between(segment.from(), segment.to());
    }

    public boolean hasTimeOfDay() {
        return (isDateTime() || Column.unwrap(type).matches("U?Int(32|64)|Float64|Decimal.*"))
                && grain.compareTo(Duration.ofHours(1)) <= 0;
    }

    public boolean isDateTime() {
        return Column.unwrap(type).startsWith("DateTime");
    }

    public String valueAt(Instant time) {
        return Tokens.of(ofSecond).substitute(Map.of("dayclose_second", Long.toString(time.getEpochSecond())));
    }

    /** A condition on the report's columns; either end may be unbounded. */
    public String between(@Nullable Instant from, @Nullable Instant to) {
        return (from == null ? "1" : "(" + key + ") >= " + valueAt(from))
                + (to == null ? "" : " AND (" + key + ") < " + valueAt(to));
    }
}
