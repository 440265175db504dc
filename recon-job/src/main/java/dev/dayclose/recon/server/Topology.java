package dev.dayclose.recon.server;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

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
    private static final Logger LOG = LoggerFactory.getLogger(Topology.class);
    private static final RetryPolicy BEFORE_GIVING_UP_ON_A_BALANCER =
            RetryPolicy.times(20).withoutPauses();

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
        this(route, cluster, replicas, tables, "");
    }

    Topology(Route route, String cluster, List<String> replicas, List<TableName> tables, String whyNoRepair) {
        this(route, cluster, replicas, tables, whyNoRepair, null);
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

    /** Whether every statement reaches the same node. */
    public boolean isOneServer() {
        return route == Route.LOCAL;
    }

    /** Whether an ALTER or DELETE also runs on other shards, and so needs a {@link ShardGuard}. */
    public boolean sharesStatements() {
        return shard != null && shard.sharesStatements();
    }

    static Topology discover(JobClient session, Table detail, List<TableName> others, @Nullable String cluster) {
        List<TableName> tables =
                Stream.concat(Stream.of(detail.name()), others.stream()).toList();
        if (detail.isShared()) {
            return new Topology(
                    Route.LOCAL,
                    "",
                    List.of("local"),
                    tables,
                    detail.name() + " is a " + detail.engine() + " table. Dayclose cannot tell when every node has seen"
                            + " a write to it, so a repair could erase late rows. Pass --dry-run to compare only.");
        }
        if (!detail.isReplicated()) {
            return new Topology(Route.LOCAL, "", List.of("local"), tables);
        }
        List<String> names = session.one(Query.of("""
                        SELECT arraySort(arrayDistinct(arrayPushBack(mapKeys(replica_is_active), replica_name))) AS names
                        FROM system.replicas WHERE database = {database:String} AND table = {table:String}""").bind(detail.name())).texts("names");
        Topology polled = new Topology(Route.POLL, "", names, tables);
        List<String> refusedLogins = new ArrayList<>();
        Optional<Topology> clustered = polled.throughCluster(session, cluster, refusedLogins::add);
        if (clustered.isPresent() || names.size() == 1) {
            return clustered.orElse(polled);
        }
        Set<String> reached = new HashSet<>();
        BEFORE_GIVING_UP_ON_A_BALANCER.until(Clock.MONOTONIC, () -> {
            reached.add(new Replicas(session, polled).answering().name());
            session.reconnect();
            return reached.size() > 1;
        });
        if (reached.size() > 1) {
            return polled;
        }
        String clusterFix = refusedLogins.isEmpty()
                ? "Run: GRANT REMOTE ON *.* TO "
                        + Sql.display(session.access().endpoint().user()) + " (with --cluster if none is found)."
                : refusedLogins.get(0);
        return new Topology(
                Route.ONE_OF_MANY,
                "",
                List.copyOf(reached),
                tables,
                "Only replica " + reached.iterator().next() + " of " + detail.name()
                        + " is in reach, so a rebuild could"
                        + " not be verified on the others. " + clusterFix
                        + " Or give --url the URLs of all replicas, separated by commas.");
    }

    private Optional<Topology> throughCluster(
            JobClient session, @Nullable String given, Consumer<String> onRefusedLogin) {
        Topology incomplete = null;
        for (String name : given == null ? clusters(session) : List.of(given)) {
            Topology candidate = new Topology(Route.CLUSTER, name, replicas, tables);
            try {
                List<Row> answers = new Replicas(session, candidate).rawAnswers(Query.of("SELECT 1 AS one"));
                if (answers.stream()
                                .map(row -> row.text("keeper_path"))
                                .filter(path -> !path.isEmpty())
                                .distinct()
                                .count()
                        > 1) {
                    throw new ConfigurationException(tables.get(0) + " has several shards in cluster " + name
                            + ", but this user sees no Distributed table over it. Create one, or grant SHOW on it.");
                }
                Set<String> answered =
                        answers.stream().map(row -> row.text("replica")).collect(toSet());
                if (answered.containsAll(replicas)) {
                    // A read-only replica may not know the others, so those that answer count too.
                    return Optional.of(new Topology(
                            Route.CLUSTER,
                            name,
                            answered.stream().filter(n -> !n.isEmpty()).sorted().toList(),
                            tables));
                }
                incomplete = incomplete == null ? candidate : incomplete;
            } catch (ClickHouseException e) {
                if (e.code() == ClickHouseException.NO_ANSWER) {
                    throw e;
                }
                if (given != null) {
                    throw new ConfigurationException("--cluster " + given + " cannot be used: " + e.getMessage());
                }
                if (e.code() == ClickHouseException.REPLICA_REFUSED_LOGIN) {
                    onRefusedLogin.accept(e.getMessage());
                }
                LOG.debug("Cluster {} cannot be used: {}", name, e.getMessage());
            }
        }
        return Optional.ofNullable(incomplete);
    }

    /** The database's own cluster, then those that this node belongs to. */
    private List<String> clusters(JobClient session) {
        try {
            return session.query(Query.of("""
                            SELECT cluster FROM system.clusters GROUP BY cluster
                            HAVING (cluster = {database:String} OR max(is_local)) AND count() > 1
                            ORDER BY cluster != {database:String}, count() < {replicas:UInt32}, max(shard_num), count(), cluster""").bind(tables.get(0)).bind("replicas", replicas.size())).stream()
                    .map(row -> row.text("cluster"))
                    .toList();
        } catch (ClickHouseException e) {
            if (e.code() != ClickHouseException.ACCESS_DENIED) {
                throw e;
            }
            return List.of();
        }
    }

    /** Fails unless a repair can be verified on every replica. */
    public void requireRepairable() {
        if (!whyNoRepair.isEmpty()) {
            throw new ConfigurationException(whyNoRepair);
        }
    }
}
