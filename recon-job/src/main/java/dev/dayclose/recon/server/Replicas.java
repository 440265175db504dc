package dev.dayclose.recon.server;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.ServerState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Puts one question to every replica, whichever node the URL leads to. */
public final class Replicas {
    private static final String TABLE = "$table";

    private final JobClient session;
    private final Topology topology;

    public Replicas(JobClient session, Topology topology) {
        this.session = session;
        this.topology = topology;
        if (topology.route() != Topology.Route.LOCAL) {
            session.useEveryAddress();
        }
    }

    public Topology topology() {
        return topology;
    }

    public Node node(String name) {
        return new Node(name, topology.route() == Topology.Route.LOCAL ? "1" : ownName() + " = " + Sql.literal(name));
    }

    /** Stands for whichever replica of this shard takes a statement. */
    public Node anyReplica() {
        return new Node("any", topology.shard() == null ? "1" : ownName() + " IN " + Sql.array(topology.replicas()));
    }

    /** The given hosts, each with every HTTP port that a replica reports. */
    public List<String> httpAddresses(List<String> hosts) {
        String port = session.access().endpoint().httpUrl().startsWith("https") ? "https_port" : "http_port";
        return rowsOfAvailable(Query.of("SELECT getServerPort('" + port + "') AS port")).stream()
                .flatMap(row -> hosts.stream()
                        .map(host -> (host.contains(":") ? "[" + host + "]" : host) + ":" + row.text("port")))
                .distinct()
                .toList();
    }

    /** A replica that the URL leads to. */
    public Node answering() {
        return switch (topology.route()) {
            case LOCAL, ONE_OF_MANY -> node(topology.replicas().get(0));
            case CLUSTER, POLL ->
                node(JobClient.UNTIL_ROUTED.poll(
                        Clock.MONOTONIC,
                        this::nameOfAnsweringNode,
                        name -> topology.shard() == null || topology.replicas().contains(name)));
        };
    }

    private String nameOfAnsweringNode() {
        String name = session.one(Query.of("SELECT " + ownName() + " AS name")).text("name");
        if (topology.shard() != null && !topology.replicas().contains(name)) {
            session.reconnect();
        }
        return name;
    }

    /** The query, such that only a replica of this shard answers it. The order of its rows is lost. */
    public Query onOwnShard(Query query, Node node) {
        return topology.shard() == null
                ? query
                : query.rewrite(text -> "SELECT * FROM (" + text + ") WHERE " + node.guard());
    }

    /** Reads the rows of tables, for which any replica of this shard will do. */
    public List<Row> askOne(Query question) {
        Query query = session.access().withinThreadLimit(question);
        if (topology.shard() == null) {
            return session.query(query);
        }
        Node node = answering();
        return session.repeatable(() -> session.on(node, onOwnShard(query, node)));
    }

    private String ownName() {
        return "(SELECT " + name() + " FROM system.replicas WHERE "
                + is("table", topology.tables().get(0)) + ")";
    }

    private String name() {
        String detail = is("table", topology.tables().get(0));
        return topology.shard() == null
                ? "anyIf(replica_name, " + detail + ")"
                : topology.shard().name(detail);
    }

    /** A condition on a system table whose name column is given. */
    public static String is(String nameColumn, TableName table) {
        return "(database = " + Sql.literal(table.database()) + " AND " + nameColumn + " = "
                + Sql.literal(table.table()) + ")";
    }

    /** Like {@link #is}, in a form from which the server can tell which tables to look at. */
    public static String isAmong(String nameColumn, Collection<TableName> tables) {
        return "database IN "
                + Sql.array(tables.stream().map(TableName::database).toList()) + " AND " + nameColumn
                + " IN " + Sql.array(tables.stream().map(TableName::table).toList()) + " AND ("
                + tables.stream().map(table -> is(nameColumn, table)).collect(joining(" OR ")) + ")";
    }

