package dev.dayclose.recon.cli;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.check.Checks;
import dev.dayclose.core.check.Code;
import dev.dayclose.core.check.Finding;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.recon.adapter.Address;
import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.command.Failure;
import dev.dayclose.recon.command.Rehearsal;
import dev.dayclose.recon.command.RunPreview;
import dev.dayclose.recon.job.ReconJob;
import dev.dayclose.recon.output.CheckOutput;
import dev.dayclose.recon.output.TableCheck;
import dev.dayclose.recon.schema.RowId;
import dev.dayclose.recon.schema.ViewGraph;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "check",
        description = "Run the guard's start-up checks, and show how each report would be compared and repaired.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dayclose check --table shop.events --user ingest",
            "  dayclose check --table shop.events --user dayclose_job --rehearse"
        })
final class CheckCommand extends Subcommand {
    @Option(
            names = "--retry-horizon",
            paramLabel = "TIME",
            defaultValue = "5m",
            description =
                    "How late a retry can arrive. Deduplication windows must last this long. Default: ${DEFAULT-VALUE}.")
    private Duration retryHorizon;

    @Option(names = "--waive", paramLabel = "CODE", description = "Accept this one check's finding. Repeatable.")
    private List<String> waived = new ArrayList<>();

    @Option(
            names = "--rehearse",
            description = "Instead, run a whole rebuild and undo on scratch tables, as the job's user.")
    private boolean rehearse;

    @Mixin
    private SharedOptions.Output output;

    @Mixin
    private SharedOptions.Method method;

    @Mixin
    private ReportChoice reports;

    @Override
    public Integer call() {
        if (rehearse) {
            return report(
                    CheckCommand.class,
                    own -> ReportOptions.NAMES_ONLY,
                    (table, own) -> List.of(Rehearsal.run(
                            table,
                            own.method.value(),
                            runs -> ReconJob.run(runs, 1, any -> {}).orElseThrow())));
        }
        Tables<CheckCommand> tables = Tables.of(this, CheckCommand.class);
        List<TableCheck> checked = tables.each(
                choice -> choice.options().check(tables, choice.address()),
                failure -> new TableCheck(
                        failure.table(), List.of(), List.of(), List.of(failure.sentence()), failure.exitCode()));
        out().println(output.format == Format.JSON ? CheckOutput.json(checked) : CheckOutput.text(checked));
        return checked.stream().mapToInt(TableCheck::exitCode).max().orElse(0);
    }

    private TableCheck check(Tables<CheckCommand> tables, Address address) {
        List<Finding> found = new ArrayList<>(Checks.forCommandLine(
                tables.endpoint(),
                address.table(),
                address.own().time(),
                address.stateDatabase(),
                retryHorizon,
                Set.copyOf(waived)));
        try (ClickHouse server = new ClickHouse(tables.endpoint(), connection.replicaTimeout())) {
            Catalog catalog = Catalog.read(server);
            Table table = catalog.requireLocal(address.table());
            RowId.advice(
                            table,
                            new ViewGraph(catalog).feedingTables(table.name()),
                            address.own().rowId())
                    .ifPresent(advice -> found.add(Finding.warning(Code.COPIES_COUNT, advice)
                            .unless(waived.stream().map(Code::waiver).collect(toSet()))));
        }
        RunPreview preview = preview(tables, address);
        return new TableCheck(address.table(), found, preview.reports(), preview.notes(), 0);
    }

    /** The sink's user may lack what the job needs, and that must not fail the sink's checks. */
    private RunPreview preview(Tables<CheckCommand> tables, Address address) {
        ReportOptions options = reports.options(List.of());
        Target target;
        try {
            target = Target.discover(tables.access(connection.limits()), address, options);
        } catch (ConfigurationException | ClickHouseException e) {
            return notExamined(e);
        }
        try (Wiring table = new Wiring(target)) {
            return RunPreview.of(table, reports.flags(), method.value());
        } catch (ClickHouseException e) {
            return notExamined(e);
        }
    }

    private static RunPreview notExamined(RuntimeException failure) {
        if (Failure.exitCodeOf(failure) != Failure.USAGE) {
            throw failure;
        }
        return new RunPreview(
                List.of(),
                List.of("The reports were not examined, and a run as this user would stop: " + failure.getMessage()));
    }
}
