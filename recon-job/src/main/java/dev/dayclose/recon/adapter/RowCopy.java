package dev.dayclose.recon.adapter;

import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;

/** Copies rows into a scratch table like the report, on one node, so that no row gets in twice. */
record RowCopy(JobClient session, ReportSql sql, Node node) {

    /** {@code rows} is a FROM clause with every stored column. It ends in a WHERE condition. */
    void into(TableName table, String rows) {
        long before = session.on(
                        node, Query.of("SELECT count() AS rows FROM " + table.sql() + " WHERE " + node.guard()))
                .get(0)
                .number("rows");
        // A proxy may repeat a request, and the repeat must not add the rows again.
        Query insert = Query.of("INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s AND %4$s"
                .formatted(
                        table.sql(),
                        sql.columns(),
                        rows,
                        node.guard("(SELECT count() FROM " + table.sql() + ") != " + before)));
        boolean computed = sql.report().storedColumns().stream().anyMatch(column -> !column.isInsertable());
        session.scan(
                node,
                session.access()
                        .inSmallBlocks(computed ? insert.setting("insert_allow_materialized_columns", "1") : insert),
                "copying rows of " + sql.report().shownAs());
    }
}
