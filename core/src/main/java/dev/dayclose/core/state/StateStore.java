package dev.dayclose.core.state;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.ShardQueries;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Creates, writes and reads the {@code dayclose_*} tables of one detail table. Outside a Replicated database, DDL
 * reaches one node only, so a table is created on whichever node a write finds it missing. With several shards, the
 * detail table is the local one, and {@link StateShards} says how all shards get the same rows.
 */
public final class StateStore implements StateReader {
    private static final RetryPolicy ON_ANOTHER_NODE = RetryPolicy.times(13).withoutPauses();
    private static final Set<Integer> REPLICA_NAME_UNUSABLE = Set.of(62, 139, 253);

    private final Statements server;
    private final TableName detail;
    private final String database;
    private final StateShards shards;
    private volatile @Nullable Boolean replicatedDatabase;
    private final Set<String> checked = ConcurrentHashMap.newKeySet();

    public StateStore(Statements server, TableName detail, String database) {
        this.server = server;
        this.detail = detail;
        this.database = database;
        this.shards = new StateShards(server, detail, database);
    }

    public TableName detail() {
        return detail;
    }

    public TableName nameOf(StateTable table) {
        return new TableName(database, table.name());
    }

    /** Whether the table exists on the node that answers. Fails if another release wrote it in another format. */
    public boolean exists(StateTable table) {
        List<Row> found = server.query(Query.of(
                        "SELECT comment FROM system.tables WHERE database = {database:String} AND name = {table:String}")
                .bind(nameOf(table)));
        found.forEach(row -> requireFormat(table, row.text("comment")));
        return !found.isEmpty();
    }

    public void requireFormat(StateTable table, String comment) {
        if (!comment.equals(table.comment())) {
            throw new ConfigurationException(nameOf(table) + " is marked '" + comment + "', but this release reads '"
                    + table.comment() + "'. Upgrade Dayclose, or choose another state database.");
        }
        checked.add(table.name());
    }

    /** Reads from the one node that answers, which may lag. */
    @Override
    public List<Row> read(StateTable table, String columns) {
        if (!exists(table)) {
            return List.of();
        }
        Query rows = Query.of(
                "SELECT " + columns + " FROM " + nameOf(table).sql() + " FINAL WHERE detail = {detail:String}");
        // This second statement may reach another node, which lacks the table.
        return ClickHouseException.unlessRefused(
                        ClickHouseException.UNKNOWN_TABLE, () -> server.query(rows.bind("detail", detail.toString())))
                .orElse(List.of());
    }

    /**
     * Runs an INSERT, creating the table if need be. It must be harmless to repeat.
     *
     * @param rest what follows {@code INSERT INTO table}; it may use {@code {detail:String}}
     */
    public void insert(StateTable table, Query rest) {
        List<ClickHouseException> failures = insertIntoCopies(table, rest);
        if (!failures.isEmpty()) {
            throw failures.get(0);
        }
    }

    /** The same, but it passes over a shard that is down while another takes the rows. Readers must ask every shard. */
    public void insertWhereAvailable(StateTable table, Query rest) {
        List<ClickHouseException> failures = insertIntoCopies(table, rest);
        if (failures.size() >= copies().size()) {
            throw failures.get(0);
        }
    }

    /** A way to query each copy of the state. Only a Replicated database with several shards has more than one. */
    public List<Statements> copies() {
        return shardCopies().isEmpty() ? List.of(server) : List.copyOf(shardCopies());
    }

    private List<ShardQueries> shardCopies() {
        return shards.copies(this::inReplicatedDatabase);
    }

    /** Tries every copy, and returns the failures that may pass. */
    private List<ClickHouseException> insertIntoCopies(StateTable table, Query rest) {
        if (!checked.contains(table.name()) && !exists(table)) {
            create(table, 1);
        }
        // Under a token from the user's profile, the server would drop every insert after the first as a retry.
        Query rows = rest.setting("insert_deduplication_token", "").bind("detail", detail.toString());
        List<Query> inserts = shardCopies().isEmpty()
                ? List.of(rows.rewrite(text -> "INSERT INTO " + nameOf(table).sql() + " " + text))
                : shardCopies().stream()
                        .map(shard -> intoShard(shard, table, rows))
                        .toList();
        List<ClickHouseException> failures = new ArrayList<>();
        for (Query insert : inserts) {
            try {
                creatingIfMissing(table, insert);
            } catch (ClickHouseException e) {
                if (!e.isTransient()) {
                    throw e;
                }
                failures.add(e);
            }
        }
        return failures;
    }

