package dev.dayclose.recon.cli;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.adapter.Address;
import dev.dayclose.recon.command.Explanation;
import dev.dayclose.recon.command.RunPlanner;
import dev.dayclose.recon.command.RunRequest;
import dev.dayclose.recon.command.TableRun;
import dev.dayclose.recon.job.ReconJob;
import dev.dayclose.recon.output.TextOutput;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "run",
        description = "Compare every closed day with its truth, and rebuild those that drifted.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dayclose run --table shop.events --dry-run",
            "  dayclose run --database shop --wait 2h --metrics-file dayclose.prom",
            "  dayclose run --table shop.events --day 2026-03-08 --max-change 25%%"
        })
final class RunCommand extends Subcommand {
    @Mixin
    private RequestOptions options;

    @Option(
            names = "--explain",
            description = "Print the SQL, and how each report would be read and repaired. Do nothing else.")
    private boolean explain;

    @Mixin
    private ScanOptions scans;

    @Option(
            names = "--parallelism",
            paramLabel = "N",
            defaultValue = "1",
            description = "Days at once. Default: ${DEFAULT-VALUE}.")
    private int parallelism;

    @Option(
            names = "--stale-after",
            paramLabel = "TIME",
            defaultValue = "10m",
            description =
                    "Other runs may remove this run's staging once it is silent for this long. Default: ${DEFAULT-VALUE}.")
    private Duration staleAfter;

    @Mixin
    private SharedOptions.Output output;

    @Option(names = "--metrics-file", paramLabel = "FILE", description = "Write Prometheus text.")
    private @Nullable Path metricsFile;

    @Mixin
    private SharedOptions.Page page;

    @Override
    public Integer call() {
        Values.positive("--parallelism", parallelism);
        RunOutput destinations = new RunOutput(
                output.format, main.colour(), Objects.toString(metricsFile, ""), Objects.toString(page.file, ""));
        if (!ReconJob.isUnattended()) {
            destinations.requireWritable();
        }
        if (explain) {
            Tables<RunCommand> tables = tables();
            return Collections.max(tables.each(
                    choice -> {
                        out().println(Explanation.of(request(tables, choice)));
                        return 0;
                    },
                    this::complain));
        }
        List<TableRun> runs = plan();
        runs.stream()
                .flatMap(run -> Stream.concat(
                        run.notes().stream(),
                        Stream.of(TextOutput.NOT_KNOWN_TO_BE_CLOSED)
                                .filter(any -> run.known().state().closingUnknown() && output.format == Format.JSON)))
                .distinct()
                .forEach(note -> err().println("Note: " + note));
        Optional<List<TableResult>> results = ReconJob.run(runs, parallelism, destinations);
        results.ifPresent(tables -> destinations.write(tables, out()));
        return results.map(TableResult::worstExitCode).orElse(0);
    }

    List<TableRun> plan() {
        Tables<RunCommand> tables = tables();
        List<TableRun> refused = new ArrayList<>();
        List<RunRequest> requests = new ArrayList<>();
        tables.each(choice -> requests.add(request(tables, choice)), failure -> refused.add(TableRun.of(failure)));
        return Stream.concat(RunPlanner.plan(requests, tables.policy()).stream(), refused.stream())
                .toList();
    }

    private Tables<RunCommand> tables() {
        return Tables.of(this, RunCommand.class);
    }

    private static RunRequest request(Tables<RunCommand> tables, Tables.Choice<RunCommand> choice) {
        RunCommand own = choice.options();
        Address address = choice.address(Values.atLeastASecond("--stale-after", own.staleAfter));
        return own.options.request(
                tables.access(own.scans.limits(own.connection)),
                address,
                choice.configured(each -> each.options),
                choice.common().options);
    }
}
