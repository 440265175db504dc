package dev.dayclose.core.catalog;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.core.time.Days;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Learns where a key cuts time by letting the server evaluate it at every quarter of an hour of the last 400 days. So
 * any way of writing the key works, and no table is read.
 */
record KeyProbe(Statements server, long now) {
    private static final int PROBED_DAYS = 400;
    private static final int STEP = 900;

    /** Fewer cuts can fall on midnights by chance, as when a number is read in the wrong unit. */
    private static final int FEWEST_CUTS = 4;

    /** A zone in which the key changes only at midnight, and whether it changes at every midnight. */
    record Midnights(ZoneId zone, boolean daily) {}

    /** The key is an expression over the time column alone. That column's zone is among those that are tried. */
    Optional<Midnights> midnights(TimeColumn time, String key) {
        List<Instant> cuts = ask("SELECT min(second) * 1000 AS cut FROM %s GROUP BY %s ORDER BY cut LIMIT 1, 500"
                        .formatted(seconds(), time.evaluate(key, "second")))
                .stream()
                .map(row -> row.instant("cut"))
                .toList();
        if (cuts.size() < FEWEST_CUTS) {
            return Optional.empty();
        }
        int pastUtcMidnight = Math.floorMod(cuts.get(0).getEpochSecond(), 86_400);
        ZoneId fixed =
                ZoneOffset.ofTotalSeconds(pastUtcMidnight < 43_200 ? -pastUtcMidnight : 86_400 - pastUtcMidnight);
        return Stream.concat(zonesIn(key + " " + time.column().type()), Stream.of(time.zone(), ZoneId.of("UTC"), fixed))
                .map(Days::new)
                .filter(days -> cuts.stream()
                        .allMatch(cut -> days.start(days.dayOf(cut)).equals(cut)))
                .findFirst()
                .map(days -> new Midnights(
                        days.zone(),
                        cuts.size() >= PROBED_DAYS - 1
                                && days.dayOf(cuts.get(0))
                                        .plusDays(cuts.size() - 1L)
                                        .equals(days.dayOf(cuts.get(cuts.size() - 1)))));
    }

    /** Whether an expression over the time column is always the date in that column's zone. */
    boolean isTheDate(TimeColumn time, String expression) {
        return ask("SELECT min(%s = %s) AS same FROM %s"
                        .formatted(time.evaluate(expression, "second"), time.dateAt("second"), seconds()))
                .stream()
                .anyMatch(row -> row.flag("same"));
    }

    /** The zones that SQL names, also within a quoted type. */
    static Stream<ZoneId> zonesIn(String sql) {
        return Tokens.of(sql).strings().stream()
                .flatMap(text -> Stream.concat(Stream.of(text), Tokens.of(text).strings().stream()))
                .filter(ZoneId.getAvailableZoneIds()::contains)
                .map(ZoneId::of);
    }

    private String seconds() {
        return "(SELECT %s + toInt64(number) * %s AS second FROM numbers(%s))"
                .formatted(now / STEP * STEP - PROBED_DAYS * 86_400L, STEP, PROBED_DAYS * 86_400 / STEP);
    }

    private List<Row> ask(String sql) {
        try {
            // A table's key keeps the server's zone, whatever the profile gives a session.
            return server.query(Query.of(sql).setting("session_timezone", ""));
        } catch (ClickHouseException e) {
            if (e.isTransient() || e.code() == ClickHouseException.ACCESS_DENIED || e.refusesASetting()) {
                throw e;
            }
            // The wrong unit can overflow the key's functions.
            return List.of();
        }
    }
}
