package dev.dayclose.core.catalog;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds a table's time column and zone: from the user's options, else from the partition key, else from the sorting key. */
final class TimeAxisDiscovery {
    private static final int SAMPLED_ROWS = 10_000;
    private static final LocalDate OLDEST_LIKELY_DAY = LocalDate.of(2000, 1, 1);

    private final Statements server;
    private final Table table;
    private final TimeOptions options;
    private final ZoneId serverZone;
    private final LocalDate today;
    private final KeyProbe probe;
    private final Map<List<Object>, Optional<KeyProbe.Midnights>> probed = new HashMap<>();

    /** The elements of a key that read one column and no other, as a list of expressions over that column. */
    private record Candidate(Column column, String key) {}

    TimeAxisDiscovery(Statements server, Table table, TimeOptions options) {
        Row clock = server.one(Query.of("SELECT serverTimezone() AS zone, toUnixTimestamp(now()) AS now"));
        this.server = server;
        this.table = table;
        this.options = options;
        this.serverZone = ZoneId.of(clock.text("zone"));
        this.today = LocalDate.ofInstant(Instant.ofEpochSecond(clock.number("now")), serverZone);
        this.probe = new KeyProbe(server, clock.number("now"));
    }

    TimeAxis discover() {
        TimeColumn found = options.column() == null ? derived() : named(options.column());
        TimeColumn time = options.zone() == null ? found : found.in(options.zone());
        Map<String, String> ofTime = table.functionsOf(time.column());
        String daily = Optional.of(table.partitionKeyElements())
                .filter(key -> !key.isEmpty() && key.stream().allMatch(element -> readsOnly(element, ofTime)))
                .map(key -> Sql.list(key, element -> element.substitute(ofTime)))
                .filter(key -> midnights(time, key).equals(Optional.of(new KeyProbe.Midnights(time.zone(), true))))
                .orElse(null);
        return new TimeAxis(time, daily == null ? storedDate(time, ofTime).orElse(time) : time, daily);
    }

    private TimeColumn derived() {
        List<Candidate> partitioned = candidates(table.partitionKeyElements());
        List<Candidate> sorted = candidates(table.sortingKeyElements());
        return sole(partitioned, this::byKey)
                .or(() -> sole(partitioned, this::byValues))
                .or(() -> sole(sorted, this::byKey))
                .or(() -> sole(sorted, this::byValues))
                .or(() -> sole(partitioned.size() == 1 && isEmpty() ? partitioned : List.of(), this::byType))
                .orElseThrow(() -> new ConfigurationException("Neither the partition key nor the sorting key of "
                        + table.name() + " (" + table.engine() + ") shows which column holds a row's time. Name it"
                        + " with --time-column, or with setTimeColumn on the sink's builder."));
    }

    private TimeColumn named(String name) {
        Column column = table.column(name)
                .filter(Column::isStored)
                .orElseThrow(() -> new ConfigurationException("The time column " + Sql.display(name)
                        + " is not a stored column of " + table.name() + ". Name one of: "
                        + table.columns().stream()
                                .filter(Column::isStored)
                                .map(each -> Sql.display(each.name()))
                                .collect(joining(", "))
                        + "."));
        Map<String, String> ofTime = table.functionsOf(column);
        Candidate candidate = Stream.of(table.partitionKeyElements(), table.sortingKeyElements())
                .map(key -> key.stream()
                        .filter(element -> readsOnly(element, ofTime))
                        .map(element -> element.substitute(ofTime))
                        .collect(joining(", ")))
                .filter(key -> !key.isEmpty())
                .map(key -> new Candidate(column, key))
                .findFirst()
                .orElse(new Candidate(column, Sql.identifier(name)));
        return byKey(candidate)
                .or(() -> byValues(candidate))
                .or(() -> isEmpty() ? byType(candidate) : Optional.empty())
                .orElseThrow(() -> new ConfigurationException("The time column " + Sql.display(name) + " of "
                        + table.name()
                        + " (" + column.type() + ") does not hold times. Name a Date or DateTime, an epoch time in"
                        + " seconds to nanoseconds, or a day written as 20260308 or '2026-03-08'."));
    }

    /** A MATERIALIZED column stands for the time that it is computed from, if its source is a time. */
    private List<Candidate> candidates(List<Tokens> key) {
        Map<Column, List<String>> byColumn = new LinkedHashMap<>();
        for (Tokens element : key) {
            soleColumn(element)
                    .map(this::sourceOf)
                    .ifPresent(column -> byColumn.computeIfAbsent(column, any -> new ArrayList<>())
                            .add(element.substitute(table.functionsOf(column))));
        }
        return byColumn.entrySet().stream()
                .map(entry -> new Candidate(entry.getKey(), String.join(", ", entry.getValue())))
                .toList();
    }

    private Column sourceOf(Column column) {
        String day = column.baseType().startsWith("Date") ? "toDate(" + column.definition() + ")" : column.definition();
        return definedFrom(column)
                .filter(source -> column.defaultKind().equals("MATERIALIZED") && source.isStored())
                .filter(source -> TimeColumn.readings(source, serverZone).stream()
                        .anyMatch(time -> time.encoding().isTyped()
                                || (time.encoding().isEpoch()
                                        && midnights(time, day)
                                                .filter(KeyProbe.Midnights::daily)
                                                .isPresent())))
                .orElse(column);
    }

