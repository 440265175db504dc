package dev.dayclose.engine.port;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Reason;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the rest of the cluster looks like from one shard.
 *
 * @param sharded whether there are other shards
 * @param tables what was found for each detail table when the run was planned
 * @param queued a Distributed table's rows that have not reached this shard, or null
 * @param missing a shard that the comparison needs and that is out of reach, or null
 */
public record ShardFacts(
        boolean sharded,
        Map<TableName, OfTable> tables,
        @Nullable Reason queued,
        @Nullable Reason missing) implements Serializable {

    /**
     * One detail table over all shards.
     *
     * @param days those with rows on any shard
     * @param writes the last recent write to each day on any shard
     * @param emptied those whose rows are all gone from a shard that had some
     * @param copies how many rows of each day are on several shards
     * @param unsearched the days that were still open when copies were looked for
     */
    public record OfTable(
            Set<LocalDate> days,
            Map<LocalDate, Instant> writes,
            Set<LocalDate> emptied,
            Map<LocalDate, Long> copies,
            Set<LocalDate> unsearched)
            implements Serializable {}

    public OfTable of(TableName detail) {
        return tables.getOrDefault(detail, new OfTable(Set.of(), Map.of(), Set.of(), Map.of(), Set.of()));
    }
}
