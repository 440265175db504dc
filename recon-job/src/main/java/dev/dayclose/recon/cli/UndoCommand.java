package dev.dayclose.recon.cli;

import dev.dayclose.engine.options.DayName;
import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.command.EachShard;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "undo",
        description = "Put back the report rows that the day's last rebuild changed, and freeze the day.",
        footerHeading = "%nExample:%n",
        footer = "  dayclose undo --table shop.events --day 2026-03-08")
final class UndoCommand extends Subcommand {
    @Option(names = "--day", required = true, paramLabel = "DAY", description = "2026-03-08, 20260308 or yesterday.")
    private DayName day;

    @Mixin
    private SharedOptions.ViewSql viewSql;

    @Override
    public Integer call() {
        return report(
                UndoCommand.class,
                own -> ReportOptions.forUndo(own.viewSql.read()),
                (table, own) -> EachShard.undo(table, own.day.on(table.today())));
    }
}
