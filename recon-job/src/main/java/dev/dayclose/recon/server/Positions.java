package dev.dayclose.recon.server;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.Row;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Which replica has which {@code _shard_num} under {@code clusterAllReplicas}. While that is known and every node is up, a replica
 * need not name itself in its answer, which halves what a question costs each server.
 */
public final class Positions implements Serializable {
    static final String COLUMN = "dayclose_position";

    private static final long serialVersionUID = 1;

    private volatile Map<Long, String> names = Map.of();
    private volatile boolean givenUp;

    /** From answers in which the replicas have named themselves. */
    void learn(List<Row> answers) {
        names = answers.stream()
                .filter(row -> !row.text("replica").isEmpty())
                .collect(toMap(row -> row.number(COLUMN), row -> row.text("replica"), (one, same) -> one));
    }

    boolean areKnownFor(Collection<String> replicas) {
        return !givenUp && names.values().containsAll(replicas);
    }

    /** For the rest of the command, since a node that is down would fail every question. */
    void giveUp() {
        givenUp = true;
    }

    /** The rows of a question that every node has answered. */
    Map<String, List<Row>> byReplica(List<Row> answers) {
        Map<Long, List<Row>> byPosition = answers.stream().collect(groupingBy(row -> row.number(COLUMN)));
        Map<String, List<Row>> rows = new TreeMap<>();
        names.forEach((position, replica) -> rows.put(replica, byPosition.getOrDefault(position, List.of())));
        return rows;
    }
}
