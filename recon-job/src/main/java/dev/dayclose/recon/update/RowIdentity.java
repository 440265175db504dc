package dev.dayclose.recon.update;

import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportEngine;
import dev.dayclose.recon.schema.RowHash;
import dev.dayclose.recon.server.SystemParts;
import java.util.stream.Stream;

/**
 * How a mutation names one stored row. A merge can come between the moment at which the rows were read and the mutation, and a late
 * row can be part of that merge. Neither name then matches the merged row, so nothing of the late row is overwritten.
 *
 * <p>The only row of its key is named by its values, and so is found again after a merge with other keys. Any other row is named by
 * its place: by value, it could not be told from an equal row of the same key, nor from what two rows merge into.
 */
public record RowIdentity(Report report) {
    /** A hash of the row's key and values. Any row that merges in changes a count, and else some other column. */
    public String byValues() {
        Stream<String> values = report.measures().stream()
                .filter(measure ->
                        measure.isStored() && (report.rowCount() == null || measure.merging() == Measure.Merging.ADDED))
                .map(measure -> measure.isState() && measure.merging() == Measure.Merging.ADDED
                        ? "finalizeAggregation(" + measure.value() + ")"
                        : measure.value());
        return "sipHash64(" + report.keyId() + ", " + RowHash.bytes(values.toList()) + ")";
    }

    /** Whether a merge can write the same state with other bytes, so that a row named by its values may be missed unnoticed. */
    public boolean valuesAreUnstable() {
        return report.rowCount() == null
                && report.measures().stream()
                        .anyMatch(measure -> measure.isState() && measure.merging() != Measure.Merging.ADDED);
    }

    /** A hash of the row's key and place, from SQL for the key's id, the part's name and the row's offset in it. */
    String byPlace(String key, String part, String offset) {
        // Removing one of several equal rows moves the next into its place. The part's whole name keeps a repeat from
        // removing that too.
        return "sipHash64(" + key + ", "
                + (report.engine().mergesRows() || report.engine() instanceof ReportEngine.PartialSums
                        ? SystemParts.withoutMutation(part)
                        : part)
                + ", " + offset + ")";
    }
}
