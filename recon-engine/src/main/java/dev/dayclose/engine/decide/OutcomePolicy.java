package dev.dayclose.engine.decide;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.close.ClosedDays;
import dev.dayclose.engine.close.TableState;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.port.ShardFacts;
import dev.dayclose.engine.reason.Brake;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.engine.reason.Timing;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Origin;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.Partitioning;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.engine.task.PlannedSegment;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses every outcome, in {@link #decide}. No other class holds a day. */
public record OutcomePolicy(RunOptions options, TableState state) {
    /**
     * What follows for one day of a segment. The first rule that applies wins.
     *
     * @param unverified a repair that may have left the segment half changed; it is then repaired even if it is open, old or not asked for
     */
    public Decision decide(LocalDate day, PlannedSegment planned, Assessment known, @Nullable RepairRecord unverified) {
        if (known instanceof Assessment.Repaired) {
            return verdict(Outcome.REBUILT, null);
        }
        Optional<Reason> expired = Optional.ofNullable(planned.age().expired())
                .or(() -> Optional.ofNullable(planned.age().expires())
                        .filter(at -> !state.closing().now().isBefore(at))
                        .map(at -> Timing.TTL_REACHED_DURING_RUN.with()));
        if (expired.isPresent()) {
            return expired(expired.get(), unverified);
        }
        Optional<Decision> early = unverified == null
                ? whyNotNow(day, planned).or(() -> byOtherShards(planned.segment()))
                : Optional.empty();
        if (early.isPresent()) {
            return early.get();
        }
        if (known instanceof Assessment.Blocked blocked) {
            return verdict(Outcome.HELD, blocked.reason());
        }
        if (known instanceof Assessment.Failed failed) {
            return verdict(Outcome.FAILED, failed.reason());
        }
        if (known instanceof Assessment.Unaffected unaffected) {
            return verdict(Outcome.UNAFFECTED, unaffected.reason());
        }
        Optional<Reason> fullScan = planned.segment().sources().stream()
                .flatMap(source -> Stream.ofNullable(source.table().fullScan()))
                .findFirst();
        if (unverified == null && fullScan.isPresent() && !options.has(RunOptions.Flag.ALLOW_FULL_SCAN)) {
            return verdict(Outcome.HELD, fullScan.get());
        }
        if (known instanceof Assessment.OutOfTime) {
            return new Decision.Verdict(
                    Outcome.DEFERRED,
                    Timing.OUT_OF_TIME.with(),
                    planned.age().recent() || planned.age().named() || options.isDryRun() ? 1 : 0);
        }
        return known instanceof Assessment.Compared compared
                ? afterComparison(planned, compared, unverified)
                : new Decision.Compare();
    }

    public Decision decide(PlannedSegment planned, Assessment known, @Nullable RepairRecord unverified) {
        return decide(planned.segment().day(), planned, known, unverified);
    }

    private Optional<Decision> whyNotNow(LocalDate day, PlannedSegment planned) {
        List<DetailDays> sources = planned.segment().sources();
        for (DetailDays source : sources) {
            TableName table = source.tableName();
            ClosedDays closing = state.closing(table);
            Optional<Reason> open = closing.whyOpen(day)
                    .filter(any ->
                            source.equals(sources.get(0)) || source.days().contains(day));
            if (open.isPresent()) {
                boolean overdue =
                        closing.now().isAfter(state.openSince(table, day).plus(options.maxOpen()));
                Reason reason =
                        table.equals(state.table()) ? open.get() : Timing.OPEN_IN_ANOTHER_TABLE.with(table, open.get());
                return Optional.of(new Decision.Verdict(Outcome.OPEN, reason, overdue ? 1 : 0));
            }
        }
        return state.lastOpen(List.of(planned.segment()))
                .<Decision>map(open -> verdict(Outcome.PENDING, Timing.SHARES_ROWS_WITH_OPEN_DAY.with(open)))
                .or(() -> Optional.of(verdict(Outcome.DEFERRED, Timing.NOT_ASKED_FOR.with()))
                        .filter(any -> planned.listed().isEmpty()));
    }

    /** Where copies lie on several shards, each shard alone equals its truth, so a comparison proves nothing. */
    private Optional<Decision> byOtherShards(Segment segment) {
        ShardFacts shards = state.shards();
        Stream<Reason> copies = segment.sources().stream()
                .flatMap(source -> source.days().stream().flatMap(day -> {
                    ShardFacts.OfTable table = shards.of(source.tableName());
                    Long rows = table.copies().get(day);
                    return Stream.ofNullable(
                            rows != null
                                    ? ServerState.COPIES_ON_SHARDS.with(rows, source.tableName())
                                    : table.unsearched().contains(day) ? ServerState.CLOSED_AFTER_SEARCH.with() : null);
                }));
        return Stream.concat(Stream.ofNullable(shards.missing()), copies)
                .findFirst()
                .map(reason -> verdict(Outcome.HELD, reason));
    }

    private Decision afterComparison(
            PlannedSegment planned, Assessment.Compared found, @Nullable RepairRecord unverified) {
        Segment segment = planned.segment();
        Comparison comparison = found.comparison();
        Optional<DayMark> frozen = state.marks().frozen(segment);
        if (frozen.isPresent() && unverified == null) {
            return verdict(Outcome.FROZEN, frozen.get().reason());
        }
        boolean forced = isForced(planned) && unverified == null;
        if (found.isRight() && !forced) {
            return verdict(found.byEarlierRun() ? Outcome.UNCHANGED : Outcome.CLEAN, null);
        }
        Optional<Reason> expired = comparison.differs() ? expiredByComparison(planned, found) : Optional.empty();
        if (expired.isPresent()) {
            return expired(expired.get(), unverified);
        }
        if (planned.age().partlyDueInReport() && comparison.differences().needsAdding() && !forced) {
            return comparison.differences().needsLowering()
                    ? verdict(
                            Outcome.HELD,
                            Brake.PARTLY_EXPIRED.with(found.report().name(), segment.day()))
                    : expired(Timing.TTL_REACHED.with(found.report().name()), unverified);
        }
        // An undo freezes the day after its first report. If it then dies in the second, that one must still be mended.
        if (state.marks().isFrozenByOperator(segment)) {
            return verdict(Outcome.HELD, Brake.UNVERIFIED_AND_FROZEN.with());
        }
        Reason limit = comparison.obstacle() != null
                ? comparison.obstacle()
                : unverified == null && !forced && !comparison.differs()
                        ? found.report().blindToReplays()
                        : found.report().unrepairable();
        return limit != null ? verdict(Outcome.HELD, limit) : repair(planned, found, unverified);
    }

    private Decision repair(PlannedSegment planned, Assessment.Compared found, @Nullable RepairRecord unverified) {
        boolean canReplace = found.task().hasWholePartitions()
                && (state.lastOpen(found.task().segments()).isEmpty()
                        || (unverified != null && unverified.replacesPartitions()));
        if (options.method() == RepairMethod.REPLACE_PARTITION && !canReplace) {
            LocalDate open = state.lastOpen(found.task().segments()).orElse(planned.openInPartition());
            return found.report().partitioning() == Partitioning.NOT_BY_TIME
                    ? verdict(
                            Outcome.HELD,
                            Brake.NO_PARTITION_CLOSES.with(found.report().name()))
                    : verdict(
                            Outcome.PENDING,
                            open == null
                                    ? Timing.PARTITION_JUST_CLOSED.with()
                                    : Timing.SHARES_PARTITION_WITH_OPEN_DAY.with(open));
        }
        boolean replace = options.method() == RepairMethod.REPLACE_PARTITION
                || (canReplace && options.has(RunOptions.Flag.FORCE));
        Brakes brakes = new Brakes(options, planned, found, state.shards(), unverified);
        Optional<Reason> brake = brakes.first();
        if (brake.isEmpty()
                && brakes.isUnexplained()
                && (replace
                        || options.isDryRun()
                        || !found.comparison().differences().needsAdding())) {
            Reason unexplained = Brake.UNEXPLAINED.with(planned.segment().day());
            brake = Optional.of(
                    unverified == null
                            ? unexplained
                            : Brake.LACKING_ADDED.with().and(unexplained));
        }
        if (options.isDryRun()) {
            return verdict(Outcome.DRIFTED, brake.map(Brake.WOULD_HOLD::with).orElse(null));
        }
        return brake.<Decision>map(reason -> verdict(Outcome.HELD, reason))
                .orElse(new Decision.Repair(
                        replace ? RepairMethod.REPLACE_PARTITION : RepairMethod.UPDATE, brakes.isUnexplained()));
    }

    /** A day that retention has reached stays expired until at least half of what it had lost has come back. */
    private Optional<Reason> expiredByComparison(PlannedSegment planned, Assessment.Compared found) {
        if (planned.age().named() && options.has(RunOptions.Flag.ACCEPT_DELETES)) {
            return Optional.empty();
        }
        Optional<DayMark> mark =
                state.marks().expired(found.report().name(), planned.segment().day());
        Optional<Origin> origin = Optional.ofNullable(found.origin());
        Optional<Reason> loss = origin.flatMap(known -> known.evidenceOf(Cause.Kind.DELETION));
        if (mark.isEmpty() || loss.isEmpty()) {
            return loss.filter(any -> origin.get().byRetention()).map(Timing.REMOVED_BY_RETENTION::with);
        }
        BigDecimal truth = found.comparison().truth().size(found.report().rowCount());
        BigDecimal lost =
                found.comparison().report().size(found.report().rowCount()).subtract(truth);
        BigDecimal returned = truth.subtract(
                mark.get().kind() == DayMark.Kind.EMPTIED
                        ? BigDecimal.ZERO
                        : Optional.ofNullable(planned.stored())
                                .map(SegmentRecord::sizeWhenExpired)
                                .orElse(truth));
        return mark.filter(
                        any -> returned.signum() <= 0 || returned.add(returned).compareTo(lost) < 0)
                .map(DayMark::reason);
    }

    private static Decision expired(Reason why, @Nullable RepairRecord unverified) {
        return unverified == null
                ? verdict(Outcome.EXPIRED, why)
                : verdict(Outcome.HELD, Brake.UNVERIFIED_AND_EXPIRED.with());
    }

    public boolean isForced(PlannedSegment planned) {
        return options.has(RunOptions.Flag.FORCE) && planned.age().named();
    }

    /** Why the segment has expired, if it has. Nothing can then be done about an interrupted repair of it. */
    public Optional<Reason> whyExpired(PlannedSegment planned, Assessment known) {
        return decide(planned, known, null) instanceof Decision.Verdict verdict && verdict.outcome() == Outcome.EXPIRED
                ? Optional.ofNullable(verdict.reason())
                : Optional.empty();
    }

    /** Whether a comparison of the segment could lead to a repair, so that its truth is worth staging. */
    public boolean mayRepair(ReportInfo report, PlannedSegment planned, @Nullable RepairRecord unverified) {
        return !options.isDryRun()
                && report.unrepairable() == null
                && (unverified != null
                        || (state.marks().frozen(planned.segment()).isEmpty()
                                && Brakes.byAge(options, planned).isEmpty()));
    }

    /** The results of a segment that needs no further step. */
    public List<DayResult> results(
            ReportInfo report, PlannedSegment planned, Assessment known, @Nullable RepairRecord unverified) {
        return results(report, planned, known, unverified, known);
    }

    /** The same with the drift that {@code last} shows. It counts for one of the segment's days, its own if that is listed. */
    public List<DayResult> results(
            ReportInfo report,
            PlannedSegment planned,
            Assessment known,
            @Nullable RepairRecord unverified,
            Assessment last) {
        Set<String> ignored =
                last instanceof Assessment.Compared found ? found.comparison().ignored() : Set.of();
        List<String> notCompared = Stream.concat(
                        report.notCompared().stream(), ignored.stream().sorted())
                .toList();
        Drift drift = last.drift();
        Origin origin = last.origin();
        LocalDate own = planned.segment().day();
        // A segment that was not asked for still shows if a repair has changed it, or may have.
        boolean changed = known instanceof Assessment.Repaired
                || (unverified != null && !(known instanceof Assessment.Compared compared && compared.isRight()));
        List<LocalDate> days = planned.listed().isEmpty() && changed ? List.of(own) : planned.listed();
        return days.stream()
                .map(day -> {
                    Decision.Verdict verdict = (Decision.Verdict) decide(day, planned, known, unverified);
                    boolean hasDrift =
                            day.equals(days.contains(own) ? own : days.get(0)) && verdict.outcome() != Outcome.EXPIRED;
                    return new DayResult(
                            report.name(),
                            day,
                            verdict.outcome(),
                            hasDrift ? drift : Drift.NONE,
                            verdict.reason(),
                            hasDrift && drift.keys() > 0 && origin != null ? origin.cause() : null,
                            notCompared,
                            verdict.exitCode());
                })
                .toList();
    }

    /** The result for a day of a report that could not be cut into segments. */
    public DayResult result(TableName report, LocalDate day, DetailInfo detail, Assessment known) {
        return ((Decision.Verdict) decide(PlannedSegment.ofDay(day, detail), known, null)).on(report, day);
    }

    /** For a table that keeps no rows, and so has no days to decide on: one day stands for all. */
    public static DayResult withoutDays(TableName report, LocalDate day, Reason reason) {
        return verdict(Outcome.HELD, reason).on(report, day);
    }

    /** What a shard that is out of reach gets for a day that another shard lists. */
    static Optional<DayResult> onShardOutOfReach(DayResult elsewhere, Reason why) {
        return Optional.of(withoutDays(elsewhere.report(), elsewhere.day(), why))
                .filter(any -> elsewhere.outcome() != Outcome.OPEN);
    }

    private static Decision.Verdict verdict(Outcome outcome, @Nullable Reason reason) {
        return new Decision.Verdict(outcome, reason, outcome.usualExitCode());
    }
}
