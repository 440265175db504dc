package dev.dayclose.recon.cli;

import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.command.Purge;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "purge",
        description =
                "Drop the backups of some days, and every key value that is stored about them. Their rebuilds can no longer be undone.",
        footerHeading = "%nExample:%n",
        footer = "  dayclose purge --table shop.events --from 2026-01-01 --to yesterday")
final class PurgeCommand extends Subcommand {
    @Mixin
    private DayRange range;

    @Override
    public Integer call() {
        return report(PurgeCommand.class, own -> ReportOptions.forUndo(Map.of()), (table, own) -> {
            Purge.run(table, own.range.days(table), out()::println);
            return List.of();
        });
    }
}