    private Optional<Column> definedFrom(Column column) {
        return soleColumn(Tokens.of(column.defaultExpression()));
    }

    /** Two time columns in one key are as good as none. */
    private Optional<TimeColumn> sole(List<Candidate> candidates, Function<Candidate, Optional<TimeColumn>> reading) {
        List<TimeColumn> found = candidates.stream()
                .flatMap(candidate -> reading.apply(candidate).stream())
                .toList();
        if (found.size() > 1) {
            throw new ConfigurationException(
                    "The keys of " + table.name() + " have several time columns: "
                            + Sql.list(found, time -> Sql.display(time.column().name()))
                            + ". Name the one that decides a row's day with --time-column, or with setTimeColumn on the sink's builder.");
        }
        return found.stream().findFirst();
    }

    /** A date or time type, or a number that the key cuts into days. Longer spans can fit the wrong unit, so they count only while there are no values to go by. */
    private Optional<TimeColumn> byKey(Candidate candidate) {
        return readings(candidate).stream()
                .filter(time -> time.encoding().isTyped()
                        || (time.encoding().isEpoch()
                                && midnights(time, candidate.key)
                                        .filter(cuts -> cuts.daily() || isEmpty())
                                        .isPresent()))
                .findFirst()
                .map(time -> zoned(time, candidate));
    }

    /** The reading under which most sampled values are days from 2000 to a year from now. */
    private Optional<TimeColumn> byValues(Candidate candidate) {
        List<TimeColumn> readings = readings(candidate);
        if (readings.isEmpty()) {
            return Optional.empty();
        }
        String shares = IntStream.range(0, readings.size())
                .mapToObj(i -> "2 * countIf(%s BETWEEN %s AND %s) > count() AS fits%s"
                        .formatted(
                                readings.get(i).epochDay(),
                                OLDEST_LIKELY_DAY.toEpochDay(),
                                today.plusYears(1).toEpochDay(),
                                i))
                .collect(joining(", "));
        Row sample = server.one(Query.of("SELECT %s FROM (SELECT %s FROM %s LIMIT %s)"
                .formatted(shares, candidate.column.sql(), table.name().sql(), SAMPLED_ROWS)));
        return IntStream.range(0, readings.size())
                .filter(i -> sample.flag("fits" + i))
                .mapToObj(i -> zoned(readings.get(i), candidate))
                .findFirst();
    }

    /** Without rows, the unit does not matter yet. */
    private Optional<TimeColumn> byType(Candidate candidate) {
        return readings(candidate).stream().findFirst().map(time -> zoned(time, candidate));
    }

    private boolean isEmpty() {
        return server.query(Query.of("SELECT 1 AS found FROM " + table.name().sql() + " LIMIT 1"))
                .isEmpty();
    }

    /** An insert may override a DEFAULT, so that tells a date's zone but does not tie the date to its source. */
    private List<TimeColumn> readings(Candidate candidate) {
        Column column = candidate.column;
        ZoneId zone = definedFrom(column).stream()
                .flatMap(source -> TimeColumn.readings(source, serverZone).stream())
                .filter(source ->
                        source.encoding().isTyped() || source.encoding().isEpoch())
                .flatMap(source -> midnights(source, column.definition()).stream())
                .map(KeyProbe.Midnights::zone)
                .findFirst()
                .orElse(serverZone);
        return TimeColumn.readings(column, zone);
    }

    /** The zone in which the key changes at midnight, else one that the key or the column's type names. */
    private TimeColumn zoned(TimeColumn time, Candidate candidate) {
        return Stream.concat(
                        Stream.of(candidate.key),
                        Tokens.of(candidate.key).split().stream().map(Tokens::sql))
                .distinct()
                .flatMap(key -> midnights(time, key).stream())
                .map(KeyProbe.Midnights::zone)
                .findFirst()
                .or(() -> KeyProbe.zonesIn(candidate.key + " " + time.column().type())
                        .findFirst())
                .map(time::in)
                .orElse(time);
    }

    private Optional<TimeColumn> storedDate(TimeColumn time, Map<String, String> ofTime) {
        Set<String> inKeys =
                Tokens.of(table.sortingKey() + ", " + table.partitionKey()).reads(ofTime.keySet());
        return table.columns().stream()
                .filter(column -> inKeys.contains(column.name())
                        && !column.equals(time.column())
                        && column.baseType().matches("Date(32)?"))
                .filter(column -> probe.isTheDate(time, Objects.requireNonNull(ofTime.get(column.name()))))
                .findFirst()
                .map(column -> new TimeColumn(column, TimeColumn.Encoding.DATE, time.zone()));
    }

    private Optional<KeyProbe.Midnights> midnights(TimeColumn time, String key) {
        // Only a column of days depends on the zone that it is read in.
        boolean holdsDays = time.encoding() != TimeColumn.Encoding.DATE_TIME
                && !time.encoding().isEpoch();
        return probed.computeIfAbsent(
                List.of(holdsDays ? time : time.in(serverZone), key), any -> probe.midnights(time, key));
    }

    private boolean readsOnly(Tokens element, Map<String, String> columns) {
        Set<String> read = table.columnsIn(element);
        return !read.isEmpty() && columns.keySet().containsAll(read);
    }

    private Optional<Column> soleColumn(Tokens expression) {
        Set<String> read = table.columnsIn(expression);
        return read.size() == 1 ? table.column(read.iterator().next()) : Optional.empty();
    }
}
