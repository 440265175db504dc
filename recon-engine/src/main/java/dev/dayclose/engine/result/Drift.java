package dev.dayclose.engine.result;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a report differed from its truth. Each amount is given for every additive column, by the column's name.
 *
 * @param keys how many report keys differed
 * @param excess report minus truth
 * @param truth the truth's totals
 * @param byHour the excess by the hour of the day, 0 to 23 in the detail table's zone; empty unless the report's key
 *     has a time of day
 * @param worstKeys the keys that differed most, worst first
 * @param method how it was repaired; null if it was not
 */
public record Drift(
        long keys,
        Map<String, BigDecimal> excess,
        Map<String, BigDecimal> truth,
        Map<Integer, Map<String, BigDecimal>> byHour,
        List<Key> worstKeys,
        @Nullable RepairMethod method)
        implements Serializable {

    public static final int WORST_KEYS = 10;

    /** Nothing was compared, or nothing differed. */
    public static final Drift NONE = new Drift(0, Map.of(), Map.of(), Map.of(), List.of(), null);

    /** One report key, as the server prints it, and its excess. */
    public record Key(String key, Map<String, BigDecimal> excess) implements Serializable {
        BigDecimal weight() {
            return excess.values().stream().map(BigDecimal::abs).reduce(BigDecimal.ZERO, BigDecimal::add);
        }
    }

    public Drift repairedBy(RepairMethod chosen) {
        return new Drift(keys, excess, truth, byHour, worstKeys, chosen);
    }

    /** The drift of two disjoint sets of keys together. */
    public Drift plus(Drift other) {
        Map<Integer, Map<String, BigDecimal>> hours = new TreeMap<>(byHour);
        other.byHour.forEach((hour, amounts) -> hours.merge(hour, amounts, Drift::add));
        List<Key> worst = Stream.concat(worstKeys.stream(), other.worstKeys.stream())
                .sorted(Comparator.comparing(Key::weight).reversed())
                .limit(WORST_KEYS)
                .toList();
        return new Drift(
                keys + other.keys,
                add(excess, other.excess),
                add(truth, other.truth),
                hours,
                worst,
                method != null ? method : other.method);
    }

    public static Map<String, BigDecimal> add(Map<String, BigDecimal> left, Map<String, BigDecimal> right) {
        Map<String, BigDecimal> sum = new LinkedHashMap<>(left);
        right.forEach((column, amount) -> sum.merge(column, amount, BigDecimal::add));
        return sum;
    }

    /** Exact decimal text, without exponent or trailing zeros. */
    public static String text(BigDecimal amount) {
        return amount.stripTrailingZeros().toPlainString();
    }

    /** Equal numbers give equal amounts, however many zeros their texts end in. */
    public static BigDecimal amount(String number) {
        return new BigDecimal(text(new BigDecimal(number)));
    }

    public static Map<String, String> texts(Map<String, BigDecimal> amounts) {
        Map<String, String> texts = new LinkedHashMap<>();
        amounts.forEach((column, amount) -> texts.put(column, text(amount)));
        return texts;
    }
}
