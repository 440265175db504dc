package dev.dayclose.recon.layout;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Partitioning;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Feed;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportEngine;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How the days of the detail table map onto the partitions and rows of one report.
 *
 * @param groups the segments, grouped by the partitions that they share
 * @param undatedRows why no repair may raise a total, or null
 */
public record Layout(
        ReportTimeKey axis,
        List<List<Segment>> groups,
        @Nullable Reason undatedRows) {

    /** Periods shorter than this can fall between the grid's points. */
    private static final Duration SHORTEST_UNALIGNED = Duration.ofHours(1);

    /** Lays out the given days and the report's rows. Fails with {@link BlockedException} if those cannot be told by day.
     *
     * @param stored answers the statements that read the report
     */
    public static Layout of(
            Statements server,
            Function<Query, List<Row>> stored,
            Report report,
            Set<LocalDate> days,
            Set<String> partitions,
            LocalDate today) {
        LocalDate last = today.plusYears(2);
        Grid byPartitions = Grid.byPartitions(server, report);
        Optional<Layout> byPeriods = byPartitions.partitioning() == Partitioning.NOT_BY_TIME
                ? Optional.empty()
                : byPeriods(byPartitions, stored, days, partitions, last);
        Grid grid = byPeriods.isPresent() || byPartitions.partitioning() == Partitioning.NOT_BY_TIME
                ? byPartitions
                : Grid.asOnePeriod(server, report);
        return byPeriods
                .or(() -> byKeyAlone(grid, stored, days, today, last))
                .filter(layout ->
                        !(report.engine() instanceof ReportEngine.Replacing) || layout.keepsVersionsTogether(report))
                .orElseThrow(() -> noTimeKey(report.firstFeed()))
                .checkedBy(new UndatedRows(grid, report, stored));
    }

    static BlockedException noTimeKey(Feed feed) {
        DetailTable detail = feed.source();
        return new BlockedException(
                SchemaLimit.NO_TIME_KEY,
                feed.last().target().name(),
                Sql.display(detail.axis().time().column().name()),
                defaultHint(detail));
    }

    public List<Segment> segments() {
        return groups.stream().flatMap(List::stream).toList();
    }

    /** FINAL folds by the sorting key across partitions, so that key must decide a row's segment and its partition. */
    private boolean keepsVersionsTogether(Report report) {
        List<String> sorted = report.sortingKey();
        return sorted.containsAll(Tokens.of(axis.key()).elements().stream()
                        .map(Tokens::sql)
                        .toList())
                && (report.partitionKey().isEmpty()
                        || axis.grain().compareTo(Duration.ofHours(25)) <= 0
                        || sorted.containsAll(report.table().columnsIn(axis.period())))
                && report.partitionKey().stream()
                        .allMatch(element ->
                                report.firstFeed().inTermsOfTime(element).isPresent()
                                        || sorted.containsAll(report.table().columnsIn(element)));
    }

    /** Rows without their time key matter only where that key tells days apart. */
    private Layout checkedBy(UndatedRows undated) {
        return segments().stream().allMatch(Segment::fillsItsPartitions)
                ? this
                : new Layout(axis, groups, undated.find(axis.key()).orElse(null));
    }

    private static String defaultHint(DetailTable detail) {
        return detail.axis().time().column().defaultKind().equals("DEFAULT")
                ? " (an insert can override that column's DEFAULT; make it MATERIALIZED, or select it in the view)"
                : "";
    }

    /** Empty unless the periods are ranges of time. */
    private static Optional<Layout> byPeriods(
            Grid grid, Function<Query, List<Row>> rows, Set<LocalDate> days, Set<String> partitions, LocalDate last) {
        Map<String, List<String>> stored = grid.partitioning() == Partitioning.BY_TIME
                ? partitions.stream().collect(toMap(id -> id, List::of))
                : grid.partitionsByPeriod(rows);
        Set<LocalDate> probed = grid.daysAround(days, stored.keySet(), last).orElse(null);
        List<Grid.Cell> cells = probed == null ? List.of() : grid.cells(probed);
        if (probed == null || hasShortUnalignedPeriods(cells)) {
            return Optional.empty();
        }
        Optional<Integer> finest = finest(grid, cells, probed.size());
        Map<List<LocalDate>, List<Grid.Cell>> byDays = new LinkedHashMap<>();
        cells.stream()
                .collect(groupingBy(Grid.Cell::period, LinkedHashMap::new, Collectors.toList()))
                .values()
                .forEach(own -> byDays.computeIfAbsent(
                                own.stream().map(Grid.Cell::day).toList(), key -> new ArrayList<>())
                        .addAll(own));
        List<List<Segment>> groups = byDays.values().stream()
                .filter(own ->
                        own.stream().anyMatch(cell -> days.contains(cell.day()) || stored.containsKey(cell.period())))
                .map(own -> {
                    List<String> periods = own.stream()
                            .map(Grid.Cell::period)
                            .distinct()
                            .sorted()
                            .toList();
                    List<String> ids = grid.partitioning() == Partitioning.BY_TIME
                            ? periods
                            : periods.stream()
                                    .flatMap(period -> stored.getOrDefault(period, List.of()).stream())
                                    .sorted()
                                    .toList();
                    List<List<Grid.Cell>> runs = SegmentCuts.cut(own, finest);
                    return IntStream.range(0, runs.size())
                            .mapToObj(i -> segment(
                                    grid,
                                    runs.get(i),
                                    periods,
                                    ids,
                                    i == 0 ? null : runs.get(i).get(0).start(),
                                    i == runs.size() - 1
                                            ? null
                                            : runs.get(i + 1).get(0).start()))
                            .toList();
                })
                .toList();
        return Optional.of(new Layout(
                finest.map(key -> axis(grid, cells, key))
                        .orElse(ReportTimeKey.none(grid.partitioning(), grid.period())),
                groups,
                null));
    }

    private static boolean hasShortUnalignedPeriods(List<Grid.Cell> cells) {
        boolean unaligned = IntStream.range(1, cells.size())
                .anyMatch(i -> cells.get(i).start().isBefore(cells.get(i - 1).end()));
        return unaligned
                && IntStream.range(2, cells.size())
                        .anyMatch(i ->
                                cells.get(i - 2).day().equals(cells.get(i).day())
                                        && Duration.between(
                                                                cells.get(i - 1).start(),
                                                                cells.get(i - 1).end())
                                                        .compareTo(SHORTEST_UNALIGNED)
                                                < 0);
    }

    /** Looks at ever more days around the wanted ones, until it has seen where the key changes before and after each. */
    private static Optional<Layout> byKeyAlone(
            Grid grid, Function<Query, List<Row>> rows, Set<LocalDate> days, LocalDate today, LocalDate last) {
        Optional<Integer> finest =
                finest(grid, grid.cells(around(Set.of(LocalDate.of(today.getYear(), 6, 1)), 16, last)), 33);
        if (finest.isEmpty()) {
            return Optional.empty();
        }
        Set<LocalDate> wanted = new HashSet<>(days);
        grid.daysNearRows(rows, grid.timeKeys().get(finest.get()), last)
                .forEach(day -> wanted.addAll(List.of(day, day.plusDays(1))));
        wanted.add(today);
        wanted.removeIf(day -> day.isAfter(last));
        for (int margin : List.of(3, 32, Grid.LONGEST_PERIOD_DAYS)) {
            Set<LocalDate> probed = around(wanted, margin, Days.LAST);
            List<Grid.Cell> cells = grid.cells(probed);
            if (!rises(cells, finest.get())) {
                return Optional.empty();
            }
            List<Segment> segments = SegmentCuts.cut(cells, finest).stream()
                    .filter(run -> run.stream().anyMatch(cell -> wanted.contains(cell.day())))
                    .map(run -> segment(
                            grid,
                            run,
                            List.of(run.get(0).period()),
                            List.of(),
                            run.get(0).start(),
                            run.get(run.size() - 1).end()))
                    .toList();
            if (segments.stream().allMatch(segment -> probed.containsAll(around(segment.days(), 2, Days.LAST)))) {
                return Optional.of(new Layout(axis(grid, cells, finest.get()), List.of(segments), null));
            }
        }
        return Optional.empty();
    }

    private static Set<LocalDate> around(Set<LocalDate> days, int margin, LocalDate last) {
        return days.stream()
                .flatMap(day -> day.minusDays(margin).datesUntil(day.plusDays(margin + 1L)))
                .filter(day -> !day.isBefore(Days.FIRST) && !day.isAfter(last))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static Optional<Integer> finest(Grid grid, List<Grid.Cell> cells, int days) {
        return IntStream.range(0, grid.timeKeys().size())
                .filter(key -> !cells.isEmpty() && rises(cells, key))
                .boxed()
                .max(Comparator.comparing((Integer key) -> Math.min(values(cells, key), days))
                        // Of the keys that tell days apart, one that an index can follow is better than a finer one.
                        .thenComparing(grid::isIndexed)
                        .thenComparing(key -> !grid.timeKeys().get(key).startsWith("tuple("))
                        .thenComparing(key -> values(cells, key)));
    }

    private static Grid.Ranks ranks(Grid.Cell cell, int key) {
        return cell.ranks().get(key).orElseThrow();
    }

    /** How many values a rising key takes. */
    private static long values(List<Grid.Cell> cells, int key) {
        return ranks(cells.get(cells.size() - 1), key).last();
    }

    private static boolean rises(List<Grid.Cell> cells, int key) {
        return cells.stream().allMatch(cell -> cell.ranks().get(key).isPresent())
                && IntStream.range(1, cells.size())
                        .allMatch(i -> ranks(cells.get(i - 1), key).last()
                                <= ranks(cells.get(i), key).first());
    }

    private static ReportTimeKey axis(Grid grid, List<Grid.Cell> cells, int key) {
        long seconds = cells.stream()
                .mapToLong(cell -> Duration.between(cell.start(), cell.end()).toSeconds())
                .sum();

        String element = grid.timeKeys().get(key);
        return new ReportTimeKey(
                grid.partitioning(),
                grid.period(),
                element,
                grid.ofSecond(element),
                cells.get(0).types().get(key),
                Duration.ofSeconds(Math.max(900, seconds / values(cells, key))));
    }

    private static Segment segment(
            Grid grid,
            List<Grid.Cell> cells,
            List<String> periods,
            List<String> partitions,
            @Nullable Instant from,
            @Nullable Instant to) {
        return new Segment(
                SegmentCuts.owner(cells),
                List.of(new DetailDays(
                        grid.detail(),
                        cells.stream().map(Grid.Cell::day).collect(Collectors.toCollection(TreeSet::new)),
                        cells.stream()
                                .map(Grid.Cell::source)
                                .filter(id -> !id.isEmpty())
                                .distinct()
                                .toList())),
                periods,
                partitions,
                from,
                to,
                cells.get(0).start(),
                cells.get(cells.size() - 1).end());
    }

    /** Which of these segments have rows in the report. It reads one key of the report, and only where segments share a partition. */
    public Set<Segment> withRows(
            Function<Query, List<Row>> rows, Report report, Collection<Segment> segments, Set<String> stored) {
        Map<Boolean, List<Segment>> whole = segments.stream()
                .filter(segment -> axis.partitioning() == Partitioning.NOT_BY_TIME
                        || !Collections.disjoint(segment.partitions(), stored))
                .collect(Collectors.partitioningBy(Segment::fillsItsPartitions));
        Set<Segment> found = new HashSet<>(whole.getOrDefault(true, List.of()));
        List<Segment> sharing = whole.getOrDefault(false, List.of());
        if (!sharing.isEmpty()) {
            SegmentIndex index = new SegmentIndex(axis, sharing);
            rows.apply(Query.of(index.grouped(report.name(), "''", "count()", "1")))
                    .forEach(row -> index.segment(row).ifPresent(found::add));
        }
        return found;
    }
}
