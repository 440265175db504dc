package dev.dayclose.internal.catalog;

import static java.util.stream.Collectors.joining;

import dev.dayclose.internal.client.ClickHouseException;
import dev.dayclose.internal.client.ConfigurationException;
import dev.dayclose.internal.client.Row;
import dev.dayclose.internal.client.Statements;
import dev.dayclose.internal.sql.Query;
import dev.dayclose.internal.sql.Sql;
import dev.dayclose.internal.sql.Tokens;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How a detail table cuts time into days. It is found by letting the server evaluate the partition key over the last
 * 400 days and seeking the zone whose midnights are exactly the cuts, so any way of writing the key works.
 *
 * @param time the column that decides the day
 * @param partitionKey the partition key in terms of that column alone
 */
public record Days(ZoneId zone, TimeColumn time, String partitionKey) implements Serializable {
    private static final int PROBED_DAYS = 400;

    /** Fails with a {@link ConfigurationException} unless the table has one partition for each day. */
    public static Days discover(Statements server, Table table) {
        Row clock = server.one(Query.of("SELECT serverTimezone() AS zone, toUnixTimestamp(now()) AS now"));
        Probe probe = new Probe(server, clock.text("zone"), clock.number("now"));
        Optional<Column> source = soleColumn(table, table.partitionKey());
        Optional<Days> derived = source.flatMap(column -> soleColumn(table, column.defaultExpression())
                .flatMap(root -> probe.days(
                        root, Tokens.of(table.partitionKey()).substitute(Map.of(column.name(), definition(column))))));
        if (derived.isPresent() && source.orElseThrow().defaultKind().equals("MATERIALIZED")) {
            return derived.get();
        }
        // An insert may override a DEFAULT, so that tells the zone but does not tie the day to its source.
        Probe direct = derived.filter(days -> !(days.zone() instanceof ZoneOffset))
                .map(days -> new Probe(server, days.zone().getId(), probe.now()))
                .orElse(probe);
        return source.flatMap(column -> direct.days(column, table.partitionKey()))
                .orElseThrow(() -> new ConfigurationException(table.name() + " (" + table.engine() + ") "
                        + (table.partitionKey().isEmpty()
                                ? "has no partition key"
                                : "is partitioned by " + table.partitionKey())
                        + ", which is not one partition for each day. Name the detail table itself, partitioned"
                        + " as in PARTITION BY toYYYYMMDD(time)."));
    }

    /** A column's default expression, as the value that is stored. */
    public static String definition(Column column) {
        return "CAST(" + column.defaultExpression() + ", " + Sql.literal(column.type()) + ")";
    }

    private static Optional<Column> soleColumn(Table table, String expression) {
        Set<String> read = Tokens.of(expression).reads(table.columnNames());
        return read.size() == 1 ? table.column(read.iterator().next()) : Optional.empty();
    }

    public LocalDate dayOf(Instant instant) {
        return LocalDate.ofInstant(instant, zone);
    }

    public Instant start(LocalDate day) {
        return day.atStartOfDay(zone).toInstant();
    }

    /** The first instant of the next day. */
    public Instant end(LocalDate day) {
        return start(day.plusDays(1));
    }

    /** An expression over the time column, evaluated at an SQL expression of epoch seconds. */
    public String evaluate(String expression, String seconds) {
        return Tokens.of(expression).substitute(Map.of(time.column().name(), time.at(seconds)));
    }

    /** SQL for the partition id at an SQL expression of epoch seconds. */
    public String partitionIdAt(String seconds) {
        return "partitionId("
                + evaluate(
                        Tokens.of(partitionKey).elements().stream()
                                .map(Tokens::sql)
                                .collect(joining(", ")),
                        seconds) + ")";
    }

    private record Probe(Statements server, String defaultZone, long now) {

        Optional<Days> days(Column column, String key) {
            for (TimeColumn time : TimeColumn.readings(column, defaultZone)) {
                List<Instant> cuts = cuts(new Days(ZoneOffset.UTC, time, key));
                if (Math.abs(cuts.size() - PROBED_DAYS) <= 1) {
                    return zones(key + " " + column.type(), cuts.get(0))
                            .map(zone -> new Days(zone, time, key))
                            .filter(days -> IntStream.range(0, cuts.size())
                                    .allMatch(i -> days.start(
                                                    days.dayOf(cuts.get(0)).plusDays(i))
                                            .equals(cuts.get(i))))
                            .findFirst();
                }
            }
            return Optional.empty();
        }

        private List<Instant> cuts(Days candidate) {
            try {
                return server
                        .query(Query.of("""
                                SELECT min(second) * 1000 AS cut
                                FROM (SELECT {first:Int64} + toInt64(number) * 900 AS second FROM numbers({count:UInt64}))
                                GROUP BY %s ORDER BY cut LIMIT 1, 500""".formatted(candidate.evaluate(candidate.partitionKey(), "second")))
                                .bind("first", now / 900 * 900 - PROBED_DAYS * 86_400L)
                                .bind("count", PROBED_DAYS * 96)
                                // The table's key keeps the server's zone, whatever the profile gives a session.
                                .setting("session_timezone", ""))
                        .stream()
                        .map(row -> row.instant("cut"))
                        .toList();
            } catch (ClickHouseException e) {
                if (e.isTransient() || e.code() == ClickHouseException.ACCESS_DENIED || e.refusesASetting()) {
                    throw e;
                }
                // The wrong unit can overflow the key's functions.
                return List.of();
            }
        }

        private Stream<ZoneId> zones(String definition, Instant cut) {
            int pastUtcMidnight = Math.floorMod(cut.getEpochSecond(), 86_400);
            ZoneId fixed =
                    ZoneOffset.ofTotalSeconds(pastUtcMidnight < 43_200 ? -pastUtcMidnight : 86_400 - pastUtcMidnight);
            Stream<ZoneId> named = Stream.concat(
                            Tokens.of(definition).strings().stream(), Stream.of(defaultZone, "UTC"))
                    .flatMap(text -> Stream.concat(Stream.of(text), Tokens.of(text).strings().stream()))
                    .filter(ZoneId.getAvailableZoneIds()::contains)
                    .map(ZoneId::of);
            return Stream.concat(named, Stream.of(fixed));
        }
    }
}
