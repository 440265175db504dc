package dev.dayclose.internal.types;

import dev.dayclose.internal.types.ColumnType.Family;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.zone.ZoneRules;
import java.util.List;

/** Dates and times. The JVM's zone plays no part: a local time is read in the column's zone. */
final class Times {
    private static final Instant LAST_DATE_TIME = Instant.ofEpochSecond(0xffff_ffffL);
    private static final Instant FIRST_DATE_TIME_64 = Instant.parse("1900-01-01T00:00:00Z");
    private static final Instant LAST_DATE_TIME_64 = Instant.parse("2299-12-31T23:59:59.999999999Z");
    private static final Duration LONGEST_TIME = Duration.ofHours(1000).minusNanos(1);

    private Times() {}

    static ZoneId zone(String name) {
        try {
            return ZoneId.of(name, ZoneId.SHORT_IDS);
        } catch (DateTimeException e) {
            throw new Misfit("this JVM does not know the time zone " + name);
        }
    }

    static ColumnType date() {
        return ColumnType.of("Date", Family.DATE, new DateWriter(Short.BYTES, 0, 0xffff));
    }

    static ColumnType date32() {
        long first = LocalDate.of(1900, 1, 1).toEpochDay();
        long last = LocalDate.of(2299, 12, 31).toEpochDay();
        return ColumnType.of("Date32", Family.DATE, new DateWriter(Integer.BYTES, first, last));
    }

    private record DateWriter(int width, long first, long last) implements ValueWriter {
        @Override
        public void write(Object value, Bytes out) {
            if (!(value instanceof LocalDate day)) {
                throw Misfit.wrongClass(value, "a LocalDate");
            }
            writeDate(day.toEpochDay(), out);
        }

        @Override
        public void writeDate(long day, Bytes out) {
            if (day < first || day > last) {
                throw Misfit.outOfRange(
                        LocalDate.ofEpochDay(day), LocalDate.ofEpochDay(first), LocalDate.ofEpochDay(last));
            }
            out.putInteger(day, width);
        }
    }

    /** Counts time in units of a second with this many digits after the point. */
    private record Ticks(int digits, int perSecond, int nanosEach) {
        static Ticks of(int digits) {
            return new Ticks(digits, (int) Math.pow(10, digits), (int) Math.pow(10, 9 - digits));
        }

        boolean isWhole(int nanos) {
            return nanos == 0 || nanos % nanosEach == 0;
        }

        long count(long seconds, int nanos) {
            return seconds * perSecond + (nanos == 0 ? 0 : nanos / nanosEach);
        }

        Misfit tooFine(Object value) {
            return Misfit.of(
                    value,
                    (digits == 0
                                    ? "has a fraction of a second"
                                    : "has more than " + digits + " digits after the second")
                            + "; truncate it first");
        }
    }

    static ColumnType dateTime(ZoneId zone) {
        return dateTime("DateTime", Integer.BYTES, 0, zone, Instant.EPOCH, LAST_DATE_TIME);
    }

    static ColumnType dateTime64(int digits, ZoneId zone) {
        Instant last = digits == 9 ? Instant.EPOCH.plusNanos(Long.MAX_VALUE) : LAST_DATE_TIME_64;
        return dateTime("DateTime64", Long.BYTES, digits, zone, FIRST_DATE_TIME_64, last);
    }

    private static ColumnType dateTime(String name, int width, int digits, ZoneId zone, Instant first, Instant last) {
        ValueWriter writer = new DateTimeWriter(width, Ticks.of(digits), zone, zone.getRules(), first, last);
        return new ColumnType(name, Family.DATE_TIME, writer, false, List.of(), List.of(), zone);
    }

    private record DateTimeWriter(int width, Ticks ticks, ZoneId zone, ZoneRules rules, Instant first, Instant last)
            implements ValueWriter {
        @Override
        @SuppressWarnings("JavaLocalDateTimeGetNano")
        public void write(Object value, Bytes out) {
            if (value instanceof Instant time) {
                writeInstant(time.getEpochSecond(), time.getNano(), out);
            } else if (value instanceof LocalDateTime time) {
                writeInstant(time.toEpochSecond(offsetAt(time)), time.getNano(), out);
            } else if (value instanceof OffsetDateTime time) {
                writeInstant(time.toEpochSecond(), time.getNano(), out);
            } else if (value instanceof ZonedDateTime time) {
                writeInstant(time.toEpochSecond(), time.getNano(), out);
            } else {
                throw Misfit.wrongClass(value, "an Instant, OffsetDateTime, ZonedDateTime or LocalDateTime");
            }
        }

        /** A local time that occurs twice is the earlier one. */
        private ZoneOffset offsetAt(LocalDateTime time) {
            List<ZoneOffset> offsets = rules.getValidOffsets(time);
            if (offsets.isEmpty()) {
                throw Misfit.of(time, "does not exist in " + zone + ", whose clocks skip it");
            }
            return offsets.get(0);
        }

        @Override
        public void writeInstant(long seconds, int nanos, Bytes out) {
            long lastSecond = last.getEpochSecond();
            if (seconds < first.getEpochSecond()
                    || seconds > lastSecond
                    || (seconds == lastSecond && nanos > last.getNano())) {
                throw Misfit.outOfRange(Instant.ofEpochSecond(seconds, nanos), first, last);
            }
            if (!ticks.isWhole(nanos)) {
                throw ticks.tooFine(Instant.ofEpochSecond(seconds, nanos));
            }
            out.putInteger(ticks.count(seconds, nanos), width);
        }
    }

    static ColumnType time() {
        return time("Time", Integer.BYTES, Ticks.of(0));
    }

    static ColumnType time64(int digits) {
        return time("Time64", Long.BYTES, Ticks.of(digits));
    }

    private static ColumnType time(String name, int width, Ticks ticks) {
        return ColumnType.of(name, Family.TIME, (value, out) -> {
            if (!((value instanceof LocalTime time ? Duration.ofNanos(time.toNanoOfDay()) : value)
                    instanceof Duration span)) {
                throw Misfit.wrongClass(value, "a LocalTime or a Duration");
            }
            if (span.compareTo(LONGEST_TIME) > 0 || span.compareTo(LONGEST_TIME.negated()) < 0) {
                throw Misfit.outOfRange(value, "-999:59:59", "999:59:59");
            }
            if (!ticks.isWhole(span.getNano())) {
                throw ticks.tooFine(value);
            }
            out.putInteger(ticks.count(span.getSeconds(), span.getNano()), width);
        });
    }
}
