package dev.dayclose.recon.server;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.ServerState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the shards and replicas of a detail table. Where this user cannot tell, it fails and names the grant. */
public final class ClusterDiscovery {
    private static final int CONNECTIONS_PER_NODE = 6;
    private static final String TO_ASK_NODES = "REMOTE, CREATE TEMPORARY TABLE ON *.*";

    private final JobClient session;
    private final Table detail;
    private final List<TableName> tables;
    private final KnownClusters clusters;

    private ClusterDiscovery(JobClient session, Table detail, List<TableName> tables) {
        this.session = session;
        this.detail = detail;
        this.tables = tables;
        this.clusters = granted("SELECT ON system.clusters", () -> KnownClusters.read(session, detail.name()));
    }

    /**
     * Reads only.
     *
     * @param reports the other tables that must be writable on every replica
     * @param named the table that the user named: the detail table, or a Distributed table over it
     * @param given the value of {@code --cluster}
     */
    public static Cluster find(
            JobClient session, Table detail, List<TableName> reports, TableName named, @Nullable String given) {
        List<TableName> tables =
                Stream.concat(Stream.of(detail.name()), reports.stream()).toList();
        if (detail.isShared()) {
            String why = detail.name() + " is a " + detail.engine()
                    + " table. Dayclose cannot tell when every node has seen a write to it, so a repair could erase late rows. Pass --dry-run to compare only.";
            return Cluster.ofOneShard(session.access().withSequentialReads(), Topology.oneServer(tables, why));
        }
        ClusterDiscovery discovery = new ClusterDiscovery(session, detail, tables);
        return discovery
                .severalShards(named, given)
                .orElseGet(() -> Cluster.ofOneShard(
                        session.access(),
                        detail.isReplicated()
                                ? new ReplicaDiscovery(session, discovery.clusters, tables, given).find()
                                : Topology.oneServer(tables, "")));
    }

    private Optional<Cluster> severalShards(TableName named, @Nullable String given) {
        List<String> sharded = clusters.names().stream()
                .filter(name -> clusters.shards(name).size() > 1)
                .toList();
        if (sharded.isEmpty()) {
            return Optional.empty();
        }
        List<Distribution> distributions = Distribution.over(session, detail.name()).stream()
                .filter(each -> each.shards().size() > 1)
                .toList();
        Optional<String> ofDatabase = clusters.ofDatabase().filter(sharded::contains);
        Optional<String> name = distributions.stream()
                .filter(each -> each.table().equals(named))
                .findFirst()
                .or(() -> distributions.stream()
                        .filter(each -> each.cluster().equals(given))
                        .findFirst())
                .map(Distribution::cluster)
                .or(() -> widest(distributions.stream()
                        .map(Distribution::cluster)
                        .distinct()
                        .filter(this::answersFrom)
                        .toList()))
                .or(() -> ofDatabase.map(database -> given != null && sharded.contains(given) ? given : database));
        if (name.isEmpty()) {
            if (clusters.ofDatabase().isEmpty()) {
                sharded.stream().filter(clusters::includesThisNode).forEach(this::requireOneShardIn);
            }
            return Optional.empty();
        }
        if (ofDatabase.isPresent()
                && clusters.shards(ofDatabase.get()).size()
                        > clusters.shards(name.get()).size()) {
            throw new ConfigurationException("Database " + Sql.display(ofDatabase.get())
                    + " has more shards than cluster " + name.get() + ". Put the Distributed table over all of them.");
        }
        return granted(TO_ASK_NODES, () -> cluster(name.get(), distributions, ofDatabase.isPresent()));
    }

    /** The cluster that has the nodes of all the others, as after shards were added. Fails if there is no such one. */
    private Optional<String> widest(List<String> candidates) {
        Optional<String> widest = candidates.stream()
                .filter(one -> candidates.stream()
                        .allMatch(other -> clusters.addresses(one).containsAll(clusters.addresses(other))))
                .max(Comparator.comparing(cluster -> clusters.shards(cluster).size()));
        if (widest.isEmpty() && !candidates.isEmpty()) {
            throw new ConfigurationException(
                    "Distributed tables spread " + detail.name() + " over the clusters " + String.join(", ", candidates)
                            + ", which have different nodes. Name one of those tables with --table.");
        }
        return widest;
    }

