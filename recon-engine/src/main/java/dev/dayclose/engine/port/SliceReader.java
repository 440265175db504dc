package dev.dayclose.engine.port;

import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.segment.Slice;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads what tells whether the rows of a slice have changed. Each method takes one statement for a table, however many slices it has. */
public interface SliceReader {
    /** The names of the parts that hold each slice's rows on the replica. {@code parts} is a recent listing. */
    Map<Slice, Set<String>> partsWithRows(String replica, List<Slice> slices, PartsSnapshot parts);

    /**
     * Those of the slices whose parts, by the server's log, have come by merges alone from parts that were there at the earlier
     * version. Without the log, none.
     */
    Set<Slice> loggedAsMerged(Map<Slice, Version> before, Map<Slice, Version> now);

    /** The slices whose parts something other than a repair has mutated since the earlier version. A lightweight update counts too. */
    Set<Slice> mutatedByOthers(Map<Slice, Version> before, Map<Slice, Version> now);

    /** The partitions in which the replica now has rows of each slice of a report. */
    Map<Slice, Set<String>> partitionsWithRows(String replica, List<Slice> slices);

    /** The total of each slice's count of rows. Slices of a report without such a column are left out. */
    Map<Slice, BigDecimal> rowCounts(String replica, List<Slice.OfReport> slices);

    /** A checksum of each slice's folded rows. That of a report is the digest that a comparison gives. */
    Map<Slice, String> checksums(String replica, List<Slice> slices);
}
