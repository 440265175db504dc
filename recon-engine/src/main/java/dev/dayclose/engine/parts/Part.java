package dev.dayclose.engine.parts;

import java.time.Instant;
import java.util.List;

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

    public boolean isPatch() {
        return name.startsWith("patch-");
    }

    public boolean isMutated() {
        return isPatch() || dataVersion != minBlock;
    }

    /**
     * Whether a replica with these parts of the same partition has all of this part's blocks and mutations, merged or not. A part that a
     * replica only waits for has no block numbers, just a name.
     */
    boolean isCoveredBy(List<Part> parts) {
        if (minBlock < 0) {
            return parts.stream().anyMatch(own -> own.name.equals(name));
        }
        long covered = 0;
        for (Part own : parts) {
            if (own.isPatch() == isPatch() && (isPatch() || !isMutated() || own.dataVersion >= dataVersion)) {
                if (own.minBlock <= minBlock && own.maxBlock >= maxBlock) {
                    return true;
                }
                covered += own.minBlock >= minBlock && own.maxBlock <= maxBlock ? own.maxBlock - own.minBlock + 1 : 0;
            }
        }
        return covered == maxBlock - minBlock + 1;
    }

    /** A part that a merge has replaced since it was named. Its fingerprint equals that of no listed part. */
    public static Part unlisted(String name) {
        return new Part(name, "", 0, 0, 0, 0, name, Instant.EPOCH, Instant.EPOCH);
    }
}
