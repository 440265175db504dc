package dev.dayclose.recon.command;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.close.ClosedDays;
import dev.dayclose.engine.close.TableState;
import dev.dayclose.engine.compare.ChangeDetector;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ShardFacts;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.recon.adapter.CopiesAcrossShards;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.schema.DetailTable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Collects what each shard must know about the others, before any is planned. */
record ShardSurvey(List<Wiring> shards, RunOptions options) {

    /** For each detail table; nothing for a table with one shard. */
    Map<TableName, ShardFacts.OfTable> read() {
        Target first = shards.get(0).target();
        if (!first.cluster().isSharded()) {
            return Map.of();
        }
        List<TableState> states =
                shards.stream().map(shard -> shard.states().read(options)).toList();
        return first.model().details().stream().collect(toMap(DetailTable::name, detail -> read(detail, states)));
    }

    private ShardFacts.OfTable read(DetailTable detail, List<TableState> states) {
        TableName name = detail.name();
        Map<LocalDate, String> versions = new TreeMap<>();
        Map<LocalDate, Instant> writes = new HashMap<>();
        Set<LocalDate> emptied = new HashSet<>();
        for (int i = 0; i < shards.size(); i++) {
            Map<LocalDate, String> own = versions(shards.get(i), detail);
            own.forEach((day, version) -> versions.merge(day, version, String::concat));
            states.get(i)
                    .closing(name)
                    .seenWrites()
                    .forEach((day, at) -> writes.merge(day, at, BinaryOperator.maxBy(Comparator.naturalOrder())));
            states.get(i).marks().all().stream()
                    .filter(mark -> mark.kind() == DayMark.Kind.SEEN
                            && mark.subject().equals(name)
                            && !own.containsKey(mark.day()))
                    .forEach(mark -> emptied.add(mark.day()));
        }
        Wiring first = shards.get(0);
        CopiesAcrossShards search = new CopiesAcrossShards(
                first.session(), first.replicas().answering(), first.target().cluster(), detail);
        ClosedDays closing = states.get(0).closing(name);
        Map<Boolean, Set<LocalDate>> closed = versions.keySet().stream()
                .filter(any -> !search.definition().isEmpty())
                .collect(Collectors.partitioningBy(closing::isClosed, toSet()));
        return new ShardFacts.OfTable(
                Set.copyOf(versions.keySet()),
                writes,
                emptied,
                copies(search, states.get(0), closed.getOrDefault(true, Set.of()), versions),
                closed.getOrDefault(false, Set.of()));
    }

    /** A closed day is searched once, and again when its rows have changed on any shard. */
    private Map<LocalDate, Long> copies(
            CopiesAcrossShards search, TableState state, Set<LocalDate> closed, Map<LocalDate, String> versions) {
        TableName name = search.detail().name();
        String everyDay = search.detail().daysAreIndependent() ? "" : versions.toString();
        Function<LocalDate, String> digest =
                day -> Fingerprint.digest(search.definition() + versions.get(day) + everyDay);
        Set<LocalDate> unchecked = closed.stream()
                .filter(day -> !options.usesCache()
                        || state.marks()
                                .find(DayMark.Kind.NO_COPIES, name, day)
                                .filter(mark -> mark.note().equals(digest.apply(day)))
                                .isEmpty())
                .filter(day -> options.selection().includes(day, state.closing().today()))
                .collect(toSet());
        Map<LocalDate, Long> copies = unchecked.isEmpty() ? Map.of() : search.count(unchecked);
        if (!options.isDryRun()) {
            shards.get(0)
                    .ports()
                    .stored()
                    .mark(
                            state.marks(),
                            unchecked.stream()
                                    .map(day -> new DayMark(
                                            DayMark.Kind.NO_COPIES,
                                            name,
                                            day,
                                            copies.containsKey(day) ? "" : digest.apply(day),
                                            state.closing().now()))
                                    .toList());
        }
        return copies;
    }

    /** For each day with rows, a text that changes whenever they do. While a replica is down that cannot be known, so each call gives new texts. */
    private static Map<LocalDate, String> versions(Wiring shard, DetailTable detail) {
        Ports ports = shard.ports();
        List<Scope> whole = List.of(Scope.whole(detail.name()));
        String replica = ports.replicas().answering();
        try {
            PartsSnapshot parts = shard.gate().caughtUp(whole);
            Map<LocalDate, Slice> slices = detail.axis().isPartitionedByDay()
                    ? shard.daysOf(detail, parts.partitions(detail.name())).entrySet().stream()
                            .collect(toMap(
                                    Map.Entry::getValue,
                                    partition -> new Slice.Partitions(Scope.of(detail.name(), partition.getKey()))))
                    : ports.detail().days(detail.name(), replica, parts).stream()
                            .collect(toMap(
                                    day -> day,
                                    day -> new DetailDays(detail.info(), new TreeSet<>(List.of(day)), List.of())
                                            .slice()));
            Map<Slice, Version> now = shard.gate()
                    .detector()
                    .read(
                            slices.values().stream().collect(toMap(slice -> slice, any -> Version.UNKNOWN)),
                            parts,
                            replica,
                            ChangeDetector.Effort.METADATA);
            return slices.entrySet().stream()
                    .collect(toMap(
                            Map.Entry::getKey,
                            day -> Objects.requireNonNull(now.get(day.getValue()))
                                    .parts()
                                    .versions()));
        } catch (BlockedException e) {
            return ports.detail().days(detail.name(), replica, ports.replicas().availableParts(whole)).stream()
                    .collect(toMap(day -> day, day -> ports.history().newId()));
        }
    }
}
