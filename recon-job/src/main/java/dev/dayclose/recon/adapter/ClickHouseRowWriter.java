package dev.dayclose.recon.adapter;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.port.RowWriter;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.compare.Backups;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.schema.ReportEngine;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.SystemParts;
import dev.dayclose.recon.server.Topology;
import dev.dayclose.recon.update.DerivedData;
import dev.dayclose.recon.update.EditPlan;
import dev.dayclose.recon.update.EditsTable;
import dev.dayclose.recon.update.Mutation;
import dev.dayclose.recon.update.RowIdentity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Works out a repair's edits on the server, and applies them by mutations and by adding parts. */
final class ClickHouseRowWriter implements RowWriter {
    /** What an edit costs in memory while it is worked out or applied, and what each byte of its row does. */
    private static final long BYTES_PER_EDIT = 1500;

    private static final long COPIES_OF_A_ROW = 12;

    private final JobClient session;
    private final Replicas replicas;
    private final ClickHouseScratch scratch;
    private final Function<TableName, ReportSql> reports;
    private final List<TableName> reportNames;
    private final EditsTables editsTables;
    private final ReportMutations running;
    private final Map<String, List<Mutation>> prepared = new HashMap<>();

    ClickHouseRowWriter(
            JobClient session,
            Replicas replicas,
            ClickHouseScratch scratch,
            Function<TableName, ReportSql> reports,
            List<TableName> reportNames) {
        this.session = session;
        this.replicas = replicas;
        this.scratch = scratch;
        this.reports = reports;
        this.reportNames = reportNames;
        this.editsTables = new EditsTables(session, replicas, scratch);
        this.running = new ReportMutations(session, replicas);
    }

    @Override
    public Edits prepare(ReportScanner.Staged staged, Segment segment, boolean onlyAdding) {
        ReportSql sql = reports.apply(staged.request().report());
        Table report = sql.report().table();
        Node node = replicas.node(staged.request().replica());
        EditPlan plan = EditPlan.of(sql, staged, segment, onlyAdding);
        String id = session.access().newId();

        TableName backup = scratch.createBackup(report, node.name(), "(" + new Backups(sql).columns() + ")");
        write(node, plan.backUpRows(backup) + " AND " + node.guard("(SELECT count() FROM " + backup.sql() + ") > 0"));
        Row size = read(node, """
                SELECT (SELECT count() FROM %s) AS added, sum(rows) AS stored, sum(data_uncompressed_bytes) AS bytes
                FROM system.parts WHERE active AND %s HAVING %s""".formatted(plan.additions(backup), Replicas.is("table", backup), node.guard()))
                .get(0);

        List<Scope> everywhere = new ArrayList<>();
        Set<String> partitions = new TreeSet<>();
        TableName additions = null;
        if (size.number("added") > 0) {
            additions = scratch.createAdditions(report, node.name());
            new RowCopy(session, sql, node).into(additions, plan.additions(backup));
            write(node, plan.markAddedKeys(backup) + " AND " + node.guard());
            read(node, "SELECT DISTINCT _partition_id AS id FROM " + additions.sql() + " WHERE " + node.guard())
                    .forEach(row -> partitions.add(row.text("id")));
            if (report.isReplicated() && scratch.store().inReplicatedDatabase()) {
                everywhere.add(Scope.whole(additions));
            }
        }
        List<Mutation> mutations = List.of();
        if (size.number("stored") > 0) {
            DerivedData.requireSettable(session, report, plan.columns());
            EditsTable edits = editsTables.of(sql.report());
            int chunks = (int) (1
                    + (size.number("stored") * BYTES_PER_EDIT + size.number("bytes") * COPIES_OF_A_ROW)
                            / session.access().limits().maxMemory());
            IntStream.range(0, chunks)
                    .forEach(chunk -> write(
                            node, plan.insertEdits(edits.name(), id, backup, chunk, chunks) + " AND " + node.guard()));
            List<Row> groups = read(node, edits.groups(id, new RowIdentity(sql.report())) + " AND " + node.guard());
            groups.forEach(group -> partitions.add(group.text("partition")));
            groups.stream().limit(1).forEach(group -> everywhere.add(Scope.of(edits.name(), group.text("stored_in"))));
            mutations = Mutation.all(plan, edits.name(), id, groups);
        }
        requireStagedRows(staged, segment, node);
        prepared.put(id, mutations);
        return new Edits(
                id,
                report.name(),
                node.name(),
                everywhere,
                backup,
                mutations.stream().map(Mutation::step).toList(),
                additions,
                sql.report().engine() instanceof ReportEngine.Replacing,
                partitions);
    }

