package dev.dayclose.internal.delivery;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What one replica knows about the other replicas of some tables. */
public record Replicas(Statements server, List<TableName> tables) {
    /** Without Keeper a replica counts none, and it then takes no insert either. */
    public boolean areSeveral() {
        return read().stream().anyMatch(table -> table.number("total_replicas") != 1);
    }

    /** The replicas that have no session with Keeper, each by its path there. */
    Set<String> down() {
        return read().stream()
                .flatMap(table ->
                        table.texts("down").stream().map(name -> table.text("zookeeper_path") + "/replicas/" + name))
                .collect(toSet());
    }

    /** Whether, in that time, a replica comes to have every block that any replica had stored before this call. */
    boolean awaitFetches(Duration patience) {
        Map<String, Row> before = new HashMap<>();
        return RetryPolicy.within(patience)
                .pausingAtMost(Duration.ofMillis(500))
                .until(Clock.MONOTONIC, () -> {
                    List<Row> answer = read();
                    answer.forEach(table -> before.putIfAbsent(table.text("zookeeper_path"), table));
                    // One answer reads the queue before the pointer, so the queue is asked for once more.
                    return answer.stream().allMatch(table -> hasReadLog(table, before))
                            && read().stream()
                                    .allMatch(table -> hasReadLog(table, before) && hasFetched(table, before));
                });
    }

    private static boolean hasReadLog(Row table, Map<String, Row> before) {
        long last = first(table, before).number("log_max_index");
        return !table.flag("is_readonly") && (table.number("log_pointer") > last || last == 0);
    }

    private static boolean hasFetched(Row table, Map<String, Row> before) {
        return table.number("inserts_in_queue") == 0
                || table.number("oldest_insert") > first(table, before).number("now");
    }

    private static Row first(Row table, Map<String, Row> before) {
        return before.getOrDefault(table.text("zookeeper_path"), table);
    }

    private List<Row> read() {
        if (tables.isEmpty()) {
            return List.of();
        }
        String names = tables.stream()
                .map(table -> "(" + Sql.literal(table.database()) + ", " + Sql.literal(table.table()) + ")")
                .collect(joining(", "));
        return server.query(Query.of("""
                SELECT zookeeper_path, total_replicas, is_readonly, log_max_index, log_pointer, inserts_in_queue,
                       mapKeys(mapFilter((name, active) -> NOT active, replica_is_active)) AS down,
                       toUnixTimestamp(inserts_oldest_time) AS oldest_insert, toUnixTimestamp(now()) AS now
                FROM system.replicas WHERE (database, table) IN (%s)""".formatted(names)));
    }
}
