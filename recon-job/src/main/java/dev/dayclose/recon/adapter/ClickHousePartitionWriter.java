package dev.dayclose.recon.adapter;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.ExpectedParts;
import dev.dayclose.engine.port.PartitionWriter;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.compare.StagedRows;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.ShardGuard;
import dev.dayclose.recon.server.SystemParts;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Builds partitions in scratch tables, and moves them between tables by hard links.
 *
 * @param definitions gives a report's definition, also if it was not laid out
 */
record ClickHousePartitionWriter(
        JobClient session,
        Replicas replicas,
        Replicas allNodes,
        ClickHouseScratch scratch,
        Function<TableName, ReportSql> reports,
        Function<TableName, Table> definitions)
        implements PartitionWriter {
    /** The server checks grants and its limit on the size of what is dropped before it changes anything. */
    private static final Set<Integer> REFUSALS = Set.of(ClickHouseException.ACCESS_DENIED, 359);

    @Override
    public TableName assemble(
            TableName report, String replica, List<Segment> segments, Map<Segment, ReportScanner.Staged> truths) {
        ReportSql sql = reports.apply(report);
        TableName table = scratch.createStagingLike(sql.report().table(), replica);
        for (Segment segment : segments) {
            ReportScanner.Staged truth = truths.get(segment);
            new RowCopy(session, sql, replicas.node(replica))
                    .into(
                            table,
                            truth == null
                                    ? sql.storedRows(segment)
                                    : new StagedRows(sql.report()).asRows(truth, segment, sql.axis()));
        }
        return table;
    }

    @Override
    public TableName createBackup(TableName report, String replica) {
        return scratch.createBackupLike(definitions.apply(report), replica);
    }

    @Override
    public WriteResult replace(
            TableName report,
            String replica,
            String partition,
            TableName from,
            TableName into,
            List<ExpectedParts> expected) {
        return alter(replica, report, new PartitionStatement(into, "REPLACE", partition, from), expected);
    }

    @Override
    public WriteResult drop(TableName report, String replica, String partition, List<ExpectedParts> expected) {
        return alter(replica, report, new PartitionStatement(report, "DROP", partition, null), expected);
    }

    private WriteResult alter(
            String replica, TableName report, PartitionStatement statement, List<ExpectedParts> expected) {
        Node node = replicas.node(replica);
        Table definition = definitions.apply(report);
        String changed = SystemParts.differFrom(expected);
        Query guarded = replicas.topology().sharesStatements()
                ? session.access()
                        .tuned(
                                statement.onOneShard(
                                        ShardGuard.of(session, node),
                                        changed,
                                        UnusedPartition.of(session, allNodes, definition)),
                                "allow_replace_partition_from_empty_source",
                                1)
                : statement.guardedBy(
                        node.guard(changed), definition.partitionKeyElements().size());
        return resultOf(() -> session.on(node, guarded));
    }

    /** What became of a statement that changes a report. */
    static WriteResult resultOf(Runnable statement) {
        try {
            statement.run();
            return new WriteResult.Applied();
        } catch (AttemptAbortedException e) {
            return new WriteResult.Refused(e);
        } catch (ClickHouseException e) {
            return REFUSALS.contains(e.code()) ? new WriteResult.Refused(e) : new WriteResult.Unknown(e);
        }
    }
}
