package dev.dayclose.engine.world;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.fail;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.DetailReader;
import dev.dayclose.engine.port.ReplicaSet;
import dev.dayclose.engine.port.SliceReader;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Slice;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;

/** The ports that read parts, days and checksums, on the in-memory world. */
record MemoryReplicas(World world, Connection connection) implements ReplicaSet, DetailReader, SliceReader {
    @Override
    public List<String> names() {
        return world.replicas;
    }

    @Override
    public String answering() {
        return connection.call(
                "answering",
                () -> connection.has(Protection.ALL_REPLICAS)
                        ? connection.network().route(world.live())
                        : world.live().get(0));
    }

    @Override
    public void ping() {
        connection.network().before("ping");
    }

    @Override
    public PartsSnapshot parts(List<Scope> scopes) {
        return connection.callOnAll("parts", () -> snapshot(scopes));
    }

    @Override
    public PartsSnapshot availableParts(List<Scope> scopes) {
        return connection.call("availableParts", () -> snapshot(scopes));
    }

    private PartsSnapshot snapshot(List<Scope> scopes) {
        List<String> live = world.live();
        PartsSnapshot snapshot = new PartsSnapshot(live);
        for (Scope scope : scopes) {
            boolean asksEach = connection.has(Protection.ALL_REPLICAS)
                    || world.scratch.containsKey(scope.table())
                    || world.editTables.containsKey(scope.table());
            for (String replica : live) {
                connection
                        .parts(asksEach ? replica : live.get(0), scope)
                        .forEach(part -> snapshot.add(replica, scope.table(), part));
            }
        }
        return snapshot;
    }

    @Override
    public Set<String> writesInFlight() {
        return connection.callOnAll(
                "writesInFlight",
                () -> connection.has(Protection.WAIT_FOR_INSERTS)
                        ? world.inserts.stream().map(insert -> insert.id).collect(toSet())
                        : Set.of());
    }

    @Override
    public NavigableSet<LocalDate> days(TableName table, String replica, PartsSnapshot parts) {
        NavigableSet<LocalDate> days = new TreeSet<>();
        if (world.schema.detailPartitions == Schema.Partitions.DAILY) {
            for (String id : parts.partitions(table)) {
                int digits = Integer.parseInt(id);
                days.add(LocalDate.of(digits / 10_000, digits / 100 % 100, digits % 100));
            }
        } else {
            connection
                    .callOn(replica, "days", () -> detail(table).rows(replica, row -> true))
                    .forEach(row -> days.add(row.day()));
        }
        return days;
    }

    @Override
    public Map<LocalDate, Instant> writesSince(TableName table, Instant since) {
        return connection.call(
                "writesSince",
                () -> world.lastWrites.entrySet().stream()
                        .filter(write -> write.getValue().isAfter(since))
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    @Override
    public Optional<Reason> undeclaredCopies(DetailDays days, String replica, Version version) {
        return Optional.of(SchemaLimit.IDENTICAL_ROWS.with(days.table().name()))
                .filter(any -> !Collections.disjoint(days.days(), world.records.daysWithUndeclaredCopies));
    }

    @Override
    public Map<Slice, Set<String>> partsWithRows(String replica, List<Slice> slices, PartsSnapshot parts) {
        return read(
                replica,
                "partsWithRows",
                slices,
                slice -> slice instanceof Slice.OfDays days
                        ? holding(
                                detail(days.table()),
                                replica,
                                row -> days.days().contains(row.day()))
                        : holding(world.report, replica, row -> row.key().day().equals(dayOf(slice))));
    }

    private static <R> Set<String> holding(MemoryTable<R> table, String replica, Predicate<R> wanted) {
        Set<String> names = new HashSet<>();
        for (MemoryTable.StoredPart<R> own : table.parts(replica)) {
            for (R row : own.rows()) {
                if (wanted.test(row)) {
                    names.add(own.part().name());
                    break;
                }
            }
        }
        return names;
    }

    @Override
    public Set<Slice> loggedAsMerged(Map<Slice, Version> before, Map<Slice, Version> now) {
        return Set.of();
    }

    @Override
    public Set<Slice> mutatedByOthers(Map<Slice, Version> before, Map<Slice, Version> now) {
        throw new UnsupportedOperationException("No report of the model has a set.");
    }

    @Override
    public Map<Slice, Set<String>> partitionsWithRows(String replica, List<Slice> slices) {
        throw new UnsupportedOperationException("No simulated report is partitioned by time and more.");
    }

    @Override
    public Map<Slice, BigDecimal> rowCounts(String replica, List<Slice.OfReport> slices) {
        return read(
                replica,
                "rowCounts",
                slices,
                slice -> BigDecimal.valueOf(reportRows(replica, slice).stream()
                        .mapToLong(ReportRow::count)
                        .sum()));
    }

    @Override
    public Map<Slice, String> checksums(String replica, List<Slice> slices) {
        boolean ofDetail = slices.get(0) instanceof Slice.OfDays;
        return read(replica, ofDetail ? "checksums detail" : "checksums report", slices, slice -> {
            if (slice instanceof Slice.OfDays days) {
                List<DetailRow> stored =
                        detail(days.table()).rows(replica, row -> days.days().contains(row.day()));
                List<DetailRow> rows = days.keepsCopies() ? stored : DetailRow.newest(stored);
                return connection.has(Protection.CHECKSUM)
                        ? Long.toString(rows.stream()
                                .filter(row -> !row.deleted())
                                .mapToLong(DetailRow::hash)
                                .sum())
                        : "same";
            }
            // Whole partitions have only metadata.
            return slice instanceof Slice.OfReport
                    ? Long.toString(ReportRow.digest(reportRows(replica, slice), world.schema.columns.compared()))
                    : fail("A checksum of " + slice);
        });
    }

    private <T> Map<Slice, T> read(
            String replica, String name, List<? extends Slice> slices, Function<Slice, T> value) {
        return connection.callOn(replica, name, () -> {
            Map<Slice, T> values = new LinkedHashMap<>();
            slices.forEach(slice -> values.put(slice, value.apply(slice)));
            return values;
        });
    }

    private Collection<ReportRow> reportRows(String replica, Slice slice) {
        return World.read(world.report, replica, dayOf(slice)).values();
    }

    private static LocalDate dayOf(Slice slice) {
        return ((Slice.OfReport) slice).segment().day();
    }

    private MemoryTable<DetailRow> detail(TableName name) {
        return world.details.get(World.feedOf(name));
    }
}