    /** Whether the answering node is in the cluster. If system.clusters does not show that, the cluster's nodes are asked. */
    private boolean answersFrom(String cluster) {
        return clusters.includesThisNode(cluster)
                || granted(TO_ASK_NODES, () -> names(ask("clusterAllReplicas", cluster)))
                        .containsAll(names(session.query(Query.of(self()))));
    }

    /** Without a Distributed table in sight, other nodes of a cluster may still hold other rows under the same name. */
    private void requireOneShardIn(String cluster) {
        long replicas = !detail.isReplicated()
                ? 1
                : session.one(Query.of("SELECT max(total_replicas) AS found FROM system.replicas WHERE "
                                + Replicas.is("table", detail.name())))
                        .number("found");
        if (clusters.nodes(cluster).size() <= replicas) {
            return;
        }
        long holders = granted(TO_ASK_NODES, () -> ask("clusterAllReplicas", cluster)).stream()
                .filter(row -> row.flag("has_table"))
                .map(ClusterDiscovery::identity)
                .distinct()
                .count();
        if (holders > 1) {
            throw new ConfigurationException(detail.name() + " has several shards in cluster " + cluster
                    + ", but this user sees no Distributed table over it. Create one, or run: GRANT SHOW ON that table TO "
                    + user());
        }
        if (ask("cluster", cluster).size() < clusters.shards(cluster).size()) {
            throw new BlockedException(ServerState.SHARD_UNKNOWN, cluster, detail.name());
        }
    }

    /** Empty if the cluster's shards are all replicas of one table. */
    private Optional<Cluster> cluster(String name, List<Distribution> distributions, boolean sharesStatements) {
        List<Row> nodes = ask("clusterAllReplicas", name);
        Map<Long, Row> answering = ask("cluster", name).stream()
                .filter(row -> row.flag("has_table"))
                .collect(toMap(row -> row.number("position"), row -> row));
        if (answering.size() == clusters.shards(name).size()
                && answering.values().stream()
                                .map(ClusterDiscovery::identity)
                                .distinct()
                                .count()
                        == 1) {
            return Optional.empty();
        }
        Set<String> behindUrl = reached(session, nodes);
        boolean skipsOthers = ShardNodes.canSkipOthers(
                session,
                name,
                nodes.stream().mapToLong(row -> row.number("position")).max().orElse(1));
        List<Cluster.Nodes> reachable = new ArrayList<>();
        Map<Integer, Reason> outOfReach = new TreeMap<>();
        clusters.shards(name).forEach((number, hosts) -> {
            Row one = answering.get(number);
            try {
                if (one == null) {
                    throw new BlockedException(ServerState.SHARD_DOWN, detail.name());
                }
                if (!detail.isReplicated() && hosts.size() > 1) {
                    throw new BlockedException(ServerState.SHARD_NOT_REPLICATED, hosts.size(), detail.name());
                }
                List<Row> own = nodes.stream()
                        .filter(row -> identity(row).equals(identity(one)))
                        .toList();
                List<String> replicas = detail.isReplicated()
                        ? Stream.concat(
                                        one.texts("replicas").stream(),
                                        own.stream().map(row -> row.text("replica")))
                                .distinct()
                                .sorted()
                                .toList()
                        : List.of(one.text("host"));
                Topology topology = new Topology(
                        Topology.Route.CLUSTER,
                        name,
                        replicas,
                        tables,
                        "",
                        new ShardNodes(
                                number.intValue(),
                                one.text("keeper_path"),
                                own.stream().map(row -> row.number("position")).toList(),
                                skipsOthers,
                                sharesStatements));
                reachable.add(new Cluster.Nodes(accessTo(topology, own, hosts, behindUrl), topology));
            } catch (BlockedException e) {
                outOfReach.put(number.intValue(), e.reason());
            }
        });
        if (reachable.isEmpty()) {
            throw new BlockedException(
                    ServerState.NO_SHARD,
                    detail.name(),
                    new Reason.OnShard(1, outOfReach.values().iterator().next()));
        }
        Topology all = new Topology(
                Topology.Route.CLUSTER,
                name,
                nodes.stream().map(row -> row.text("host")).distinct().sorted().toList(),
                tables,
                "",
                ShardNodes.ALL);
        return Optional.of(new Cluster(new Cluster.Nodes(session.access(), all), reachable, outOfReach, distributions));
    }

