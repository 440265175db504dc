package dev.dayclose.engine.repair;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.compare.ChangeDetector;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.compare.Observation;
import dev.dayclose.engine.compare.Watch;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Refusal;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.segment.ReportLayout;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.RepairRecord;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The undo of the repairs that one run verified together. If the first replaced partitions, its backup has all the original rows.
 * Otherwise each backup has the keys that its repair changed, and they are put back in reverse order.
 */
final class Restore {
    private static final int ATTEMPTS = 5;

    private final List<RepairRecord> repairs;
    private final Ports ports;
    private final Gate gate;
    private final Map<Segment, Slice> segments = new LinkedHashMap<>();
    private final Slice partitions;

    /** The segments that a replacement has copied unchanged. */
    private final List<Segment> carried = new ArrayList<>();

    /** Whether a row can reach the report without changing its checksum, so that only the detail shows it. */
    private boolean lacksACount;

    Restore(List<RepairRecord> repairs, Undo.Layouts layouts, Ports ports, Gate gate) {
        this.repairs = repairs;
        this.ports = ports;
        this.gate = gate;
        TableName report = first().report();
        this.partitions = new Slice.Partitions(new Scope(report, first().partitions()));
        Set<LocalDate> noted =
                first().segments().values().stream().map(RepairRecord.Note::day).collect(toSet());
        if (first().replacesPartitions() && !days().containsAll(noted)) {
            layOut(layouts, noted).segments().stream()
                    .filter(segment -> noted.contains(segment.day()) && !days().contains(segment.day()))
                    .forEach(carried::add);
        }
        if (!first().replacesPartitions()) {
            ReportLayout layout = layOut(layouts, Set.copyOf(days()));
            lacksACount = layout.report().rowCount() == null;
            Set<String> ids = repairs.stream()
                    .flatMap(repair -> repair.segments().entrySet().stream())
                    .filter(note -> note.getValue().repaired() != null)
                    .map(Map.Entry::getKey)
                    .collect(toSet());
            layout.segments().stream()
                    .filter(segment -> ids.contains(segment.id()))
                    .forEach(segment -> segments.put(segment, layout.report().slice(segment)));
            if (segments.size() != ids.size()) {
                throw new BlockedException(Refusal.DAYS_CUT_DIFFERENTLY, report);
            }
        }
    }

    private ReportLayout layOut(Undo.Layouts layouts, Set<LocalDate> days) {
        TableName report = first().report();
        return layouts.of(
                report, days, ports.replicas().parts(Scope.whole(report)).partitions(report));
    }

    List<RepairRecord> repairs() {
        return repairs;
    }

    RepairRecord first() {
        return repairs.get(0);
    }

    List<LocalDate> days() {
        return repairs.stream()
                .flatMap(repair -> repair.repairedDays().stream())
                .distinct()
                .toList();
    }

    String listedDays() {
        return days().stream().map(LocalDate::toString).collect(joining(", "));
    }

    /** Throws {@link BlockedException} if the undo would erase rows or change a frozen day, or if a backup is gone. */
    Observation check() {
        if (isFrozen(ports.stored().marks())) {
            throw new BlockedException(Refusal.UNDO_OF_FROZEN, listedDays(), first().report());
        }
        RepairRecord.Verification verified = Objects.requireNonNull(first().verification());
        Map<Slice, Version> report = new LinkedHashMap<>();
        segments.forEach((segment, slice) -> report.put(
                slice,
                Version.UNKNOWN.withRows(String.valueOf(verified.digests().get(segment.id())), null)));
        if (first().replacesPartitions()) {
            report.put(partitions, verified.report());
        }
        repairs.forEach(this::replicaWithBackup);
        Observation seen = observe(report, replicaWithBackup(first()));
        boolean unwritten = report.entrySet().stream().allMatch(slice -> {
            ChangeDetector.Change change =
                    gate.detector().between(slice.getKey(), slice.getValue(), seen.version(slice.getKey()));
            return change.sameRows() || !change.written();
        });
        boolean unseenRows = lacksACount
                && repairs.stream()
                        .flatMap(repair -> repair.segments().values().stream())
                        .anyMatch(note -> gate.gainedRows(note.detail(), seen));
        // Another writer may have changed a carried day before the replacement was verified, since that run need not
        // compare it.
        if (!verified.backupIsComplete()
                || !unwritten
                || unseenRows
                || ports.scanner().differsFrom(backup(first()), first().report(), seen.replica(), carried)) {
            throw new BlockedException(
                    Refusal.WRITTEN_SINCE_BACKUP,
                    first().report(),
                    backup(first()).table());
        }
        return seen;
    }

    /** Returns once every replica has the old rows, and the detail has not changed. */
    void run(RepairJournal journal) {
        Observation start = check();
        if (first().replacesPartitions()) {
            replace(start, journal);
        } else {
            for (int i = repairs.size() - 1; i >= 0; i--) {
                RepairRecord repair = repairs.get(i);
                segments.keySet().stream()
                        .filter(segment -> repair.note(segment).isPresent())
                        .forEach(segment -> update(repair, segment, start, journal));
            }
        }
        Map<Slice, Version> now = gate.passDetail(start);
        // A replay leaves the detail's rows as they were, but it may have been the first to bring one of them to the
        // report.
        if (first().replacesPartitions() && gate.wasWritten(start.watch().detail(), now::get)) {
            throw new AttemptAbortedException("the day was written meanwhile");
        }
    }

