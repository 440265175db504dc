package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.RowHash;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checksums of the folded rows of a detail table's days, which no merge changes.
 *
 * @param read the columns that go into them
 */
public record DayChecksums(DetailTable detail, List<Column> read) {
    private static final Pattern COUNT = Pattern.compile("(\\d+)/");

    /** A SELECT of {@code dayclose_day} and {@code dayclose_sum} for those of the days that have rows. It reads nothing if the constant condition is false. */
    public String select(Set<LocalDate> days, String condition) {
        return detail.select(detail.axis().indexed().epochDay()
                        + " AS dayclose_day, concat(toString(count()), '/', hex(sum(" + RowHash.of(read)
                        + "))) AS dayclose_sum")
                + " WHERE " + detail.selecting(days) + " AND " + condition + " GROUP BY dayclose_day";
    }

    /** The one checksum of several days. */
    public static String join(NavigableSet<LocalDate> days, Map<LocalDate, String> byDay) {
        return days.stream().map(day -> byDay.getOrDefault(day, "")).collect(joining(" "));
    }

    /** How many folded rows went into a checksum; 0 if there is none. */
    public static long rows(@Nullable String checksum) {
        return checksum == null
                ? 0
                : COUNT.matcher(checksum)
                        .results()
                        .mapToLong(count -> Long.parseLong(count.group(1)))
                        .sum();
    }

    /** SQL that is true if the constant condition holds and these days no longer have this checksum. */
    String differFrom(String checksum, NavigableSet<LocalDate> days, String condition) {
        return """
                (%s AND (SELECT arrayStringConcat(arrayMap(x -> sums[x], %s), ' ')
                         FROM (SELECT mapFromArrays(groupArray(toInt64(dayclose_day)), groupArray(dayclose_sum)) AS sums FROM (%s))) != %s)""".formatted(
                        condition,
                        days.stream().map(LocalDate::toEpochDay).toList(),
                        select(days, condition),
                        Sql.literal(checksum));
    }
}
