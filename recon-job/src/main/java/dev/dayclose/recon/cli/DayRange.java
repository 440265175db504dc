package dev.dayclose.recon.cli;

import dev.dayclose.engine.options.DayName;
import dev.dayclose.engine.options.Selection;
import dev.dayclose.recon.adapter.Wiring;
import java.time.LocalDate;
import java.util.List;
import picocli.CommandLine.Option;

/** The days that {@code freeze}, {@code release} and {@code purge} act on. */
final class DayRange {
    @Option(names = "--from", required = true, paramLabel = "DAY", description = "The first day.")
    private DayName from;

    @Option(names = "--to", required = true, paramLabel = "DAY", description = "The last day.")
    private DayName to;

    List<LocalDate> days(Wiring table) {
        LocalDate today = table.today();
        new Selection(List.of(), from, to).requireOrdered(today);
        return from.on(today).datesUntil(to.on(today).plusDays(1)).toList();
    }
}
