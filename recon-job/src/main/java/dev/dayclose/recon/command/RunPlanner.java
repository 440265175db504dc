package dev.dayclose.recon.command;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.task.Plan;
import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ViewGraph;
import dev.dayclose.recon.server.JobClient;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Plans a run on several tables. It checks every table before it waits, and waits for all before it plans the first, so
 * that no wait uses up the time budget.
 */
public final class RunPlanner {
    private final Failure.Policy policy;
    private final Map<RunRequest, Opened> waiting = new LinkedHashMap<>();
    private final Map<RunRequest, List<TableRun>> planned = new HashMap<>();
    private final List<Wiring> toClose = new ArrayList<>();

    private final Set<TableName> taken = new HashSet<>();

    private record Opened(Target target, List<Wiring> shards, List<String> problems) {}

    private RunPlanner(Failure.Policy policy) {
        this.policy = policy;
    }

    /** A run for each shard of each request, in their order. */
    public static List<TableRun> plan(List<RunRequest> requests, Failure.Policy policy) {
        RunPlanner planner = new RunPlanner(policy);
        try {
            requests.forEach(request -> planner.step(request, () -> planner.open(request)));
            Instant start = Clock.MONOTONIC.now();
            planner.waiting.forEach(
                    (request, opened) -> planner.step(request, () -> await(opened.shards, request, start)));
            planner.waiting.forEach((request, opened) ->
                    planner.step(request, () -> planner.planned.put(request, planner.plan(opened, request))));
            return requests.stream()
                    .flatMap(request -> Objects.requireNonNull(planner.planned.get(request)).stream())
                    .toList();
        } finally {
            planner.toClose.forEach(Wiring::close);
        }
    }

    /** A table that has failed one step takes no further one. */
    private void step(RunRequest request, Runnable step) {
        if (!planned.containsKey(request)) {
            policy.<Optional<Failure>>attempt(
                            request.address().table(),
                            () -> {
                                step.run();
                                return Optional.empty();
                            },
                            Optional::of)
                    .ifPresent(failure -> planned.put(request, List.of(TableRun.of(failure))));
        }
    }

    private void open(RunRequest request) {
        try (JobClient session = new JobClient(request.access())) {
            Catalog catalog = request.reports().catalog(session);
            Table named = catalog.require(request.address().table());
            TableName local = Distribution.localTable(named);
            Table detail = catalog.viewsOn(local).isEmpty()
                            && !catalog.viewsOn(named.name()).isEmpty()
                    ? named
                    : catalog.require(local);
            if (!detail.family().endsWith("MergeTree")) {
                planned.put(
                        request,
                        List.of(new TableRun(
                                withoutDays(session, catalog, detail, request.reports()), null, List.of())));
                return;
            }
            Target found = Target.discover(session, catalog, request.address(), request.reports());
            requireReports(found, catalog, request.reports());
            // A report that several of the tables feed is repaired once, with the first of them.
            Target target = found.withOnly(report -> !taken.contains(report.name()));
            List<Wiring> shards = target.shards().stream().map(this::open).toList();
            RunOptions options = request.options();
            options.selection().requireOrdered(shards.get(0).today());
            if (!options.isDryRun()) {
                shards.get(0)
                        .requireGrants(
                                target.model().comparable().stream()
                                        .filter(report -> !report.isSpread())
                                        .map(Report::name)
                                        .toList(),
                                options.method());
            }
            taken.addAll(target.model().reportNames());
            waiting.put(request, new Opened(target, shards, viewsOnDistributedTables(catalog, target)));
        }
    }

    /** Among several tables, {@code --report} may leave one without any. */
    private void requireReports(Target target, Catalog catalog, ReportOptions options) {
        TableName name = target.detail().name();
        List<TableName> all = new ViewGraph(catalog).below(name);
        if (all.isEmpty() && target.model().refreshable().isEmpty()) {
            throw new ConfigurationException("No materialized view reads " + name
                    + ", so it has no report. Name the detail table that the sink writes.");
        }
        if (policy == Failure.Policy.THROW
                && !options.only().isEmpty()
                && target.model().reports().isEmpty()) {
            throw new ConfigurationException("--report names no report of " + name + ". Its reports are " + all
                    + ". Name one of them, or the table that feeds the report.");
        }
    }

    private Wiring open(Target target) {
        Wiring table = new Wiring(target);
        toClose.add(table);
        return table;
    }

    private static List<String> viewsOnDistributedTables(Catalog catalog, Target target) {
        return target.cluster().distributions().stream()
                .flatMap(each -> catalog.viewsOn(each.table()).stream()
                        .map(view -> "View " + view.name() + " reads the Distributed table " + each.table()
                                + ", so it runs on whichever node takes an insert, and its report is not compared. Let it read "
                                + each.local() + "."))
                .toList();
    }

    private static void await(List<Wiring> shards, RunRequest request, Instant start) {
        if (!request.options().isDryRun()) {
            shards.forEach(Wiring::prepareToWrite);
        }
        shards.get(0)
                .states()
                .awaitYesterday(
                        request.options(),
                        Duration.between(Clock.MONOTONIC.now(), start.plus(request.waitForYesterday())));
    }

    private List<TableRun> plan(Opened opened, RunRequest request) {
        Target target = opened.target.knowing(new ShardSurvey(opened.shards, request.options()).read());
        return EachShard.andAllTogether(target).stream()
                .map(each -> each.withOnly(report -> each.extentOf(report) == each.extent()))
                .filter(each -> each.extent() == Target.Extent.OWN_SHARD
                        || !each.model().reports().isEmpty())
                .map(each -> plan(open(each), opened, request))
                .toList();
    }

    private static TableRun plan(Wiring table, Opened opened, RunRequest request) {
        Plan plan = table.plan(request.options());
        TableResult known = plan.known()
                .withLabels(opened.target.model().labels(), List.of())
                .withProblems(opened.problems);
        Instant deadline = table.ports().clock().now().plus(request.timeBudget());
        return new TableRun(
                known,
                new TableRun.Work(table.target(), table.reports().sql(), plan.with(known, plan.batches()), deadline),
                opened.target.model().notes());
    }

    /** Such a table has no parts, so yesterday stands for all its days. */
    private static TableResult withoutDays(JobClient session, Catalog catalog, Table table, ReportOptions options) {
        ZoneId zone = ZoneId.of(
                session.one(Query.of("SELECT serverTimezone() AS zone")).text("zone"));
        Instant now = session.now();
        ViewGraph graph = new ViewGraph(catalog);
        List<TableName> uncompared = graph.withoutDetail(table.name());
        List<TableName> reports = uncompared.isEmpty() ? graph.below(table.name()) : uncompared;
        List<DayResult> held = (reports.isEmpty()
                        ? Stream.of(table.name())
                        : reports.stream().filter(options.wanted(catalog, table.name())))
                .map(name -> OutcomePolicy.withoutDays(
                        name,
                        LocalDate.ofInstant(now, zone).minusDays(1),
                        DetailTable.unhandled(table).orElseThrow()))
                .toList();
        return TableResult.withoutDays(table.name(), zone, now, held, List.of(), 0)
                .withLabels(reports.stream().collect(toMap(name -> name, graph::label)), List.of());
    }
}
