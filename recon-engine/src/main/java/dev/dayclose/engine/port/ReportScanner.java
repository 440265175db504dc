package dev.dayclose.engine.port;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.ScanStoppedException;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.RepairRecord;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Computes and compares the rows of a report, on the replica that is named. A method throws {@link ScanStoppedException} if it took
 * too long or was killed.
 */
public interface ReportScanner {
    /** What the report is compared with. */
    sealed interface Wanted {
        /**
         * The views' result over the segments' days.
         *
         * @param detailRows about how many rows the detail has of them; 0 if unknown
         * @param seen the versions that the gate will look for afterwards. A scan that finds rows of these days in a part of later blocks, or rows with another
         *     checksum, throws {@link AttemptAbortedException}, since the change could be undone by then.
         * @param mayStage whether detail rows may pass through a staging table, which spares reading them for each view
         */
        record Truth(long detailRows, Map<DetailDays, Version> seen, boolean mayStage) implements Wanted {
            public static final Truth AS_IT_IS = new Truth(0, Map.of(), false);
        }

        /** The views' result over all stored detail rows, copies and old versions included. */
        record WithCopies() implements Wanted {}

        /** The rows from before a repair. Keys that the repair did not change are left out of the comparison. */
        record Backup(RepairRecord.Backup backup) implements Wanted {}
    }

    /** The keys whose wanted rows are staged. */
    enum Keys {
        DRIFTED,
        /** Also those that compare as equal, since columns that are not compared may differ. */
        ALL
    }

    /** One comparison. It leaves out the {@code ignored} columns. */
    record Request(TableName report, String replica, List<Segment> segments, Wanted wanted, Set<String> ignored) {}

    /**
     * The result of one scan, and where it has left the wanted rows of some keys.
     *
     * @param passes tell this scan's rows in the table from those of other scans
     * @param unstagedDigests each segment's digest of the report's other keys
     */
    record Staged(
            Request request,
            Keys keys,
            TableName table,
            List<Integer> passes,
            Map<Segment, Comparison> comparisons,
            Map<Segment, Long> unstagedDigests) {
        public Comparison comparison(Segment segment) {
            return Objects.requireNonNull(comparisons.get(segment));
        }
    }

    /** Leaves nothing behind, and writes nothing unless {@link Wanted.Truth#mayStage}. */
    Map<Segment, Comparison> compare(Request request);

    /** Whether any of these segments has other rows in the report than in the backup. */
    default boolean differsFrom(RepairRecord.Backup backup, TableName report, String replica, List<Segment> segments) {
        Request request = new Request(report, replica, segments, new Wanted.Backup(backup), Set.of());
        return !segments.isEmpty() && compare(request).values().stream().anyMatch(Comparison::differs);
    }

    /** Compares, and stages the wanted rows in the same scan. */
    Staged stage(Request request, Keys keys, TableName into);

    /** A new, empty table for {@link #stage} that exists on this replica. */
    TableName createStaging(TableName report, String replica);

    /**
     * Reads no detail row.
     *
     * @param table the report, or a table like it
     * @return the table's side, if its staged keys now equal what was staged and all its other keys are as the scan found them
     */
    Optional<Comparison.Side> confirm(Staged staged, Segment segment, TableName table);

    /** How many keys differ between the truth as it is computed and the truth by FINAL over the whole detail table. */
    long shortcutErrors(TableName report, String replica, Segment segment);

    /** Throws {@link BlockedException} if a table or view behind the report was altered since it was laid out, or is filtered on this replica. */
    void requireSameDefinition(TableName report, String replica);
}
