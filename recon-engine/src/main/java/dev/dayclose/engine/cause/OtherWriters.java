package dev.dayclose.engine.cause;

import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds rows that reached a report without passing a detail table. A report that gains rows while the detail gains none shows them without any log. */
record OtherWriters(Ports ports, DriftedSegment drift) {
    /** A query's end is logged a little after its part is written. */
    private static final Duration LOG_SLACK = Duration.ofSeconds(5);

    /** How long after a replacement a client may still send an earlier insert again. */
    private static final Duration RETRY_HORIZON = Duration.ofHours(1);

    private static final BigDecimal FLOAT_NOISE = new BigDecimal("1.000001");

    /** A retry also reaches the report alone, so where there was one, that is no evidence. */
    Optional<Reason> evidence(boolean retried) {
        ReportInfo report = drift.report();
        long foreign = drift.differences().foreignRows();
        return Optional.of(DriftEvidence.FOREIGN_VALUES.with(foreign))
                .filter(any -> foreign > 0)
                .or(() -> drift.seenEarlier(Cause.Kind.OTHER_WRITER))
                .or(() -> drift.marks()
                        .find(
                                DayMark.Kind.OTHER_WRITER,
                                report.name(),
                                drift.segment().day())
                        .map(DayMark::reason))
                .or(() -> !retried && changedAlone()
                        ? Optional.of(DriftEvidence.GAINED_ALONE.with(
                                report.name(),
                                report.sources().get(0).name(),
                                ports.clock().now().truncatedTo(ChronoUnit.SECONDS)))
                        : Optional.empty());
    }

    /** A logged write since the segment began and was last right, unless the report's parts are all older than that. It may have been for another day. */
    Optional<Reason> logged() {
        return ports.evidence()
                .otherWriter(
                        drift.report().name(),
                        drift.segment(),
                        drift.since(),
                        drift.lastReportWrite().plus(LOG_SLACK))
                // The scan also saw what was written after the parts were listed.
                .or(() -> ports.evidence()
                        .otherWriter(
                                drift.report().name(),
                                drift.segment(),
                                drift.seen().began(),
                                ports.clock().now()));
    }

    /** A mutation of the report by someone else. It may have been a correction or damage, in these keys or in others. */
    Optional<Reason> edited() {
        return drift.scan().report().highestMutation() >= 0
                ? ports.evidence().editOfReport(drift.report().name(), drift.segment(), drift.since())
                : Optional.empty();
    }

    /**
     * Whether the detail dropped an insert as a duplicate and the report counted it. The logs can show that. So can a replacement
     * just before, since it makes the report forget which blocks it has had.
     */
    boolean isRetry() {
        boolean leavesNoCopies =
                drift.report().newVersions() == ReportInfo.NewVersions.IMPOSSIBLE || !drift.detailWritten();
        if (!leavesNoCopies
                || drift.differences().count(Differences.Kind.SURPLUS)
                        != drift.comparison().drift().keys()) {
            return false;
        }
        return ports.stored().repairsSince(drift.lastReportWrite().minus(RETRY_HORIZON)).stream()
                        .anyMatch(repair -> repair.replacesPartitions()
                                && repair.stage() == RepairRecord.Stage.VERIFIED
                                && repair.concerns(drift.report().name(), List.of(drift.segment())))
                || ports.evidence().retried(drift.report().name(), drift.segment(), drift.since());
    }

    /** Whether the report has moved away from a truth that stood still. A mutation or a dropped part that only lowers it is damage, and does not count. */
    private boolean changedAlone() {
        SegmentRecord last = drift.planned().stored();
        Comparison found = drift.comparison();
        if (last == null
                || drift.detailWritten()
                || last.comparison().truth().digest() != found.truth().digest()) {
            return false;
        }
        if (gainedAPart(last)) {
            return true;
        }
        // Without a new part, what is left after a repair may be rows that it has missed.
        boolean newPart = drift.scan().report().highestBlock() > last.report().highestBlock();
        Comparison before =
                drift.justRepaired() && newPart ? last.comparison().afterRepair(found.truth()) : last.comparison();
        boolean further = found.drift().keys() > before.drift().keys()
                || anyLarger(
                        found.differences().distance(), before.differences().distance());
        boolean gained = found.report().keys() > before.report().keys()
                || anyLarger(found.report().magnitudes(), before.report().magnitudes());
        return further
                && (gained || wasInserted(last.report(), drift.scan().report()))
                && !mayBeOurs(last.report().at());
    }

    /** A row that came between the last listing and the last scan is in both comparisons, so only its part shows it. */
    private boolean gainedAPart(SegmentRecord last) {
        return drift.report().slice(drift.segment()).fillsItsPartitions()
                && !last.report().blocks().isEmpty()
                && wasInserted(last.report(), drift.scan().report())
                && ownRepairsSince(last.report().at()).isEmpty();
    }

    private static boolean anyLarger(Map<String, BigDecimal> now, Map<String, BigDecimal> before) {
        return now.entrySet().stream().anyMatch(column -> {
            BigDecimal earlier = before.getOrDefault(column.getKey(), BigDecimal.ZERO);
            return column.getValue()
                            .compareTo(
                                    earlier.stripTrailingZeros().scale() > 0 ? earlier.multiply(FLOAT_NOISE) : earlier)
                    > 0;
        });
    }

    /** A merge with a part that a mutation has emptied also raises the highest block, but never above that mutation's number. */
    private static boolean wasInserted(Version before, Version now) {
        return now.highestBlock() > before.highestBlock()
                && now.highestMutation() <= before.highestMutation()
                && now.blocks().stream()
                        .anyMatch(part -> before.blocks().stream()
                                .filter(old -> old.partition().equals(part.partition()))
                                .allMatch(old -> part.max() > Math.max(old.max(), old.mutation())));
    }

    /** An undo brings old rows back, and a repair towards another truth can lead away from this one. */
    private boolean mayBeOurs(Instant since) {
        return ownRepairsSince(since).stream()
                .anyMatch(repair -> repair.backup() == null
                        || repair.note(drift.segment())
                                .map(RepairRecord.Note::repaired)
                                .filter(then -> then.truth().digest()
                                                != drift.comparison().truth().digest()
                                        || then.differences().keys().isEmpty())
                                .isPresent());
    }

    private List<RepairRecord> ownRepairsSince(Instant since) {
        return ports.stored().repairsSince(since).stream()
                .filter(repair -> repair.mayHaveRunSince(since)
                        && repair.concerns(drift.report().name(), List.of(drift.segment())))
                .toList();
    }
}
