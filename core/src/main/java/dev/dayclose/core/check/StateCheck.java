package dev.dayclose.core.check;

import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.commit.CommitLog;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.state.StateTable;
import dev.dayclose.core.watermark.WatermarkStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Checks, without changing anything, that this user can publish write watermarks. */
final class StateCheck {
    private StateCheck() {}

    static List<Finding> run(Statements server, Subject subject) {
        StateStore store = new StateStore(server, subject.table(), subject.stateDatabase());
        String user = Sql.display(subject.endpoint().user());
        List<String> grants = new ArrayList<>();
        try {
            for (StateTable table : WatermarkStore.TABLES) {
                boolean exists = store.exists(table);
                for (String privilege :
                        exists ? List.of("SELECT", "INSERT") : List.of("SELECT", "INSERT", "CREATE TABLE")) {
                    if (!server.isGranted(
                            privilege + " ON " + store.nameOf(table).sql())) {
                        grants.add("GRANT " + privilege + " ON " + store.nameOf(table) + " TO " + user);
                    }
                }
            }
            if (grants.isEmpty()) {
                store.inReplicatedDatabase();
                return List.of();
            }
            return List.of(refusal("user " + user + " lacks grants. Run: " + String.join("; ", grants)));
        } catch (ConfigurationException e) {
            return List.of(refusal(String.valueOf(e.getMessage())));
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            return List.of(Finding.unverified(
                    Code.STATE_ACCESS, "Whether write watermarks can be published is unknown: " + e.getMessage()));
        }
    }

    private static Finding refusal(String why) {
        return Finding.violation(
                Code.STATE_ACCESS, "Write watermarks cannot be published, so no day would close: " + why);
    }

    /** Every node of the cluster must read the same write watermarks and the same commit log. */
    static List<Finding> acrossShards(Statements server, Subject subject, Distribution rows) {
        if (rows.shards().size() < 2) {
            return List.of();
        }
        String database = subject.stateDatabase();
        boolean replicated = server.one(Query.of(
                                "SELECT count() AS found FROM system.databases WHERE name = {database:String} AND engine = 'Replicated'")
                        .bind("database", database))
                .flag("found");
        if (replicated) {
            return nodes(Distribution.shardsOf(server, database)) >= nodes(rows.shards())
                    ? List.of()
                    : List.of(split("the Replicated database " + Sql.display(database)
                            + " is not on every node of the cluster " + rows.cluster()));
        }
        Query stored = Query.of("""
                SELECT name, engine, zookeeper_path
                FROM (SELECT name, engine FROM system.tables
                      WHERE database = {database:String} AND name IN {names:Array(String)}) AS tables
                LEFT JOIN (SELECT table, zookeeper_path FROM system.replicas WHERE database = {database:String}) AS replicas
                ON tables.name = replicas.table""")
                .bind("database", database)
                .bind(
                        "names",
                        Stream.concat(WatermarkStore.TABLES.stream(), CommitLog.TABLES.stream())
                                .map(StateTable::name)
                                .toList());
        Map<String, String> paths = new HashMap<>();
        for (Distribution.Shard shard : rows.shards()) {
            for (Row table : rows.on(server, shard).query(stored)) {
                String path = table.text("zookeeper_path");
                boolean common = !path.isEmpty()
                        && paths.computeIfAbsent(table.text("name"), name -> path)
                                .equals(path);
                if (!common && !table.text("engine").startsWith("Shared")) {
                    return List.of(split(
                            "shard " + shard.number() + " has its own " + new TableName(database, table.text("name"))));
                }
            }
        }
        return List.of();
    }

    private static int nodes(List<Distribution.Shard> shards) {
        return shards.stream().mapToInt(Distribution.Shard::replicas).sum();
    }

    private static Finding split(String why) {
        return Finding.violation(
                Code.STATE_SPLIT,
                "Write watermarks and commits would differ with the node that answers, because " + why
                        + ". Create an Atomic database on every node, and name it as the state database.");
    }
}
