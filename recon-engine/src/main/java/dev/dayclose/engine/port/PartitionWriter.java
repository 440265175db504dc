package dev.dayclose.engine.port;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.ExpectedParts;
import dev.dayclose.engine.segment.Segment;
import java.util.List;
import java.util.Map;

/** Builds whole partitions like a report's, and moves them between tables by hard links. */
public interface PartitionWriter {
    /** A new table on this replica with the staged truth of some segments, and the report's own rows of the others. */
    TableName assemble(
            TableName report, String replica, List<Segment> segments, Map<Segment, ReportScanner.Staged> truths);

    /** A new, empty table like the report that outlives this replica where the database allows it. */
    TableName createBackup(TableName report, String replica);

    /** Replaces a partition of one table by that of another, unless the replica's parts are not the expected ones. */
    WriteResult replace(
            TableName report,
            String replica,
            String partition,
            TableName from,
            TableName into,
            List<ExpectedParts> expected);

    WriteResult drop(TableName report, String replica, String partition, List<ExpectedParts> expected);
}
