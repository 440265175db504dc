package dev.dayclose.core.state;

import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ShardQueries;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes the state read the same on every shard of a cluster. Outside a Replicated database, all nodes are replicas of
 * one table under one Keeper path. A Replicated database refuses a path that is the same for all its shards, so there
 * each shard has a copy, and every write goes to each.
 *
 * <p>A user who may not read system.clusters is taken to have one shard, as in release 0.1.0. Whoever accepts a
 * Distributed table must require that grant.
 */
final class StateShards {
    private final Statements server;
    private final TableName detail;
    private final String database;
    private volatile @Nullable List<ShardQueries> copies;

    StateShards(Statements server, TableName detail, String database) {
        this.server = server;
        this.detail = detail;
        this.database = database;
    }

    /** The shards of a Replicated state database; empty unless it has several. */
    List<ShardQueries> copies(BooleanSupplier inReplicatedDatabase) {
        List<ShardQueries> known = copies;
        if (known == null) {
            known = inReplicatedDatabase.getAsBoolean() ? findCopies() : List.of();
            copies = known;
        }
        return known;
    }

    private List<ShardQueries> findCopies() {
        List<Distribution.Shard> own = ifGranted(() -> Distribution.shardsOf(server, database));
        if (own.size() < 2) {
            return List.of();
        }
        // The rows' own cluster is known to have a working login, which that of the database may lack.
        Optional<Distribution> rows = sharded().filter(found -> found.shards().size() >= own.size());
        String cluster = rows.map(Distribution::cluster).orElse(database);
        return rows.map(Distribution::shards).orElse(own).stream()
                .map(shard -> new ShardQueries(server, cluster, shard.number()))
                .toList();
    }

    /** For other databases: the one Keeper path of a state table; empty unless the detail table has several shards. */
    Optional<String> commonPath(String name) {
        return sharded().map(rows -> existingPrefix(rows, name).orElseGet(() -> newPrefix(rows)) + name);
    }

    /** That of this table wherever it exists, as where release 0.1.0 made it on one shard, or else of another of ours. */
    private Optional<String> existingPrefix(Distribution rows, String name) {
        return server
                .query(Query.of("""
                        SELECT left(zookeeper_path, -length(table)) AS prefix
                        FROM clusterAllReplicas(%s, system.replicas)
                        WHERE database = {database:String} AND startsWith(table, 'dayclose_')
                          AND endsWith(zookeeper_path, concat('_', hex(sipHash64({database:String})), '_', table))
                        ORDER BY table = {table:String} DESC, prefix LIMIT 1""".formatted(Sql.literal(rows.cluster())))
                        .bind(new TableName(database, name))
                        .setting("skip_unavailable_shards", "1"))
                .stream()
                .map(row -> row.text("prefix"))
                .findFirst();
    }

    /** Beside the first shard's detail table, so that every node finds the same one and no other cluster does. */
    private String newPrefix(Distribution rows) {
        return rows.on(server, rows.shards().get(0))
                .one(Query.of("""
                        SELECT concat(if(max(replica.zookeeper_path) != '', max(replica.zookeeper_path),
                                         concat('/clickhouse/dayclose/', toString(any(detail.uuid)))),
                                      '_', hex(sipHash64({state:String})), '_') AS prefix
                        FROM (SELECT name, uuid FROM system.tables
                              WHERE database = {database:String} AND name = {table:String}) AS detail
                        LEFT JOIN (SELECT table, zookeeper_path FROM system.replicas
                                   WHERE database = {database:String} AND table = {table:String}) AS replica
                        ON detail.name = replica.table""").bind(detail).bind("state", database).setting("join_use_nulls", "0"))
                .text("prefix");
    }

    private Optional<Distribution> sharded() {
        return ifGranted(() -> Distribution.over(server.remembering(), detail)).stream()
                .filter(found -> found.shards().size() > 1)
                .max(Comparator.comparing(Distribution::includesAnsweringNode)
                        .thenComparing(found -> found.shards().size()));
    }

    private static <T> List<T> ifGranted(Supplier<List<T>> question) {
        return ClickHouseException.unlessRefused(ClickHouseException.ACCESS_DENIED, question)
                .orElse(List.of());
    }
}
