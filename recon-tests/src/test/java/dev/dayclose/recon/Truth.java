package dev.dayclose.recon;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.testkit.TestDatabase;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The truth by plain FINAL, computed with none of the product's SQL. */
public final class Truth {
    private static final String DIFFERENT_DAYS = """
            SELECT DISTINCT toDate(bucket) FROM (
                SELECT bucket, tenant_id, sum(rows) AS r, sum(amount) AS a, uniqExactMerge(users) AS u FROM {db}.rpt GROUP BY ALL
                UNION ALL
                SELECT toStartOfInterval(toDateTime(intDiv(settle_ms, 1000), 'UTC'), INTERVAL 30 MINUTE) AS bucket, tenant_id,
                       count(), sum(amount), uniqExact(user_id)
                FROM {db}.events FINAL GROUP BY ALL)
            GROUP BY bucket, tenant_id, r, a, u HAVING count() != 2""";

    private Truth() {}

    /** For the reference schema: the days on which any live replica's report differs from its truth. */
    public static Set<LocalDate> driftedDays(TestDatabase db) {
        db.sync();
        return driftedDaysNow(db);
    }

    /** The same without waiting for replication. */
    public static Set<LocalDate> driftedDaysNow(TestDatabase db) {
        return db.server().liveNodes().stream()
                .flatMap(node -> db.query(node, DIFFERENT_DAYS).lines())
                .map(LocalDate::parse)
                .collect(toSet());
    }

    /** For any schema on one node: the tables that differ from their view's SELECT under FINAL. */
    public static List<String> wrongReports(TestDatabase db, String... ignoredColumns) {
        List<String> wrong = new ArrayList<>();
        try (ClickHouse server = new ClickHouse(
                new Endpoint(db.server().url(), db.server().user(), db.server().password(), Map.of()),
                Duration.ofMinutes(1))) {
            Catalog catalog = Catalog.read(server);
            for (Row row : server.query(Query.of(
                            "SELECT name FROM system.tables WHERE database = {db:String} AND engine = 'MaterializedView'")
                    .bind("db", db.name()))) {
                View view =
                        catalog.view(new TableName(db.name(), row.text("name"))).orElseThrow();
                Table report = catalog.require(view.target());
                String oracle = report.name().sibling("oracle").sql();
                Set<String> given = server.query(Query.of("DESCRIBE (" + view.select() + ")")).stream()
                        .map(each -> each.text("name"))
                        .collect(toSet());
                List<Column> columns = report.columns().stream()
                        .filter(column -> given.contains(column.name()))
                        .toList();
                String names = columns.stream()
                        .map(column -> Sql.identifier(column.name()))
                        .collect(joining(", "));
                server.execute(Query.of("CREATE OR REPLACE TABLE " + oracle + " AS "
                        + report.name().sql()));
                Query fill = Query.of("INSERT INTO " + oracle + " (" + names + ") SELECT " + names + " FROM ("
                                + view.select() + ")")
                        .setting("final", "1");
                // Servers of 2025 have no such setting.
                boolean canKeepPartitions = db.query(
                                "SELECT count() FROM system.settings WHERE name = 'use_partition_pruning'")
                        .equals("1");
                server.execute(canKeepPartitions ? fill.setting("use_partition_pruning", "0") : fill);
                String values = columns.stream()
                        .filter(column -> !List.of(ignoredColumns).contains(column.name()))
                        .map(Truth::value)
                        .collect(joining(", "));
                Function<String, List<Row>> rows = table -> server.query(Query.of(
                        "SELECT toString(tuple(" + values + ")) AS line FROM " + table + " FINAL ORDER BY line"));
                if (!rows.apply(oracle).equals(rows.apply(report.name().sql()))) {
                    wrong.add(report.name().table());
                }
                server.execute(Query.of("DROP TABLE " + oracle + " SYNC"));
            }
        }
        return wrong;
    }

    private static String value(Column column) {
        String name = Sql.identifier(column.name());
        String value = column.type().startsWith("AggregateFunction") ? "finalizeAggregation(" + name + ")" : name;
        if (column.type().contains("groupUniqArray")) {
            return "arraySort(" + value + ")";
        }
        // The offset keeps the test's round values away from the edge at which the last bit would decide.
        return column.type().matches(".*(Float|avg).*") ? "round(" + value + " + pi() / 1e5, 3)" : value;
    }
}
