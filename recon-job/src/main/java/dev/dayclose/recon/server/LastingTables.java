package dev.dayclose.recon.server;

import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import java.io.Serializable;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Which replicas have the tables that nobody drops: the state tables and the server's logs. Once all replicas are seen to have one,
 * no part of the command asks again.
 */
public final class LastingTables implements Serializable {
    private static final long serialVersionUID = 1;

    private final Map<TableName, Map<String, String>> everywhere = new ConcurrentHashMap<>();

    /** For each of these tables of one database, the answering replicas that have it, with its comment there. */
    Map<TableName, Map<String, String>> holders(Replicas replicas, List<TableName> tables) {
        Map<TableName, Map<String, String>> found = new HashMap<>(everywhere);
        if (!found.keySet().containsAll(tables)) {
            found = list(replicas, tables.get(0).database());
            found.forEach((table, holders) -> {
                if (holders.keySet().containsAll(replicas.topology().replicas())) {
                    everywhere.put(table, holders);
                }
            });
        }
        return found;
    }

    /** The comments of a table that all replicas were seen to have; empty for any other. It sends nothing. */
    public Collection<String> knownComments(TableName table) {
        return everywhere.getOrDefault(table, Map.of()).values();
    }

    /** A server can lose its logs in a restart. */
    void forget(TableName table) {
        everywhere.remove(table);
    }

    private static Map<TableName, Map<String, String>> list(Replicas replicas, String database) {
        Map<TableName, Map<String, String>> found = new HashMap<>();
        replicas.askAvailable(Query.of("SELECT database, name, comment FROM system.tables WHERE database = "
                        + Sql.literal(database)
                        + " AND (startsWith(name, 'dayclose_') OR name IN ('query_log', 'part_log'))"))
                .forEach((replica, rows) ->
                        rows.forEach(row -> found.computeIfAbsent(row.table("name"), any -> new HashMap<>())
                                .put(replica, row.text("comment"))));
        return found;
    }
}
