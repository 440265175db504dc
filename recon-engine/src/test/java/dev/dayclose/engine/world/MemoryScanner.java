package dev.dayclose.engine.world;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.RepairRecord;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** The port that compares and stages rows, on the in-memory world. */
record MemoryScanner(World world, Connection connection) implements ReportScanner {
    /**
     * What one scan found for one segment.
     *
     * @param wanted the staged rows; {@link ReportRow#absent} for a key that is to have none
     * @param repairsBefore how many changes the job had made to the report by then
     */
    record Pass(
            LocalDate day,
            Map<Key, ReportRow> found,
            SortedMap<Key, ReportRow> wanted,
            Map<Key, Differences.Kind> drifted,
            int repairsBefore) {}

    /** The report's rows of a segment, and those that it is compared with. */
    private record Sides(
            SortedMap<Key, ReportRow> whole,
            SortedMap<Key, ReportRow> found,
            SortedMap<Key, ReportRow> wanted,
            int repairsBefore) {}

    @Override
    public Map<Segment, Comparison> compare(Request request) {
        Map<Segment, Comparison> comparisons = new LinkedHashMap<>();
        read(request, request.wanted() instanceof Wanted.Truth ? "compare " : "compareOther ")
                .forEach((segment, sides) ->
                        comparisons.put(segment, comparison(request, sides, drifted(request, sides))));
        return comparisons;
    }

    @Override
    public Staged stage(Request request, Keys keys, TableName into) {
        Map<Segment, Sides> read = read(request, "stage ");
        List<Pass> stored = connection.scratch(into).passes();
        List<Integer> passes = new ArrayList<>();
        Map<Segment, Comparison> comparisons = new LinkedHashMap<>();
        Map<Segment, Long> unstaged = new HashMap<>();
        read.forEach((segment, sides) -> {
            Map<Key, Differences.Kind> drifted = drifted(request, sides);
            SortedMap<Key, ReportRow> wanted = new TreeMap<>();
            (keys == Keys.ALL ? ReportRow.keysOfEither(sides.found, sides.wanted) : drifted.keySet())
                    .forEach(key -> wanted.put(key, ReportRow.of(sides.wanted, key)));
            passes.add(stored.size());
            stored.add(new Pass(segment.day(), sides.found, wanted, drifted, sides.repairsBefore));
            comparisons.put(segment, comparison(request, sides, drifted));
            unstaged.put(segment, digestOfOthers(request, sides.whole, wanted.keySet()));
        });
        return new Staged(request, keys, into, passes, comparisons, unstaged);
    }

    static Pass pass(Connection connection, Staged staged, Segment segment) {
        return connection
                .scratch(staged.table())
                .passes()
                .get(staged.passes().get(staged.request().segments().indexOf(segment)));
    }

    /** A statement reads its two sides at different moments. */
    private Map<Segment, Sides> read(Request request, String name) {
        String replica = request.replica();
        List<Segment> segments = request.segments();
        Map<Segment, Sides> sides = new LinkedHashMap<>();
        connection.callOn(replica, name + segments.get(0).day(), () -> {
            for (Segment segment : segments) {
                SortedMap<Key, ReportRow> whole = World.read(world.report, replica, segment.day());
                sides.put(segment, new Sides(whole, new TreeMap<>(whole), new TreeMap<>(), world.repairs.size()));
            }
            return null;
        });
        return connection.callOn(replica, "secondSide", () -> {
            if (request.wanted() instanceof Wanted.Truth truth) {
                truth.seen().forEach((days, version) -> requireNoLaterPart(replica, days, version));
            }
            sides.forEach((segment, own) -> {
                own.wanted.putAll(wanted(request, segment.day()));
                if (request.wanted() instanceof Wanted.Backup kept
                        && kept.backup().content() == RepairRecord.Backup.Content.KEYS) {
                    own.found.keySet().retainAll(own.wanted.keySet());
                }
                own.wanted.values().removeIf(ReportRow::isAbsent);
            });
            return sides;
        });
    }

