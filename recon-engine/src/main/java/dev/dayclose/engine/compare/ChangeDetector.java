package dev.dayclose.engine.compare;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.engine.parts.Part;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.SliceReader;
import dev.dayclose.engine.segment.Slice;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Answers whether the rows of a slice have changed since a version, for a detail table and a report alike. It tries the metadata of
 * the partitions, then that of the parts that hold the rows, then their count, and last a checksum. It needs no log.
 */
public final class ChangeDetector {
    /**
     * What happened between two versions.
     *
     * @param sameRows whether the folded rows are certain to be the same
     * @param written whether an insert or a mutation may have reached them. A replay is written and leaves the same rows; a dropped part is neither.
     */
    public record Change(boolean sameRows, boolean written) {
        public boolean isUntouched() {
            return sameRows && !written;
        }
    }

    /** How much may be read to find out. */
    public enum Effort {
        METADATA,
        CHECKSUM
    }

    private final SliceReader reader;
    private final Clock clock;
    private Instant firstRead = Instant.MAX;

    public ChangeDetector(SliceReader reader, Clock clock) {
        this.reader = reader;
        this.clock = clock;
    }

    public Change between(Slice slice, Version before, Version now) {
        Fingerprint old = before.parts();
        Fingerprint present = now.parts();
        if (old.content().equals(present.content())) {
            // A merge that folds a replay away can give the same files back, but they then cover more blocks.
            return new Change(true, !old.span().equals(present.span()));
        }
        boolean sameCount = slice instanceof Slice.OfReport
                ? before.rowCount() != null
                        && now.rowCount() != null
                        && before.rowCount().compareTo(now.rowCount()) == 0
                : old.rows().equals(present.rows()) && (slice.fillsItsPartitions() || haveSameBlocks(before, now));

        boolean onlyMerged = onlyMerged(before, now);
        boolean sameRows = (onlyMerged && sameCount && numbersNotReused(before, now))
                || (before.checksum() != null && before.checksum().equals(now.checksum()));
        boolean insertWouldShow = slice instanceof Slice.OfDays days && days.keepsCopies();
        return new Change(sameRows, !onlyMerged && !(sameRows && insertWouldShow));
    }

    /** Those of the slices that something other than a repair or a merge has reached: an insert, a dropped part, or a mutation. */
    Set<Slice> touchedByOthers(Map<Slice, Version> before, Map<Slice, Version> now) {
        Set<Slice> touched = new HashSet<>();
        Map<Slice, Version> mutated = new HashMap<>();
        now.forEach((slice, version) -> {
            Version old = of(before, slice);
            if (between(slice, old, version).written()) {
                if (!version.covers(old) || showsAnInsert(slice, old, version)) {
                    touched.add(slice);
                } else if (version.highestMutation() >= 0) {
                    mutated.put(slice, version);
                }
            }
        });
        if (!mutated.isEmpty()) {
            touched.addAll(reader.mutatedByOthers(before, mutated));
        }
        return touched;
    }

    /** Where other days share the partitions, an insert shows only until its part merges with an older one. */
    private static boolean showsAnInsert(Slice slice, Version before, Version now) {
        return slice.fillsItsPartitions()
                ? now.highestBlock() > before.highestBlock()
                : now.blocks().stream()
                        .anyMatch(part -> before.blocks().stream().noneMatch(part::covers));
    }

    /** False unless both versions have a checksum. */
    boolean checksumsDiffer(Version before, Version now) {
        return before.checksum() != null
                && now.checksum() != null
                && !before.checksum().equals(now.checksum());
    }

    /** Where days share a partition, a merge can take in as many rows of other days as a dropped part had. */
    private static boolean haveSameBlocks(Version before, Version now) {
        return before.parts().span().equals(now.parts().span()) && now.covers(before);
    }

    /** Whether the parts were merged or dropped, and nothing else. During a run, a block can also commit after a higher one. */
    private boolean onlyMerged(Version before, Version now) {
        Fingerprint old = before.parts();
        Fingerprint present = now.parts();
        return old.versions().equals(present.versions())
                && !old.names().equals(present.names())
                && !old.mutating()
                && !present.mutating()
                && (!isOfThisRun(before) || old.span().equals(present.span()));
    }

    /** A table that is loaded again counts on from its highest stored block, so new rows can get the numbers of dropped ones. */
    private boolean numbersNotReused(Version before, Version now) {
        return isOfThisRun(before) || !now.numbersTakenAt().isAfter(before.at());
    }

    private boolean isOfThisRun(Version version) {
        return !version.at().isBefore(firstRead);
    }

