package dev.dayclose.engine.run;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.engine.compare.ChangeDetector;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.compare.Observation;
import dev.dayclose.engine.compare.Scan;
import dev.dayclose.engine.decide.Assessment;
import dev.dayclose.engine.decide.Decision;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.repair.Change;
import dev.dayclose.engine.repair.RepairJournal;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns what was found for one task into its stored records and its results. */
record TaskRecorder(ReportInfo report, RunOptions options, RepairJournal journal, Ports ports, Gate gate) {
    /** Stores each comparison. That comes before any repair, so that a later attempt or run can tell what changed since. */
    Map<Segment, SegmentRecord> remember(List<Judged> judged, OutcomePolicy policy, Observation seen) {
        Map<Segment, SegmentRecord> records = new LinkedHashMap<>();
        judged.forEach(each ->
                each.compared().ifPresent(found -> records.put(each.segment(), record(each, found, policy, seen))));
        if (!options.isDryRun()) {
            ports.stored()
                    .store(
                            report,
                            records.entrySet().stream()
                                    .collect(toMap(entry -> entry.getKey().id(), Map.Entry::getValue)));
        }
        return records;
    }

    private SegmentRecord record(Judged each, Assessment.Compared found, OutcomePolicy policy, Observation seen) {
        Scan scan = Objects.requireNonNull(each.scan());
        if (scan.stored() != null) {
            return scan.stored().with(scan.detail(), scan.report());
        }
        Optional<Assessment.Repaired> repaired = repaired(each);
        SegmentRecord.Verified verified = found.isRight()
                ? new SegmentRecord.Verified(
                        report.viewDigest(),
                        seen.began(),
                        scan.comparison(),
                        each.segment()
                                .byTable(source -> seen.version(source.slice()).blocks()))
                : each.planned().verified().orElse(null);
        Optional<BigDecimal> sizeWhenExpired = policy.state()
                .marks()
                .expired(report.name(), each.segment().day())
                .map(any -> each.planned().stored())
                .map(SegmentRecord::sizeWhenExpired)
                .or(() -> Optional.of(scan.comparison().truth().size(report.rowCount()))
                        .filter(any -> policy.whyExpired(each.planned(), found).isPresent()));
        return new SegmentRecord(
                report.meaning(),
                scan.detail(),
                scan.report(),
                scan.comparison(),
                repaired.map(Assessment.Repaired::origin).orElse(found.origin()),
                verified,
                ports.history().run(),
                repaired.map(Assessment.Repaired::drift).orElse(null),
                found.isRight() ? null : sizeWhenExpired.orElse(null));
    }

    /** The record of a change that repairs some of the touched segments, and carries the others over. */
    RepairRecord intent(
            Change change,
            RepairRecord.Backup backup,
            List<Judged> touched,
            Map<Judged, Decision.Repair> repairs,
            Observation seen) {
        Map<String, RepairRecord.Note> notes = new LinkedHashMap<>();
        for (Judged each : touched) {
            Decision.Repair repair = repairs.get(each);
            Optional<Assessment.Compared> found = each.compared().filter(any -> repair != null);
            notes.put(
                    each.segment().id(),
                    new RepairRecord.Note(
                            each.segment().day(),
                            each.segment().sources().stream()
                                    .flatMap(source -> source.days().stream())
                                    .distinct()
                                    .toList(),
                            seen.dayVersions(each.segment()),
                            found.map(Assessment.Compared::comparison).orElse(null),
                            found.map(Assessment.Compared::origin).orElse(null),
                            repair != null && repair.onlyAdding()));
        }
        return new RepairRecord(
                change.id(),
                report.name(),
                change.method(),
                change.partitions(),
                report.viewDigest(),
                ports.clock().now(),
                notes,
                change.additions(),
                backup,
                RepairRecord.Stage.INTENDED,
                null);
    }

    /** Ends the task on an attempt after which nothing is left to repair. */
    List<DayResult> finish(List<Judged> judged, OutcomePolicy policy, Observation seen) {
        if (!options.isDryRun()) {
            ports.stored()
                    .mark(
                            policy.state().marks(),
                            judged.stream().flatMap(each -> marks(each, policy)).toList());
        }
        List<DayResult> results = new ArrayList<>();
        for (Judged each : judged) {
            Assessment known = repaired(each).map(Assessment.class::cast).orElse(each.assessment());
            results.addAll(policy.results(report, each.planned(), known, each.unverified()));
        }
        // An update that was applied in full has erased nothing. An expired day cannot be repaired, so it is reported
        // once.
        boolean nothingLeft = judged.stream()
                .allMatch(each -> each.unverified() == null
                        || each.isRight()
                        || policy.whyExpired(each.planned(), each.assessment()).isPresent()
                        || (each.compared().isPresent()
                                && journal.completed(each.segment())
                                        .filter(note -> leftNothingHalfChanged(each, note))
                                        .isPresent()
                                && journal.unverified().stream().noneMatch(RepairRecord::replacesPartitions)));
        if (!options.isDryRun() && !journal.unverified().isEmpty() && nothingLeft) {
            journal.verify(verification(judged, seen));
        }
        return results;
    }

