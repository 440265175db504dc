package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Feed;
import dev.dayclose.recon.server.Node;
import java.util.List;

/**
 * What several feeds of a report need from one detail table: some days' rows with their copies folded, and only the columns that the
 * views read. Once it is in a staging table, the views run over that, and the detail table is read and folded only once.
 *
 * <p>The table's first row is only a marker. It tells a day of which no view keeps a row from a table that has lost its rows.
 */
public record DetailExtract(ReportSql sql, DetailTable detail, List<Segment> segments) {
    private static final String MARKER = "dayclose_marker";

    /** One for each table that several feeds read for these segments. */
    public static List<DetailExtract> of(ReportSql sql, List<Segment> segments) {
        return sql.report().sources().stream()
                .map(detail -> new DetailExtract(sql, detail, segments))
                .filter(extract ->
                        extract.feeds().size() > 1 && !extract.days().days().isEmpty())
                .toList();
    }

    /** The column list of its table. The index lets a slice of the day skip the other rows. */
    public String definition() {
        return "(%s, %s UInt8, INDEX dayclose_time %s TYPE minmax)"
                .formatted(Sql.list(columns(), column -> column.sql() + " " + column.type()), MARKER, time().sql());
    }

    public static String insertMarker(TableName table, Node node) {
        return "INSERT INTO %s (%s) SELECT 1 WHERE %s".formatted(table.sql(), MARKER, node.guard());
    }

    /** The statement that adds the rows after the marker. A proxy may repeat it, and the repeat must not add them again. */
    public String insert(TableName table, Node node, SameDetail same) {
        String wanted = feeds().stream().map(Feed::rowFilter).collect(joining(") OR (", "((", "))"));
        return "INSERT INTO %s SELECT %s, 0 FROM (%s) WHERE %s AND %s AND %s"
                .formatted(
                        table.sql(),
                        Sql.list(columns(), Column::sql),
                        sql.foldedRows(detail, readColumns(), segments, ReportSql.Reading.DAYS),
                        detail.within(days().days()),
                        wanted,
                        node.guard(count(table) + " != 1 OR " + same.changed()));
    }

    /** A SELECT of the filled table's {@code rows}. It fails if the marker is gone. */
    public static String countRows(TableName table, Node node) {
        return "SELECT %s AS rows WHERE %s".formatted(count(table), node.guard(count(table) + " = 0"));
    }

    /** A SELECT of the detail rows in the filled table. It fails unless the table still has as many rows as were counted. */
    public String rows(TableName table, long counted, Node node) {
        return "SELECT %s FROM %s WHERE %s = 0 AND %s"
                .formatted(
                        Sql.list(columns(), Column::sql),
                        table.sql(),
                        MARKER,
                        node.guard(count(table) + " != " + counted));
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

    private Column time() {
        return detail.axis().time().column();
    }

    private List<Column> readColumns() {
        return feeds().stream()
                .flatMap(feed -> feed.readColumns().stream())
                .distinct()
                .toList();
    }

    /** In the table's order, on which a star depends. */
    private List<Column> columns() {
        List<Column> read = readColumns();
        return detail.readableColumns().stream()
                .filter(column -> read.contains(column) || column.equals(time()))
                .toList();
    }
}
