package dev.dayclose.recon.schema;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How the rows of a report that have the same key combine for its reader. */
public sealed interface ReportEngine extends Serializable {
    /** Merges add up numbers, and merge states. */
    record Summing() implements ReportEngine {}

    /** Merges merge states, and keep any one value of a plain column. */
    record Aggregating() implements ReportEngine {}

    /**
     * The newest row counts.
     *
     * @param version the column that says which that is; null if there is none, or if its value cannot be computed again
     * @param deleteMark null if there is none
     */
    record Replacing(@Nullable String version, @Nullable String deleteMark) implements ReportEngine {}

    /**
     * A plain MergeTree with a row for each inserted block and group. Readers combine them.
     *
     * @param groups the columns that the views group by
     * @param functions for each plain column that an aggregate fills, the function that combines its values, if one does
     */
    record PartialSums(List<String> groups, Map<String, String> functions) implements ReportEngine {}

    /**
     * A plain MergeTree with a row for each detail row. Nothing combines.
     *
     * @param compared the columns whose values the views can compute again
     */
    record Copy(List<String> compared) implements ReportEngine {}

    /** The columns that are part of a row's key besides those of the table's keys. */
    default List<String> furtherKeyColumns() {
        return this instanceof PartialSums sums ? sums.groups : this instanceof Copy copy ? copy.compared : List.of();
    }

    /** Whether a merge leaves one row for each key. */
    default boolean mergesRows() {
        return !(this instanceof PartialSums || this instanceof Copy);
    }
}