    private void replace(Observation seen, RepairJournal journal) {
        TableName source = backup(first()).table();
        Replacement change = new Replacement(
                ports.history().newId(),
                first().report(),
                first().partitions(),
                seen.replica(),
                source,
                ports.replicas().parts(Scope.whole(source)),
                true,
                ports,
                gate);
        new RepairProtocol(ports, gate).apply(change, seen, intent(first(), change), journal, this::isFrozen);
        Scope scope = partitions.scope();
        boolean hasTheParts = gate.caughtUp(List.of(scope))
                .fingerprint(seen.replica(), scope)
                .content()
                .equals(backup(first()).parts().content());
        // The report may merge the parts at once, and then only the server's reply tells.
        if (!hasTheParts && !journal.allComplete()) {
            throw new AttemptAbortedException("the report's parts are not those of the backup");
        }
    }

    private void update(RepairRecord repair, Segment segment, Observation start, RepairJournal journal) {
        String replica = replicaWithBackup(repair);
        Slice slice = Objects.requireNonNull(segments.get(segment));
        TableName staging = ports.scanner().createStaging(repair.report(), replica);
        try {
            for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
                // The first look is the check's own, so that no row can arrive between the check and the change.
                Observation now = journal.hasOwnChange() || !replica.equals(start.replica())
                        ? observe(Map.of(slice, Version.UNKNOWN.withRows("", null)), replica)
                        : start;
                Observation seen = new Observation(
                        start.began(),
                        replica,
                        new Watch(start.watch().detail(), Map.of(), Map.of(slice, now.version(slice))),
                        now.parts());
                ReportScanner.Request request = new ReportScanner.Request(
                        repair.report(),
                        replica,
                        List.of(segment),
                        new ReportScanner.Wanted.Backup(backup(repair)),
                        Set.of());
                ReportScanner.Staged staged = ports.scanner().stage(request, ReportScanner.Keys.ALL, staging);
                // After the first change, the report's checksum no longer shows another writer, whose rows this would
                // erase.
                if (journal.hasOwnChange()
                        && ports.evidence()
                                .otherWriter(
                                        repair.report(),
                                        segment,
                                        start.began(),
                                        ports.clock().now())
                                .isPresent()) {
                    throw new AttemptAbortedException("another writer changed the report");
                }
                Update change = Update.prepare(ports, gate, staged, segment, false);
                new RepairProtocol(ports, gate).apply(change, seen, intent(repair, change), journal, this::isFrozen);
                ports.scratch().discard(change.edits().backup());
                if (journal.completed(segment).isPresent()) {
                    if (ports.scanner()
                            .confirm(staged, segment, repair.report())
                            .isEmpty()) {
                        throw new AttemptAbortedException("the report was written meanwhile");
                    }
                    return;
                }
            }
            throw new AttemptAbortedException("the report's rows kept merging");
        } finally {
            ports.scratch().discard(staging);
        }
    }

    private Observation observe(Map<Slice, Version> report, String replica) {
        Map<Slice, Version> detail = new LinkedHashMap<>();
        repairs.forEach(repair -> repair.segments().values().forEach(note -> detail.putAll(note.detail())));
        Observation seen = gate.observe(new Watch(detail, Map.of(), report), replica);
        Watch withChecksums = new Watch(
                seen.watch().detail(),
                Map.of(),
                gate.detector().read(report, seen.parts(), replica, ChangeDetector.Effort.CHECKSUM));
        return new Observation(seen.began(), replica, withChecksums, seen.parts());
    }

    private String replicaWithBackup(RepairRecord repair) {
        RepairRecord.Backup backup = backup(repair);
        Scope table = Scope.whole(backup.table());
        PartsSnapshot parts = ports.replicas().parts(table);
        boolean exists = ports.scratch().exists(backup.table());
        return Stream.concat(Stream.of(ports.replicas().answering()), ports.replicas().names().stream())
                .filter(replica -> exists
                        && backup.parts()
                                .content()
                                .equals(parts.fingerprint(replica, table).content()))
                .findFirst()
                .orElseThrow(() -> new BlockedException(
                        Refusal.BACKUP_GONE, repair.report(), backup.keptUntil().truncatedTo(ChronoUnit.SECONDS)));
    }

    private static RepairRecord.Backup backup(RepairRecord repair) {
        return Objects.requireNonNull(repair.backup());
    }

    private RepairRecord intent(RepairRecord undone, Change change) {
        return new RepairRecord(
                change.id(),
                undone.report(),
                change.method(),
                change.partitions(),
                undone.view(),
                ports.clock().now(),
                undone.segments(),
                change.additions(),
                null,
                RepairRecord.Stage.INTENDED,
                null);
    }

    /**
     * The undo of one report freezes the day, which must not stop the undo of the next. After several replacements, the first one's
     * backup can differ even in days that all of them carried over.
     */
    private boolean isFrozen(DayMarks marks) {
        return repairs.stream()
                .flatMap(repair -> repair.segments().values().stream())
                .filter(note -> note.repaired() != null || repairs.size() > 1)
                .anyMatch(note -> note.detail().keySet().stream()
                        .anyMatch(slice -> note.days().stream()
                                .anyMatch(day -> marks.find(
                                                DayMark.Kind.FROZEN,
                                                slice.scope().table(),
                                                day)
                                        .isPresent())));
    }
}
