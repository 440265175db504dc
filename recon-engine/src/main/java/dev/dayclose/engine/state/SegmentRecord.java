package dev.dayclose.engine.state;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Origin;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The last comparison of one segment, and what it was made from.
 *
 * @param meaning the definitions and the tolerance that it was made under
 * @param detail the version of what the truth read, for each detail table
 * @param origin of its drift, or of the one that {@code run} repaired; null if there is none
 * @param verified null if the segment never equalled its truth
 * @param rebuilt the drift that {@code run} repaired, if it did
 * @param sizeWhenExpired the truth's size at the first comparison since the segment expired; null if it has not
 */
public record SegmentRecord(
        String meaning,
        Map<TableName, Version> detail,
        Version report,
        Comparison comparison,
        @Nullable Origin origin,
        @Nullable Verified verified,
        String run,
        @Nullable Drift rebuilt,
        @Nullable BigDecimal sizeWhenExpired)
        implements Serializable {
    /**
     * The last time that the segment equalled its truth.
     *
     * @param comparison null if only the time and the view are known
     * @param parts the parts that held its days, for each detail table
     */
    public record Verified(
            String view, Instant at, @Nullable Comparison comparison, Map<TableName, List<Version.Blocks>> parts)
            implements Serializable {}

    /** The same with newer versions, so that changes that each mean nothing do not add up to one that might. */
    public SegmentRecord with(Map<TableName, Version> newDetail, Version newReport) {
        return new SegmentRecord(
                meaning, newDetail, newReport, comparison, origin, verified, run, rebuilt, sizeWhenExpired);
    }

    /** The digests of the parts that it was last held against. */
    public Set<String> scopes() {
        return Stream.concat(detail.values().stream(), Stream.of(report))
                .map(Version::scope)
                .collect(toSet());
    }

    public Version detail(TableName table) {
        return detail.getOrDefault(table, Version.UNKNOWN);
    }
}
