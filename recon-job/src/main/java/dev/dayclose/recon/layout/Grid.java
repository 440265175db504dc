package dev.dayclose.recon.layout;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.Partitioning;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Report;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Lets the server evaluate a report's keys at both ends of every quarter of an hour, which is the finest step at
 * which time zones cut days.
 */
final class Grid {
    private static final int STEP = 900;
    static final int LONGEST_PERIOD_DAYS = 370;

    private final Statements server;
    private final DetailTable detail;
    private final Report report;
    private final Partitioning partitioning;
    private final List<String> timeElements;
    private final String partitionId;
    private final List<String> timeKeys;

    /**
     * The part of one day that lies in one period of the report.
     *
     * @param source the day's detail partition; empty unless each day is one
     * @param ranks for each time key, its rank at the cell's start and end, or nothing if it falls within the cell
     */
    record Cell(
            LocalDate day,
            String source,
            String period,
            Instant start,
            Instant end,
            List<Optional<Ranks>> ranks,
            List<String> types) {
        Cell between(Instant from, Instant to) {
            return new Cell(day, source, period, from, to, ranks, types);
        }
    }

    /** @param lastSince the first of the grid's points at which the key has its last rank */
    record Ranks(long first, long last, Instant lastSince) {
        /** Whether the key takes its last value within the cell, at the very start of a quarter of an hour. */
        boolean risesAtAQuarter() {
            return first < last && lastSince.getEpochSecond() % STEP == 0;
        }
    }

    /** A grid whose periods are the report's partitions, as far as time decides them. */
    static Grid byPartitions(Statements server, Report report) {
        List<String> ofTime = ofTime(report, report.partitionKey());
        return ofTime.isEmpty()
                ? asOnePeriod(server, report)
                : new Grid(
                        server,
                        report,
                        ofTime.equals(report.partitionKey()) ? Partitioning.BY_TIME : Partitioning.BY_TIME_AND_MORE,
                        ofTime,
                        candidates(report, report.sortingKey()));
    }

    /** A grid that ignores the partitions. Only a key that never falls can then tell days apart, which rules out a day of the week. */
    static Grid asOnePeriod(Statements server, Report report) {
        List<String> keys = candidates(
                report,
                Stream.concat(report.sortingKey().stream(), report.partitionKey().stream())
                        .distinct()
                        .toList());
        Grid all = new Grid(server, report, Partitioning.NOT_BY_TIME, List.of(), keys);
        Row rises = server.one(Query.of(
                        "SELECT 1%s FROM (SELECT toInt64(number) * 86400 + 43200 AS dayclose_second FROM numbers(11000, 11000))"
                                .formatted(all.forEachKey(i ->
                                        ", arraySort(x -> (x.2, x.1), groupArray((dayclose_second, %1$s))) = arraySort(x -> x.1, groupArray((dayclose_second, %1$s))) AS rises%2$s"
                                                .formatted(all.ofSecond(keys.get(i)), i))))
                .rewrite(text -> text + " LIMIT 1"));
        return new Grid(
                server,
                report,
                Partitioning.NOT_BY_TIME,
                List.of(),
                IntStream.range(0, keys.size())
                        .filter(i -> rises.flag("rises" + i))
                        .mapToObj(keys::get)
                        .toList());
    }

    private Grid(
            Statements server,
            Report report,
            Partitioning partitioning,
            List<String> timeElements,
            List<String> timeKeys) {
        this.server = server;
        this.detail = report.firstFeed().source();
        this.report = report;
        this.partitioning = partitioning;
        this.timeElements = timeElements;
        this.timeKeys = timeKeys;
        this.partitionId =
                Report.partitionId(timeElements.stream().map(this::ofSecond).toList());
    }

    private static List<String> ofTime(Report report, List<String> elements) {
        return elements.stream()
                .filter(element -> report.firstFeed().inTermsOfTime(element).isPresent())
                .toList();
    }

