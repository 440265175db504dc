package dev.dayclose.internal.delivery;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.check.HostCheck;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Where an insert into a table ends up, as the server described it at one time.
 *
 * @param distribution null unless the table is Distributed
 * @param replicated the replicated ones among the table that stores the rows and its reports
 * @param identity a digest of all that goes into a block's id besides the token, and of the tables that remember the ids
 */
record Destination(
        @Nullable Distribution distribution, List<TableName> replicated, boolean hasSecondReplica, String identity) {
    static Destination read(Statements server, TableName name) {
        Catalog catalog = Catalog.read(server);
        Table named = catalog.require(name);
        Distribution distribution = Distribution.of(server, named).orElse(null);
        List<Statements> shards = shards(server, distribution);
        Set<TableName> replicated = new HashSet<>();
        List<Object> facts = new ArrayList<>();
        for (Statements shard : shards) {
            Cascade cascade =
                    new Cascade(distribution == null ? catalog : Catalog.read(shard), Distribution.localTable(named));
            facts.add(shard.one(Query.of("SELECT version() AS version")).text("version"));
            cascade.views().forEach(view -> facts.add(view.name()));
            for (Table table : cascade.tables()) {
                facts.add(HostCheck.storageOf(shard, table.name()));
                if (table.isReplicated()) {
                    replicated.add(table.name());
                }
            }
        }
        List<TableName> tables = List.copyOf(replicated);
        return new Destination(
                distribution,
                tables,
                shards.stream().anyMatch(shard -> new Replicas(shard, tables).areSeveral()),
                digest(facts));
    }

    /** Those of each shard. */
    List<Replicas> replicas(Statements server) {
        return shards(server, distribution).stream()
                .map(shard -> new Replicas(shard, replicated))
                .toList();
    }

    private static List<Statements> shards(Statements server, @Nullable Distribution rows) {
        return rows == null
                ? List.of(server)
                : rows.shards().stream().map(shard -> rows.on(server, shard)).toList();
    }

    /** A digest of what now decides each row's shard, on the node that answers. */
    String routing(Statements server) {
        return distribution == null
                ? ""
                : digest(List.of(
                        definitions(server, distribution, UnaryOperator.identity()),
                        Distribution.shardsOf(server, distribution.cluster()).stream()
                                .map(Distribution.Shard::weight)
                                .toList()));
    }

    /** False while a new definition of the Distributed table has reached only some nodes. */
    boolean nodesAgree(Statements server) {
        return distribution == null
                || definitions(
                                        server,
                                        distribution,
                                        query -> "SELECT * FROM clusterAllReplicas("
                                                + Sql.literal(distribution.cluster()) + ", view(" + query + "))")
                                .size()
                        < 2;
    }

    private static Set<String> definitions(Statements server, Distribution rows, UnaryOperator<String> onNodes) {
        String onOneNode =
                "SELECT engine_full FROM system.tables WHERE database = {database:String} AND name = {table:String} AND engine_full != ''";
        return server
                .query(Query.of(onOneNode).rewrite(onNodes).bind(rows.table()).setting("skip_unavailable_shards", "1"))
                .stream()
                .map(row -> Tokens.of(row.text("engine_full")).until("SETTINGS").sql())
                .collect(toSet());
    }

    static String digest(Object facts) {
        return UUID.nameUUIDFromBytes(facts.toString().getBytes(StandardCharsets.UTF_8))
                .toString();
    }
}
