package dev.dayclose.recon.server;

import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.reason.Reason;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * The shards of a detail table, and a way to each. A table on one server is a cluster of one shard with one replica.
 *
 * @param allNodes every node that answered, whatever its shard, through the URL that the user gave
 * @param reachable not empty, in order of number
 * @param outOfReach why each further shard cannot be worked on
 * @param distributions the Distributed tables that spread the detail table over several shards
 */
public record Cluster(
        Nodes allNodes, List<Nodes> reachable, Map<Integer, Reason> outOfReach, List<Distribution> distributions)
        implements Serializable {

    /** Some nodes, and an access whose URL leads to them. */
    public record Nodes(Access access, Topology topology) implements Serializable {

        /** From 1. */
        public int shardNumber() {
            return topology.shard() == null ? 1 : topology.shard().number();
        }
    }

    static Cluster ofOneShard(Access access, Topology replicas) {
        Nodes all = new Nodes(access, replicas);
        return new Cluster(all, List.of(all), Map.of(), List.of());
    }

    /** Why each further shard cannot be worked on, with its number. */
    public List<Reason> missingShards() {
        return outOfReach.entrySet().stream()
                .<Reason>map(shard -> new Reason.OnShard(shard.getKey(), shard.getValue()))
                .toList();
    }

    public boolean isSharded() {
        return allNodes.topology.shard() != null;
    }

    /** Its name in system.clusters; empty if the replicas are asked in another way. */
    public String name() {
        return allNodes.topology.cluster();
    }

    /** A FROM clause with the rows that one replica of each shard gives for a SELECT. */
    public static String onEachShard(String cluster, String select) {
        return "cluster(" + Sql.literal(cluster) + ", view(" + select + "))";
    }
}
