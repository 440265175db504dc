package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Feed;
import dev.dayclose.recon.server.Node;
import java.util.List;
import java.util.Set;

/**
 * What several feeds of a report need from one detail table: some days' rows with their copies folded, and only the columns that the
 * views read. Once it is in a staging table, the views run over that, and the detail table is read and folded only once.
 */
public record DetailExtract(ReportSql sql, DetailTable detail, List<Segment> segments) {
    /** One for each table that several feeds read for these segments. */
    public static List<DetailExtract> of(ReportSql sql, List<Segment> segments) {
        return sql.report().sources().stream()
                .map(detail -> new DetailExtract(sql, detail, segments))
                .filter(extract ->
                        extract.feeds().size() > 1 && !extract.days().days().isEmpty())
                .toList();
    }

    /** The column list of its table. */
    public String definition() {
        return "(" + Sql.list(columns(), column -> column.sql() + " " + column.type()) + ")";
    }

    /** The statement that fills the empty table. A proxy may repeat it, and the repeat must not add the rows again. */
    public String insert(TableName table, Node node, SameDetail same) {
        String wanted = feeds().stream().map(Feed::rowFilter).collect(joining(") OR (", "((", "))"));
        return "INSERT INTO %s SELECT %s FROM (%s) WHERE %s AND %s AND %s"
                .formatted(
                        table.sql(),
                        Sql.list(columns(), Column::sql),
                        sql.foldedRows(detail, columns(), segments, ReportSql.Reading.DAYS),
                        detail.within(days().days()),
                        wanted,
                        node.guard(count(table) + " > 0 OR " + same.changed()));
    }

    /** A SELECT of the filled table. It fails unless the table still has as many rows, since a restart of the server empties it. */
    public static String rows(TableName table, long count, Node node) {
        return "SELECT * FROM " + table.sql() + " WHERE " + node.guard(count(table) + " != " + count);
    }

    private static String count(TableName table) {
        return "(SELECT count() FROM " + table.sql() + ")";
    }

    private List<Feed> feeds() {
        return sql.report().feeds().stream()
                .filter(feed -> feed.source().equals(detail))
                .toList();
    }

    private DetailDays days() {
        return Segment.daysOf(detail.info(), segments);
    }

    /** In the table's order, on which a star depends. */
    private List<Column> columns() {
        Set<Column> read =
                feeds().stream().flatMap(feed -> feed.readColumns().stream()).collect(toSet());
        return detail.readableColumns().stream().filter(read::contains).toList();
    }
}
