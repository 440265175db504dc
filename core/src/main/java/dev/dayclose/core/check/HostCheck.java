package dev.dayclose.core.check;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks that all hosts of a URL store a table's rows in one place. It passes over a host that does not answer. */
public final class HostCheck {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private HostCheck() {}

    public static Optional<Finding> run(Endpoint endpoint, TableName table) {
        Map<String, Endpoint> hosts = new LinkedHashMap<>();
        for (Endpoint host : endpoint.servers().size() > 1 ? endpoint.servers() : List.<Endpoint>of()) {
            try (ClickHouse server = new ClickHouse(host, TIMEOUT)) {
                storageOf(server, table).ifPresent(storage -> hosts.putIfAbsent(storage, host));
            } catch (ClickHouseException e) {
                if (!e.isTransient()) {
                    throw e;
                }
            }
        }
        return hosts.size() < 2
                ? Optional.empty()
                : Optional.of(
                        Finding.violation(
                                Code.MIXED_SHARDS,
                                "The URL lists "
                                        + hosts.values().stream()
                                                .map(Endpoint::toString)
                                                .collect(joining(" and ")) + ", which hold different shards of " + table
                                        + ". A retry that reaches another shard is stored twice. List the replicas of one shard, or write a Distributed table."));
    }

    /** A text that is the same on all nodes that know each other's tokens for this table; empty if that cannot be told. */
    public static Optional<String> storageOf(Statements server, TableName table) {
        return server.query(Query.of("""
                SELECT engine, concat(toString(serverUUID()), '/', toString(uuid)) AS place FROM system.tables
                WHERE database = {database:String} AND name = {table:String}
                  AND engine LIKE '%MergeTree' AND engine NOT LIKE 'Shared%'""").bind(table)).stream()
                .findFirst()
                .flatMap(row -> row.text("engine").startsWith("Replicated")
                        ? keeperPath(server, table)
                        : Optional.of(row.text("place")));
    }

    private static Optional<String> keeperPath(Statements server, TableName table) {
        Query path = Query.of(
                "SELECT zookeeper_path FROM system.replicas WHERE database = {database:String} AND table = {table:String}");
        return ClickHouseException.unlessRefused(
                        ClickHouseException.ACCESS_DENIED, () -> server.query(path.bind(table)))
                .flatMap(rows -> rows.stream().findFirst())
                .map(row -> row.text("zookeeper_path"));
    }
}
