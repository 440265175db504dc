package dev.dayclose.engine.plan;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.compare.ChangeDetector;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.compare.StoredComparisons;
import dev.dayclose.engine.decide.Assessment;
import dev.dayclose.engine.decide.Decision;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.StoredState;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.Partitioning;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.ReportLayout;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.engine.task.PlannedSegment;
import dev.dayclose.engine.task.Task;
import dev.dayclose.engine.task.ViewHistory;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sorts the segments of one report into those that their records answer and those that need work. */
final class ReportPlanner {
    private final PlanningInput input;
    private final OutcomePolicy policy;
    private final ReportLayout layout;
    private final ReportInfo report;
    private final Gate gate;
    private final StoredState storedState;
    private final Map<String, SegmentRecord> records;
    private final StoredComparisons stored;
    private final Expiry expiry;
    private final Set<LocalDate> owners;
    private final LocalDate oldestRecent;
    private final ViewHistory views;
    private final Map<String, SegmentRecord> refreshed = new HashMap<>();

    /** The results that need no work, the tasks, and what is to be stored. */
    record Result(
            ReportInfo report,
            List<DayResult> results,
            List<Task> tasks,
            List<DayMark> marks,
            Map<String, SegmentRecord> refreshed) {}

    ReportPlanner(PlanningInput input, ReportLayout layout, Ports ports, Gate gate) {
        this.input = input;
        this.policy = input.policy();
        this.layout = layout;
        this.report = layout.report();
        this.gate = gate;
        this.storedState = ports.stored();
        this.records = storedState.segments(report);
        this.stored = new StoredComparisons(policy.options(), ports.history().run(), report, gate.detector());
        this.expiry = new Expiry(input, layout);
        this.owners = layout.segments().stream().map(Segment::day).collect(toSet());
        this.oldestRecent = input.oldestRecent(report);
        this.views = ViewHistory.of(report, records.values());
    }

    Result plan() {
        List<Task> all = layout.groups().stream().flatMap(this::tasks).toList();
        Set<Segment> unchanged = refresh(all.stream()
                .filter(task -> task.unverified().isEmpty())
                .flatMap(task -> task.planned().stream())
                .filter(planned ->
                        policy.decide(planned, new Assessment.NotCompared(), null) instanceof Decision.Compare
                                && stored.usable(planned)
                                        .filter(this::isOlderThanListing)
                                        .isPresent())
                .toList());
        List<DayResult> results = new ArrayList<>();
        List<Task> tasks = new ArrayList<>();
        for (Task task : all) {
            Function<PlannedSegment, Assessment> known = planned -> unchanged.contains(planned.segment())
                    ? Assessment.Compared.of(task, Objects.requireNonNull(planned.stored()), stored.run())
                    : new Assessment.NotCompared();
            if (task.unverified().isEmpty()
                    && task.planned().stream()
                            .allMatch(planned ->
                                    policy.decide(planned, known.apply(planned), null) instanceof Decision.Verdict)) {
                task.planned()
                        .forEach(
                                planned -> results.addAll(policy.results(report, planned, known.apply(planned), null)));
            } else {
                tasks.add(task.with(
                        planned -> planned.with(
                                refreshed.getOrDefault(planned.segment().id(), planned.stored())),
                        task.unverified()));
            }
        }
        // Stray timestamps years ahead are not laid out.
        DetailInfo first = report.sources().get(0);
        Set<LocalDate> laidOut = Segment.days(layout.segments());
        input.days(first.name()).stream()
                .filter(day -> !laidOut.contains(day))
                .forEach(day -> results.addAll(input.results(
                        report.name(),
                        first,
                        Stream.of(day),
                        new Assessment.Blocked(SchemaLimit.DAY_NOT_LAID_OUT.with(report.name(), day)))));
        return new Result(
                report, results, report.needsFullScan() ? sharingOneScan(tasks) : tasks, expiry.newMarks(), refreshed);
    }

    /** A record that an overlapping run has just made can know of parts that this run's listing lacks. A worker lists them anew. */
    private boolean isOlderThanListing(SegmentRecord last) {
        return last.report().at().isBefore(input.state().closing().now());
    }

    /** One task for partitions that may be replaced. Otherwise one for each segment. */
    private Stream<Task> tasks(List<Segment> group) {
        Function<List<Segment>, List<RepairRecord>> unverified = segments -> input.unverified().stream()
                .filter(repair -> repair.concerns(report.name(), segments))
                .toList();
        Optional<LocalDate> open = input.state().lastOpen(group);
        boolean mayReplace = policy.options().method() == RepairMethod.REPLACE_PARTITION
                || policy.options().has(RunOptions.Flag.FORCE);
        boolean whole = report.partitioning() != Partitioning.NOT_BY_TIME
                && ((mayReplace && open.isEmpty())
                        || unverified.apply(group).stream()
                                .anyMatch(repair -> repair.segments().size() > 1 || repair.replacesPartitions()));
        return (whole ? Stream.of(group) : group.stream().map(List::of))
                .map(segments -> new Task(
                        report,
                        segments.stream()
                                .map(segment -> plan(segment, open.orElse(null)))
                                .toList(),
                        whole,
                        views,
                        unverified.apply(segments)));
    }

