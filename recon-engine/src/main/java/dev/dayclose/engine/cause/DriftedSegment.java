package dev.dayclose.engine.cause;

import dev.dayclose.engine.compare.Observation;
import dev.dayclose.engine.compare.Scan;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.engine.task.PlannedSegment;
import dev.dayclose.engine.task.Task;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A segment that differs from its truth, with all that a run knows of it.
 *
 * @param detailWritten whether an insert or a mutation may have reached its detail rows between its last comparison and the end of this one
 * @param justRepaired whether this run has repaired every key of it since that comparison, and seen every edit applied
 */
public record DriftedSegment(
        Task task,
        PlannedSegment planned,
        Scan scan,
        Observation seen,
        DayMarks marks,
        boolean detailWritten,
        boolean justRepaired) {
    ReportInfo report() {
        return task.report();
    }

    Segment segment() {
        return planned.segment();
    }

    Comparison comparison() {
        return scan.comparison();
    }

    Differences differences() {
        return scan.comparison().differences();
    }

    /** Whatever happened before this cannot be the origin. */
    Instant since() {
        return planned.verified()
                .map(SegmentRecord.Verified::at)
                .filter(segment().start()::isBefore)
                .orElse(segment().start());
    }

    Optional<Comparison> lastRight() {
        return planned.verified().map(SegmentRecord.Verified::comparison);
    }

    /** Whether the truth is what it was when the segment was last right. */
    boolean hasVerifiedTruth() {
        return lastRight()
                .filter(right -> right.truth().digest() == comparison().truth().digest())
                .isPresent();
    }

    /** Evidence can be seen only for a while, so what an earlier run saw counts until the segment is right again. */
    Optional<Reason> seenEarlier(Cause.Kind kind) {
        return Optional.ofNullable(planned.stored())
                .filter(last -> last.comparison().differs())
                .map(SegmentRecord::origin)
                .flatMap(origin -> origin.evidenceOf(kind));
    }

    List<Version.Blocks> detailParts(DetailDays source) {
        return seen.version(source.slice()).blocks();
    }

    /** When the newest of the report's parts with its rows was written. */
    Instant lastReportWrite() {
        return scan.report().blocks().stream()
                .map(Version.Blocks::modified)
                .max(Comparator.naturalOrder())
                .orElse(Instant.EPOCH);
    }
}
