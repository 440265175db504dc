package dev.dayclose.recon.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
        return replicas.gather(
                store.nameOf(table),
                holders(List.of(table)).getOrDefault(table, Set.of()),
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
            Map<StateTable, Set<String>> holders = holders(tables);
            List<StateTable> lacking = tables.stream()
                    .filter(table -> {
                        int copies = holders.getOrDefault(table, Set.of()).size();
                        return copies < replicaCount && (sharded || copies > 0);
                    })
                    .toList();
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

    /** The replicas that have each table. Fails if one has it in another format. */
    private Map<StateTable, Set<String>> holders(List<StateTable> tables) {
        Map<TableName, Map<String, String>> found =
                replicas.holdersOfLasting(tables.stream().map(store::nameOf).toList());
        Map<StateTable, Set<String>> holders = new HashMap<>();
        for (StateTable table : tables) {
            Map<String, String> comments = found.getOrDefault(store.nameOf(table), Map.of());
            comments.values().forEach(comment -> store.requireFormat(table, comment));
            holders.put(table, comments.keySet());
        }
        return holders;
    }

    /** Of the rows with one key, the one with the greatest {@code version}. */
    public static Collection<Row> newest(Collection<Row> rows, String... key) {
        Map<List<String>, Row> newest = new HashMap<>();
        for (Row row : rows) {
            newest.merge(
                    Arrays.stream(key).map(row::text).toList(),
                    row,
                    (old, next) -> next.number("version") > old.number("version") ? next : old);
        }
        return newest.values();
    }

    /** Writes a row for each item. */
    <T> void write(StateTable table, Collection<T> items, Function<T, ObjectNode> row) {
        if (items.isEmpty()) {
            return;
        }
        // Once the format is checked here, the store does not query the table's comment again.
        replicas.topology()
                .lasting()
                .knownComments(store.nameOf(table))
                .forEach(comment -> store.requireFormat(table, comment));
        StringBuilder body = new StringBuilder("FORMAT JSONEachRow\n");
        items.forEach(item ->
                body.append(Json.text(row.apply(item).put("detail", key))).append('\n'));
        session.repeatable(() -> {
            store.insertWhereAvailable(table, Query.of(body.toString()));
            return items;
        });
    }

    void write(StateTable table, ObjectNode row) {
        write(table, List.of(row), same -> same);
    }

    /** Runs an ALTER until no replica has a row that meets the condition, and returns whether that came true. */
    boolean update(StateTable table, String assignments, String condition) {
        BooleanSupplier done =
                () -> read(table, "version", "AND " + condition + " LIMIT 1").isEmpty();
        Query update = StateStore.ddl("ALTER TABLE " + store.nameOf(table).sql() + " UPDATE " + assignments
                        + " WHERE detail = " + Sql.literal(key) + " AND " + condition)
                .setting("mutations_sync", "2");
        return done.getAsBoolean() || session.sendUntil(update, done);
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