    private Query intoShard(ShardQueries shard, StateTable table, Query rows) {
        String target = Stream.of(shard.cluster(), database, table.name())
                .map(Sql::literal)
                .collect(joining(", "));
        return rows.rewrite(text -> "INSERT INTO FUNCTION cluster(" + target + ") " + text)
                .setting("insert_shard_id", Integer.toString(shard.shard()))
                .setting("distributed_foreground_insert", "1")
                .setting("skip_unavailable_shards", "0")
                .setting("async_insert", "0")
                .setting("parallel_distributed_insert_select", "0");
    }

    private void creatingIfMissing(StateTable table, Query insert) {
        AtomicInteger misses = new AtomicInteger();
        ON_ANOTHER_NODE.run(Clock.MONOTONIC, () -> repeatable(insert), failure -> {
            boolean missing = ClickHouseException.withCode(ClickHouseException.UNKNOWN_TABLE)
                    .test(failure);
            if (missing) {
                create(table, misses.incrementAndGet());
            }
            return missing;
        });
    }

    /**
     * Creates the table on the nodes that the statement reaches. It is sent that many times with no other in between, so a balancer that
     * takes the nodes in turn leads to as many different ones.
     */
    public void create(StateTable table, int times) {
        if (inReplicatedDatabase()) {
            repeatable(ddl(table.ddl(database, "")));
            return;
        }
        Optional<String> commonPath = shards.commonPath(table.name());
        Optional<String> keeperPath = commonPath.or(() -> keeperPath(table.name()));
        for (int sent = 0; sent < times; sent++) {
            keeperPath.ifPresentOrElse(
                    path -> createReplica(
                            table, Sql.literal(path), commonPath.isPresent() ? "'{shard}-{replica}'" : "'{replica}'"),
                    () -> repeatable(Query.of(table.ddl(database, null))));
        }
    }

    private void createReplica(StateTable table, String path, String replica) {
        try {
            repeatable(Query.of(table.ddl(database, path + ", " + replica + ", ")));
        } catch (ClickHouseException e) {
            if (!REPLICA_NAME_UNUSABLE.contains(e.code())) {
                throw e;
            }
            // The server has no such macro, or Keeper still holds a dropped table's replica. Any unique name will do.
            repeatable(Query.of(table.ddl(database, path + ", '" + UUID.randomUUID() + "', ")));
        }
    }

    private void repeatable(Query statement) {
        ClickHouse.BEHIND_A_BUSY_PROXY.run(
                Clock.MONOTONIC, () -> server.execute(statement), ClickHouseException::isFromBusyProxy);
    }

    /** DDL that does not wait for replicas that are down. */
    public static Query ddl(String text) {
        return Query.of(text).setting("distributed_ddl_output_mode", "none_only_active");
    }

    public boolean inReplicatedDatabase() {
        Boolean known = replicatedDatabase;
        if (known != null) {
            return known;
        }
        List<Row> found = server.remembering()
                .query(Query.of("SELECT engine FROM system.databases WHERE name = {database:String}")
                        .bind("database", database));
        if (found.isEmpty()) {
            throw new ConfigurationException("The state database " + Sql.display(database)
                    + " does not exist, or this user may not see it. Create it, or correct its name.");
        }
        known = found.get(0).text("engine").equals("Replicated");
        replicatedDatabase = known;
        return known;
    }

    /** A Keeper path of ours beside the detail table's, so it is unique to this cluster; none without replication. */
    public Optional<String> keeperPath(String name) {
        Query replicated = Query.of("""
                SELECT count() AS found FROM system.tables
                WHERE database = {database:String} AND name = {table:String} AND engine LIKE 'Replicated%'""");
        if (!server.remembering().one(replicated.bind(detail)).flag("found")) {
            return Optional.empty();
        }
        Query path = Query.of("""
                SELECT concat(zookeeper_path, '_', hex(sipHash64({state:String})), '_') AS prefix FROM system.replicas
                WHERE database = {database:String} AND table = {table:String}""");
        return Optional.of(server.one(path.bind(detail).bind("state", database)).text("prefix") + name);
    }
}
