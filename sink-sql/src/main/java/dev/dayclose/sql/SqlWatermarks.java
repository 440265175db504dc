package dev.dayclose.sql;

import dev.dayclose.internal.encode.WatermarkReading;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Reads Flink's watermarks so that they agree with the rows' event times. Flink counts the watermarks of a TIMESTAMP as
 * if it were in UTC, and a sink is not told which column they come from. But each record's timestamp is counted in the
 * same way, so a row rules out the readings under which its timestamp is not its event time. Of the readings that are
 * left, the earliest counts, since it closes no day too soon.
 */
final class SqlWatermarks implements WatermarkReading {
    private static final int MILLIS_A_SECOND = 1000;

    private final List<LongUnaryOperator> readings;
    private final long precisionMillis;

    private final Presumption presumption;

    /** One bit for each reading that is left. The first is that the watermarks are instants. */
    private int possible;

    private long greatestEvent = Long.MIN_VALUE;
    private long lastPresumed = Long.MIN_VALUE;

    /** What holds while several readings are left, as when the query has dropped the records' timestamps. */
    private enum Presumption {
        NONE,
        /** A watermark is an instant, unless it is then ahead of every row. */
        INSTANTS
    }

    private SqlWatermarks(List<LongUnaryOperator> readings, Presumption presumption, Duration precision) {
        this.readings = readings;
        this.possible = (1 << readings.size()) - 1;
        this.presumption = presumption;
        this.precisionMillis = precision.toMillis();
    }

    /** The watermarks are instants, or the column's own local times, or instants that the query casts to those. */
    static SqlWatermarks ofLocalTimes(ZoneId zone, ZoneId sessionZone, Duration precision) {
        return new SqlWatermarks(
                List.of(
                        millis -> millis,
                        millis -> instantAt(millis, zone),
                        millis -> instantAt(localTimeAt(millis, sessionZone), zone)),
                Presumption.NONE,
                precision);
    }

    /** The watermarks are instants too, or local times that the query casts to instants. */
    static SqlWatermarks ofInstants(ZoneId sessionZone) {
        return new SqlWatermarks(
                List.of(millis -> millis, millis -> instantAt(millis, sessionZone)),
                Presumption.INSTANTS,
                Duration.ofSeconds(1));
    }

    @Override
    public void observe(long eventMillis, @Nullable Long timestamp) {
        greatestEvent = Math.max(greatestEvent, eventMillis);
        if (timestamp == null || Integer.bitCount(possible) == 1) {
            return;
        }
        int fitting = 0;
        for (int i = 0; i < readings.size(); i++) {
            long ahead = readings.get(i).applyAsLong(timestamp) - eventMillis;
            fitting |= ahead >= 0 && ahead < precisionMillis ? 1 << i : 0;
        }
        if ((fitting & possible) != 0) {
            possible &= fitting;
        }
    }

    @Override
    public long instantOf(long watermark) {
        if (watermark < 0 || watermark == Long.MAX_VALUE) {
            return watermark;
        }
        if (presumption == Presumption.INSTANTS && (possible & 1) != 0) {
            if (greatestEvent == Long.MIN_VALUE) {
                return watermark;
            }
            lastPresumed = watermark <= greatestEvent ? watermark : lastPresumed;
        }
        long earliest = Long.MAX_VALUE;
        for (int i = 0; i < readings.size(); i++) {
            if ((possible & 1 << i) != 0) {
                earliest = Math.min(earliest, readings.get(i).applyAsLong(watermark));
            }
        }
        return Math.max(earliest, lastPresumed);
    }

    /** Takes a local time as Flink counts it. One that occurs twice is the earlier, as it is in the table. */
    static long instantAt(long localMillis, ZoneId zone) {
        LocalDateTime local =
                LocalDateTime.ofEpochSecond(Math.floorDiv(localMillis, MILLIS_A_SECOND), 0, ZoneOffset.UTC);
        return localMillis - (long) zone.getRules().getOffset(local).getTotalSeconds() * MILLIS_A_SECOND;
    }

    private static long localTimeAt(long millis, ZoneId zone) {
        return millis
                + (long) zone.getRules().getOffset(Instant.ofEpochMilli(millis)).getTotalSeconds() * MILLIS_A_SECOND;
    }
}
