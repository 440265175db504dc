package dev.dayclose.engine.state;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Origin;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The record of one change to a report, by a run or an undo, written before the change is made.
 *
 * @param id for an update, also the id of its edits
 * @param partitions those of the report that it changes
 * @param view the digest of the views that it was made under
 * @param segments what it assumed of each segment whose rows it changes or carries over, by the segment's id
 * @param additions the scratch table with the rows that it adds; once that is dropped, no statement can add them
 * @param backup null for an undo
 * @param verification null until the report was seen to be right afterwards
 */
public record RepairRecord(
        String id,
        TableName report,
        RepairMethod method,
        List<String> partitions,
        String view,
        Instant at,
        Map<String, Note> segments,
        @Nullable TableName additions,
        @Nullable Backup backup,
        Stage stage,
        @Nullable Verification verification)
        implements Serializable {
    /** Where two runs disagree, the later stage in this list stands. */
    public enum Stage {
        INTENDED,
        VERIFIED,
        /** Nothing was changed. */
        REFUSED,
        UNDONE
    }

    /**
     * One segment at the time of the change.
     *
     * @param detail the version of its days in each detail table
     * @param repaired the comparison that the change acts on; null if the segment's rows were carried over
     * @param onlyAdding whether it leaves out the keys from which something would be taken away
     */
    public record Note(
            LocalDate day,
            List<LocalDate> days,
            Map<Slice, Version> detail,
            @Nullable Comparison repaired,
            @Nullable Origin origin,
            boolean onlyAdding)
            implements Serializable {}

    /** The rows from before the change. */
    public record Backup(TableName table, Content content, Fingerprint parts, Instant keptUntil)
            implements Serializable {
        /** Which of the report's rows it holds. */
        public enum Content {
            /** Those of the changed keys, and a marker for each key that was added. */
            KEYS,
            SEGMENTS,
            PARTITIONS
        }
    }

    /**
     * What the run that verified it saw.
     *
     * @param report the version of the changed partitions
     * @param backupIsComplete whether no row reached those days between the backup and the verification
     * @param digests of each segment's report rows, by the segment's id
     */
    public record Verification(
            String run, Instant at, Version report, boolean backupIsComplete, Map<String, Long> digests)
            implements Serializable {}

    public RepairRecord reaching(Stage next, @Nullable Verification seen) {
        return new RepairRecord(id, report, method, partitions, view, at, segments, additions, backup, next, seen);
    }

    public boolean isUnverified() {
        return stage == Stage.INTENDED;
    }

    public boolean replacesPartitions() {
        return method == RepairMethod.REPLACE_PARTITION;
    }

    /** Whether it can change or erase rows of these segments. */
    public boolean concerns(TableName table, Collection<Segment> among) {
        return report.equals(table)
                && (among.stream().anyMatch(segment -> note(segment).isPresent())
                        || (replacesPartitions()
                                && !Collections.disjoint(partitions, Segment.reportPartitions(among))));
    }

    /** Whether the two can change the same rows. */
    public boolean overlaps(RepairRecord other) {
        return report.equals(other.report)
                && (!Collections.disjoint(segments.keySet(), other.segments.keySet())
                        || ((replacesPartitions() || other.replacesPartitions())
                                && !Collections.disjoint(partitions, other.partitions)));
    }

    public Optional<Note> note(Segment segment) {
        return Optional.ofNullable(segments.get(segment.id()));
    }

    /** The days whose rows it changes. */
    public List<LocalDate> repairedDays() {
        return segments.values().stream()
                .filter(note -> note.repaired() != null)
                .map(Note::day)
                .sorted()
                .toList();
    }

    /** Whether it changes or carries over rows that count any of these days. */
    public boolean touches(Collection<LocalDate> days) {
        return segments.values().stream().anyMatch(note -> !Collections.disjoint(days, note.days()));
    }

    /** Whether it may have changed the report at or after the given time. */
    public boolean mayHaveRunSince(Instant time) {
        return isUnverified()
                || (stage != Stage.REFUSED
                        && (!at.isBefore(time)
                                || (verification != null && !verification.at().isBefore(time))));
    }

    /** The warning for as long as it is not verified. */
    public String warning() {
        return "A repair of " + report + " for " + repairedDays() + " is not verified, and "
                + (replacesPartitions() ? "may have erased late rows." : "may be incomplete.")
                + " The next run that can compare those days finishes it.";
    }
}
