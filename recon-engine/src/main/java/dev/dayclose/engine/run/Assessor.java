package dev.dayclose.engine.run;

import dev.dayclose.engine.cause.DriftedSegment;
import dev.dayclose.engine.cause.OriginFinder;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.compare.Observation;
import dev.dayclose.engine.compare.Scan;
import dev.dayclose.engine.compare.SegmentComparer;
import dev.dayclose.engine.decide.Assessment;
import dev.dayclose.engine.decide.Decision;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Brake;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.engine.repair.RepairJournal;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Origin;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.ScanStoppedException;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.engine.task.PlannedSegment;
import dev.dayclose.engine.task.Task;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The middle of one attempt: compares each segment of a task as far as its decision needs, and finds the origin of each drift.
 *
 * @param held the held days of other reports, of which those upstream hold this report's too
 */
record Assessor(
        Task task,
        OutcomePolicy policy,
        Observation seen,
        Gate gate,
        Ports ports,
        SegmentComparer comparer,
        RepairJournal journal,
        StoppedScans stopped,
        Instant deadline,
        List<DayResult> held) {

    /** In the task's order. When it returns, the gate has shown that the detail did not change meanwhile. */
    List<Judged> assess() {
        Map<Segment, Judged> all = new LinkedHashMap<>();
        task.planned().forEach(planned -> all.put(planned.segment(), withoutScan(planned)));
        List<Judged> due = all.values().stream()
                .filter(each -> each.decision(policy) instanceof Decision.Compare)
                .sorted(Comparator.comparing(each -> policy.state()
                        .marks()
                        .stopped(task.report().name(), each.segment())
                        .isPresent()))
                .toList();
        // Where every day needs FINAL over the whole table, one scan serves all.
        List<List<Judged>> scans = task.report().needsFullScan() && !due.isEmpty()
                ? List.of(due)
                : due.stream().map(List::of).toList();
        scans.forEach(together -> scan(together).forEach(each -> all.put(each.segment(), each)));
        Map<Slice, Version> detailNow = gate.passDetail(seen);
        List<Judged> explained =
                all.values().stream().map(each -> withOrigin(each, detailNow)).toList();
        // Evidence is read from the detail too, and it stays on record, so rows that arrived meanwhile must not pass
        // for any.
        if (explained.stream()
                .map(each -> each.assessment().origin())
                .anyMatch(origin -> origin != null && origin.forbidsRepair())) {
            gate.passDetail(seen);
        }
        return explained;
    }

    private Judged withoutScan(PlannedSegment planned) {
        Segment segment = planned.segment();
        RepairRecord unverified = journal.firstFor(segment, note -> gate.gainedRows(note.detail(), seen))
                .orElse(null);
        Judged unknown = new Judged(planned, stopped.of(segment), null, unverified);
        if (!(unknown.decision(policy) instanceof Decision.Compare)) {
            return unknown;
        }
        Supplier<Judged> known = () -> fromEarlierScan(unknown)
                .filter(each -> !(each.decision(policy) instanceof Decision.Repair))
                .orElse(unknown);
        return attempt(List.of(unknown), () -> List.of(known.get())).get(0);
    }

    /** From the truth that was staged for its repair, or else from its record. */
    private Optional<Judged> fromEarlierScan(Judged each) {
        if (each.unverified() != null) {
            return comparer.confirm(each.segment(), seen).map(scan -> compared(each, scan, null));
        }
        return comparer.fromRecord(each.planned(), seen).map(scan -> {
            Assessment known = Assessment.Compared.of(
                    task, Objects.requireNonNull(scan.stored()), ports.history().run());
            return new Judged(each.planned(), known, scan, null);
        });
    }

    private List<Judged> scan(List<Judged> due) {
        if (!ports.clock().now().isBefore(deadline) && due.stream().allMatch(each -> each.unverified() == null)) {
            return all(due, new Assessment.OutOfTime());
        }
        return attempt(due, () -> {
            long errors = !policy.options().has(RunOptions.Flag.VERIFY_FINAL)
                            || !journal.unverified().isEmpty()
                    ? 0
                    : due.stream()
                            .mapToLong(each -> ports.scanner()
                                    .shortcutErrors(task.report().name(), seen.replica(), each.segment()))
                            .sum();
            if (errors > 0) {
                return all(due, new Assessment.Failed(ServerState.SHORTCUT_DIFFERS.with(errors)));
            }
            ReportScanner.Keys keys = keysToStage(due);
            Map<Segment, Scan> scans =
                    comparer.scan(due.stream().map(Judged::segment).toList(), seen, keys, Set.of());
            return due.stream()
                    .map(each -> {
                        Scan scan = Objects.requireNonNull(scans.get(each.segment()));
                        return compared(each, withoutAddedColumns(each, scan, keys), null);
                    })
                    .toList();
        });
    }

    /** A segment whose rows are older than some columns is compared on those that it had. */
    private Scan withoutAddedColumns(Judged each, Scan scan, ReportScanner.@Nullable Keys keys) {
        if (!scan.comparison().differs() || policy.options().has(RunOptions.Flag.ACCEPT_VIEW_CHANGE)) {
            return scan;
        }
        OriginFinder finder = new OriginFinder(ports);
        DriftedSegment drift = new DriftedSegment(
                task, each.planned(), scan, seen, policy.state().marks(), true, false);
        Set<String> added = finder.addedColumns(drift);
        Set<String> withKeys = new HashSet<>(added);
        if (each.unverified() == null
                && !policy.isForced(each.planned())
                && withKeys.addAll(finder.addedKeyColumns(drift))) {
            Scan coarser = scanOne(each.segment(), null, withKeys);
            if (!coarser.comparison().differs()) {
                return coarser;
            }
        }
        return added.isEmpty() ? scan : scanOne(each.segment(), keys, added);
    }

    private Scan scanOne(Segment segment, ReportScanner.@Nullable Keys keys, Set<String> ignored) {
        return Objects.requireNonNull(
                comparer.scan(List.of(segment), seen, keys, ignored).get(segment));
    }

    /** Null if no repair can follow. Where a comparison cannot tell which keys are wrong, all are taken to be. */
    private ReportScanner.@Nullable Keys keysToStage(List<Judged> due) {
        if (due.stream().noneMatch(each -> policy.mayRepair(task.report(), each.planned(), each.unverified()))) {
            return null;
        }
        boolean everyKey = task.report().blindToReplays() != null
                || policy.options().method() == RepairMethod.REPLACE_PARTITION
                || policy.options().has(RunOptions.Flag.FORCE)
                || due.stream().anyMatch(each -> mayBeHalfChanged(each.segment()));
        return everyKey ? ReportScanner.Keys.ALL : ReportScanner.Keys.DRIFTED;
    }

    /** An interrupted repair is given up when its day expires, so an expired day may be half changed too. */
    private boolean mayBeHalfChanged(Segment segment) {
        DayMarks marks = policy.state().marks();
        return unseenColumns(segment) == Assessment.UnseenColumns.HALF_REWRITTEN
                || marks.expired(task.report().name(), segment.day()).isPresent();
    }

    /** What stops the work on some segments is their result, and the task's other segments go on. */
    private List<Judged> attempt(List<Judged> segments, Supplier<List<Judged>> work) {
        try {
            return work.get();
        } catch (ScanStoppedException e) {
            stopped.add(segments.stream().map(Judged::segment).toList(), policy, e);
            return all(segments, Assessment.of(e));
        } catch (BlockedException e) {
            return all(segments, Assessment.of(e));
        }
    }

    private static List<Judged> all(List<Judged> segments, Assessment same) {
        return segments.stream()
                .map(each -> new Judged(each.planned(), same, null, each.unverified()))
                .toList();
    }

    private Judged withOrigin(Judged each, Map<Slice, Version> detailNow) {
        Scan scan = each.scan();
        if (scan == null
                || scan.stored() != null
                || (!scan.comparison().differs() && !policy.isForced(each.planned()))) {
            return each;
        }
        Segment segment = each.segment();
        SegmentRecord last = each.planned().stored();
        boolean written = last == null
                || !comparer.stored().isUnwritten(segment, last.detail(), scan.detail())
                || gate.wasWritten(seen.dayVersions(segment), detailNow::get);
        DriftedSegment drift = new DriftedSegment(
                task,
                each.planned(),
                scan,
                seen,
                policy.state().marks(),
                written,
                last != null
                        && journal.completedSince(segment, last.report().at())
                                .filter(note -> !note.onlyAdding())
                                .isPresent());
        return attempt(List.of(each), () -> List.of(compared(each, scan, new OriginFinder(ports).find(drift))))
                .get(0);
    }

    private Judged compared(Judged each, Scan scan, @Nullable Origin origin) {
        Segment segment = each.segment();
        Reason upstream = held.stream()
                .filter(result -> task.report().upstream().contains(result.report())
                        && segment.days().contains(result.day()))
                .findFirst()
                .map(result -> Brake.UPSTREAM_HELD.with(result.report(), result.day()))
                .orElse(null);
        return new Judged(
                each.planned(),
                new Assessment.Compared(task, scan.comparison(), origin, false, unseenColumns(segment), upstream),
                scan,
                each.unverified());
    }

    private Assessment.UnseenColumns unseenColumns(Segment segment) {
        Optional<RepairRecord.Note> completed = journal.completed(segment);
        if (completed.isPresent()) {
            // An update misses a key into which a late row has merged. If that key's compared columns were right, they
            // do not show it.
            Map<Slice, Version> before = completed.get().detail();
            boolean mayHaveMissed = task.report().blindToReplays() != null
                    ? gate.wasWritten(before, seen::version)
                    : task.report().hasUnseenColumns() && gate.gainedRows(before, seen);
            return mayHaveMissed ? Assessment.UnseenColumns.HALF_REWRITTEN : Assessment.UnseenColumns.REWRITTEN;
        }
        // A repair without drift was forced, and one of release 0.2.0 may have left a wrapped value that a sum does not
        // show.
        boolean unseen = journal.changing(segment)
                .anyMatch(repair -> task.report().hasUnseenColumns()
                        || repair.method() == RepairMethod.CORRECTION_ROWS
                        || repair.note(segment)
                                .map(RepairRecord.Note::repaired)
                                .filter(Comparison::differs)
                                .isEmpty());
        return unseen ? Assessment.UnseenColumns.HALF_REWRITTEN : Assessment.UnseenColumns.AS_WRITTEN;
    }
}
