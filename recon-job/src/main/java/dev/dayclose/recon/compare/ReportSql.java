package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.layout.ReportTimeKey;
import dev.dayclose.recon.schema.Definition;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Feed;
import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportEngine;
import dev.dayclose.recon.server.Cluster;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A report with all that is needed to read it and its truth.
 *
 * @param tolerance how far two float sums may differ, relative to their size
 * @param cluster the cluster on all of whose shards both sides are read; null if they are read on one
 * @param extracts for each detail table whose days are staged as a {@link DetailExtract}, a SELECT of that
 */
public record ReportSql(
        Report report,
        ReportTimeKey axis,
        Definition definition,
        double tolerance,
        @Nullable String cluster,
        Map<TableName, String> extracts)
        implements Serializable {
    /** Which rows of a detail table the views are run over. */
    public enum Reading {
        /** The days' rows, with their copies folded. */
        DAYS,
        /** The same, by FINAL over the whole table. */
        WHOLE_TABLE,
        /** The days' rows as they are stored. */
        WITH_COPIES
    }

    public ReportSql withExtracts(Map<TableName, String> staged) {
        return new ReportSql(report, axis, definition, tolerance, cluster, Map.copyOf(staged));
    }

    public ReportInfo info(@Nullable Reason undatedRows) {
        return new ReportInfo(
                report.name(),
                report.shownAs(),
                identities(report.name()),
                report.sources().stream().map(DetailTable::info).toList(),
                report.upstream(),
                definition.meaning() + "/" + tolerance,
                report.viewDigest(),
                report.readsOutside() || cluster != null,
                report.notCompared(),
                !report.unseenColumns().isEmpty(),
                report.measures().stream().anyMatch(MeasureSql::isHashedCoarsely),
                report.blindToReplays().orElse(null),
                axis.partitioning(),
                report.rowCount(),
                report.newVersions(),
                undatedRows,
                cluster == null ? null : SchemaLimit.SPREAD_OVER_SHARDS.with(report.name()));
    }

    /** A table in a database of the old Ordinary engine has none. */
    public Set<String> identities(TableName table) {
        return definition.identities().getOrDefault(table, Set.of()).stream()
                .filter(uuid -> !uuid.matches("[0-]*"))
                .collect(toSet());
    }

    /** The detail table by which days and event times go. */
    public DetailTable detail() {
        return report.firstFeed().source();
    }

    /** The stored columns, as a select list. */
    public String columns() {
        return Sql.list(report.storedColumns(), Column::sql);
    }

    /**
     * Each rounded sum, with the name under which the truth counts the rows that need rounding.
     */
    Map<Measure, String> inexactCounts() {
        Map<Measure, String> names = new LinkedHashMap<>();
        report.measures().stream()
                .filter(measure -> !measure.rounding().isNone())
                .forEach(measure -> names.put(measure, "dayclose_inexact" + names.size()));
        return names;
    }

    /** A FROM clause with the truth of these segments, and perhaps of others. It ends in a WHERE condition. */
    public String truth(List<Segment> segments, Reading reading) {

        String counts = Sql.more(inexactCounts().values(), name -> name);
        return overFeeds(
                segments,
                reading,
                (feed, rows) -> "SELECT " + columns() + counts + " FROM ("
                        + feed.truth(rows, report.measures(), inexactCounts()) + ")");
    }

    /** A subquery with each key's id and the hash of each state of argMin or argMax that one of its detail rows gives, if the report has that state. */
    String extremesOfRows(List<Segment> segments, Measure extreme) {
        String stored =
                "(SELECT cityHash64(toString(" + extreme.value() + ")) FROM " + rowsIn(report.name(), segments) + ")";
        return "(SELECT " + report.keyId() + ", arrayJoin(" + extreme.value() + ") FROM "
                + overFeeds(
                        segments,
                        Reading.DAYS,
                        (feed, rows) -> "SELECT " + columns() + " FROM (" + feed.listingExtremes(rows, stored) + ")")
                + ")";
    }

    private String overFeeds(List<Segment> segments, Reading reading, BiFunction<Feed, String, String> select) {
        boolean wholeDays = report.feeds().size() == 1
                && reading != Reading.WHOLE_TABLE
                && detail().daysAreIndependent()
                && segments.stream()
                        .allMatch(segment -> segment.start()
                                        .equals(detail().days()
                                                .start(segment.days().first()))
                                && segment.end()
                                        .equals(detail().days()
                                                .end(segment.days().last())));
        return report.feeds().stream()
                        .filter(feed -> !Segment.daysOf(feed.source().info(), segments)
                                .days()
                                .isEmpty())
                        .map(feed -> select.apply(feed, detailRows(feed, segments, reading)))
                        .collect(joining(" UNION ALL ", "(", ") WHERE "))
                + (wholeDays
                        ? "1"
                        : axis.between(Segment.start(segments), null) + " AND (" + axis.key() + ") <= "
                                + axis.valueAt(Segment.end(segments)));
    }

    private String detailRows(Feed feed, List<Segment> segments, Reading reading) {
        DetailTable detail = feed.source();
        if (reading == Reading.WITH_COPIES) {
            return everywhere(detail.storedRows(Segment.daysOf(detail.info(), segments)));
        }
        String staged = reading == Reading.DAYS ? extracts.get(detail.name()) : null;
        return staged != null ? staged : foldedRows(detail, feed.readColumns(), segments, reading);
    }

    /** @param read the columns in which copies of a row must agree */
    String foldedRows(DetailTable detail, List<Column> read, List<Segment> segments, Reading reading) {
        UnaryOperator<String> rows = further -> everywhere(underFinal(detail, segments, reading, further));
        return detail.folding()
                .rowId()
                .map(id -> id.withoutCopies(detail, read, rows))
                .orElseGet(() -> rows.apply(""));
    }

    private static String underFinal(DetailTable detail, List<Segment> segments, Reading reading, String further) {
        DetailDays days = Segment.daysOf(detail.info(), segments);
        if (reading == Reading.DAYS && detail.daysAreIndependent()) {
            return detail.rowsFor(days, further);
        }
        // Copies that differ in another day must not hold these.
        return detail.folding().rowId().isPresent()
                ? "SELECT * FROM (" + detail.allRows(further) + ") WHERE " + detail.within(days.days())
                : detail.allRows("");
    }

    /** For a feed with a row id: a statement whose one row names the columns in which copies of a row differ. */
    public Optional<String> conflicts(Feed feed, List<Segment> segments) {
        return feed.source()
                .folding()
                .rowId()
                .map(id -> id.conflicts(
                        feed.source(),
                        feed.readColumns(),
                        further -> underFinal(feed.source(), segments, Reading.DAYS, further)));
    }

    private String everywhere(String select) {
        return cluster == null ? select : "SELECT * FROM " + Cluster.onEachShard(cluster, select);
    }

    /** A FROM clause with these segments' rows of the report or of a table like it, as a reader gets them; exactly those for a single segment. */
    public String rowsIn(TableName table, List<Segment> segments) {
        String rows = table.sql() + (report.engine() instanceof ReportEngine.Replacing || readsFolded() ? " FINAL" : "")
                + " WHERE " + condition(segments);
        return cluster == null ? rows : "(" + everywhere("SELECT " + columns() + " FROM " + rows) + ") WHERE 1";
    }

    /**
     * Whether {@link #rowsIn} gives one row for each key. That pays for sets, since FINAL merges only those of keys with several rows.
     * But it joins partitions, and hides the values of a plain column that only some rows have.
     */
    public boolean readsFolded() {
        return cluster == null
                && report.engine().mergesRows()
                && report.measures().stream()
                        .anyMatch(measure -> measure.promise() == Measure.Promise.SET && measure.isState())
                && report.measures().stream()
                        .noneMatch(measure -> measure.promise() == Measure.Promise.UNFILLED
                                || measure.promise() == Measure.Promise.DIMENSION)
                && report.sortingKey()
                        .containsAll(report.table().columnsIn(report.table().partitionKey()));
    }

    /** The same as they are stored, on this shard. */
    public String storedRows(Segment segment) {
        return report.name().sql() + " WHERE " + condition(List.of(segment));
    }

    private String condition(List<Segment> segments) {
        boolean bounded = segments.stream().allMatch(segment -> segment.from() != null && segment.to() != null);
        return axis.inPeriodsOf(segments) + " AND "
                + (segments.size() == 1
                        ? axis.between(segments.get(0).from(), segments.get(0).to())
                        : bounded ? axis.between(Segment.start(segments), Segment.end(segments)) : "1");
    }
}
