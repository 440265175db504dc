package dev.dayclose.core.commit;

import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the commit log says about some batches.
 *
 * @param any whether it has a record of any such batch
 * @param days the days of their rows, in order
 * @param complete false if no replica was known to have every record
 */
public record SentDays(boolean any, List<LocalDate> days, boolean complete) {

    static SentDays of(List<LogRow> rows, boolean complete) {
        return new SentDays(
                !rows.isEmpty(),
                rows.stream()
                        .map(LogRow::day)
                        .filter(day -> day >= 0)
                        .distinct()
                        .sorted()
                        .map(LocalDate::ofEpochDay)
                        .toList(),
                complete);
    }

    public SentDays and(SentDays other) {
        return new SentDays(
                any || other.any,
                Stream.concat(days.stream(), other.days.stream())
                        .distinct()
                        .sorted()
                        .toList(),
                complete && other.complete);
    }
}
