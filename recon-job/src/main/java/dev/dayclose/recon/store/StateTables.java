package dev.dayclose.recon.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateReader;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.state.StateTable;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Replicas;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * Rows in the state tables. A read takes the rows of every replica, so it never misses a write that has not been
 * fetched yet.
 */
public final class StateTables implements StateReader {

    private final JobClient session;
    private final Replicas replicas;
    private final StateStore store;
    private final String key;

    /** The {@code detail} of its rows is the table's name and the suffix, which tells the rows about one shard apart. */
    public StateTables(JobClient session, Replicas replicas, StateStore store, String suffix) {
        this.key = store.detail() + suffix;
        this.session = session;
        this.replicas = replicas;
        this.store = store;
    }

    public StateStore store() {
        return store;
    }

    @Override
    public List<Row> read(StateTable table, String columns) {
        return read(table, columns, "");
    }

    /** {@code rest} continues the WHERE clause. */
    public List<Row> read(StateTable table, String columns, String rest) {
        TableName name = store.nameOf(table);
        return replicas.gather(
                name,
                holders(table),
                Query.of("SELECT " + columns + " FROM $table WHERE detail = {detail:String} " + rest)
                        .bind("detail", key));
    }

    /** Outside a Replicated database, gives each of these tables that some replica has to the others that the URL leads to. A shard gets them all. */
    public void spread(List<StateTable> tables) {
        int replicaCount = replicas.topology().replicas().size();
        boolean sharded = replicas.topology().shard() != null;
        if ((replicaCount == 1 && !sharded) || store.inReplicatedDatabase()) {
            return;
        }
        AtomicInteger rounds = new AtomicInteger();
        RetryPolicy.times(2 * replicaCount).withoutPauses().until(Clock.MONOTONIC, () -> {
            Map<TableName, Map<String, String>> holders =
                    replicas.holdersOfLasting(tables.stream().map(store::nameOf).toList());
            List<StateTable> lacking = new ArrayList<>();
            for (StateTable table : tables) {
                Map<String, String> comments = holders.getOrDefault(store.nameOf(table), Map.of());
                comments.values().forEach(comment -> store.requireFormat(table, comment));
                if (comments.size() < replicaCount && (sharded || !comments.isEmpty())) {
                    lacking.add(table);
                }
            }
            if (lacking.isEmpty()) {
                return true;
            }
            if (sharded) {
                replicas.answering();
            }
            int times = rounds.incrementAndGet();
            lacking.forEach(table -> store.create(table, times));
            session.reconnect();
            return false;
        });
    }

    /** A write may have reached another shard first. This waits until a replica of this one has a row that meets the condition. */
    void awaitOnOwnShard(StateTable table, String condition) {
        if (replicas.topology().shard() != null
                && !RetryPolicy.within(session.access().limits().replicaTimeout())
                        .until(
                                Clock.MONOTONIC,
                                () -> !read(table, "version", "AND " + condition)
                                        .isEmpty())) {
            throw new BlockedException(ServerState.STATE_NOT_REPLICATED, store.nameOf(table));
        }
    }

    /** The replicas that have the table. */
    private Set<String> holders(StateTable table) {
        TableName name = store.nameOf(table);
        Map<String, String> comments = replicas.holdersOfLasting(List.of(name)).getOrDefault(name, Map.of());
        comments.values().forEach(comment -> store.requireFormat(table, comment));
        return comments.keySet();
    }

    /** Of the rows with one key, the one with the greatest {@code version}. */
    public static Collection<Row> newest(List<Row> rows, String... key) {
        Map<List<String>, Row> newest = new HashMap<>();
        for (Row row : rows) {
            newest.merge(
                    Arrays.stream(key).map(row::text).toList(),
                    row,
                    (old, next) -> next.number("version") > old.number("version") ? next : old);
        }
        return newest.values();
    }

    void write(StateTable table, List<Map<String, Object>> rows) {
        if (rows.isEmpty()) {
            return;
        }
        // Once the format is checked here, the store does not query the table's comment again.
        replicas.topology()
                .lasting()
                .knownComments(store.nameOf(table))
                .forEach(comment -> store.requireFormat(table, comment));
        StringBuilder body = new StringBuilder("FORMAT JSONEachRow\n");
        for (Map<String, Object> row : rows) {
            Map<String, Object> whole = new HashMap<>(row);
            whole.put("detail", key);
            body.append(Json.text(whole)).append('\n');
        }
        session.repeatable(() -> {
            store.insertWhereAvailable(table, Query.of(body.toString()));
            return rows;
        });
    }

    /** Runs an ALTER until no replica has a row that meets the condition, and returns whether that came true. */
    boolean update(StateTable table, String assignments, String condition) {
        BooleanSupplier done =
                () -> read(table, "version", "AND " + condition + " LIMIT 1").isEmpty();
        Query update = StateStore.ddl("ALTER TABLE " + store.nameOf(table).sql() + " UPDATE " + assignments
                        + " WHERE detail = " + Sql.literal(key) + " AND " + condition)
                .setting("mutations_sync", "2");
        return done.getAsBoolean() || session.sendUntil(() -> update, done);
    }

    /** Reads a column that holds JSON. */
    <T> T parse(StateTable table, String json, Function<JsonNode, T> read) {
        try {
            return read.apply(Json.parse(json));
        } catch (IllegalArgumentException | DateTimeParseException e) {
            throw new ConfigurationException("A row of " + store.nameOf(table) + " cannot be read: " + e.getMessage()
                    + ". Upgrade Dayclose, restore the table, or choose another --state-database.");
        }
    }
}
