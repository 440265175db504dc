package dev.dayclose.engine.decide;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.port.ShardFacts;
import dev.dayclose.engine.reason.Brake;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.task.PlannedSegment;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The reasons not to repair a segment that differs from its truth.
 *
 * @param unverified an interrupted repair of the segment, or null. Finishing it needs no flag: the interrupted run already had it.
 */
record Brakes(
        RunOptions options,
        PlannedSegment planned,
        Assessment.Compared found,
        ShardFacts shards,
        @Nullable RepairRecord unverified) {
    private static final BigDecimal HUNDRED = BigDecimal.valueOf(100);

    /** The first brake that holds. */
    Optional<Reason> first() {
        Comparison comparison = found.comparison();
        if (unverified == null) {
            return byAge(options, planned)
                    .or(this::byOrigin)
                    .or(() -> isUnexplained() || isBeingFilled()
                            ? Optional.empty()
                            : fall(comparison.report(), comparison.truth()))
                    .or(this::movedFromAnotherShard)
                    .or(() -> firstFall(comparison.truth(), comparison.report(), BigDecimal.ZERO)
                            .map(rise -> found.report().undatedRows()))
                    .or(() -> Optional.ofNullable(found.heldUpstream()))
                    .or(() -> Optional.ofNullable(shards.queued()));
        }
        boolean stillApproved = approved()
                .map(RepairRecord.Note::repaired)
                .filter(then -> fall(then.truth(), comparison.truth()).isEmpty())
                .isPresent();
        boolean otherView = !unverified.view().equals(found.report().viewDigest())
                && !options.has(RunOptions.Flag.ACCEPT_VIEW_CHANGE);
        return Optional.of(Brake.CHANGED_VIEW.with(DriftEvidence.VERIFIED_UNDER_ANOTHER_VIEW.with()))
                .filter(any -> otherView)
                .or(this::byOrigin)
                .or(() -> stillApproved || isUnexplained()
                        ? Optional.empty()
                        : fall(comparison.report(), comparison.truth()));
    }

    static Optional<Reason> byAge(RunOptions options, PlannedSegment planned) {
        return planned.age().named() || planned.age().recent()
                ? Optional.empty()
                : Optional.of(Brake.TOO_OLD.with(
                        options.rebuildWithin().toDays(), planned.segment().day()));
    }

    /** Whether the report has values that nothing accounts for, and that the user has not given up. */
    boolean isUnexplained() {
        return evidence(Cause.Kind.UNKNOWN).isPresent()
                && found.comparison().differences().needsLowering()
                && approved()
                        .map(RepairRecord.Note::repaired)
                        .filter(then -> rows(then).compareTo(rows(found.comparison())) <= 0
                                || found.report().newVersions() == ReportInfo.NewVersions.CAN_REMOVE)
                        .isEmpty()
                && Stream.of(
                                RunOptions.Flag.ACCEPT_DELETES,
                                RunOptions.Flag.ACCEPT_OTHER_WRITERS,
                                RunOptions.Flag.ACCEPT_VIEW_CHANGE)
                        .noneMatch(options::has);
    }

    /** The rows that a new report lacks can lower a signed sum by any share. */
    private boolean isBeingFilled() {
        return planned.verified().isEmpty()
                && found.comparison().differences().count(Differences.Kind.LACKING)
                        == found.comparison().drift().keys();
    }

    private BigDecimal rows(Comparison comparison) {
        return comparison.truth().size(found.report().rowCount());
    }

    private Optional<Reason> byOrigin() {
        return unaccepted(Cause.Kind.VIEW_CHANGE, RunOptions.Flag.ACCEPT_VIEW_CHANGE)
                .map(Brake.CHANGED_VIEW::with)
                .or(() -> evidence(Cause.Kind.OTHER_WRITER)
                        .filter(any -> !options.has(RunOptions.Flag.ACCEPT_OTHER_WRITERS))
                        .map(Brake.OTHER_WRITER::with))
                .or(() -> unaccepted(Cause.Kind.DELETION, RunOptions.Flag.ACCEPT_DELETES)
                        .map(Brake.LOST_ROWS::with));
    }

    /** What the interrupted run accepted counts only while the truth is no smaller than it was then. */
    private Optional<Reason> unaccepted(Cause.Kind kind, RunOptions.Flag flag) {
        boolean acceptedThen = approved()
                .filter(note ->
                        note.origin() != null && note.origin().evidenceOf(kind).isPresent())
                .map(RepairRecord.Note::repaired)
                .filter(then -> firstFall(then.truth(), found.comparison().truth(), BigDecimal.ZERO)
                        .isEmpty())
                .isPresent();
        return evidence(kind).filter(any -> !options.has(flag) && !acceptedThen);
    }

    private Optional<Reason> evidence(Cause.Kind kind) {
        return Optional.ofNullable(found.origin()).flatMap(origin -> origin.evidenceOf(kind));
    }

    private Optional<RepairRecord.Note> approved() {
        return Optional.ofNullable(unverified)
                .flatMap(repair -> repair.note(planned.segment()))
                .filter(note -> note.repaired() != null && !note.onlyAdding());
    }

    /**
     * Detail rows that are moved between shards fire no view, so their old shard's report still counts them. Adding them here
     * would count them twice, unless that shard is repaired too. There they look like lost rows, so it is held.
     */
    private Optional<Reason> movedFromAnotherShard() {
        if (!shards.sharded() || planned.age().named()) {
            return Optional.empty();
        }
        boolean emptiedElsewhere = planned.segment().sources().stream()
                .anyMatch(source ->
                        !Collections.disjoint(shards.of(source.tableName()).emptied(), source.days()));
        return firstFall(
                        found.comparison().truth(),
                        found.comparison().report(),
                        emptiedElsewhere ? BigDecimal.ZERO : options.maxChange())
                .map(rise -> Brake.MOVED_FROM_ANOTHER_SHARD.with(
                        rise.what,
                        Drift.text(rise.to),
                        Drift.text(rise.from),
                        planned.segment().day()));
    }

    private Optional<Reason> fall(Comparison.Side from, Comparison.Side to) {
        return firstFall(from, to, options.maxChange())
                .map(fall -> Brake.LARGE_FALL.with(
                        fall.what,
                        Drift.text(fall.from),
                        Drift.text(fall.to),
                        Drift.text(options.maxChange().multiply(HUNDRED)),
                        fall.size().multiply(HUNDRED).divide(fall.from, 0, RoundingMode.UP)));
    }

    /** The first total that falls by more than this share of itself. */
    private static Optional<Fall> firstFall(Comparison.Side from, Comparison.Side to, BigDecimal share) {
        Stream<Fall> totals = from.magnitudes().isEmpty()
                ? Stream.of(
                        new Fall("The number of keys", BigDecimal.valueOf(from.keys()), BigDecimal.valueOf(to.keys())))
                : from.magnitudes().entrySet().stream()
                        .map(column -> new Fall(
                                "Column " + Sql.display(column.getKey()),
                                column.getValue(),
                                to.magnitudes().getOrDefault(column.getKey(), BigDecimal.ZERO)));
        return totals.filter(fall -> fall.size().compareTo(fall.from.multiply(share)) > 0)
                .findFirst();
    }

    private record Fall(String what, BigDecimal from, BigDecimal to) {
        BigDecimal size() {
            return from.subtract(to);
        }
    }
}
