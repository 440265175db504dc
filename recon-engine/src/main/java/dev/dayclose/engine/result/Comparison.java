package dev.dayclose.engine.result;

import dev.dayclose.engine.reason.Reason;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Some rows of a report beside their truth.
 *
 * @param columns the columns that were compared
 * @param ignored the columns that were left out, because they were added to the report after these rows
 * @param obstacle what the rows themselves have against a verdict, or null
 */
public record Comparison(
        Drift drift,
        Side report,
        Side truth,
        Differences differences,
        Set<String> columns,
        Set<String> ignored,
        @Nullable Reason obstacle)
        implements Serializable {
    /**
     * One side's size.
     *
     * @param magnitudes each additive column, summed over the keys without sign
     * @param digest a hash of the folded rows that neither merges nor the order of rows change
     */
    public record Side(long keys, Map<String, BigDecimal> magnitudes, long digest) implements Serializable {
        /** The rows that it counts, or its keys if the report has no such column. */
        public BigDecimal size(@Nullable String rowCount) {
            return rowCount == null ? BigDecimal.valueOf(keys) : magnitudes.getOrDefault(rowCount, BigDecimal.ZERO);
        }

        public Side plus(Side other) {
            return new Side(keys + other.keys, Drift.add(magnitudes, other.magnitudes), digest + other.digest);
        }
    }

    public static Comparison empty(List<String> additive, Set<String> columns, Set<String> ignored) {
        Map<String, BigDecimal> zeros = new LinkedHashMap<>();
        additive.forEach(column -> zeros.put(column, BigDecimal.ZERO));
        Side nothing = new Side(0, zeros, 0);
        return new Comparison(
                new Drift(0, zeros, zeros, Map.of(), List.of(), null),
                nothing,
                nothing,
                Differences.NONE,
                columns,
                ignored,
                null);
    }

    public boolean differs() {
        return drift.keys() > 0;
    }

    public Comparison plus(Comparison other) {
        return new Comparison(
                drift.plus(other.drift),
                report.plus(other.report),
                truth.plus(other.truth),
                differences.plus(other.differences),
                columns,
                ignored,
                obstacle != null ? obstacle : other.obstacle);
    }

    public Comparison with(Reason found) {
        return new Comparison(drift, report, truth, differences, columns, ignored, found);
    }

    /** The comparison once the report was seen to hold this truth. */
    public Comparison afterRepair(Side repaired) {
        Drift none = empty(List.copyOf(drift.excess().keySet()), columns, ignored).drift;
        return new Comparison(
                new Drift(0, none.excess(), drift.truth(), Map.of(), List.of(), null),
                repaired,
                truth,
                differences.withoutDrift(),
                columns,
                ignored,
                null);
    }
}
