package dev.dayclose.recon.cli;

import dev.dayclose.recon.output.HtmlOutput;
import dev.dayclose.recon.output.JsonOutput;
import dev.dayclose.recon.output.OutputFile;
import dev.dayclose.recon.output.TextOutput;
import dev.dayclose.recon.plan.Status;
import dev.dayclose.recon.result.TableResult;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Show each day, open or closed and why, and each pipeline's write watermark.",
        footerHeading = "%nExample:%n",
        footer = "  dayclose status --table shop.events --html status.html")
final class StatusCommand extends Subcommand {
    @Option(
            names = "--settle",
            paramLabel = "TIME",
            defaultValue = "10m",
            description = "A day stays open this long after a write. Default: ${DEFAULT-VALUE}.")
    private Duration settle;

    @Option(
            names = "--format",
            paramLabel = "table|json",
            defaultValue = "table",
            description = "Default: ${DEFAULT-VALUE}.")
    private Format format;

    @Option(names = "--html", paramLabel = "FILE", description = "Write a self-contained page.")
    private @Nullable Path html;

    @Override
    public Integer call() {
        Optional<Path> page = Optional.ofNullable(html);
        page.ifPresent(OutputFile::requireWritable);
        List<TableResult> tables = connection.onEach(main.environment(), site -> Status.read(site, settle));
        out().println((format == Format.JSON ? JsonOutput.status(tables) : new TextOutput(main.colour()).status(tables))
                .stripTrailing());
        page.ifPresent(file -> OutputFile.write(file, HtmlOutput.page(tables)));
        return 0;
    }
}