    /** The expressions that may tell days apart: from these elements of the keys, and from a plain MergeTree's other columns. */
    private static List<String> candidates(Report report, List<String> elements) {
        List<String> further =
                report.engine().furtherKeyColumns().stream().map(Sql::display).toList();
        return Stream.of(elements, further)
                .flatMap(each -> aloneAndTogether(ofTime(report, each)))
                .distinct()
                .toList();
    }

    /** In a key such as (year, month, day), only the whole rises with time. */
    private static Stream<String> aloneAndTogether(List<String> single) {
        return single.size() < 2
                ? single.stream()
                : Stream.concat(single.stream(), Stream.of("tuple(" + String.join(", ", single) + ")"));
    }

    /** Whether the report's primary index or its partitions can follow this one of the {@link #timeKeys()}. */
    boolean isIndexed(int key) {
        return report.sortingKey().contains(timeKeys.get(key))
                || report.partitionKey().contains(timeKeys.get(key));
    }

    DetailInfo detail() {
        return detail.info();
    }

    Partitioning partitioning() {
        return partitioning;
    }

    /** SQL for a row's period, over the report's columns. */
    String period() {
        return Report.partitionId(timeElements);
    }

    /** The report's partitions in each period. */
    Map<String, List<String>> partitionsByPeriod(Function<Query, List<Row>> stored) {
        return stored
                .apply(Query.of(
                        "SELECT dayclose_id, %s AS dayclose_period FROM (SELECT _partition_id AS dayclose_id, %s FROM %s GROUP BY ALL)"
                                .formatted(
                                        Report.partitionId(IntStream.range(0, timeElements.size())
                                                .mapToObj(i -> "dayclose_e" + i)
                                                .toList()),
                                        IntStream.range(0, timeElements.size())
                                                .mapToObj(i -> timeElements.get(i) + " AS dayclose_e" + i)
                                                .collect(joining(", ")),
                                        report.name().sql())))
                .stream()
                .collect(groupingBy(
                        row -> row.text("dayclose_period"),
                        Collectors.mapping(row -> row.text("dayclose_id"), Collectors.toList())));
    }

    /** Days up to {@code last} such that each of the report's rows belongs to one of them or to the day after it. */
    Set<LocalDate> daysNearRows(Function<Query, List<Row>> stored, String key, LocalDate last) {
        return stored
                .apply(Query.of("""
                SELECT DISTINCT toDate(latest) AS dayclose_day
                FROM (SELECT dayclose_row, max(dayclose_number) OVER (ORDER BY dayclose_value, dayclose_row ROWS UNBOUNDED PRECEDING) AS latest
                      FROM (SELECT DISTINCT %s AS dayclose_value, toUInt64(0) AS dayclose_number, 1 AS dayclose_row FROM %s
                            UNION ALL
                            SELECT %s, number, 0 FROM (SELECT number, %s AS dayclose_second FROM numbers(%s))))
                WHERE dayclose_row""".formatted(
                                key, report.name().sql(), ofSecond(key), detail.noon("number"), last.toEpochDay() + 1)))
                .stream()
                .map(row -> row.date("dayclose_day"))
                .collect(toSet());
    }

    List<String> timeKeys() {
        return timeKeys;
    }

    String ofSecond(String keyElement) {
        return detail.axis()
                .time()
                .evaluate(report.firstFeed().inTermsOfTime(keyElement).orElseThrow(), "dayclose_second");
    }