    private void requireNoLaterPart(String replica, DetailDays days, Version seen) {
        Map<String, Long> highest = seen.highestBlocks();
        for (MemoryTable.StoredPart<DetailRow> own :
                world.details.get(World.feedOf(days.table().name())).parts(replica)) {
            if (own.part().minBlock() > highest.getOrDefault(own.part().partition(), -1L)
                    && own.rows().stream().anyMatch(row -> days.days().contains(row.day()))) {
                throw new AttemptAbortedException("parts changed on replica " + replica);
            }
        }
    }

    private SortedMap<Key, ReportRow> wanted(Request request, LocalDate day) {
        if (request.wanted() instanceof Wanted.Backup kept) {
            return World.read(connection.likeTheReport(kept.backup().table()), request.replica(), day);
        }
        return request.wanted() instanceof Wanted.Truth
                ? world.truth(request.replica(), day)
                : world.schema.view(world.detailRows(request.replica(), day));
    }

    private Set<String> columns(Request request) {
        Set<String> compared = world.schema.columns.compared();
        return request.ignored().isEmpty()
                ? compared
                : compared.stream()
                        .filter(column -> !request.ignored().contains(column))
                        .collect(toSet());
    }

    private Map<Key, Differences.Kind> drifted(Request request, Sides sides) {
        Set<String> columns = columns(request);
        Map<Key, Differences.Kind> kinds = new TreeMap<>();
        for (Key key : ReportRow.keysOfEither(sides.found, sides.wanted)) {
            if (!sides.found.containsKey(key) || !sides.wanted.containsKey(key)) {
                kinds.put(key, sides.found.containsKey(key) ? Differences.Kind.VANISHED : Differences.Kind.LACKING);
            } else if (!sides.found
                    .get(key)
                    .only(columns)
                    .equals(sides.wanted.get(key).only(columns))) {
                kinds.put(
                        key,
                        kind(
                                sides.found.get(key).only(columns),
                                sides.wanted.get(key).only(columns)));
            }
        }
        return kinds;
    }

    private static Differences.Kind kind(ReportRow found, ReportRow wanted) {
        if (found.count() != wanted.count()) {
            return found.count() < wanted.count() ? Differences.Kind.LACKING : Differences.Kind.SURPLUS;
        }
        // Of a state, a comparison sees the weight and the value, and cannot say whether a new value takes anything
        // away.
        boolean lowers = found.amount() > wanted.amount()
                || (!found.state().equals(wanted.state())
                        && found.state().size() >= wanted.state().size());
        return lowers ? Differences.Kind.ALTERED : Differences.Kind.TOO_LOW;
    }

    private Comparison comparison(Request request, Sides sides, Map<Key, Differences.Kind> drifted) {
        Set<String> columns = columns(request);
        Comparison.Side found = side(sides.found.values(), columns);
        Comparison.Side wanted = side(sides.wanted.values(), columns);
        Map<Differences.Kind, Long> kinds = new EnumMap<>(Differences.Kind.class);
        Map<String, BigDecimal> excess = amounts(0, 0, columns);
        Map<String, BigDecimal> distance = excess;
        Map<Integer, Map<String, BigDecimal>> byHour = new TreeMap<>();
        Set<String> differing = new HashSet<>();
        for (Map.Entry<Key, Differences.Kind> each : drifted.entrySet()) {
            ReportRow has = ReportRow.of(sides.found, each.getKey());
            ReportRow needs = ReportRow.of(sides.wanted, each.getKey());
            Map<String, BigDecimal> own = amounts(has.count() - needs.count(), has.amount() - needs.amount(), columns);
            kinds.merge(each.getValue(), 1L, Long::sum);
            excess = Drift.add(excess, own);
            distance = Drift.add(
                    distance,
                    amounts(Math.abs(has.count() - needs.count()), Math.abs(has.amount() - needs.amount()), columns));
            differing.addAll(differingColumns(has, needs, columns));
            if (world.schema.hourly) {
                byHour.put(each.getKey().number(), own);
            }
        }
        Set<String> filled = new HashSet<>();
        sides.found.values().forEach(row -> filled.addAll(differingColumns(row, ReportRow.absent(row.key()), columns)));
        return new Comparison(
                new Drift(drifted.size(), excess, wanted.magnitudes(), byHour, List.of(), null),
                found,
                wanted,
                new Differences(
                        kinds,
                        distance,
                        differing,
                        filled,
                        0,
                        byHour(sides.found.values(), columns),
                        byHour(sides.wanted.values(), columns)),
                columns,
                request.ignored(),
                null);
    }