    /** Edits from a staging table that a crash has emptied would change too little, and what is left would pass for another writer's. */
    private void requireStagedRows(ReportScanner.Staged staged, Segment segment, Node node) {
        Comparison found = staged.comparison(segment);
        String anyRow = "SELECT pass FROM %s WHERE pass IN %s AND %s LIMIT 1"
                .formatted(staged.table().sql(), staged.passes(), node.guard());
        if (found.differs() && read(node, anyRow).isEmpty()) {
            throw new AttemptAbortedException("the staging table lost its rows");
        }
    }

    private void write(Node node, String insert) {
        session.scan(node, session.access().inSmallBlocks(Query.of(insert)), "preparing a repair");
    }

    private List<Row> read(Node node, String select) {
        return session.scan(node, Query.of(select), "preparing a repair");
    }

    @Override
    public WriteResult start(Edits edits, Step step, Set<String> missed) {
        Mutation mutation = mutation(edits, step);
        return send(
                edits,
                StateStore.ddl(mutation.sql(missed))
                        .setting("allow_nondeterministic_mutations", "1")
                        .setting("mutations_sync", "0"),
                () -> !(running.progress(edits.report(), mutation) instanceof Progress.Absent));
    }

    @Override
    public Progress progress(Edits edits, Step step) {
        Progress progress = running.progress(edits.report(), mutation(edits, step));
        // Without its edits, which another run may have dropped, a mutation is done and has changed nothing.
        return progress instanceof Progress.Done && !editsTables.has(edits.report(), edits.id())
                ? new Progress.Absent()
                : progress;
    }

    private Mutation mutation(Edits edits, Step step) {
        return Objects.requireNonNull(prepared.get(edits.id())).get(step.number());
    }

    @Override
    public WriteResult add(Edits edits, String partition) {
        TableName additions = Objects.requireNonNull(edits.additions());
        String id = " PARTITION ID " + Sql.literal(partition);
        Query left = Query.of("SELECT name FROM system.parts WHERE active AND rows > 0 AND "
                + SystemParts.in(Scope.of(additions, partition)));
        return send(
                edits,
                StateStore.ddl(
                        isReplicated(edits)
                                ? "ALTER TABLE " + edits.report().sql() + " ATTACH" + id + " FROM " + additions.sql()
                                : "ALTER TABLE " + additions.sql() + " MOVE" + id + " TO TABLE "
                                        + edits.report().sql()),
                () -> replicas.askAll(left).values().stream().allMatch(List::isEmpty));
    }

    /**
     * An ALTER takes no guard. With replication, a node that must not run it lacks the scratch table, and refuses. Without, another
     * shard may have an empty namesake and do nothing, so the statement is repeated until its effect shows.
     */
    private WriteResult send(Edits edits, Query statement, BooleanSupplier arrived) {
        Topology topology = replicas.topology();
        return ClickHousePartitionWriter.resultOf(() -> {
            if (isReplicated(edits) || topology.isOneServer() || topology.sharesStatements()) {
                session.on(replicas.node(edits.replica()), statement);
            } else if (!session.sendUntil(statement, arrived)) {
                throw new AttemptAbortedException("replica " + edits.replica() + " was out of reach");
            }
        });
    }

    private boolean isReplicated(Edits edits) {
        return reports.apply(edits.report()).report().table().isReplicated();
    }

    @Override
    public void cancel(TableName report, String id) {
        running.kill(report, id);
        editsTables.drop(report, id);
    }

    @Override
    public boolean isMutating(TableName report, String id) {
        return running.isRunning(report, id) || editsTables.has(report, id);
    }

    @Override
    public Map<TableName, Set<String>> leftovers() {
        List<TableName> edited = editsTables.reportsWithOne(reportNames);
        Map<TableName, Set<String>> ids = new HashMap<>(running.unfinished(edited));
        editsTables
                .stored(edited)
                .forEach(left -> ids.computeIfAbsent(left.report(), any -> new HashSet<>())
                        .add(left.id()));
        return ids;
    }
}
