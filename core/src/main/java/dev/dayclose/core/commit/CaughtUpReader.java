package dev.dayclose.core.commit;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.state.StateTable;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/**
 * Reads a state table so that no earlier write is missed, although each statement may reach another replica. Every
 * answer therefore carries the name of its replica, and whether that replica had anything left to fetch.
 */
record CaughtUpReader(StateStore store, StateTable table) {
    /**
     * A statement reads the replication log, the queue and the rows in no fixed order. The first good answer shows that
     * the log was pulled, the second that the queue was worked off, and only the third is sure to have the rows.
     */
    private static final int GOOD_ANSWERS = 3;

    /** After this many answers of a replica that is behind, another is asked. */
    private static final int LAGGING_ANSWERS = 8;

    private static final String WITH_REPLICA = """
            SELECT replica.name AS replica_name, replica.idle AS replica_idle, stored.*
            FROM (SELECT any(replica_name) AS name,
                         max(NOT is_readonly AND log_pointer > log_max_index AND inserts_in_queue = 0) AS idle, 1 AS link
                  FROM system.replicas WHERE database = {database:String} AND table = {table:String}) AS replica
            LEFT JOIN (SELECT *, 1 AS found FROM (%s)) AS stored ON replica.link = stored.found""";

    record Answer(List<Row> rows, boolean caughtUp) {}

    /**
     * The rows of all answers, old versions among them. It stops early at a row that settles the question. Where each
     * shard has a copy it reads all, since a shard that was added later lacks the earlier rows.
     */
    Answer read(Query query, Duration patience, Predicate<Row> settles) {
        List<Answer> answers = store.copies().stream()
                .map(server -> read(server, query, patience, settles))
                .toList();
        return new Answer(
                answers.stream().flatMap(answer -> answer.rows().stream()).toList(),
                answers.stream().allMatch(Answer::caughtUp));
    }

    private Answer read(Statements server, Query query, Duration patience, Predicate<Row> settles) {
        String engine = engine(server);
        if (engine.startsWith("Shared")) {
            return new Answer(server.query(query.setting("select_sequential_consistency", "1")), true);
        }
        if (!engine.startsWith("Replicated")) {
            return new Answer(server.query(query), true);
        }
        Set<Row> rows = new HashSet<>();
        Map<String, Integer> goodAnswers = new HashMap<>();
        AtomicInteger laggingAnswers = new AtomicInteger();
        AtomicInteger misses = new AtomicInteger();
        Query asked = query.rewrite(WITH_REPLICA::formatted).bind(store.nameOf(table));
        RetryPolicy.within(patience).pausingAtMost(Duration.ofMillis(200)).until(Clock.MONOTONIC, () -> {
            List<Row> answer = ask(server, asked, misses);
            answer.stream().filter(row -> row.flag("found")).forEach(rows::add);
            if (!answer.isEmpty() && answer.get(0).flag("replica_idle")) {
                goodAnswers.merge(answer.get(0).text("replica_name"), 1, Integer::sum);
            } else if (laggingAnswers.incrementAndGet() % LAGGING_ANSWERS == 0) {
                server.preferAnotherNode();
            }
            return goodAnswers.containsValue(GOOD_ANSWERS) || rows.stream().anyMatch(settles);
        });
        return new Answer(List.copyOf(rows), goodAnswers.containsValue(GOOD_ANSWERS));
    }

    /** Outside a Replicated database, the node that answers may not have the table yet. */
    private List<Row> ask(Statements server, Query query, AtomicInteger misses) {
        return ClickHouseException.unlessRefused(ClickHouseException.UNKNOWN_TABLE, () -> server.query(query))
                .orElseGet(() -> {
                    store.create(table, misses.incrementAndGet());
                    return List.of();
                });
    }

    /** A node that lacks the table is one of several, since the caller has written to it. */
    private String engine(Statements server) {
        return server
                .query(Query.of(
                                "SELECT engine FROM system.tables WHERE database = {database:String} AND name = {table:String}")
                        .bind(store.nameOf(table)))
                .stream()
                .map(row -> row.text("engine"))
                .findFirst()
                .orElse("Replicated");
    }
}