    /**
     * The user's URL if it leads to all nodes of the shard. Otherwise the shard's hosts in system.clusters, with the HTTP
     * ports that they report; and if those cannot be reached, the user's URL if it leads to any.
     */
    private Access accessTo(Topology shard, List<Row> nodes, List<String> hosts, Set<String> behindUrl) {
        if (behindUrl.containsAll(names(nodes))) {
            return session.access();
        }
        List<String> addresses = new Replicas(session, shard).httpAddresses(hosts);
        String error = "";
        if (!addresses.isEmpty()) {
            Access direct = session.access().through(addresses);
            try (JobClient own = new JobClient(direct)) {
                if (!Collections.disjoint(reached(own, nodes), names(nodes))) {
                    return direct;
                }
            } catch (ClickHouseException e) {
                error = " " + e.getMessage();
            }
        }
        if (Collections.disjoint(behindUrl, names(nodes))) {
            throw new BlockedException(ServerState.SHARD_WITHOUT_URL, addresses, error);
        }
        return session.access();
    }

    /** The nodes that new connections lead to. It stops once it has met all the wanted ones. */
    private static Set<String> reached(JobClient through, List<Row> wanted) {
        Set<String> met = new HashSet<>();
        through.useEveryAddress();
        RetryPolicy.times(CONNECTIONS_PER_NODE * wanted.size()).withoutPauses().until(Clock.MONOTONIC, () -> {
            met.add(through.one(Query.of("SELECT " + ShardNodes.HOST_AND_PORT + " AS host"))
                    .text("host"));
            through.reconnect();
            return met.containsAll(names(wanted));
        });
        return met;
    }

    private static Set<String> names(List<Row> nodes) {
        return nodes.stream().map(row -> row.text("host")).collect(toSet());
    }

    private List<Row> ask(String function, String cluster) {
        return session.query(Query.of("SELECT _shard_num AS position, * FROM " + function + "(" + Sql.literal(cluster)
                + ", view(" + self() + "))"));
    }

    private String self() {
        return """
                SELECT %s AS host, has_table, keeper_path, replica, replicas
                FROM (SELECT count() AS has_table FROM system.tables WHERE %s) AS stored,
                     (SELECT any(zookeeper_path) AS keeper_path, any(replica_name) AS replica, any(mapKeys(replica_is_active)) AS replicas
                      FROM system.replicas WHERE %s) AS replicated""".formatted(
                ShardNodes.HOST_AND_PORT, Replicas.is("name", detail.name()), Replicas.is("table", detail.name()));
    }

    /** The same for nodes that hold the same rows. */
    private static String identity(Row node) {
        return node.text("keeper_path").isEmpty() ? node.text("host") : node.text("keeper_path");
    }

    private <T> T granted(String grant, Supplier<T> question) {
        return ClickHouseException.unlessRefused(ClickHouseException.ACCESS_DENIED, question)
                .orElseThrow(() -> new ConfigurationException("This user cannot look at the shards that "
                        + detail.name() + " may have, and one shard must not be taken for the whole table. Run: GRANT "
                        + grant + " TO " + user()));
    }

    private String user() {
        return Sql.display(session.access().endpoint().user());
    }
}