    /**
     * The days up to {@code last} that share a period with the given days or feed the given periods, and their neighbours.
     * Empty if a period never stops receiving days.
     */
    Optional<Set<LocalDate>> daysAround(Set<LocalDate> days, Set<String> periods, LocalDate last) {
        NavigableSet<LocalDate> around = new TreeSet<>();
        Set<String> missing = new HashSet<>(periods);
        // One probe a day finds every partition of a day or longer. Shorter ones may need more.
        for (int probes : List.of(1, 24)) {
            Query spans = Query.of("""
                    SELECT id, min(day) AS first, max(day) AS last, uniqExact(day) AS days
                    FROM (SELECT intDiv(number, {probes:UInt8}) AS day, %s AS id
                          FROM (SELECT number, greatest(0, %s + (toInt64(number %% {probes:UInt8}) - intDiv({probes:UInt8}, 2)) * 3600) AS dayclose_second
                                FROM numbers({count:UInt64})))
                    GROUP BY id HAVING id IN %s OR max(day IN %s)""".formatted(
                            partitionId,
                            detail.noon("intDiv(number, {probes:UInt8})"),
                            Sql.array(missing),
                            days.stream().map(LocalDate::toEpochDay).toList()));
            for (Row span :
                    server.query(spans.bind("probes", probes).bind("count", (last.toEpochDay() + 1) * probes))) {
                long length = span.number("last") - span.number("first") + 1;
                if (length > LONGEST_PERIOD_DAYS || length != span.number("days")) {
                    return Optional.empty();
                }
                missing.remove(span.text("id"));
                LongStream.rangeClosed(Math.max(0, span.number("first") - 1), span.number("last") + 1)
                        .forEach(day -> around.add(LocalDate.ofEpochDay(day)));
            }
            if (missing.isEmpty()) {
                break;
            }
        }
        return Optional.of(around);
    }

    /** In the order of time. Where a period begins inside a quarter of an hour, the cells on both sides include that quarter. */
    List<Cell> cells(Collection<LocalDate> days) {
        if (days.isEmpty()) {
            return List.of();
        }

        Query query = Query.of("""
                SELECT toDate(day) AS date, %s AS source, id, intDiv(min(second), 900) * 900000 AS start, (intDiv(max(second), 900) + 1) * 900000 AS end %s
                FROM (SELECT day, dayclose_second AS second, %s AS id %s
                      FROM (SELECT span.1 AS day, toInt64(arrayJoin(range(span.2, span.3, %s)) + arrayJoin([0, %s])) AS dayclose_second
                            FROM (SELECT arrayJoin(%s) AS span)))
                GROUP BY day, id ORDER BY min(second)""".formatted(
                        detail.partitionOf("day"),
                        forEachKey(i ->
                                (", min(rank%1$s) AS first%1$s, max(rank%1$s) AS last%1$s, argMax(second, (rank%1$s, -second)) * 1000 AS since%1$s,"
                                                + " any(type%1$s) AS typed%1$s, arraySort(groupArray(rank%1$s))"
                                                + " = arraySort((r, s) -> s, groupArray(rank%1$s), groupArray(second)) AS rises%1$s")
                                        .formatted(i)),
                        partitionId,
                        forEachKey(i -> ", dense_rank() OVER (ORDER BY %2$s) AS rank%1$s, toTypeName(%2$s) AS type%1$s"
                                .formatted(i, ofSecond(timeKeys.get(i)))),
                        STEP,
                        STEP - 1,
                        detail.spans(days)));
        return server.query(query).stream()
                .map(row -> new Cell(
                        row.date("date"),
                        row.text("source"),
                        row.text("id"),
                        row.instant("start"),
                        row.instant("end"),
                        IntStream.range(0, timeKeys.size())
                                .mapToObj(i -> Optional.of(new Ranks(
                                                row.number("first" + i),
                                                row.number("last" + i),
                                                row.instant("since" + i)))
                                        .filter(any -> row.flag("rises" + i)))
                                .toList(),
                        IntStream.range(0, timeKeys.size())
                                .mapToObj(i -> row.text("typed" + i))
                                .toList()))
                .toList();
    }

    private String forEachKey(IntFunction<String> text) {
        return IntStream.range(0, timeKeys.size()).mapToObj(text).collect(joining());
    }
}
