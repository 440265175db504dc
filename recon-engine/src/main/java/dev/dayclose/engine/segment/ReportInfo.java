package dev.dayclose.engine.segment;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.reason.Reason;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A report whose truth can be computed.
 *
 * @param shownAs its name in the log: its view's, if it is an inner table
 * @param identities the table's UUID on each replica, by which its records are found after a rename
 * @param sources the detail tables that feed it
 * @param upstream the tables between those and this one
 * @param meaning a digest of everything that can change a comparison; a stored one counts only under the same
 * @param viewDigest a digest of what defines the truth: the views and the row id
 * @param readsOutside whether its truth depends on more than this shard's detail rows, so that no stored comparison counts
 * @param notCompared the columns that cannot promise equality
 * @param hasUnseenColumns whether a replay can change one of those, so that no comparison shows whether a repair has reached it
 * @param hasCoarseChecksum whether the checksum shows less than a comparison: only the size of a set, and seven digits of a float
 * @param blindToReplays why a replay could be in the report although all compared columns are equal, or null
 * @param rowCount a column that counts the detail's rows; null if there is none
 * @param undatedRows why no repair may raise a total, or null
 * @param unrepairable why it can be compared but never repaired, or null
 */
public record ReportInfo(
        TableName name,
        TableName shownAs,
        Set<String> identities,
        List<DetailInfo> sources,
        List<TableName> upstream,
        String meaning,
        String viewDigest,
        boolean readsOutside,
        List<String> notCompared,
        boolean hasUnseenColumns,
        boolean hasCoarseChecksum,
        @Nullable Reason blindToReplays,
        Partitioning partitioning,
        @Nullable String rowCount,
        NewVersions newVersions,
        @Nullable Reason undatedRows,
        @Nullable Reason unrepairable)
        implements Serializable {
    /** What a new version of a detail row can do to the truth. */
    public enum NewVersions {
        /** No detail table folds rows, so all that the view has seen is still stored. */
        IMPOSSIBLE,
        /** It counts under the same key as the old version. */
        KEEP_THEIR_KEY,
        /** It can count under another key of the same time. */
        KEEP_THEIR_TIME,
        /** It can move the row to another time of the day. */
        KEEP_THEIR_DAY,
        /** It can take the row out of the truth: by a delete mark, by the view's filter, or by moving it to another day. */
        CAN_REMOVE
    }

    public Scope scope(Collection<Segment> segments) {
        return partitioning == Partitioning.NOT_BY_TIME
                ? Scope.whole(name)
                : new Scope(name, Segment.reportPartitions(segments));
    }

    public Slice slice(Segment segment) {
        return new Slice.OfReport(scope(List.of(segment)), segment);
    }

    public boolean needsFullScan() {
        return sources.stream().anyMatch(DetailInfo::needsFullScan);
    }
}
