package dev.dayclose.engine.compare;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.engine.task.PlannedSegment;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Decides whether a stored comparison still holds. */
public record StoredComparisons(RunOptions options, String run, ReportInfo report, ChangeDetector detector) {
    /** The segment's record, if it was made under the present definitions and this run may go by it. */
    public Optional<SegmentRecord> usable(PlannedSegment planned) {
        return Optional.ofNullable(planned.stored())
                .filter(stored -> stored.meaning().equals(report.meaning()))
                .filter(stored -> stored.run().equals(run)
                        || stored.comparison().ignored().isEmpty()
                        || !options.has(RunOptions.Flag.ACCEPT_VIEW_CHANGE))
                // Naming a day overrules a doubt about its rows, which the stored origin may rest on.
                .filter(stored -> stored.run().equals(run)
                        || !planned.age().named()
                        || stored.origin() == null
                        || !stored.comparison().differs()
                        || !stored.origin().forbidsRepair())
                .filter(stored -> stored.run().equals(run) || (options.usesCache() && !report.readsOutside()));
    }

    /** A replay can leave the detail's rows as they were. Only a count is sure to show it in the report's checksum. */
    public boolean hasSameTruth(Segment segment, Map<TableName, Version> before, Map<TableName, Version> now) {
        return detailChanges(segment, before, now)
                .allMatch(change -> change.sameRows() && (!change.written() || report.rowCount() != null));
    }

    /** Whether no insert and no mutation has reached what the segment's truth reads. */
    public boolean isUnwritten(Segment segment, Map<TableName, Version> before, Map<TableName, Version> now) {
        return detailChanges(segment, before, now).noneMatch(ChangeDetector.Change::written);
    }

    private Stream<ChangeDetector.Change> detailChanges(
            Segment segment, Map<TableName, Version> before, Map<TableName, Version> now) {
        return segment.sources().stream()
                .map(source -> detector.between(
                        source.readForTruth(),
                        before.getOrDefault(source.tableName(), Version.UNKNOWN),
                        now.getOrDefault(source.tableName(), Version.UNKNOWN)));
    }

    /** The present version of each of these segments whose report rows are still those of its record. */
    public Map<Segment, Version> withSameReport(
            Map<Segment, SegmentRecord> records, PartsSnapshot parts, String replica) {
        Map<Slice, Version> before = new LinkedHashMap<>();
        records.forEach((segment, stored) -> before.put(report.slice(segment), stored.report()));
        Map<Slice, Version> now = detector.read(before, parts, replica, ChangeDetector.Effort.CHECKSUM);
        Set<Slice> unproven = report.hasCoarseChecksum() ? detector.touchedByOthers(before, now) : Set.of();
        Map<Segment, Version> same = new LinkedHashMap<>();
        records.forEach((segment, stored) -> {
            Version present = Objects.requireNonNull(now.get(report.slice(segment)));
            ChangeDetector.Change change = detector.between(report.slice(segment), stored.report(), present);
            // Where the checksum cannot show a replay, it cannot show an undo either.
            boolean checksumSuffices = report.blindToReplays() == null && !unproven.contains(report.slice(segment));
            if (checksumSuffices ? change.sameRows() : change.isUntouched()) {
                same.put(segment, present);
            }
        });
        return same;
    }
}
