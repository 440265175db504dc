package dev.dayclose.recon.update;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.recon.compare.StagedRows;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.server.SystemParts;

/**
 * The table from which a report's mutations read their edits, one partition for each repair. It is replicated like the report, and
 * stays between repairs. So a mutation never finds it missing, which would block every later one; without its partition, it changes nothing.
 */
public record EditsTable(TableName name, String columns) {
    public static final String PREFIX = "dayclose_edits_";

    /** A report whose columns change gets another one. {@code scope} tells apart the shards that must not run each other's mutations. */
    public static EditsTable of(Report report, String database, String scope) {
        String columns =
                "change String, action LowCardinality(String), chunk UInt32, partition String, by_values UInt8, id UInt64, part String, keeper String"
                        + EditPlan.updatable(report).stream()
                                .map(column ->
                                        ", " + StagedRows.name(report, column) + " " + Column.plain(column.type()))
                                .collect(joining());
        return new EditsTable(
                new TableName(
                        database,
                        prefix(report.name())
                                + Fingerprint.digest(
                                                columns + scope + report.table().isReplicated())
                                        .substring(0, 8)),
                columns);
    }

    /** How the names of all such tables of a report begin. */
    public static String prefix(TableName report) {
        return PREFIX + Fingerprint.digest(report.toString()).substring(0, 8) + "_";
    }

    /** A column that is mostly zeros would be stored sparsely, and groupArray gives such a column's values in another order. */
    public String ddl(String engine, TableName report) {
        return "CREATE TABLE IF NOT EXISTS %s (%s) ENGINE = %s PARTITION BY change ORDER BY (action, chunk, partition, id) SETTINGS index_granularity = 1024, ratio_of_defaults_for_sparse_serialization = 1, old_parts_lifetime = 10 COMMENT %s"
                .formatted(name.sql(), columns, engine, Sql.literal("dayclose edits for " + report));
    }

    /** A SELECT with a row for each group of edits that one command of a mutation makes. It ends in a WHERE condition. */
    public String groups(String id, RowIdentity identity) {
        return """
                SELECT * FROM (
                    SELECT action, chunk, partition, any(_partition_id) AS stored_in, count() AS edits, max(by_values) AS any_by_values, min(by_values) AS all_by_values,
                           uniqExact(part) > 1 AS several_parts, max(%s) AS highest_block, groupUniqArrayIf(part, %s) AS parts
                    FROM %s WHERE change = %s GROUP BY action, chunk, partition ORDER BY chunk, partition) WHERE edits > 0""".formatted(
                        SystemParts.maxBlock("part"),
                        identity.valuesAreUnstable() ? "1" : "NOT by_values",
                        name.sql(),
                        Sql.literal(id));
    }
}
