package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.Topology;
import dev.dayclose.recon.update.EditsTable;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Puts each report's {@link EditsTable} on every replica, and finds and drops the edits in them. */
final class EditsTables {
    private final JobClient session;
    private final Replicas replicas;
    private final ClickHouseScratch scratch;
    private final Set<EditsTable> present = new HashSet<>();

    /** The edits of one repair. */
    record Stored(TableName report, TableName table, String id) {}

    EditsTables(JobClient session, Replicas replicas, ClickHouseScratch scratch) {
        this.session = session;
        this.replicas = replicas;
        this.scratch = scratch;
    }

    /** Fails with {@link BlockedException} if a replica lacks the table and no URL leads to it. */
    EditsTable of(Report report) {
        Topology topology = replicas.topology();
        EditsTable table = EditsTable.of(
                report,
                scratch.database(),
                topology.shard() == null || topology.sharesStatements()
                        ? ""
                        : "shard " + topology.shard().number());
        if (!present.contains(table) && !replicas.lacking(table.name()).isEmpty()) {
            Query create = StateStore.ddl(table.ddl(
                    report.table().isReplicated()
                            ? scratch.replicated("MergeTree()", report.table(), table.name(), replicas.anyReplica())
                            : "MergeTree",
                    report.name()));
            if (!session.sendUntil(create, () -> replicas.lacking(table.name()).isEmpty())
                    && !sendDirectly(create, table)) {
                throw new BlockedException(
                        ServerState.REPLICA_WITHOUT_URL,
                        table.name(),
                        String.join(", ", replicas.lacking(table.name())));
            }
        }
        present.add(table);
        return table;
    }

    /** Tries the hosts that system.clusters lists. */
    private boolean sendDirectly(Query create, EditsTable table) {
        List<String> hosts = session
                .query(Query.of("SELECT DISTINCT host_name FROM system.clusters WHERE cluster = {name:String}")
                        .bind("name", replicas.topology().cluster()))
                .stream()
                .map(row -> row.text("host_name"))
                .toList();
        List<String> addresses = hosts.isEmpty() ? List.of() : replicas.httpAddresses(hosts);
        if (addresses.isEmpty()) {
            return false;
        }
        try (JobClient direct = new JobClient(session.access().through(addresses))) {
            direct.useEveryAddress();
            return direct.sendUntil(create, () -> replicas.lacking(table.name()).isEmpty());
        } catch (ClickHouseException | ConfigurationException e) {
            return false;
        }
    }

    /** Those of the reports that have ever been updated. */
    List<TableName> reportsWithOne(List<TableName> reports) {
        List<Row> tables = ask(
                "SELECT name AS table FROM system.tables WHERE database = {database:String} AND startsWith(name, {prefix:String})");
        return reports.stream()
                .filter(report -> tables.stream().anyMatch(row -> belongs(row, report)))
                .toList();
    }

    /** What any replica that answers has for these reports. */
    Set<Stored> stored(List<TableName> reports) {
        return reports.isEmpty()
                ? Set.of()
                : ask(
                                "SELECT DISTINCT table, extract(partition, '\\\\w+') AS id FROM system.parts WHERE database = {database:String} AND startsWith(table, {prefix:String}) AND active AND rows > 0")
                        .stream()
                        .flatMap(row -> reports.stream()
                                .filter(report -> belongs(row, report))
                                .map(report -> new Stored(
                                        report, new TableName(scratch.database(), row.text("table")), row.text("id"))))
                        .collect(toSet());
    }

    boolean has(TableName report, String id) {
        return stored(List.of(report)).stream().anyMatch(edits -> edits.id.equals(id));
    }

    void drop(TableName report, String id) {
        for (Stored edits : stored(List.of(report))) {
            if (edits.id.equals(id)) {
                Query drop = session.access()
                        .tuned(
                                StateStore.ddl(
                                        "ALTER TABLE " + edits.table.sql() + " DROP PARTITION " + Sql.literal(id)),
                                "max_partition_size_to_drop",
                                0);
                session.sendUntil(
                        drop,
                        () -> replicas.topology().shard() == null
                                || !stored(List.of(report)).contains(edits));
            }
        }
    }

    private List<Row> ask(String sql) {
        return replicas.rowsOfAvailable(
                Query.of(sql).bind("database", scratch.database()).bind("prefix", EditsTable.PREFIX));
    }

    private static boolean belongs(Row table, TableName report) {
        return table.text("table").startsWith(EditsTable.prefix(report));
    }
}
