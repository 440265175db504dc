package dev.dayclose.engine.repair;

import static java.util.stream.Collectors.groupingBy;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.StoredState;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Refusal;
import dev.dayclose.engine.reason.Timing;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.ReportLayout;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.RepairRecord;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts back the report rows that the last rebuild of a day changed, unless that would erase rows. */
public record Undo(DetailInfo detail, Layouts layouts, Ports ports, Gate gate) {
    /** Lays out some days of a report. An undo does not ask for that if it only puts back partitions in which every day was repaired. */
    @FunctionalInterface
    public interface Layouts {
        ReportLayout of(TableName report, Set<LocalDate> days, Set<String> partitions);
    }

    /** When, and by which run, the day was last rebuilt; empty if no rebuild is left to undo. */
    public Optional<RepairRecord.Verification> lastRebuild(LocalDate day) {
        return undoable(day).stream().reduce((older, newer) -> newer).map(Undo::verification);
    }

    /**
     * Checks every report that the given run rebuilt, and returns an action that puts them back. The action returns a line for each report.
     *
     * @param requireGrants is given the repairs before any report is touched
     * @throws BlockedException if it refuses
     */
    public Supplier<List<String>> prepare(LocalDate day, String run, Consumer<List<RepairRecord>> requireGrants) {
        List<RepairRecord> all = ports.stored().repairsSince(Instant.EPOCH);
        if (all.stream()
                .anyMatch(
                        repair -> repair.isUnverified() && repair.repairedDays().contains(day))) {
            throw new BlockedException(Refusal.UNDO_OF_UNVERIFIED, day);
        }
        List<List<RepairRecord>> verifiedTogether = all.stream()
                .filter(repair -> repair.stage() == RepairRecord.Stage.VERIFIED
                        && repair.backup() != null
                        && verification(repair).run().equals(run))
                .collect(groupingBy(
                        repair -> List.of(repair.report(), verification(repair)),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .stream()
                .filter(repairs -> repairs.stream()
                        .anyMatch(repair -> repair.repairedDays().contains(day)))
                .toList();
        verifiedTogether.forEach(repairs -> requireNoOverlap(repairs, all, day));
        requireGrants.accept(
                verifiedTogether.stream().map(repairs -> repairs.get(0)).toList());
        List<Restore> restores = verifiedTogether.stream()
                .map(repairs -> new Restore(repairs, layouts, ports, gate))
                .toList();
        restores.forEach(Restore::check);
        return () -> {
            List<String> done = new ArrayList<>();
            restores.forEach(restore -> done.add(run(restore)));
            undoable(day)
                    .forEach(earlier -> done.add("An earlier run rebuilt " + earlier.report() + " for " + day
                            + ". To put that back too, run undo again."));
            return done;
        };
    }

    /** Of two overlapping runs, each can take the other's half-changed rows into its backup. */
    private static void requireNoOverlap(List<RepairRecord> together, List<RepairRecord> all, LocalDate day) {
        RepairRecord first = together.get(0);
        if (all.stream()
                .anyMatch(other -> !together.contains(other)
                        && other.backup() != null
                        && together.stream().anyMatch(other::overlaps)
                        && !other.at().isAfter(verification(first).at())
                        && other.mayHaveRunSince(first.at()))) {
            throw new BlockedException(Refusal.UNDO_OF_OVERLAPPING, first.report(), day);
        }
    }

    /** Each report's last rebuild of the day, unless that is undone already. Oldest first. */
    private List<RepairRecord> undoable(LocalDate day) {
        Comparator<RepairRecord> byTime =
                Comparator.comparing(repair -> verification(repair).at());
        Map<TableName, RepairRecord> last = new LinkedHashMap<>();
        ports.stored().repairsSince(Instant.EPOCH).stream()
                .filter(repair ->
                        repair.verification() != null && repair.repairedDays().contains(day))
                .sorted(byTime)
                .forEach(repair -> last.put(repair.report(), repair));
        return last.values().stream()
                .filter(repair -> repair.stage() == RepairRecord.Stage.VERIFIED)
                .sorted(byTime)
                .toList();
    }

    private static RepairRecord.Verification verification(RepairRecord repair) {
        return Objects.requireNonNull(repair.verification());
    }

    private String run(Restore restore) {
        StoredState stored = ports.stored();
        RepairRecord first = restore.first();
        RepairJournal journal = new RepairJournal(stored, List.of());
        ports.history().keepAlive();
        try {
            restore.run(journal);
        } catch (AttemptAbortedException e) {
            throw new BlockedException(
                    journal.unverified().isEmpty() ? Refusal.UNDO_ABORTED : Refusal.UNDO_INTERRUPTED,
                    first.report(),
                    String.valueOf(e.getMessage()));
        }
        Instant now = ports.clock().now();
        DayMarks marks = stored.marks();
        String note = Wording.of(Timing.UNDONE.with(detail.days().dayOf(now)));
        stored.mark(
                marks,
                restore.days().stream()
                        .filter(day -> marks.frozen(detail.name(), day).isEmpty())
                        .map(day -> new DayMark(DayMark.Kind.UNDONE, detail.name(), day, note, now))
                        .toList());
        RepairRecord.Verification seen =
                new RepairRecord.Verification(ports.history().run(), now, Version.UNKNOWN, false, Map.of());
        stored.record(Stream.concat(restore.repairs().stream(), journal.unverified().stream())
                .map(repair -> repair.reaching(
                        RepairRecord.Stage.UNDONE, Objects.requireNonNullElse(repair.verification(), seen)))
                .toList());
        return "Put back " + first.report()
                + (first.replacesPartitions() ? " partition " + String.join(", ", first.partitions()) : "")
                + " and froze " + restore.listedDays() + ".";
    }
}
