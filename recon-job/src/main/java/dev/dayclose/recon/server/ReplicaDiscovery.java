package dev.dayclose.recon.server;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the replicas of a replicated table with one shard, and a way to ask them all.
 *
 * @param tables the detail table, then the others that must be writable on every replica
 * @param given the value of {@code --cluster}
 */
record ReplicaDiscovery(
        JobClient session,
        KnownClusters clusters,
        List<TableName> tables,
        @Nullable String given) {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaDiscovery.class);
    private static final RetryPolicy BEFORE_GIVING_UP_ON_A_BALANCER =
            RetryPolicy.times(20).withoutPauses();

    Topology find() {
        TableName detail = tables.get(0);
        List<String> names = session.one(Query.of("""
                        SELECT arraySort(arrayDistinct(arrayPushBack(mapKeys(replica_is_active), replica_name))) AS names
                        FROM system.replicas WHERE database = {database:String} AND table = {table:String}""").bind(detail)).texts("names");
        Topology polled = new Topology(Topology.Route.POLL, "", names, tables);
        List<String> refusedLogins = new ArrayList<>();
        Optional<Topology> clustered = throughCluster(names, refusedLogins::add);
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
                Topology.Route.ONE_OF_MANY,
                "",
                List.copyOf(reached),
                tables,
                "Only replica " + reached.iterator().next() + " of " + detail
                        + " is in reach, so a rebuild could"
                        + " not be verified on the others. " + clusterFix
                        + " Or give --url the URLs of all replicas, separated by commas.",
                null);
    }

    private Optional<Topology> throughCluster(List<String> replicas, Consumer<String> onRefusedLogin) {
        Topology incomplete = null;
        for (String name :
                given == null ? clusters.forReplicas(tables.get(0).database(), replicas.size()) : List.of(given)) {
            Topology candidate = new Topology(Topology.Route.CLUSTER, name, replicas, tables);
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
                            Topology.Route.CLUSTER,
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
}
