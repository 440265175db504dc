package dev.dayclose.recon.adapter;

import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.recon.server.Cluster;
import dev.dayclose.recon.server.Replicas;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Looks for rows that a Distributed table has acknowledged but not delivered to one shard. The server does not show which days they are of. */
record QueuedRows(Replicas allNodes, Cluster cluster, Target target) {
    /** A queue's folder names its destination, unless use_compact_format_in_distributed_parts_names is off. */
    private static final Pattern DESTINATION = Pattern.compile("/shard(\\d+)_[^/]*/?$");

    /** A queue that is being sent is empty now and then. */
    private static final RetryPolicy UNTIL_SENT =
            RetryPolicy.within(Duration.ofSeconds(3)).pausingAtMost(Duration.ofMillis(100));

    /** Empty once each queue that has rows now has been seen without any. */
    Optional<Reason> find() {
        if (cluster.distributions().isEmpty()) {
            return Optional.empty();
        }
        Map<List<String>, Reason> waiting = queues();
        if (!waiting.isEmpty()) {
            UNTIL_SENT.until(Clock.MONOTONIC, () -> {
                waiting.keySet().retainAll(queues().keySet());
                return waiting.isEmpty();
            });
        }
        return waiting.values().stream().findFirst();
    }

    private Map<List<String>, Reason> queues() {
        Map<List<String>, Reason> queues = new LinkedHashMap<>();
        allNodes.askAvailable(Query.of(
                        "SELECT database, table, data_path FROM system.distribution_queue WHERE data_files > 0 AND "
                                + Replicas.isAmong(
                                        "table",
                                        cluster.distributions().stream()
                                                .map(Distribution::table)
                                                .toList())))
                .forEach((node, rows) -> rows.forEach(row -> {
                    TableName table = row.table("table");
                    if (isForAnotherShard(table, row.text("data_path"))) {
                        return;
                    }
                    queues.put(List.of(node, row.text("data_path")), ServerState.ROWS_QUEUED.with(table, node));
                }));
        return queues;
    }

    private boolean isForAnotherShard(TableName table, String path) {
        Matcher destination = DESTINATION.matcher(path);
        return target.extent() == Target.Extent.OWN_SHARD
                && destination.find()
                && Integer.parseInt(destination.group(1)) != target.shard().shardNumber()
                && cluster.distributions().stream()
                        .anyMatch(each ->
                                each.table().equals(table) && each.cluster().equals(cluster.name()));
    }
}
