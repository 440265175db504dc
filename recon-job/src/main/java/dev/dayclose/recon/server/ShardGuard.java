package dev.dayclose.recon.server;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Confines one statement to one node where a Replicated database runs it on every shard. The node that takes the
 * statement runs it first, and a failure there cancels it. A failure anywhere else would block that node's DDL queue,
 * so there the statement must do nothing instead.
 */
public record ShardGuard(Node node, String queryId) {
    public static ShardGuard of(JobClient session, Node node) {
        return new ShardGuard(node, session.newQueryId());
    }

    /**
     * Fails if only some of the tables are in a Replicated database with several shards. A statement would then run on shards
     * that lack its scratch table, or without this guard, and block their DDL queues.
     */
    public static void requireOneDatabase(
            JobClient session, TableName detail, List<TableName> reports, String stateDatabase) {
        Set<String> databases = new TreeSet<>(List.of(stateDatabase));
        databases.add(detail.database());
        reports.forEach(report -> databases.add(report.database()));
        if (databases.size() == 1) {
            return;
        }
        Query sharded = Query.of("""
            SELECT DISTINCT cluster FROM system.clusters
            WHERE shard_num > 1 AND cluster IN (SELECT name FROM system.databases WHERE engine = 'Replicated' AND name IN {names:Array(String)})""");
        session.query(sharded.bind("names", List.copyOf(databases))).stream()
                .findFirst()
                .ifPresent(row -> {
                    throw new ConfigurationException("Database " + Sql.display(row.text("cluster"))
                            + " runs each ALTER on all its shards. A repair of " + detail
                            + " is then safe only if the table, its reports and --state-database are all in that database, but they are in "
                            + Sql.display(databases)
                            + ". Nothing was changed. Move them, or pass --skip-report or --dry-run.");
                });
    }

    /** True on the node if it took the statement, and false on all that did not take it. On the one that did, it throws as {@link Node#guard(String)} does. */
    public String condition(String changed) {
        String tookIt = "(SELECT count() FROM system.processes WHERE query_id = " + Sql.literal(queryId) + ") > 0";
        return "(SELECT throwIf(%1$s AND NOT (%2$s), '%3$s') + throwIf(%1$s AND (%2$s) AND (%4$s), '%5$s') + (%1$s)) = 1"
                .formatted(tookIt, node.isHere(), Node.ELSEWHERE, changed, Node.CHANGED);
    }

    /** The statement under the id that the condition looks for. */
    public Query identify(Query statement) {
        return statement.setting("query_id", queryId);
    }
}
