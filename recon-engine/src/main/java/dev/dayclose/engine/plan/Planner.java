package dev.dayclose.engine.plan;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.close.TableState;
import dev.dayclose.engine.close.TableStateReader;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.decide.Assessment;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportCatalog;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.ScanStoppedException;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.task.Plan;
import dev.dayclose.engine.task.Task;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Plans a run on one shard of one detail table. It writes no more than marks on days and refreshed versions. */
public record Planner(ReportCatalog catalog, Ports ports, Gate gate) {
    public Plan plan(RunOptions options) {
        OutcomePolicy policy = new OutcomePolicy(options, new TableStateReader(catalog.details(), ports).read(options));
        try {
            return planAllDays(policy);
        } catch (ScanStoppedException | AttemptAbortedException e) {
            // The days are unknown, so yesterday stands for all. Other tables still run.
            PlanningInput nothing = new PlanningInput(policy, List.of(), new PartsSnapshot(List.of()), "", Map.of());
            LocalDate yesterday = policy.state().closing().today().minusDays(1);
            List<DayResult> results = catalog.reports().stream()
                    .flatMap(
                            report -> nothing.results(report, named(), Stream.of(yesterday), Assessment.of(e)).stream())
                    .toList();
            List<String> problems = List.of(
                    "The days of " + named().name() + " could not be listed, so none was compared. " + e.getMessage());
            return new Plan(
                    catalog.details(),
                    options,
                    policy.state(),
                    policy.state().summary(Set.of(), results, problems),
                    List.of());
        }
    }

    private DetailInfo named() {
        return catalog.details().get(0);
    }

    private Plan planAllDays(OutcomePolicy policy) {
        TableState state = policy.state();
        List<Scope> scopes = Stream.concat(catalog.details().stream().map(DetailInfo::name), catalog.reports().stream())
                .map(Scope::whole)
                .toList();
        PartsSnapshot parts;
        Assessment outage = null;
        try {
            // Where partitions are not days, one replica's rows tell the days, so it must have them all.
            parts = gate.catchUp(
                    ports.replicas().parts(scopes),
                    catalog.details().stream()
                            .filter(detail -> !detail.partitionedByDay())
                            .map(detail -> Scope.whole(detail.name()))
                            .toList(),
                    scopes);
        } catch (BlockedException e) {
            outage = Assessment.of(e);
            parts = ports.replicas().availableParts(scopes);
        }
        String replica = ports.replicas().answering();
        Map<TableName, NavigableSet<LocalDate>> days = new HashMap<>();
        for (DetailInfo detail : catalog.details()) {
            days.put(detail.name(), ports.detail().days(detail.name(), replica, parts));
        }
        PlanningInput input = new PlanningInput(policy, ports.stored().unverifiedRepairs(), parts, replica, days);
        List<DayResult> results = new ArrayList<>();
        List<ReportPlanner.Result> planned = new ArrayList<>();
        for (TableName report : catalog.reports()) {
            Optional<Assessment> forAllDays = outage != null ? Optional.of(outage) : plan(input, report, planned::add);
            forAllDays.ifPresent(
                    known -> results.addAll(input.results(report, named(), input.days(state.table()).stream(), known)));
        }
        planned.forEach(report -> results.addAll(report.results()));
        List<Task> tasks =
                planned.stream().flatMap(report -> report.tasks().stream()).toList();
        Plan plan = new Plan(
                catalog.details(),
                policy.options(),
                state,
                state.summary(input.days(state.table()), results, problems(input, tasks)),
                Batches.of(tasks, state.marks()));
        if (plan.isRecorded() && outage == null) {
            ports.stored()
                    .mark(
                            state.marks(),
                            Stream.concat(
                                            days.entrySet().stream()
                                                    .flatMap(detail ->
                                                            state
                                                                    .newlySeen(detail.getKey(), detail.getValue())
                                                                    .stream()),
                                            planned.stream().flatMap(report -> report.marks().stream()))
                                    .toList());
            planned.forEach(report -> ports.stored().store(report.report(), report.refreshed()));
        }
        return plan;
    }

    /** Hands over the report's plan, or returns what holds for all its days if it cannot be cut into segments. */
    private Optional<Assessment> plan(PlanningInput input, TableName report, Consumer<ReportPlanner.Result> planned) {
        Set<LocalDate> halfRepaired = input.unverified().stream()
                .filter(repair -> repair.report().equals(report))
                .flatMap(repair -> repair.repairedDays().stream())
                .collect(toSet());
        try {
            ReportCatalog.Entry entry = catalog.layOut(
                    report,
                    input.days(),
                    halfRepaired,
                    input.parts().partitions(report),
                    input.state().closing().today());
            if (entry instanceof ReportCatalog.Entry.LaidOut comparable) {
                planned.accept(new ReportPlanner(input, comparable.layout(), ports, gate).plan());
                return Optional.empty();
            }
            return Optional.of(
                    entry instanceof ReportCatalog.Entry.Unsupported unsupported
                            ? new Assessment.Blocked(unsupported.reason())
                            : new Assessment.Unaffected(((ReportCatalog.Entry.Unaffected) entry).reason()));
        } catch (BlockedException | ClickHouseException | AttemptAbortedException | ScanStoppedException e) {
            return Optional.of(Assessment.of(e));
        }
    }

    private List<String> problems(PlanningInput input, List<Task> tasks) {
        List<String> problems = new ArrayList<>(input.unverified().stream()
                .filter(repair -> catalog.reports().contains(repair.report())
                        && tasks.stream().noneMatch(task -> task.unverified().contains(repair)))
                .map(RepairRecord::warning)
                .toList());
        TableName detail = named().name();
        if (input.days(detail).isEmpty()
                && input.parts().anywhere(Scope.whole(detail)).stream().anyMatch(part -> !part.isMutated())) {
            problems.add("No row of " + detail + " has a time from 1970 to 2105, so nothing was compared."
                    + " Check the time column that `run --explain` shows, and name the right one with --time-column.");
        }
        return problems;
    }
}
