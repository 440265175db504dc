package dev.dayclose.recon.cli;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.internal.catalog.Catalog;
import dev.dayclose.internal.client.ConfigurationException;
import dev.dayclose.internal.sql.TableName;
import dev.dayclose.recon.job.ReconJob;
import dev.dayclose.recon.plan.DayName;
import dev.dayclose.recon.plan.Explanation;
import dev.dayclose.recon.plan.Plan;
import dev.dayclose.recon.plan.Planner;
import dev.dayclose.recon.plan.Request;
import dev.dayclose.recon.plan.Selection;
import dev.dayclose.recon.rebuild.Policy;
import dev.dayclose.recon.result.TableResult;
import dev.dayclose.recon.schema.Discovery;
import dev.dayclose.recon.server.Access;
import dev.dayclose.recon.server.Limits;
import dev.dayclose.recon.server.Session;
import dev.dayclose.recon.site.Target;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "run",
        description = "Compare every closed day with its truth, and rebuild those that drifted.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dayclose run --table shop.events --dry-run",
            "  dayclose run --table shop.events --wait 2h --metrics-file dayclose.prom",
            "  dayclose run --table shop.events --day 2026-03-08 --max-change 25%%"
        })
final class RunCommand extends Subcommand {
    @Option(names = "--dry-run", description = "Compare, and change nothing. SELECT and SHOW are enough.")
    private boolean dryRun;

    @Option(
            names = "--day",
            paramLabel = "DAY",
            description = "Only this day: 2026-03-08, 20260308 or yesterday. Repeatable.")
    private List<DayName> days = new ArrayList<>();

    @Option(names = "--from", paramLabel = "DAY", description = "The first day.")
    private @Nullable DayName from;

    @Option(names = "--to", paramLabel = "DAY", description = "The last day.")
    private @Nullable DayName to;

    @Option(names = "--skip-report", paramLabel = "DB.TABLE", description = "Leave this report out. Repeatable.")
    private List<TableName> skipped = new ArrayList<>();

    @Option(
            names = "--settle",
            paramLabel = "TIME",
            defaultValue = "10m",
            description = "A day stays open this long after a write. Default: ${DEFAULT-VALUE}.")
    private Duration settle;

    @Option(
            names = "--wait",
            paramLabel = "TIME",
            defaultValue = "0s",
            description = "Wait this long for yesterday to close. Default: ${DEFAULT-VALUE}.")
    private Duration wait;

    @Option(
            names = "--max-open",
            paramLabel = "TIME",
            defaultValue = "6h",
            description = "Exit 1 for a day that is open for longer. Default: ${DEFAULT-VALUE}.")
    private Duration maxOpen;

    @Option(
            names = "--rebuild-within",
            paramLabel = "TIME",
            defaultValue = "35d",
            description = "Hold older days unless they are named. Default: ${DEFAULT-VALUE}.")
    private Duration rebuildWithin;

    @Option(
            names = "--max-change",
            paramLabel = "SHARE",
            defaultValue = "10%",
            description = "Hold a day whose totals would fall by more. Default: 10%%.")
    private String maxChange;

    @Option(
            names = "--accept-view-change",
            description = "Rebuild days that were verified under another definition of the view.")
    private boolean acceptViewChange;

    @Option(
            names = "--accept-history-rewrite",
            description = "Rebuild from a view with a JOIN, a dictionary or now(), with today's values.")
    private boolean acceptHistoryRewrite;

    @Option(
            names = "--accept-other-writers",
            description = "Rebuild even if that erases rows inserted straight into the report.")
    private boolean acceptOtherWriters;

    @Option(
            names = "--allow-full-scan",
            description = "Read the whole table under FINAL where a row can move between days.")
    private boolean allowFullScan;

    @Option(
            names = "--view-sql",
            paramLabel = "DB.VIEW=FILE",
            description = "The view's definition, where the server hides it. Repeatable.")
    private Map<TableName, Path> viewSql = new LinkedHashMap<>();

    @Option(
            names = "--float-tolerance",
            paramLabel = "RATIO",
            defaultValue = "1e-9",
            description = "How far float sums may differ. Default: ${DEFAULT-VALUE}.")
    private double floatTolerance;

    @Option(names = "--full", description = "Compare days that have not changed too.")
    private boolean full;

    @Option(
            names = "--verify-final",
            description = "Also compute each day by FINAL over the whole table, and fail on any difference.")
    private boolean verifyFinal;

    @Option(
            names = "--explain",
            description = "Print the SQL and why each shortcut is or is not safe, and do nothing else.")
    private boolean explain;

    @Option(
            names = "--max-threads",
            paramLabel = "N",
            defaultValue = "2",
            description = "Server threads for each scan. Default: ${DEFAULT-VALUE}.")
    private int maxThreads;

    @Option(
            names = "--max-memory",
            paramLabel = "SIZE",
            defaultValue = "4GiB",
            description = "Server memory for each scan. Default: ${DEFAULT-VALUE}.")
    private String maxMemory;

    @Option(
            names = "--parallelism",
            paramLabel = "N",
            defaultValue = "1",
            description = "Days at once. Default: ${DEFAULT-VALUE}.")
    private int parallelism;

    @Option(
            names = "--time-budget",
            paramLabel = "TIME",
            defaultValue = "3h",
            description = "Start no further day after this long. Default: ${DEFAULT-VALUE}.")
    private Duration timeBudget;

