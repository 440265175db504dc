package dev.dayclose.engine.world;

import dev.dayclose.engine.options.CloseAfter;
import dev.dayclose.engine.options.DayName;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.options.Selection;
import dev.dayclose.engine.result.RepairMethod;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Builds the options of a run. Unless a test sets them, days need no time to settle and a total may fall by any share. */
final class Options {
    private final Set<RunOptions.Flag> flags = EnumSet.noneOf(RunOptions.Flag.class);
    private List<LocalDate> days = List.of();
    private RepairMethod method = RepairMethod.UPDATE;
    private Duration settle = Duration.ZERO;
    private Duration closeAfter;
    private Duration rebuildWithin = Duration.ofDays(35);
    private BigDecimal maxChange = BigDecimal.ONE;
    private int attempts = 5;

    static Options allDays() {
        return new Options();
    }

    static Options days(List<LocalDate> days) {
        Options options = new Options();
        options.days = days;
        return options;
    }

    static Options day(LocalDate day) {
        return days(List.of(day));
    }

    Options with(RunOptions.Flag... further) {
        flags.addAll(List.of(further));
        return this;
    }

    Options method(RepairMethod chosen) {
        method = chosen;
        return this;
    }

    Options settle(Duration time) {
        settle = time;
        return this;
    }

    Options closeAfter(Duration time) {
        closeAfter = time;
        return this;
    }

    Options rebuildWithin(Duration time) {
        rebuildWithin = time;
        return this;
    }

    Options maxChange(String share) {
        maxChange = new BigDecimal(share);
        return this;
    }

    Options attempts(int count) {
        attempts = count;
        return this;
    }

    RunOptions build() {
        return new RunOptions(
                new Selection(days.stream().map(day -> new DayName(day, 0)).toList(), null, null),
                method,
                settle,
                CloseAfter.everywhere(closeAfter),
                Duration.ofDays(9),
                rebuildWithin,
                maxChange,
                attempts,
                Duration.ofDays(14),
                flags);
    }

    @Override
    public String toString() {
        return days + " " + method + " " + flags + ", settle " + settle + ", " + attempts + " attempts";
    }
}