    private static List<String> differingColumns(ReportRow one, ReportRow other, Set<String> among) {
        List<String> differing = new ArrayList<>();
        for (String column : among) {
            boolean same = switch (column) {
                case Columns.COUNT -> one.count() == other.count();
                case Columns.AMOUNT -> one.amount() == other.amount();
                default -> one.state().equals(other.state());
            };
            if (!same) {
                differing.add(column);
            }
        }
        return differing;
    }

    private Map<Integer, Long> byHour(Collection<ReportRow> rows, Set<String> columns) {
        Map<Integer, Long> hours = new TreeMap<>();
        rows.forEach(row -> hours.merge(
                world.schema.hourly ? row.key().number() : 0,
                columns.contains(Columns.COUNT) ? row.count() : 1,
                Long::sum));
        return hours;
    }

    private static Map<String, BigDecimal> amounts(long count, long amount, Set<String> columns) {
        Map<String, BigDecimal> amounts = new LinkedHashMap<>(4);
        if (columns.contains(Columns.COUNT)) {
            amounts.put(Columns.COUNT, BigDecimal.valueOf(count));
        }
        if (columns.contains(Columns.AMOUNT)) {
            amounts.put(Columns.AMOUNT, BigDecimal.valueOf(amount));
        }
        return amounts;
    }

    private static Comparison.Side side(Collection<ReportRow> rows, Set<String> columns) {
        long count = 0;
        long amount = 0;
        for (ReportRow row : rows) {
            count += row.count();
            amount += row.amount();
        }
        return new Comparison.Side(rows.size(), amounts(count, amount, columns), ReportRow.digest(rows, columns));
    }

    private long digestOfOthers(Request request, SortedMap<Key, ReportRow> rows, Set<Key> staged) {
        Map<Key, ReportRow> others = new TreeMap<>(rows);
        others.keySet().removeAll(staged);
        return ReportRow.digest(others.values(), columns(request));
    }

    @Override
    public TableName createStaging(TableName report, String replica) {
        return connection.callOn(
                replica,
                "createStaging",
                () -> connection.create("staging", replica).entry().name());
    }

    @Override
    public Optional<Comparison.Side> confirm(Staged staged, Segment segment, TableName table) {
        Request request = staged.request();
        return connection.callOn(request.replica(), "confirm", () -> {
            Set<String> columns = columns(request);
            SortedMap<Key, ReportRow> wanted = pass(connection, staged, segment).wanted();
            SortedMap<Key, ReportRow> rows =
                    World.read(connection.likeTheReport(table), request.replica(), segment.day());
            boolean asStaged = wanted.values().stream()
                    .allMatch(row -> rows.containsKey(row.key())
                            ? !row.isAbsent()
                                    && rows.get(row.key()).only(columns).equals(row.only(columns))
                            : row.isAbsent());
            return asStaged
                            && digestOfOthers(request, rows, wanted.keySet())
                                    == staged.unstagedDigests().get(segment)
                    ? Optional.of(side(rows.values(), columns))
                    : Optional.empty();
        });
    }

    /** The truth is always computed by FINAL over the whole table here. */
    @Override
    public long shortcutErrors(TableName report, String replica, Segment segment) {
        return 0;
    }

    @Override
    public void requireSameDefinition(TableName report, String replica) {
        connection.network().before("requireSameDefinition");
    }
}
