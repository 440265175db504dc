package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.recon.server.Replicas;
import java.io.Serializable;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * The tables and views behind one report as every replica defines them.
 *
 * @param exact changes with any DDL on them, and with any new view into the report; compared within a run
 * @param meaning changes only with what can change a comparison; compared between runs
 * @param identities each table's UUID on every replica
 */
public record Definition(String exact, String meaning, Map<TableName, Set<String>> identities) implements Serializable {

    /** Fails with {@link BlockedException} if a replica's definition is not the one that the report was understood from. */
    public static Definition read(Replicas replicas, Report report) {
        Map<TableName, String> expected = new LinkedHashMap<>();
        report.sources().forEach(detail -> expected.put(detail.name(), shape(detail.table())));
        report.steps().forEach(step -> expected.put(step.target().name(), shape(step.target())));
        List<TableName> views = report.steps().stream()
                .map(step -> step.view().name())
                .distinct()
                .toList();
        String feeders = report.steps().stream()
                .map(step -> "position(create_table_query, "
                        + Sql.literal(" TO " + step.target().name() + " ") + ") > 0")
                .distinct()
                .collect(joining(" OR "));
        Query query = Query.of("""
                SELECT database, name, uuid, create_table_query, as_select,
                       concat(partition_key, '|', sorting_key, '|', columns) AS shape
                FROM (SELECT database, name, uuid, create_table_query, as_select, partition_key, sorting_key
                      FROM system.tables WHERE %s
                      UNION ALL
                      SELECT database, name, uuid, create_table_query, as_select, '', '' FROM system.tables
                      WHERE engine = 'MaterializedView' AND ((%s) OR %s)) AS tables
                LEFT JOIN (SELECT database, table AS name,
                                  arrayStringConcat(arraySort((c, p) -> p, groupArray(concat(column, ' ', type)), groupArray(position)), ',') AS columns
                           FROM (SELECT database, table, name AS column, type, position FROM system.columns WHERE %s)
                           GROUP BY database, table) AS shapes USING (database, name)""".formatted(
                        Replicas.isAmong("name", expected.keySet()),
                        Replicas.isAmong("name", views),
                        feeders,
                        Replicas.isAmong("table", expected.keySet())));
        Set<String> exact = new TreeSet<>();
        Map<TableName, Set<String>> identities = new HashMap<>();
        replicas.askAll(query)
                .forEach((replica, rows) -> rows.forEach(row -> {
                    TableName name = row.table("name");
                    boolean same = expected.containsKey(name)
                            ? row.text("shape").equals(expected.get(name))
                            : isKnown(report, name, row);
                    if (!same) {
                        throw changed(name + " on replica " + replica + " is not as this run first read it");
                    }
                    exact.add(replica + row.text("uuid") + row.text("create_table_query") + row.text("as_select"));
                    if (expected.containsKey(name)) {
                        identities.computeIfAbsent(name, any -> new TreeSet<>()).add(row.text("uuid"));
                    }
                }));
        return new Definition(
                Fingerprint.digest(exact.toString()),
                Fingerprint.digest(String.join(
                        "\n",
                        expected.keySet().stream().map(identities::get).toList().toString(),
                        expected.toString(),
                        report.feeds().stream()
                                .map(feed ->
                                        Feed.through(feed.steps(), feed.source().anyRows()))
                                .collect(joining()),
                        report.measures().stream()
                                .map(measure -> measure.name() + measure.description() + measure.function())
                                .collect(joining()),
                        report.sources().stream()
                                .map(detail -> detail.axis().indexed().epochDay() + (detail.copySearch() == null))
                                .collect(joining()),
                        report.detailDefaults(),
                        report.viewDigest())),
                identities);
    }

    private static boolean isKnown(Report report, TableName view, Row row) {
        String select = Tokens.of(row.text("as_select")).sql();
        return report.steps().stream()
                .anyMatch(step -> step.view().name().equals(view)
                        && (select.isEmpty()
                                || select.equals(Tokens.of(step.view().select()).sql())));
    }

    private static String shape(Table table) {
        return table.partitionKey() + "|" + table.sortingKey() + "|"
                + table.columns().stream()
                        .map(column -> column.name() + " " + column.type())
                        .collect(joining(","));
    }

    public void requireUnchanged(Replicas replicas, Report report) {
        if (!read(replicas, report).exact.equals(exact)) {
            throw changed("a table or view behind " + report.name() + " was altered");
        }
    }

    private static BlockedException changed(String what) {
        return new BlockedException(ServerState.SCHEMA_CHANGED, what);
    }
}