    @Option(
            names = "--statement-timeout",
            paramLabel = "TIME",
            defaultValue = "1h",
            description = "The longest that one scan may run. Default: ${DEFAULT-VALUE}.")
    private Duration statementTimeout;

    @Option(
            names = "--attempts",
            paramLabel = "N",
            defaultValue = "5",
            description = "Tries for a day that keeps changing. Default: ${DEFAULT-VALUE}.")
    private int attempts;

    @Option(
            names = "--keep-undo",
            paramLabel = "TIME",
            defaultValue = "14d",
            description = "How long replaced partitions are kept. Default: ${DEFAULT-VALUE}.")
    private Duration keepUndo;

    @Option(
            names = "--stale-after",
            paramLabel = "TIME",
            defaultValue = "10m",
            description =
                    "Other runs may remove this run's staging once it is silent for this long. Default: ${DEFAULT-VALUE}.")
    private Duration staleAfter;

    @Option(
            names = "--format",
            paramLabel = "table|json",
            defaultValue = "table",
            description = "Default: ${DEFAULT-VALUE}.")
    private Format format;

    @Option(names = "--metrics-file", paramLabel = "FILE", description = "Write Prometheus text.")
    private @Nullable Path metricsFile;

    @Option(names = "--html", paramLabel = "FILE", description = "Write a self-contained page.")
    private @Nullable Path html;

    @Override
    public Integer call() {
        Values.positive("--parallelism", parallelism);
        RunOutput output =
                new RunOutput(format, main.colour(), Objects.toString(metricsFile, ""), Objects.toString(html, ""));
        if (!ReconJob.isUnattended()) {
            output.requireWritable();
        }
        if (explain) {
            Request request = request();
            Access access = access(main.environment());
            connection
                    .addresses(staleAfter)
                    .forEach(address -> out().println(Explanation.of(access, address, request)));
            return 0;
        }
        Optional<List<TableResult>> results = ReconJob.run(plans(main.environment()), parallelism, output);
        results.ifPresent(tables -> output.write(tables, out()));
        return results.map(TableResult::worstExitCode).orElse(0);
    }

    List<Plan> plans(Map<String, String> environment) {
        Request request = request();
        Access access = access(environment);
        List<Target.Address> addresses = connection.addresses(staleAfter);
        requireKnownNames(access, addresses, request);
        return addresses.stream()
                .map(address -> Planner.plan(access, address, request))
                .toList();
    }

    private Access access(Map<String, String> environment) {
        Limits limits = new Limits(
                Values.positive("--max-threads", maxThreads),
                Values.bytes(maxMemory),
                statementTimeout,
                connection.replicaTimeout());
        return Access.negotiate(connection.endpoint(environment), limits);
    }

    /** A mistyped name must stop the run before the first table is touched. */
    private void requireKnownNames(Access access, List<Target.Address> addresses, Request request) {
        if (addresses.size() == 1 && skipped.isEmpty()) {
            return;
        }
        try (Session session = new Session(access)) {
            Catalog catalog = Catalog.read(session);
            List<TableName> reports = addresses.stream()
                    .flatMap(address -> Discovery.names(
                            catalog, catalog.require(address.table()).name())
                            .stream())
                    .toList();
            for (TableName name : request.skipped()) {
                if (!reports.contains(name)) {
                    throw new ConfigurationException(
                            "--skip-report names " + name + ", but the reports are " + reports + ". Correct the name.");
                }
            }
        }
    }

    private Request request() {
        if (!days.isEmpty() && (from != null || to != null)) {
            throw new ConfigurationException("--day cannot be combined with --from or --to. Give days or a range.");
        }
        if (!(floatTolerance >= 0 && floatTolerance < 1)) {
            throw new ConfigurationException(
                    "--float-tolerance is " + floatTolerance + ", but must be from 0 to below 1, such as 1e-9.");
        }
        if (staleAfter.toSeconds() < 1 || statementTimeout.toSeconds() < 1) {
            throw new ConfigurationException("--stale-after and --statement-timeout must be 1s or more.");
        }
        Set<Policy.Flag> flags = Map.of(
                        Policy.Flag.DRY_RUN, dryRun,
                        Policy.Flag.FULL, full,
                        Policy.Flag.VERIFY_FINAL, verifyFinal,
                        Policy.Flag.ALLOW_FULL_SCAN, allowFullScan,
                        Policy.Flag.ACCEPT_VIEW_CHANGE, acceptViewChange,
                        Policy.Flag.ACCEPT_HISTORY_REWRITE, acceptHistoryRewrite,
                        Policy.Flag.ACCEPT_OTHER_WRITERS, acceptOtherWriters)
                .entrySet()
                .stream()
                .filter(Map.Entry::getValue)
                .map(Map.Entry::getKey)
                .collect(toSet());
        Map<TableName, String> views = new HashMap<>();
        viewSql.forEach((view, file) -> views.put(view, Values.file("--view-sql", file)));
        return new Request(
                new Selection(days, from, to),
                new Policy(settle, Values.share(maxChange), Values.positive("--attempts", attempts), keepUndo, flags),
                wait,
                maxOpen,
                rebuildWithin,
                timeBudget,
                floatTolerance,
                views,
                Set.copyOf(skipped));
    }
}
