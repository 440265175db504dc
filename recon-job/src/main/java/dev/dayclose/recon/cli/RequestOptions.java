package dev.dayclose.recon.cli;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.options.CloseAfter;
import dev.dayclose.engine.options.DayName;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.options.Selection;
import dev.dayclose.recon.adapter.Address;
import dev.dayclose.recon.command.RunRequest;
import dev.dayclose.recon.server.Access;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of {@code run} that choose days and set the brakes. */
final class RequestOptions {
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

    @Mixin
    private ReportChoice reports;

    @Mixin
    private SharedOptions.Closing closing;

    @Mixin
    private SharedOptions.Method method;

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
    private Values.Share maxChange;

    @Option(
            names = "--accept-view-change",
            description = "Rebuild days whose rows were written under another definition of the view.")
    private boolean acceptViewChange;

    @Option(
            names = "--accept-other-writers",
            description = "Rebuild even if that erases rows inserted straight into the report.")
    private boolean acceptOtherWriters;

    @Option(
            names = "--accept-deletes",
            description = "Rebuild even if that takes rows out of the report that the detail table has lost.")
    private boolean acceptDeletes;

    @Option(names = "--full", description = "Compare days that have not changed too.")
    private boolean full;

    @Option(
            names = "--force",
            description =
                    "Rebuild the days named by --day or --from, whatever the comparison says. The brakes still apply.")
    private boolean force;

    @Option(
            names = "--verify-final",
            description = "Also compute each day by FINAL over the whole table, and fail on any difference.")
    private boolean verifyFinal;

    @Option(
            names = "--time-budget",
            paramLabel = "TIME",
            defaultValue = "3h",
            description = "Start no further day after this long. Default: ${DEFAULT-VALUE}.")
    private Duration timeBudget;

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
            description = "How long the backups for undo are kept. Default: ${DEFAULT-VALUE}.")
    private Duration keepUndo;

    /**
     * Other tables may feed the same reports, so their settings count too.
     *
     * @param configured the options of each table that has settings of its own
     * @param common those of any other table
     */
    RunRequest request(
            Access access, Address address, Map<TableName, RequestOptions> configured, RequestOptions common) {
        Map<TableName, Duration> closeAfter = new HashMap<>();
        configured.forEach(
                (table, own) -> Optional.ofNullable(own.closing.after).ifPresent(time -> closeAfter.put(table, time)));
        if (force && days.isEmpty() && from == null) {
            throw new ConfigurationException("--force needs the days to rebuild. Add --day or --from.");
        }
        if (!days.isEmpty() && (from != null || to != null)) {
            throw new ConfigurationException("--day cannot be combined with --from or --to. Give days or a range.");
        }

        Set<RunOptions.Flag> flags = Map.of(
                        RunOptions.Flag.DRY_RUN,
                        dryRun,
                        RunOptions.Flag.FULL,
                        full,
                        RunOptions.Flag.ACCEPT_DELETES,
                        acceptDeletes,
                        RunOptions.Flag.VERIFY_FINAL,
                        verifyFinal,
                        RunOptions.Flag.ACCEPT_VIEW_CHANGE,
                        acceptViewChange,
                        RunOptions.Flag.FORCE,
                        force,
                        RunOptions.Flag.ACCEPT_OTHER_WRITERS,
                        acceptOtherWriters)
                .entrySet()
                .stream()
                .filter(Map.Entry::getValue)
                .map(Map.Entry::getKey)
                .collect(Collectors.toCollection(HashSet::new));
        flags.addAll(reports.flags());
        return new RunRequest(
                access,
                address,
                new RunOptions(
                        new Selection(days, from, to),
                        method.value(),
                        closing.settle,
                        new CloseAfter(closing.after, closeAfter, common.closing.after),
                        maxOpen,
                        rebuildWithin,
                        maxChange.value(),
                        Values.positive("--attempts", attempts),
                        keepUndo,
                        flags),
                reports.options(
                        configured.values().stream().map(own -> own.reports).toList()),
                wait,
                timeBudget);
    }
}
