package dev.dayclose.core.catalog;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.ShardQueries;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * How a Distributed table spreads rows over the shards of a cluster.
 *
 * @param cluster with its macros expanded
 * @param local the table that holds the rows on each shard
 * @param shardingKey empty if it has none
 * @param shards in order; empty if the answering node does not know the cluster
 */
public record Distribution(TableName table, String cluster, TableName local, String shardingKey, List<Shard> shards)
        implements Serializable {
    /** A condition on system.clusters. Behind NAT, a node does not know its own address, but it may know its name. */
    public static final String IS_LOCAL =
            "(is_local OR splitByChar('.', host_name)[1] = splitByChar('.', hostName())[1])";

    private static final String ENGINE = "Distributed";
    private static final Pattern MACRO = Pattern.compile("\\{(\\w+)}");

    /**
     * One shard.
     *
     * @param number from 1, as {@code _shard_num} and {@code insert_shard_id} count
     * @param internalReplication whether an insert goes to one of its replicas, and not to each
     * @param local whether the answering node is one of them, as far as addresses and host names show
     */
    public record Shard(int number, long weight, int replicas, boolean internalReplication, boolean local)
            implements Serializable {}

    /** Empty for any other engine. It reads system.clusters, and never guesses if it may not. */
    public static Optional<Distribution> of(Statements server, Table table) {
        if (!isDistributed(table)) {
            return Optional.empty();
        }
        List<Tokens> arguments = arguments(table);
        String cluster = MACRO.matcher(arguments.get(0).at(0).value())
                .replaceAll(macro ->
                        Matcher.quoteReplacement(server.one(Query.of("SELECT getMacro({name:String}) AS value")
                                        .bind("name", macro.group(1)))
                                .text("value")));
        return Optional.of(new Distribution(
                table.name(),
                cluster,
                localTable(table),
                arguments.size() > 3 ? arguments.get(3).sql() : "",
                shardsOf(server, cluster)));
    }

    /** The Distributed tables over this one whose definitions the user may see, in order of name. */
    public static List<Distribution> over(Statements server, TableName local) {
        List<TableName> candidates = server.query(Query.of("""
                        SELECT database, name FROM system.tables
                        WHERE engine = 'Distributed' AND engine_full != '' ORDER BY database, name""")).stream()
                .map(row -> row.table("name"))
                .toList();
        if (candidates.isEmpty()) {
            return List.of();
        }
        Catalog catalog = Catalog.read(server);
        return candidates.stream()
                .flatMap(name -> catalog.table(name).stream())
                .filter(table -> localTable(table).equals(local))
                .flatMap(table -> of(server, table).stream())
                .toList();
    }

    public static boolean isDistributed(Table table) {
        return table.engine().equals(ENGINE);
    }

    /** The table that holds the rows: the given one, unless it is Distributed. Stored state goes by this name. */
    public static TableName localTable(Table table) {
        if (!isDistributed(table)) {
            return table.name();
        }
        List<Tokens> arguments = arguments(table);
        String database = arguments.get(1).at(0).value();
        return new TableName(
                database.isEmpty() ? table.name().database() : database,
                arguments.get(2).at(0).value());
    }

    private static List<Tokens> arguments(Table table) {
        return table.engineClause()
                .map(clause -> clause.inside(1).split())
                .filter(arguments -> arguments.size() >= 3)
                .orElseThrow(
                        () -> new ConfigurationException("The server hides the definition of the Distributed table "
                                + table.name() + ", so its shards are unknown. Run: GRANT CREATE TABLE ON "
                                + table.name() + " TO the user"));
    }

    /** Empty if the answering node knows no such cluster. A Replicated database is a cluster of its own name. */
    public static List<Shard> shardsOf(Statements server, String cluster) {
        // COLUMNS takes internal_replication only from servers that have it.
        Map<Long, List<Row>> replicas =
                server.query(Query.of("""
                        SELECT shard_num, shard_weight, %s AS here, COLUMNS('^internal_replication$') FROM system.clusters
                        WHERE cluster = {cluster:String}""".formatted(IS_LOCAL)).bind("cluster", cluster)).stream()
                        .collect(Collectors.groupingBy(
                                row -> row.number("shard_num"), TreeMap::new, Collectors.toList()));
        return replicas.values().stream()
                .map(rows -> new Shard(
                        (int) rows.get(0).number("shard_num"),
                        rows.get(0).number("shard_weight"),
                        rows.size(),
                        rows.stream()
                                .allMatch(row -> !row.has("internal_replication") || row.flag("internal_replication")),
                        rows.stream().anyMatch(row -> row.flag("here"))))
                .toList();
    }

    /**
     * The first function that can send the same row to another shard the next time; empty if the key is deterministic.
     * It looks in the key, and in the defaults of the columns that the key reads.
     *
     * @param definition that of the Distributed table
     * @param written whether the writer gives a column's values, so that its default plays no part
     */
    public Optional<String> firstVolatileFunction(Statements server, Table definition, Predicate<Column> written) {
        List<String> expressions = new ArrayList<>(List.of(shardingKey));
        Set<String> seen = new HashSet<>();
        for (int next = 0; next < expressions.size(); next++) {
            definition.columnsIn(expressions.get(next)).stream()
                    .filter(seen::add)
                    .flatMap(name -> definition.column(name).stream())
                    .filter(column -> !column.isInsertable() || !written.test(column))
                    .forEach(column -> expressions.add(column.defaultExpression()));
        }
        return new Volatility(server).firstIn(String.join(", ", expressions));
    }

    /** False for a table that leads to a namesake on other servers, as during a migration. */
    public boolean includesAnsweringNode() {
        return shards.stream().anyMatch(Shard::local);
    }

    /** Puts questions to one shard. */
    public Statements on(Statements server, Shard shard) {
        return new ShardQueries(server, cluster, shard.number());
    }
}
