package dev.dayclose.core.client;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How one attempt to insert rows ended.
 *
 * @param failure null if the server finished the insert
 * @param memoryBytes what the server used for it; 0 if it did not say
 */
public record Upload(@Nullable ClickHouseException failure, Reach reach, Duration took, long memoryBytes) {
    /** How far the rows got. */
    public enum Reach {
        /** No table got a row. */
        NOWHERE,
        /** The connection broke while they were sent, so no table got a row. */
        BROKEN_OFF,
        /** Any of the tables may have stored them. */
        TABLES
    }
}
