package dev.dayclose.recon.server;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What system.clusters shows.
 *
 * @param members a row for each node of each cluster
 */
record KnownClusters(List<Row> members) {
    static KnownClusters read(Statements server, TableName detail) {
        return new KnownClusters(
                server.query(Query.of("""
                SELECT cluster, shard_num, host_name, port, is_local, %s AS here,
                       cluster = {database:String} AND cluster IN (SELECT name FROM system.databases WHERE engine = 'Replicated') AS of_database
                FROM system.clusters""".formatted(Distribution.IS_LOCAL)).bind(detail)));
    }

    List<String> names() {
        return members.stream().map(row -> row.text("cluster")).distinct().toList();
    }

    /** The cluster that the detail table's database is, if that is Replicated. */
    Optional<String> ofDatabase() {
        return members.stream()
                .filter(row -> row.flag("of_database"))
                .map(row -> row.text("cluster"))
                .findFirst();
    }

    List<Row> nodes(String cluster) {
        return members.stream()
                .filter(row -> row.text("cluster").equals(cluster))
                .toList();
    }

    /** Each shard's hosts. */
    Map<Long, List<String>> shards(String cluster) {
        return nodes(cluster).stream()
                .collect(groupingBy(
                        row -> row.number("shard_num"),
                        TreeMap::new,
                        Collectors.mapping(row -> row.text("host_name"), Collectors.toList())));
    }

    Set<String> addresses(String cluster) {
        return nodes(cluster).stream()
                .map(row -> row.text("host_name") + ":" + row.text("port"))
                .collect(toSet());
    }

    boolean includesThisNode(String cluster) {
        return nodes(cluster).stream().anyMatch(row -> row.flag("here"));
    }

    /** Those that may list a table's replicas, the likeliest first: that of its database, then those that this node belongs to. */
    List<String> forReplicas(String database, int replicas) {
        return names().stream()
                .filter(name -> nodes(name).size() > 1
                        && (name.equals(database) || nodes(name).stream().anyMatch(row -> row.flag("is_local"))))
                .sorted(Comparator.comparing((String name) -> !name.equals(database))
                        .thenComparing(name -> nodes(name).size() < replicas)
                        .thenComparing(name -> shards(name).size())
                        .thenComparing(name -> nodes(name).size())
                        .thenComparing(Comparator.naturalOrder()))
                .toList();
    }
}
