package dev.dayclose.engine.parts;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What part metadata says about the data in some partitions.
 *
 * @param versions each partition's highest block and mutation numbers: rise with every write, survive merges
 * @param rows the rows in each partition: falls when a part is dropped, and when a merge folds rows
 * @param span the block numbers that the parts cover: rises when a lower block commits after a higher one, even if a
 *     merge has folded its rows away since
 * @param names the parts' names
 * @param content the parts' checksums, which a mutation keeps for parts that it does not touch
 * @param mutating whether a mutation has reached only some of the parts, so the rest can change under the same version
 */
public record Fingerprint(String versions, String rows, String span, String names, String content, boolean mutating)
        implements Serializable {

    public static Fingerprint of(List<Part> parts) {
        Map<String, Long> versions = new TreeMap<>();
        Map<String, Long> rows = new TreeMap<>();
        Map<String, Long> span = new TreeMap<>();
        Map<String, Long> mutation = new TreeMap<>();
        for (Part part : parts) {
            versions.merge(part.partition(), Math.max(part.maxBlock(), part.dataVersion()), Math::max);
            rows.merge(part.isPatch() ? "patch " + part.partition() : part.partition(), part.rows(), Long::sum);
            span.merge(part.partition(), part.maxBlock() - part.minBlock() + 1, Long::sum);
            if (!part.isPatch() && part.dataVersion() != part.minBlock()) {
                mutation.merge(part.partition(), part.dataVersion(), Math::max);
            }
        }
        return new Fingerprint(
                // A queued mutation can apply after a later insert has already raised the highest number.
                digest(versions + (mutation.isEmpty() ? "" : mutation.toString())),
                digest(rows.toString()),
                digest(span.toString()),
                digest(parts.stream().map(Part::name).sorted().collect(joining(" "))),
                digest(parts.stream()
                        .map(part -> part.partition() + part.hash())
                        .sorted()
                        .collect(joining(" "))),
                parts.stream()
                        .anyMatch(part ->
                                !part.isPatch() && part.dataVersion() < mutation.getOrDefault(part.partition(), 0L)));
    }

    /** 128 bits of SHA-256. */
    public static String digest(String text) {
        try {
            byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
            return HexFormat.of().formatHex(hash, 0, 16);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
