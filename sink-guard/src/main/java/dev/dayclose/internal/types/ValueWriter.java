package dev.dayclose.internal.types;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;

/**
 * Writes values of one type that are not null. It throws {@link Misfit} for one that the type cannot hold unchanged, and
 * may by then have written a part of it. A type overrides the shortcuts that spare it an object.
 */
@FunctionalInterface
public interface ValueWriter {
    void write(Object value, Bytes out);

    default void writeLong(long value, Bytes out) {
        write(value, out);
    }

    default void writeDecimal(long unscaled, int scale, Bytes out) {
        write(BigDecimal.valueOf(unscaled, scale), out);
    }

    default void writeDate(long epochDay, Bytes out) {
        write(LocalDate.ofEpochDay(epochDay), out);
    }

    default void writeInstant(long epochSecond, int nanos, Bytes out) {
        write(Instant.ofEpochSecond(epochSecond, nanos), out);
    }
}