    /**
     * Each replica's rows. The query must hold no scalar subquery, since the asking node would answer that for all.
     *
     * @throws BlockedException if a replica does not answer
     */
    public Map<String, List<Row>> askAll(Query query) {
        return requireAll(askAvailable(query));
    }

    /** The same, and it also throws if a replica is read-only. It never relies on remembered {@link Positions}. */
    public Map<String, List<Row>> askAllWritable(Query query) {
        if (topology.route() == Topology.Route.LOCAL) {
            return askAvailable(query);
        }
        List<Row> answers = rawAnswers(query);
        Map<String, List<Row>> rows = requireAll(byReplica(answers));
        for (Row answer : answers) {
            if (answer.flag("read_only")) {
                throw new BlockedException(ServerState.REPLICA_READ_ONLY, answer.text("replica"));
            }
        }
        return rows;
    }

    private Map<String, List<Row>> requireAll(Map<String, List<Row>> rows) {
        for (String replica : topology.replicas()) {
            if (!rows.containsKey(replica)) {
                throw new BlockedException(
                        ServerState.REPLICA_DOWN, replica, topology.tables().get(0));
            }
        }
        return rows;
    }

    /** The rows of those replicas that answer. */
    public Map<String, List<Row>> askAvailable(Query query) {
        return ask(query, topology.replicas());
    }

    /** The same, whichever replica gave each. */
    public List<Row> rowsOfAvailable(Query query) {
        return askAvailable(query).values().stream().flatMap(List::stream).toList();
    }

    private Map<String, List<Row>> ask(Query query, Collection<String> wanted) {
        Query light = query.withDefaults(session.access().light());
        // A server without replicas need not say who answers.
        if (topology.route() == Topology.Route.LOCAL) {
            return new TreeMap<>(Map.of(topology.replicas().get(0), session.query(light)));
        }
        if (topology.positions().areKnownFor(topology.replicas())) {
            Optional<List<Row>> rows = session.attempt(onEachNode(light).setting("skip_unavailable_shards", "0"));
            if (rows.isPresent()) {
                return topology.positions().byReplica(rows.get());
            }
            topology.positions().giveUp();
        }
        return byReplica(answers(query, wanted));
    }

    private static Map<String, List<Row>> byReplica(List<Row> answers) {
        Map<String, List<Row>> rows = new TreeMap<>();
        for (Row answer : answers) {
            if (!answer.text("replica").isEmpty()) {
                List<Row> own = rows.computeIfAbsent(answer.text("replica"), name -> new ArrayList<>());
                if (answer.flag("present")) {
                    own.add(answer);
                }
            }
        }
        return rows;
    }

    List<Row> rawAnswers(Query query) {
        return answers(query, topology.replicas());
    }

    private List<Row> answers(Query query, Collection<String> wanted) {
        String detail = is("table", topology.tables().get(0));
        String self =
                "%s AS replica, anyIf(zookeeper_path, %s) AS keeper_path, max(is_readonly) AS read_only FROM system.replicas WHERE (database, table) IN (%s)"
                        .formatted(
                                name(),
                                detail,
                                Sql.list(
                                        topology.tables(),
                                        table -> "(" + Sql.literal(table.database()) + ", " + Sql.literal(table.table())
                                                + ")"));
        // The join gives one row even for an empty answer, which tells it from no answer.
        Query signed = query.withDefaults(session.access().light())
                .rewrite(text -> "SELECT * FROM (SELECT materialize(1) AS joined, " + self
                        + ") AS self LEFT JOIN (SELECT materialize(1) AS joined, materialize(1) AS present, * FROM ("
                        + text
                        + ")) AS answer USING joined");
        if (topology.route() == Topology.Route.CLUSTER) {
            List<Row> rows = session.query(onEachNode(signed));
            topology.positions().learn(rows);
            return rows;
        }
        Map<String, List<Row>> answers = new HashMap<>();
        JobClient.UNTIL_ROUTED.until(Clock.MONOTONIC, () -> {
            try {
                List<Row> rows = session.query(signed);
                if (wanted.contains(rows.get(0).text("replica"))) {
                    answers.put(rows.get(0).text("replica"), rows);
                }
            } catch (ClickHouseException e) {
                if (e.code() != ClickHouseException.UNKNOWN_TABLE
                        || topology.replicas().size() == 1) {
                    throw e;
                }
            }
            boolean complete = answers.keySet().containsAll(wanted);
            if (!complete) {
                session.reconnect();
            }
            return complete;
        });
        return answers.values().stream().flatMap(List::stream).toList();
    }

