package dev.dayclose.recon.server;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.TableName;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The replicas of a detail table, and how to ask all of them through one URL.
 *
 * @param cluster the cluster for {@code clusterAllReplicas}; empty unless the route is {@link Route#CLUSTER}
 * @param tables the detail table, then the others that must be writable on every replica
 * @param whyNoRepair empty unless a repair could not be verified
 * @param shard which nodes of the cluster are meant; null if the table has one shard
 */
public record Topology(
        Route route,
        String cluster,
        List<String> replicas,
        List<TableName> tables,
        String whyNoRepair,
        @Nullable ShardNodes shard,
        LastingTables lasting,
        Positions positions)
        implements Serializable {

    /** How a question reaches the replicas. */
    public enum Route {
        /** The table is not replicated, or all nodes read the same shared storage. */
        LOCAL,
        CLUSTER,
        /** New connections until the URL's addresses or a load balancer have led to each. */
        POLL,
        /** Only one replica of several is in reach. That is enough to look, but not to rebuild. */
        ONE_OF_MANY
    }

    public Topology(Route route, String cluster, List<String> replicas, List<TableName> tables) {
        this(route, cluster, replicas, tables, "", null);
    }

    Topology(
            Route route,
            String cluster,
            List<String> replicas,
            List<TableName> tables,
            String whyNoRepair,
            @Nullable ShardNodes shard) {
        this(route, cluster, replicas, tables, whyNoRepair, shard, new LastingTables(), new Positions());
    }

    static Topology oneServer(List<TableName> tables, String whyNoRepair) {
        return new Topology(Route.LOCAL, "", List.of("local"), tables, whyNoRepair, null);
    }

    /** Whether every statement reaches the same node. */
    public boolean isOneServer() {
        return route == Route.LOCAL;
    }

    /** Whether an ALTER or DELETE also runs on other shards, and so needs a {@link ShardGuard}. */
    public boolean sharesStatements() {
        return shard != null && shard.sharesStatements();
    }

    /** Fails unless a repair can be verified on every replica. */
    public void requireRepairable() {
        if (!whyNoRepair.isEmpty()) {
            throw new ConfigurationException(whyNoRepair);
        }
    }
}