    /**
     * The slices' present versions on one replica, with as much read as it takes to tell them from the earlier ones. The parts were
     * listed before any row is read, so a later listing that is the same vouches for a checksum.
     */
    public Map<Slice, Version> read(Map<Slice, Version> before, PartsSnapshot parts, String replica, Effort effort) {
        Map<Slice, Version> now = fromMetadata(before, parts, replica);
        Predicate<Slice> inDoubt =
                slice -> !between(slice, of(before, slice), of(now, slice)).sameRows();
        Map<Slice, Version> unproven = new HashMap<>(now);
        unproven.keySet()
                .removeIf(slice -> of(now, slice).blocks().isEmpty()
                        || !onlyMerged(of(before, slice), of(now, slice))
                        || numbersNotReused(of(before, slice), of(now, slice)));
        if (!unproven.isEmpty()) {
            reader.loggedAsMerged(before, unproven)
                    .forEach(slice -> now.put(
                            slice,
                            of(now, slice).withNumbersTakenAt(of(before, slice).at())));
        }
        List<Slice.OfReport> merged = now.keySet().stream()
                .filter(inDoubt.and(
                        slice -> of(before, slice).rowCount() != null && onlyMerged(of(before, slice), of(now, slice))))
                .map(Slice.OfReport.class::cast)
                .toList();
        if (!merged.isEmpty()) {
            reader.rowCounts(replica, merged)
                    .forEach((slice, count) -> now.put(slice, of(now, slice).withRows(null, count)));
        }
        // A report's checksum is worth reading only if there is one to compare it with; a comparison gives it for
        // nothing.
        List<Slice> toSum = now.keySet().stream()
                .filter(inDoubt.and(slice ->
                        slice instanceof Slice.OfDays || of(before, slice).checksum() != null))
                .toList();
        if (effort == Effort.CHECKSUM && !toSum.isEmpty()) {
            reader.checksums(replica, toSum)
                    .forEach((slice, sum) -> now.put(slice, of(now, slice).withRows(sum, null)));
        }
        now.replaceAll((slice, version) -> inDoubt.test(slice)
                ? version
                : version.withRows(
                        of(before, slice).checksum(), of(before, slice).rowCount()));
        return now;
    }

    private Map<Slice, Version> fromMetadata(Map<Slice, Version> before, PartsSnapshot parts, String replica) {
        Instant at = clock.now();
        firstRead = at.isBefore(firstRead) ? at : firstRead;
        Map<Scope, String> digests = new HashMap<>();
        Function<Slice, String> scopeDigest = slice -> digests.computeIfAbsent(slice.scope(), scope -> {
            Fingerprint all = parts.fingerprint(replica, scope);
            return all.names() + all.content();
        });
        List<Slice> toLocate = before.keySet().stream()
                .filter(slice -> !slice.fillsItsPartitions()
                        && !scopeDigest.apply(slice).equals(of(before, slice).scope()))
                .toList();
        Map<Slice, Set<String>> located =
                toLocate.isEmpty() ? Map.of() : reader.partsWithRows(replica, toLocate, parts);
        Map<Slice, Version> now = new LinkedHashMap<>();
        before.forEach((slice, old) -> {
            if (scopeDigest.apply(slice).equals(old.scope())) {
                now.put(
                        slice,
                        new Version(old.scope(), old.parts(), old.blocks(), null, null, old.numbersTakenAt(), at));
                return;
            }
            List<Part> inScope = parts.parts(replica, slice.scope());
            List<Part> holding =
                    slice.fillsItsPartitions() ? inScope : named(located.getOrDefault(slice, Set.of()), inScope);
            now.put(
                    slice,
                    new Version(
                            scopeDigest.apply(slice),
                            Fingerprint.of(holding),
                            holding.stream().map(Version.Blocks::of).toList(),
                            null,
                            null,
                            numbersTakenAt(holding, parts, slice.scope().table()),
                            at));
        });
        return now;
    }

    /** A lightweight update changes rows without changing their part, so the patches of those partitions count too. */
    private static List<Part> named(Set<String> names, List<Part> listed) {
        Map<String, Part> byName = listed.stream().collect(toMap(Part::name, part -> part));
        List<Part> parts = names.stream()
                .sorted()
                .map(name -> byName.getOrDefault(name, Part.unlisted(name)))
                .toList();
        Set<String> partitions = parts.stream().map(Part::partition).collect(toSet());
        return Stream.concat(
                        parts.stream(),
                        listed.stream().filter(part -> part.isPatch() && partitions.contains(part.partition())))
                .toList();
    }

    /** Keeper never gives a number twice. Without it, a part with a higher number must have been there all the time. */
    private static Instant numbersTakenAt(List<Part> holding, PartsSnapshot parts, TableName table) {
        long highest = holding.stream().mapToLong(Part::maxBlock).max().orElse(0);
        return parts.replicas().size() > 1
                ? Instant.EPOCH
                : parts.anywhere(Scope.whole(table)).stream()
                        .filter(part -> part.maxBlock() > highest)
                        .map(Part::modified)
                        .min(Comparator.naturalOrder())
                        .orElse(Instant.MAX);
    }

    private static Version of(Map<Slice, Version> versions, Slice slice) {
        return Objects.requireNonNull(versions.get(slice));
    }
}
