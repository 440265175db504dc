package dev.dayclose.core.check;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Checks a Distributed table: its sharding key, and the local table on one replica of every shard. */
final class ShardCheck {
    private final Statements server;
    private final Catalog catalog;
    private final Table table;
    private final String user;

    /** The checks of a MergeTree table, on the node that {@code server} leads to. */
    interface OfLocalTable {
        List<Finding> run(Statements server, Catalog catalog, Table table);
    }

    ShardCheck(Statements server, Catalog catalog, Table table, String user) {
        this.server = server;
        this.catalog = catalog;
        this.table = table;
        this.user = Sql.display(user);
    }

    /** Runs {@code local} on every shard. {@code further} is run only if the shards can be read and have a fitting table. */
    List<Finding> run(OfLocalTable local, Function<Distribution, List<Finding>> further) {
        try {
            Distribution rows = Distribution.of(server, table).orElseThrow();
            if (rows.shards().isEmpty()) {
                return List.of(Finding.violation(
                        Code.TABLE_ENGINE,
                        table.name() + " writes to the cluster " + rows.cluster()
                                + ", which this server does not know. Add it to remote_servers."));
            }
            List<Finding> findings = new ArrayList<>(onEveryShard(rows, local));
            if (findings.stream().anyMatch(found -> found.check() == Code.TABLE_ENGINE)) {
                return findings;
            }
            if (rows.shards().size() > 1) {
                shardingKey(rows).ifPresent(findings::add);
            }
            catalog.viewsOn(table.name())
                    .forEach(view -> findings.add(Finding.violation(
                            Code.REPORT_ENGINE,
                            "The view " + view.name() + " reads the Distributed table " + table.name()
                                    + ", so it runs on whichever node takes the insert, and a retry through another node can be counted twice. Make it read "
                                    + rows.local() + ".")));
            findings.addAll(further.apply(rows));
            return findings;
        } catch (ConfigurationException e) {
            return List.of(Finding.unverified(Code.SHARDS_HIDDEN, String.valueOf(e.getMessage())));
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            String fix = e.code() == ClickHouseException.ACCESS_DENIED
                    ? "Run: GRANT SELECT ON system.clusters TO " + user
                            + "; GRANT REMOTE, CREATE TEMPORARY TABLE ON *.* TO " + user
                    : e.getMessage();
            return List.of(Finding.unverified(
                    Code.SHARDS_HIDDEN,
                    "The shards behind " + table.name() + " cannot be read, so any of them may count a retry twice. "
                            + fix));
        }
    }

    /** What all shards have in common is said once, and the rest with its shard. */
    private List<Finding> onEveryShard(Distribution rows, OfLocalTable local) {
        Map<Finding, List<String>> shardsOf = new LinkedHashMap<>();
        for (Distribution.Shard shard : rows.shards()) {
            onShard(rows, shard, local).stream()
                    .distinct()
                    .forEach(found -> shardsOf.computeIfAbsent(found, first -> new ArrayList<>())
                            .add(Integer.toString(shard.number())));
        }
        List<Finding> findings = new ArrayList<>();
        shardsOf.forEach((found, shards) -> findings.add(
                shards.size() == rows.shards().size()
                        ? found
                        : new Finding(
                                found.check(),
                                found.severity(),
                                "On shard " + String.join(", ", shards) + ": " + found.detail())));
        return findings;
    }

    private List<Finding> onShard(Distribution rows, Distribution.Shard shard, OfLocalTable check) {
        Statements node = rows.on(server, shard);
        Catalog tables = Catalog.read(node);
        Table local = tables.table(rows.local()).orElse(null);
        if (local == null) {
            return List.of(Finding.violation(
                    Code.TABLE_ENGINE,
                    "The local table " + rows.local()
                            + " does not exist, or may not be seen. Create it on every node of the cluster "
                            + rows.cluster() + "."));
        }
        Optional<Finding> engine = TableCheck.engine(local);
        if (engine.isPresent()) {
            return List.of(engine.get());
        }
        if (shard.replicas() > 1 && shard.internalReplication() && !local.isOnEveryReplica()) {
            return List.of(Finding.violation(
                    Code.TABLE_ENGINE,
                    local.name() + " is a " + local.engine() + " table, but the cluster " + rows.cluster()
                            + " sends an insert to any one of several replicas. A retry that reaches another is stored twice. Make it a Replicated"
                            + local.engine() + " table."));
        }
        return check.run(node, tables, local);
    }

    private Optional<Finding> shardingKey(Distribution rows) {
        if (rows.shardingKey().isEmpty()) {
            return Optional.of(
                    Finding.violation(
                            Code.SHARDING_KEY,
                            table.name() + " has " + rows.shards().size()
                                    + " shards but no sharding key, so an insert fails or goes to a random shard. Create it again with a key such as cityHash64(id)."));
        }
        return rows.firstVolatileFunction(server, table, column -> true)
                .map(
                        function -> Finding.violation(
                                Code.SHARDING_KEY,
                                "The sharding key of " + table.name() + ", " + rows.shardingKey() + ", depends on "
                                        + function
                                        + "(), so a retry sends its rows to other shards. Some are stored twice, and with a token others are lost. Create it again with a key that follows from the row, such as cityHash64(id)."))
                .or(
                        () -> rows.firstVolatileFunction(server, table, column -> false)
                                .map(
                                        function -> Finding.warning(
                                                Code.SHARDING_KEY,
                                                "The sharding key of " + table.name() + ", " + rows.shardingKey()
                                                        + ", reads a column whose default depends on " + function
                                                        + "(). Every insert must give that column, or its retry goes to other shards.")));
    }
}
