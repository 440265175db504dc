package dev.dayclose.recon.cli;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.command.EachShard;
import dev.dayclose.recon.command.Failure;
import dev.dayclose.recon.output.HtmlOutput;
import dev.dayclose.recon.output.JsonOutput;
import dev.dayclose.recon.output.OutputFile;
import dev.dayclose.recon.output.TextOutput;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "status",
        description = "Show each day, open or closed and why, and each pipeline's write watermark.",
        footerHeading = "%nExample:%n",
        footer = "  dayclose status --table shop.events --html status.html")
final class StatusCommand extends Subcommand {
    @Mixin
    private SharedOptions.Closing closing;

    @Mixin
    private SharedOptions.Output output;

    @Mixin
    private SharedOptions.Page page;

    @Override
    public Integer call() {
        Optional<Path> html = Optional.ofNullable(page.file);
        html.ifPresent(OutputFile::requireWritable);
        List<TableResult> tables = Tables.of(this, StatusCommand.class)
                .open(
                        own -> ReportOptions.NAMES_ONLY,
                        (table, own) -> EachShard.status(table, own.closing.settle, own.closing.after),
                        Failure::asResult);
        out().println((output.format == Format.JSON
                        ? JsonOutput.status(tables)
                        : new TextOutput(main.colour()).status(tables))
                .stripTrailing());
        html.ifPresent(file -> OutputFile.write(file, HtmlOutput.page(tables)));
        return tables.stream().mapToInt(TableResult::failureCode).max().orElse(0);
    }
}
