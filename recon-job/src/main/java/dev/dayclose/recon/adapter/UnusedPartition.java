package dev.dayclose.recon.adapter;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Replicas;
import java.util.List;

/** A value of a report's partition key that no node has rows for, so that replacing that partition changes nothing. */
final class UnusedPartition {
    private UnusedPartition() {}

    /** SQL for each element of the key. Throws {@link BlockedException} if some node has that partition after all. */
    static List<String> of(JobClient session, Replicas allNodes, Table report) {
        String key = Sql.list(report.partitionKeyElements(), Tokens::sql);
        List<String> values =
                session
                        .query(Query.of("DESCRIBE (SELECT " + key + " FROM "
                                + report.name().sql() + ")"))
                        .stream()
                        .map(row -> unlikely(Column.unwrap(row.text("type"))))
                        .toList();
        Query used = Query.of("SELECT partition FROM system.parts WHERE active AND "
                + Replicas.is("table", report.name()) + " AND partition_id = " + Report.partitionId(values));
        allNodes.rowsOfAvailable(used).stream().findFirst().ifPresent(row -> {
            throw new BlockedException(SchemaLimit.PLACEHOLDER_PARTITION_USED, report.name(), row.text("partition"));
        });
        return values;
    }

    private static String unlikely(String type) {
        String literal = Sql.literal(type);
        if (type.matches("U?Int\\d+")) {
            return "CAST(-7, " + literal + ")";
        }
        if (type.startsWith("Date")) {
            return "CAST('2101-01-02" + (type.startsWith("DateTime") ? " 03:04:05" : "") + "', " + literal + ")";
        }
        return type.equals("String") ? "'dayclose'" : "defaultValueOfTypeName(" + literal + ")";
    }
}
