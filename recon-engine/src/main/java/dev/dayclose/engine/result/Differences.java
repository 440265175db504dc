package dev.dayclose.engine.result;

import static java.util.stream.Collectors.toSet;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * How the keys of a comparison differ, as far as that tells where the drift comes from.
 *
 * @param keys how many differ in each way
 * @param distance for each additive column, the sum over the keys of how far it is from the truth. No step of a repair makes it grow.
 * @param columns those that differ in some key
 * @param filledColumns those in which some key of the report has a value other than the type's default
 * @param foreignRows the report's rows with a value in a column that the view does not fill
 * @param reportByHour the rows, or else the keys, that the report counts in each hour of the day; all under 0 if its key has no time of day
 */
public record Differences(
        Map<Kind, Long> keys,
        Map<String, BigDecimal> distance,
        Set<String> columns,
        Set<String> filledColumns,
        long foreignRows,
        Map<Integer, Long> reportByHour,
        Map<Integer, Long> truthByHour)
        implements Serializable {
    public static final Differences NONE =
            new Differences(Map.of(), Map.of(), Set.of(), Set.of(), 0, Map.of(), Map.of());

    /** How one key differs. */
    public enum Kind {
        /** The report lacks the key, or counts fewer of its rows. */
        LACKING,
        /** It counts no more rows than the truth, and a repair would only raise values. */
        TOO_LOW,
        /** It counts more rows than the truth or, without a count, a repair would lower a value. */
        SURPLUS,
        /** The truth lacks the key. */
        VANISHED,
        /** It counts as many rows as the truth, and a repair would lower a value. */
        ALTERED;

        /** Whether a repair of the key takes nothing away. */
        public boolean onlyAdds() {
            return this == LACKING || this == TOO_LOW;
        }
    }

    public long count(Kind kind) {
        return keys.getOrDefault(kind, 0L);
    }

    /** Whether a repair would take something away from some key. */
    public boolean needsLowering() {
        return Arrays.stream(Kind.values()).anyMatch(kind -> !kind.onlyAdds() && count(kind) > 0);
    }

    public boolean needsAdding() {
        return Arrays.stream(Kind.values()).anyMatch(kind -> kind.onlyAdds() && count(kind) > 0);
    }

    /** Whether the report has rows in an hour in which the truth has none. */
    public boolean hasEmptiedHour() {
        return reportByHour.entrySet().stream()
                .anyMatch(hour -> hour.getValue() > 0 && truthByHour.getOrDefault(hour.getKey(), 0L) == 0);
    }

    Differences withoutDrift() {
        return new Differences(Map.of(), Map.of(), Set.of(), filledColumns, 0, truthByHour, truthByHour);
    }

    Differences plus(Differences other) {
        return new Differences(
                sum(keys, other.keys),
                Drift.add(distance, other.distance),
                union(columns, other.columns),
                union(filledColumns, other.filledColumns),
                foreignRows + other.foreignRows,
                sum(reportByHour, other.reportByHour),
                sum(truthByHour, other.truthByHour));
    }

    private static <K> Map<K, Long> sum(Map<K, Long> left, Map<K, Long> right) {
        Map<K, Long> sum = new HashMap<>(left);
        right.forEach((key, count) -> sum.merge(key, count, Long::sum));
        return sum;
    }

    private static Set<String> union(Set<String> left, Set<String> right) {
        return Stream.concat(left.stream(), right.stream()).collect(toSet());
    }
}
