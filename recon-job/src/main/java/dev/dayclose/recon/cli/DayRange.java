package dev.dayclose.recon.cli;

import dev.dayclose.recon.plan.DayName;
import dev.dayclose.recon.plan.Selection;
import dev.dayclose.recon.site.Site;
import java.time.LocalDate;
import java.util.List;
import picocli.CommandLine.Option;

/** The days that {@code freeze} and {@code release} act on. */
final class DayRange {
    @Option(names = "--from", required = true, paramLabel = "DAY", description = "The first day.")
    private DayName from;

    @Option(names = "--to", required = true, paramLabel = "DAY", description = "The last day.")
    private DayName to;

    List<LocalDate> days(Site site) {
        LocalDate today = site.detail().days().dayOf(site.clock().now());
        new Selection(List.of(), from, to).requireOrdered(today);
        return from.on(today).datesUntil(to.on(today).plusDays(1)).toList();
    }
}