    private Query onEachNode(Query query) {
        return Objects.requireNonNullElse(topology.shard(), ShardNodes.ALL).onEach(topology.cluster(), query);
    }

    /** The replicas that lack the table. Throws {@link BlockedException} if one does not answer. */
    public Set<String> lacking(TableName table) {
        Map<String, List<Row>> answers = requireAll(listings(table));
        answers.values().removeIf(rows -> !rows.isEmpty());
        return answers.keySet();
    }

    private Map<String, List<Row>> listings(TableName table) {
        return askAvailable(Query.of("SELECT name FROM system.tables WHERE " + is("name", table)));
    }

    /** The answering replicas that have the table. */
    public Set<String> holders(TableName table) {
        Map<String, List<Row>> answers = listings(table);
        answers.values().removeIf(List::isEmpty);
        return answers.keySet();
    }

    /** The same for tables of one database that nobody drops, each with its comment on every replica that has it. It leaves out those that none has. */
    public Map<TableName, Map<String, String>> holdersOfLasting(List<TableName> tables) {
        return topology.lasting().holders(this, tables);
    }

    /**
     * The rows from all the given holders of a table, which the query calls {@code $table}.
     *
     * @throws BlockedException if one of them has stopped answering
     */
    public List<Row> gather(TableName table, Set<String> holders, Query query) {
        if (holders.isEmpty()) {
            return List.of();
        }
        if (topology.route() == Topology.Route.CLUSTER
                && (ShardNodes.ALL.equals(topology.shard()) || !holders.containsAll(topology.replicas()))) {

            return gatherFromSome(table, query);
        }
        Map<String, List<Row>> rows = ask(query.rewrite(text -> text.replace(TABLE, table.sql())), holders);
        if (!rows.keySet().containsAll(holders)) {
            throw new BlockedException(ServerState.REPLICA_LEFT, table);
        }
        return rows.values().stream().flatMap(List::stream).toList();
    }

    /** Only this form passes over nodes that lack the table, but the node that is asked must have it. */
    private List<Row> gatherFromSome(TableName table, Query query) {
        String everywhere = "clusterAllReplicas(" + Sql.literal(topology.cluster()) + ", " + table.sql() + ")";
        try {
            return JobClient.UNTIL_ROUTED.call(
                    Clock.MONOTONIC,
                    () -> session.query(query.rewrite(text -> text.replace(TABLE, everywhere))),
                    ClickHouseException.withCode(ClickHouseException.UNKNOWN_TABLE));
        } catch (ClickHouseException e) {
            throw e.code() != ClickHouseException.UNKNOWN_TABLE
                    ? e
                    : new ClickHouseException(
                            e.code(),
                            table + " exists on other replicas, but not on the one that the URL leads to."
                                    + " Create it on every replica, or use a URL that is balanced over them.");
        }
    }

    /** Rows of one of the server's logs, which may be off or closed to this user. */
    public List<Row> gatherLog(String log, Query question) {
        Query query = session.access().withinThreadLimit(question);
        TableName table = new TableName("system", log);
        try {
            return gather(
                    table,
                    holdersOfLasting(List.of(table))
                            .getOrDefault(table, Map.of())
                            .keySet(),
                    query);
        } catch (BlockedException e) {
            topology.lasting().forget(table);
            return gather(table, holders(table), query);
        } catch (ClickHouseException e) {
            topology.lasting().forget(table);
            if (e.code() != ClickHouseException.ACCESS_DENIED && e.code() != ClickHouseException.UNKNOWN_TABLE) {
                throw e;
            }
            return List.of();
        }
    }
}
