package dev.dayclose.engine.segment;

import dev.dayclose.engine.reason.Reason;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * When a table's TTL starts to remove rows.
 *
 * @param hidden whether the server hides the TTL clause, so that only the parts can tell
 * @param expiries for each day, when its first row may be removed; empty without a TTL
 * @param conditional the same for the rules of a detail table that have a WHERE, whose rows the views may not read
 * @param unknown why rows of any day may be gone, or null
 */
public record Ttl(
        boolean hidden,
        Map<LocalDate, Instant> expiries,
        Map<LocalDate, Instant> conditional,
        @Nullable Reason unknown) {}
