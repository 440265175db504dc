package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.SliceReader;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.recon.compare.ComparisonScan;
import dev.dayclose.recon.compare.DayChecksums;
import dev.dayclose.recon.compare.KeyComparison;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.compare.SameDetail;
import dev.dayclose.recon.compare.Slices;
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

    @Override
    public Set<Slice> loggedAsMerged(Map<Slice, Version> before, Map<Slice, Version> now) {
        Set<Slice> merged = new HashSet<>();
        byTable(List.copyOf(now.keySet()), Slice.class).forEach((table, slices) -> {
            Function<Slice, Instant> since =
                    slice -> Objects.requireNonNull(before.get(slice)).at();
            Function<Slice, List<Version.Blocks>> parts =
                    slice -> Objects.requireNonNull(now.get(slice)).blocks();
            LoggedMerges log = LoggedMerges.read(
                    new EvidenceQueries(session, replicas),
                    table,
                    slices.stream()
                            .flatMap(slice -> parts.apply(slice).stream())
                            .toList(),
                    slices.stream().map(since).min(Comparator.naturalOrder()).orElseThrow());
            slices.stream()
                    .filter(slice ->
                            parts.apply(slice).stream().allMatch(part -> log.hadItsRows(part, since.apply(slice))))
                    .forEach(merged::add);
        });
        return merged;
    }

    @Override
    public Set<Slice> mutatedByOthers(Map<Slice, Version> before, Map<Slice, Version> now) {
        Set<Slice> mutated = new HashSet<>();
        byTable(List.copyOf(now.keySet()), Slice.class).forEach((table, slices) -> {
            ListedMutations listed = ListedMutations.read(new EvidenceQueries(session, replicas), table);
            slices.stream()
                    .filter(slice -> !listed.onlyRepairsBetween(
                            Objects.requireNonNull(before.get(slice)), Objects.requireNonNull(now.get(slice))))
                    .forEach(mutated::add);
        });
        return mutated;
    }

    @Override
    public Map<Slice, Set<String>> partitionsWithRows(String replica, List<Slice> slices) {
        return ofReports(
                slices,
                (sql, segments) -> new SegmentParts(session, sql, replicas.node(replica), segments).partitions());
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
            own.forEach(slice -> sums.put(slice, DayChecksums.join(slice.days(), byDay)));
        });
        return sums;
    }

    private Map<Segment, String> digests(ReportSql sql, Node node, List<Segment> segments) {
        String rows = sql.rowsIn(sql.report().name(), segments);
        return new ComparisonScan(
                        session,
                        node,
                        new KeyComparison(sql, segments, Set.of(), KeyComparison.Sides.STAGED),
                        new Slices(session, sql, segments, 0),
                        SameDetail.unchecked())
                .compare(rows, rows + " AND 0").entrySet().stream()
                        .collect(toMap(
                                Map.Entry::getKey,
                                found -> Long.toString(
                                        found.getValue().comparison().report().digest())));
    }

    private Map<LocalDate, String> dayChecksums(TableName table, Node node, Set<LocalDate> days) {
        Query scan = Query.of(target.checksums(table).select(days, node.guard()));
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
