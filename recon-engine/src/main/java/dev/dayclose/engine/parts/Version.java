package dev.dayclose.engine.parts;

import static java.util.stream.Collectors.toMap;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is known about the rows of a slice at one moment.
 *
 * @param scope a digest of all parts in the partitions that can hold the rows
 * @param parts the fingerprint of the parts that hold them
 * @param checksum of the folded rows, which no merge changes; null if they were not read
 * @param rowCount for a report, the total of its count of rows; null if it has none or was not read
 * @param numbersTakenAt since when the table is certain to give new parts higher block numbers than these have
 */
public record Version(
        String scope,
        Fingerprint parts,
        List<Blocks> blocks,
        @Nullable String checksum,
        @Nullable BigDecimal rowCount,
        Instant numbersTakenAt,
        Instant at)
        implements Serializable {
    /** Differs from every real version. */
    public static final Version UNKNOWN = new Version(
            "", new Fingerprint("", "", "", "", "", true), List.of(), null, null, Instant.MAX, Instant.EPOCH);

    /**
     * One of the parts that hold the rows.
     *
     * @param mutation the number of the last mutation or lightweight update that passed over it; -1 if none has
     */
    public record Blocks(String partition, long min, long max, long mutation, Instant modified)
            implements Serializable {
        public static Blocks of(Part part) {
            return new Blocks(
                    part.partition(),
                    part.minBlock(),
                    part.maxBlock(),
                    part.isMutated() ? part.dataVersion() : -1,
                    part.modified());
        }

        /** False for a part that came after the listing, of which nothing else is known. */
        public boolean isListed() {
            return !partition.isEmpty();
        }

        /** Its first block, or the last mutation that passed over it. */
        public long dataVersion() {
            return mutation < 0 ? min : mutation;
        }

        public boolean covers(Blocks other) {
            return partition.equals(other.partition) && min <= other.min && max >= other.max;
        }
    }

    /** Whether each part of the earlier version is still among these, merged or not. */
    public boolean covers(Version earlier) {
        return earlier.blocks.stream().allMatch(old -> blocks.stream().anyMatch(part -> part.covers(old)));
    }

    /** -1 if no part holds the rows. */
    public long highestBlock() {
        return blocks.stream().mapToLong(Blocks::max).max().orElse(-1);
    }

    /** The highest block in each partition that holds some of the rows. */
    public Map<String, Long> highestBlocks() {
        return blocks.stream().collect(toMap(Blocks::partition, Blocks::max, Math::max));
    }

    /** -1 if none has passed over the parts. */
    public long highestMutation() {
        return blocks.stream().mapToLong(Blocks::mutation).max().orElse(-1);
    }

    public Version withNumbersTakenAt(Instant time) {
        return new Version(scope, parts, blocks, checksum, rowCount, time, at);
    }

    public Version withRows(@Nullable String sum, @Nullable BigDecimal count) {
        return new Version(scope, parts, blocks, sum, count, numbersTakenAt, at);
    }
}
