package dev.dayclose.recon.server;

import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import java.io.Serializable;
import java.util.List;

/**
 * Tells the nodes of one shard from the others of its cluster.
 *
 * @param number from 1; 0 for all nodes of the cluster
 * @param keeperPath that of the shard's detail table; empty without replication, and a node then goes by its host and port
 * @param positions the nodes' {@code _shard_num} under {@code clusterAllReplicas}; empty for all
 * @param skipsOthers whether the server can be kept from sending a query to the other nodes at all
 * @param sharesStatements whether an ALTER or DELETE that is sent to it also runs on every other shard, as in a Replicated database
 */
public record ShardNodes(
        int number, String keeperPath, List<Long> positions, boolean skipsOthers, boolean sharesStatements)
        implements Serializable {
    static final String HOST_AND_PORT = "concat(hostName(), ':', toString(tcpPort()))";
    static final ShardNodes ALL = new ShardNodes(0, "", List.of(), false, false);

    /** An aggregate over system.replicas that gives a node's name, or the empty text on a node of another replicated shard. */
    String name(String isDetail) {
        return keeperPath.isEmpty()
                ? "concat(" + HOST_AND_PORT + ", left(any(replica_name), 0))"
                : "anyIf(replica_name, " + isDetail + " AND zookeeper_path = " + Sql.literal(keeperPath) + ")";
    }

    /** The query's rows from each of these nodes, with the node's position. */
    Query onEach(String cluster, Query query) {
        if (positions.isEmpty()) {
            return onAll(cluster, query);
        }
        Query sent = skipsOthers ? sentOnlyTo(cluster, positions, query) : onAll(cluster, query);
        return sent.rewrite(text -> text + (skipsOthers ? " AND" : " WHERE") + " _shard_num IN " + positions);
    }

    private static Query onAll(String cluster, Query query) {
        return query.rewrite(text -> "SELECT _shard_num AS %s, * FROM clusterAllReplicas(%s, view(%s))"
                .formatted(Positions.COLUMN, Sql.literal(cluster), text));
    }

    /**
     * Under a condition on {@code _shard_num}, every node still gets the query. Under one on a sharding key, only the named nodes do.
     * The view returns the first of the wanted keys as a constant, so that the condition drops no row.
     */
    private static Query sentOnlyTo(String cluster, List<Long> positions, Query query) {
        List<Long> keys = positions.stream().map(position -> position - 1).toList();
        return query.rewrite(text -> """
                SELECT _shard_num AS %s, * FROM clusterAllReplicas(%s, view(SELECT toUInt32(%s) AS dayclose_node, * FROM (%s)), dayclose_node)
                WHERE dayclose_node IN %s""".formatted(Positions.COLUMN, Sql.literal(cluster), keys.get(0), text, keys))
                .setting("optimize_skip_unused_shards", "1")
                .setting("optimize_skip_unused_shards_rewrite_in", "0");
    }

    /** Tries it on one node. ClickHouse 25.5 takes no sharding key beside a view, and a profile may forbid the settings. */
    static boolean canSkipOthers(JobClient session, String cluster, long position) {
        return session.attempt(sentOnlyTo(cluster, List.of(position), Query.of("SELECT 1")))
                .filter(rows -> rows.size() == 1 && rows.get(0).number(Positions.COLUMN) == position)
                .isPresent();
    }
}
