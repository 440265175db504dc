package dev.dayclose.recon.cli;

import dev.dayclose.recon.ledger.Mark;
import dev.dayclose.recon.ledger.Marks;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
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
        Mark.Kind kind = expired ? Mark.Kind.EXPIRED : Mark.Kind.FROZEN;
        return report(site -> {
            Set<LocalDate> days = Set.copyOf(range.days(site));
            Marks marks = site.ledger().marks();
            List<Mark> lifted = marks.all().stream()
                    .filter(mark -> mark.kind() == kind && days.contains(mark.day()))
                    .map(mark -> mark.lifted(site.clock().now()))
                    .toList();
            site.ledger().mark(marks, lifted);
            return List.of(
                    "Released " + lifted.stream().map(Mark::day).distinct().count() + " "
                            + kind.name().toLowerCase(Locale.ROOT) + " day(s) of "
                            + site.detail().name() + ".");
        });
    }
}
