package dev.dayclose.internal.encode;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The table that a sink writes, as it was when it was read.
 *
 * @param local the table that holds the rows; the same one, unless that is Distributed
 * @param onShards behind a Distributed table, the local table of each shard
 * @param shardingKey empty if there is none
 */
public record Target(Table table, Table local, List<Table> onShards, String shardingKey, ZoneId serverZone) {

    public static Target read(Statements server, TableName name) {
        Catalog catalog = Catalog.read(server);
        Table table = catalog.require(name);
        Optional<Distribution> distribution = Distribution.of(server, table);
        // A host name can make several shards look local, so each is asked unless there is only this one.
        List<Table> onShards = distribution.stream()
                .flatMap(rows -> rows.shards().stream()
                        .map(shard -> (shard.local() && rows.shards().size() == 1
                                        ? catalog
                                        : Catalog.read(rows.on(server, shard)))
                                .require(rows.local())))
                .toList();
        String zone = server.one(Query.of("SELECT serverTimezone() AS zone")).text("zone");
        return new Target(
                table,
                catalog.requireLocal(name),
                onShards,
                distribution.map(Distribution::shardingKey).orElse(""),
                ZoneId.of(zone, ZoneId.SHORT_IDS));
    }

    /** The columns that an expression reads, and those that the defaults of the {@code computed} ones read in turn. */
    Set<Column> inputsOf(String expression, Predicate<Column> computed) {
        Set<Column> inputs = new LinkedHashSet<>();
        Deque<String> expressions = new ArrayDeque<>(List.of(expression));
        while (!expressions.isEmpty()) {
            Tokens tokens = Tokens.of(expressions.pop());
            // A Distributed table fills in its own defaults, and may lack the local table's computed columns.
            for (Table each : List.of(table, local)) {
                for (String name : tokens.reads(each.columnNames())) {
                    each.column(name)
                            .filter(inputs::add)
                            .filter(computed)
                            .ifPresent(column -> expressions.add(column.defaultExpression()));
                }
            }
        }
        return inputs;
    }

    /** Whether the engine chooses among the rows of a key by the order in which they were inserted. */
    public boolean dependsOnOrder() {
        return !local.family().equals("MergeTree");
    }

    /** The columns that the sorting key holds as they are. Rows that differ in one of them never replace each other. */
    List<String> plainSortingColumns() {
        return local.sortingKeyElements().stream()
                .filter(element -> element.size() == 1)
                .map(element -> element.at(0).value())
                .toList();
    }
}
