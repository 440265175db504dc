package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Part;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.ReplicaSet;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.SystemParts;
import dev.dayclose.recon.server.Topology;
import dev.dayclose.recon.server.WritesInFlight;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads parts and running statements from the system tables of every replica. */
record ClickHouseReplicaSet(JobClient session, Replicas replicas, Set<TableName> written) implements ReplicaSet {
    @Override
    public List<String> names() {
        return replicas.topology().replicas();
    }

    @Override
    public String answering() {
        return replicas.answering().name();
    }

    @Override
    public void ping() {
        session.execute(Query.of("SELECT 1"));
    }

    @Override
    public PartsSnapshot parts(List<Scope> scopes) {
        return snapshot(scopes, replicas.askAllWritable(query(scopes)));
    }

    @Override
    public PartsSnapshot availableParts(List<Scope> scopes) {
        return snapshot(scopes, replicas.askAvailable(query(scopes)));
    }

    @Override
    public Set<String> writesInFlight() {
        return WritesInFlight.list(replicas, written);
    }

    private static Query query(List<Scope> scopes) {
        return Query.of("""
                SELECT database, table, name, %s AS base_partition, min_block_number, max_block_number, data_version,
                       rows, hash_of_all_files, toInt64(modification_time) * 1000 AS modified,
                       toInt64(delete_ttl_info_min) * 1000 AS expires
                FROM system.parts WHERE active AND rows > 0 AND %s AND (%s)""".formatted(
                        SystemParts.PARTITION,
                        among(scopes),
                        scopes.stream().map(SystemParts::in).collect(joining(") OR (", "(", ")"))));
    }

    private static String among(List<Scope> scopes) {
        return Replicas.isAmong(
                "table", scopes.stream().map(Scope::table).distinct().toList());
    }

    private PartsSnapshot snapshot(List<Scope> scopes, Map<String, List<Row>> answers) {
        Map<String, List<Row>> all = new TreeMap<>(answers);
        if (replicas.topology().route() == Topology.Route.ONE_OF_MANY) {
            Query awaited = Query.of("""
                    SELECT database, table, new_part_name AS name,
                           extract(new_part_name, '^(?:patch-[0-9a-f]+-)?([^_]+)') AS base_partition,
                           -1 AS min_block_number, -1 AS max_block_number, -1 AS data_version, 1 AS rows,
                           name AS hash_of_all_files, 0 AS modified, 0 AS expires
                    FROM system.replication_queue WHERE type != 'MERGE_PARTS' AND name != '' AND %s""".formatted(among(scopes)));
            all.put(
                    PartsSnapshot.UNREACHED_REPLICAS,
                    Stream.concat(answers.values().stream(), replicas.askAvailable(awaited).values().stream())
                            .flatMap(List::stream)
                            .toList());
        }
        PartsSnapshot snapshot = new PartsSnapshot(all.keySet());
        all.forEach((replica, rows) -> rows.forEach(row -> snapshot.add(
                replica,
                row.table("table"),
                new Part(
                        row.text("name"),
                        row.text("base_partition"),
                        row.number("min_block_number"),
                        row.number("max_block_number"),
                        row.number("data_version"),
                        row.number("rows"),
                        row.text("hash_of_all_files"),
                        row.instant("modified"),
                        row.instant("expires")))));
        return snapshot;
    }
}
