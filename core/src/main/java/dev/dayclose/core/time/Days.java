package dev.dayclose.core.time;

import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;

/** The calendar days of one time zone. */
public record Days(ZoneId zone) implements Serializable {
    /** The first and last day that Dayclose handles: the range of ClickHouse's DateTime. */
    public static final LocalDate FIRST = LocalDate.of(1970, 1, 1);

    public static final LocalDate LAST = LocalDate.of(2105, 12, 31);

    public LocalDate dayOf(Instant instant) {
        return LocalDate.ofInstant(instant, zone);
    }

    public Instant start(LocalDate day) {
        return day.atStartOfDay(zone).toInstant();
    }

    /** The day's start in epoch seconds, but not before 1970, which a DateTime cannot hold. */
    public long startSecond(LocalDate day) {
        return Math.max(0, start(day).getEpochSecond());
    }

    /** The first instant of the next day. */
    public Instant end(LocalDate day) {
        return start(day.plusDays(1));
    }
}