    /**
     * An earlier update may have stopped halfway through some keys. The last one has not mended those if it only added rows, or if it
     * missed them because their parts had merged.
     */
    private boolean leftNothingHalfChanged(Judged each, RepairRecord.Note last) {
        return journal.allComplete() || !(last.onlyAdding() ? report.hasUnseenColumns() : each.isUnexplained());
    }

    private Stream<DayMark> marks(Judged each, OutcomePolicy policy) {
        DayMarks marks = policy.state().marks();
        LocalDate day = each.segment().day();
        Instant now = ports.clock().now();
        if (each.compared().isEmpty()) {
            return Stream.empty();
        }
        Stream<DayMark> lifted = (each.isRight()
                        ? Stream.of(
                                DayMark.Kind.SLOW,
                                DayMark.Kind.OTHER_WRITER,
                                DayMark.Kind.EXPIRED,
                                DayMark.Kind.EMPTIED)
                        : Stream.of(DayMark.Kind.SLOW))
                .flatMap(kind -> marks.find(kind, report.name(), day).stream())
                .map(mark -> mark.lifted(now));
        Optional<DayMark> expired = policy.whyExpired(each.planned(), each.assessment())
                .filter(any -> marks.expired(report.name(), day).isEmpty())
                .map(why -> new DayMark(DayMark.Kind.EXPIRED, report.name(), day, Wording.of(why), now));
        return Stream.concat(lifted, expired.stream());
    }

    /** Flink may run a task twice, and the second time must report what the first repaired. */
    private Optional<Assessment.Repaired> repaired(Judged each) {
        if (!each.isRight() || options.isDryRun()) {
            return Optional.empty();
        }
        return journal.changing(each.segment())
                .findFirst()
                .flatMap(repair -> repair.note(each.segment())
                        .map(note -> new Assessment.Repaired(
                                Objects.requireNonNull(note.repaired()).drift().repairedBy(repair.method()),
                                note.origin())))
                .or(() -> Optional.ofNullable(each.planned().stored())
                        .filter(last -> last.run().equals(ports.history().run()) && last.rebuilt() != null)
                        .map(last -> new Assessment.Repaired(Objects.requireNonNull(last.rebuilt()), last.origin())));
    }

    private RepairRecord.Verification verification(List<Judged> judged, Observation seen) {
        // Rows that one change erased, or that came late, are missing from the backups. After an interrupted undo, they
        // hold half-changed rows.
        boolean complete = journal.unverified().stream().allMatch(repair -> repair.backup() != null)
                && judged.stream()
                        .allMatch(each -> (each.unverified() == null || each.isRight())
                                && journal.unverified().stream()
                                        .filter(repair -> repair.concerns(report.name(), List.of(each.segment())))
                                        .allMatch(repair -> repair.note(each.segment())
                                                .filter(note -> hasAllRows(each.segment(), note, seen))
                                                .isPresent()));
        Slice changed = new Slice.Partitions(
                new Scope(report.name(), journal.unverified().get(0).partitions()));
        Version version = gate.detector()
                .read(Map.of(changed, Version.UNKNOWN), seen.parts(), seen.replica(), ChangeDetector.Effort.METADATA)
                .get(changed);
        return new RepairRecord.Verification(
                ports.history().run(),
                ports.clock().now(),
                Objects.requireNonNull(version),
                complete,
                judged.stream()
                        .filter(each -> each.scan() != null)
                        .collect(toMap(
                                each -> each.segment().id(),
                                each -> Objects.requireNonNull(each.scan())
                                        .comparison()
                                        .report()
                                        .digest())));
    }

    /**
     * Whether no row of the segment reached the report after the backup was made. A replay counts too, since it can bring a row that the
     * view had missed. There was no such replay if the report lacked nothing and a single change left it right.
     */
    private boolean hasAllRows(Segment segment, RepairRecord.Note note, Observation seen) {
        boolean replayRuledOut = note.repaired() != null
                && !note.repaired().differences().needsAdding()
                && journal.changing(segment).count() == 1;
        boolean written =
                replayRuledOut ? gate.gainedRows(note.detail(), seen) : gate.wasWritten(note.detail(), seen::version);
        return !written && !gate.checksumsDiffer(note.detail(), seen);
    }
}
