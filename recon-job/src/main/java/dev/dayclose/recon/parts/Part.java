package dev.dayclose.recon.parts;

import java.time.Instant;

/**
 * An active part with rows.
 *
 * @param partition for a patch part of a lightweight update, the partition that it patches
 * @param dataVersion its first block, or the last mutation or patch applied to it
 * @param expires when TTL removes its first row; the epoch if never
 */
public record Part(
        String name,
        String partition,
        long minBlock,
        long maxBlock,
        long dataVersion,
        long rows,
        String hash,
        Instant modified,
        Instant expires) {

    boolean isPatch() {
        return name.startsWith("patch-");
    }

    boolean contains(Part other) {
        return isPatch() == other.isPatch()
                && partition.equals(other.partition)
                && minBlock <= other.minBlock
                && maxBlock >= other.maxBlock;
    }
}