    /** Where every day needs FINAL over the whole table, the segments that can be updated one by one become one task. */
    private List<Task> sharingOneScan(List<Task> tasks) {
        Map<Boolean, List<Task>> apart = tasks.stream()
                .collect(Collectors.partitioningBy(
                        task -> task.hasWholePartitions() || !task.unverified().isEmpty()));
        List<PlannedSegment> together = apart.getOrDefault(false, List.of()).stream()
                .flatMap(task -> task.planned().stream())
                .toList();
        return Stream.concat(
                        apart.getOrDefault(true, List.of()).stream(),
                        Stream.of(new Task(report, together, false, views, List.of()))
                                .filter(any -> !together.isEmpty()))
                .toList();
    }

    /**
     * Brings the records' versions up to date, and returns the segments in which neither side has changed. It reads no detail row, and takes
     * the same few statements however many segments there are. Only planning lists whole tables, which it takes to recognise some merges.
     */
    private Set<Segment> refresh(List<PlannedSegment> due) {
        Map<Slice, Version> before = new LinkedHashMap<>();
        due.forEach(planned -> planned.segment()
                .sources()
                .forEach(source -> before.put(
                        source.readForTruth(),
                        Objects.requireNonNull(planned.stored()).detail(source.tableName()))));
        List<Scope> scopes = Scope.join(Stream.concat(
                        before.keySet().stream(), due.stream().map(planned -> report.slice(planned.segment())))
                .map(Slice::scope)
                .toList());
        PartsSnapshot parts = gate.catchUp(
                input.parts(),
                scopes,
                scopes.stream().map(scope -> Scope.whole(scope.table())).toList());
        Map<Slice, Version> now = gate.detector().read(before, parts, input.replica(), ChangeDetector.Effort.METADATA);
        Map<Segment, SegmentRecord> toCheck = new LinkedHashMap<>();
        Set<Segment> unchanged = new HashSet<>();
        for (PlannedSegment planned : due) {
            Segment segment = planned.segment();
            SegmentRecord last = Objects.requireNonNull(planned.stored());
            Map<TableName, Version> detail =
                    segment.byTable(source -> Objects.requireNonNull(now.get(source.readForTruth())));
            if (stored.hasSameTruth(segment, last.detail(), detail)
                    && stored.isUnwritten(segment, last.detail(), detail)) {
                unchanged.add(segment);
                toCheck.put(segment, last.with(detail, last.report()));
            } else if (segment.sources().stream()
                    .anyMatch(source -> !source.readForTruth().fillsItsPartitions())) {
                // Its detail rows may only have merged with those of other days. A worker finds that out, and need not
                // read the report then.
                toCheck.put(segment, last);
            }
        }
        Map<Segment, Version> sameReport = stored.withSameReport(toCheck, parts, input.replica());
        toCheck.forEach((segment, last) -> {
            SegmentRecord current = last.with(last.detail(), sameReport.getOrDefault(segment, last.report()));
            if (!current.scopes()
                    .equals(Objects.requireNonNull(records.get(segment.id())).scopes())) {
                refreshed.put(segment.id(), current);
            }
        });
        // If a repair or an undo has run meanwhile, the listing may be from before it and the rows from after it.
        if (!refreshed.isEmpty()
                && !storedState.repairsSince(input.state().closing().now()).isEmpty()) {
            refreshed.clear();
        }
        unchanged.retainAll(sameReport.keySet());
        return unchanged;
    }

    private PlannedSegment plan(Segment segment, @Nullable LocalDate openInPartition) {
        boolean hasData = segment.sources().stream().anyMatch(input::hasRows)
                || layout.withRows().contains(segment);
        // A day that owns no rows, as in a report keyed by month, is listed with the rows that it feeds.
        List<LocalDate> listed = segment.days().stream()
                .filter(day -> day.equals(segment.day())
                        ? hasData
                        : !owners.contains(day)
                                && report.sources().stream()
                                        .anyMatch(source ->
                                                input.days(source.name()).contains(day)))
                .filter(input::isChosen)
                .toList();

        PlannedSegment.Age age = new PlannedSegment.Age(
                hasData && input.state().closing().canClose()
                        ? expiry.whyExpired(segment).orElse(null)
                        : null,
                expiry.expires(segment).orElse(null),
                expiry.partlyDue(segment).orElse(null),
                expiry.isPartlyDueInReport(segment),
                expiry.doubt(segment).orElse(null),
                expiry.oldestOf(segment),
                !segment.days().last().isBefore(oldestRecent),
                listed.stream().anyMatch(input::isNamed));
        return new PlannedSegment(segment, listed, openInPartition, age, records.get(segment.id()));
    }
}
