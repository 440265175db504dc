package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.SliceReader;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.recon.compare.ComparisonScan;
import dev.dayclose.recon.compare.KeyComparison;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.compare.Slices;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.RowHash;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Replicas;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Finds the parts, the counts and the checksums of some days of a detail table, or of some segments of a report. */
record ClickHouseSliceReader(
        JobClient session,
        Replicas replicas,
        Target target,
        Function<TableName, PartDays> partDays,
        Function<TableName, ReportSql> reports)
        implements SliceReader {

    @Override
    public Map<Slice, Set<String>> partsWithRows(String replica, List<Slice> slices, PartsSnapshot parts) {
        Node node = replicas.node(replica);
        Map<Slice, Set<String>> names =
                ofReports(slices, (sql, segments) -> new SegmentParts(session, sql, node, segments).names());
        byTable(slices, Slice.OfDays.class).forEach((table, own) -> {
            Map<Long, Set<String>> byDay =
                    partDays.apply(table).partsByDay(node, parts.parts(replica, Scope.whole(table)));
            own.forEach(slice -> names.put(
                    slice,
                    slice.days().stream()
                            .flatMap(day -> byDay.getOrDefault(day.toEpochDay(), Set.of()).stream())
                            .collect(toSet())));
        });
        return names;
    }

    /** The log has a merge after the inserts of its parts, so once it shows the merge, it shows those too. */
    @Override
    public Set<Slice> loggedAsMerged(Map<Slice, Version> before, Map<Slice, Version> now) {
        Set<Slice> merged = new HashSet<>();
        byTable(List.copyOf(now.keySet()), Slice.class).forEach((table, slices) -> {
            Function<Slice, Instant> since =
                    slice -> Objects.requireNonNull(before.get(slice)).at();
            Function<Slice, List<Version.Blocks>> parts =
                    slice -> Objects.requireNonNull(now.get(slice)).blocks();
            String present = slices.stream()
                    .flatMap(slice -> parts.apply(slice).stream())
                    .distinct()
                    .map(part -> "(%s, %s, %s)".formatted(Sql.literal(part.partition()), part.min(), part.max()))
                    .collect(joining(", ", "[", "]"));
            Map<String, Row> log = new EvidenceQueries(session, replicas)
                            .logged(
                                    "part_log",
                                    Query.of("""
                    SELECT concat(part.1, '_', toString(part.2)) AS name, max(event_type = 'MergeParts' AND first = part.2 AND last = part.3) AS logged,
                           maxIf(toUnixTimestamp64Milli(event_time_microseconds), event_type = 'NewPart') AS inserted
                    FROM (SELECT event_type, event_time_microseconds, partition_id, toInt64OrZero(splitByChar('_', part_name)[2]) AS first, toInt64OrZero(splitByChar('_', part_name)[3]) AS last
                          FROM $table WHERE event_date >= toDate(toDateTime({since:UInt32})) AND event_time >= {since:UInt32} AND error = 0 AND event_type IN ('NewPart', 'MergeParts') AND %s)
                    ARRAY JOIN arrayFilter(x -> x.1 = partition_id AND x.2 <= first AND x.3 >= last, %s) AS part GROUP BY name""".formatted(Replicas.is("table", table), present))
                                            .bind(
                                                    "since",
                                                    Math.max(
                                                            0,
                                                            slices.stream()
                                                                    .map(since)
                                                                    .min(Comparator.naturalOrder())
                                                                    .orElseThrow()
                                                                    .getEpochSecond())))
                            .stream()
                            .collect(toMap(row -> row.text("name"), row -> row, (one, other) -> one));
            slices.stream()
                    .filter(slice -> parts.apply(slice).stream().allMatch(part -> {
                        Row row = log.get(part.partition() + "_" + part.min());
                        return row != null && row.flag("logged")
                                ? row.instant("inserted").isBefore(since.apply(slice))
                                : !part.partition().isEmpty()
                                        && part.modified().plusSeconds(1).isBefore(since.apply(slice));
                    }))
                    .forEach(merged::add);
        });
        return merged;
    }

    @Override
    public Map<Slice, BigDecimal> rowCounts(String replica, List<Slice.OfReport> slices) {
        return ofReports(
                slices,
                (sql, segments) -> new SegmentParts(session, sql, replicas.node(replica), segments).rowCounts());
    }

    @Override
    public Map<Slice, String> checksums(String replica, List<Slice> slices) {
        Node node = replicas.node(replica);
        Map<Slice, String> sums = ofReports(slices, (sql, segments) -> digests(sql, node, segments));
        byTable(slices, Slice.OfDays.class).forEach((table, own) -> {
            Map<LocalDate, String> byDay = dayChecksums(
                    table,
                    node,
                    own.stream().flatMap(slice -> slice.days().stream()).collect(toSet()));
            own.forEach(slice -> sums.put(
                    slice,
                    slice.days().stream()
                            .map(day -> byDay.getOrDefault(day, ""))
                            .collect(joining(" "))));
        });
        return sums;
    }

    private Map<Segment, String> digests(ReportSql sql, Node node, List<Segment> segments) {
        String rows = sql.rowsIn(sql.report().name(), segments);
        return new ComparisonScan(
                        session,
                        node,
                        new KeyComparison(sql, segments, Set.of(), KeyComparison.Sides.STAGED),
                        new Slices(session, sql, segments, 0))
                .compare(rows, rows + " AND 0").entrySet().stream()
                        .collect(toMap(
                                Map.Entry::getKey,
                                found -> Long.toString(
                                        found.getValue().comparison().report().digest())));
    }

    private Map<LocalDate, String> dayChecksums(TableName table, Node node, Set<LocalDate> days) {
        DetailTable detail = target.model().detail(table);
        Query scan = Query.of(detail.select(
                        detail.axis().indexed().epochDay() + " AS dayclose_day, concat(toString(count()), '/', hex(sum("
                                + RowHash.of(target.source(table).readColumns()) + "))) AS dayclose_sum")
                + " WHERE " + detail.selecting(days) + " AND " + node.guard() + " GROUP BY dayclose_day");
        return session.scan(node, scan, "checking " + table + " for changes").stream()
                .collect(toMap(
                        row -> LocalDate.ofEpochDay(row.number("dayclose_day")), row -> row.text("dayclose_sum")));
    }

    private <T> Map<Slice, T> ofReports(
            List<? extends Slice> slices, BiFunction<ReportSql, List<Segment>, Map<Segment, T>> read) {
        Map<Slice, T> found = new HashMap<>();
        byTable(slices, Slice.OfReport.class).forEach((report, own) -> {
            Map<Segment, T> bySegment = read.apply(
                    reports.apply(report),
                    own.stream().map(Slice.OfReport::segment).toList());
            own.forEach(slice ->
                    Optional.ofNullable(bySegment.get(slice.segment())).ifPresent(value -> found.put(slice, value)));
        });
        return found;
    }

    private static <S extends Slice> Map<TableName, List<S>> byTable(List<? extends Slice> slices, Class<S> kind) {
        return slices.stream()
                .filter(kind::isInstance)
                .map(kind::cast)
                .collect(groupingBy(slice -> slice.scope().table()));
    }
}
