package dev.dayclose.recon.cli;

import dev.dayclose.engine.state.DayMark;
import dev.dayclose.recon.command.EachShard;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "release",
        description = "Let frozen days be rebuilt again.",
        footerHeading = "%nExample:%n",
        footer = "  dayclose release --table shop.events --from 2026-03-08 --to 2026-03-08")
final class ReleaseCommand extends Subcommand {
    @Mixin
    private DayRange range;

    @Option(
            names = "--expired",
            description = "Forget that the days expired instead, once their detail is restored in full.")
    private boolean expired;

    @Override
    public Integer call() {
        Set<DayMark.Kind> kinds = expired
                ? Set.of(DayMark.Kind.EXPIRED, DayMark.Kind.EMPTIED)
                : Set.of(DayMark.Kind.FROZEN, DayMark.Kind.UNDONE);
        return report(ReleaseCommand.class, (table, own) -> {
            long released = EachShard.release(table, kinds, Set.copyOf(own.range.days(table)));
            return List.of("Released " + released + " "
                    + (expired ? "expired" : "frozen") + " day(s) of "
                    + table.name() + ".");
        });
    }
}
