package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.segment.ReportInfo;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A report whose truth can be computed from the detail tables.
 *
 * @param feeds its truth is the combined result of all of them; days and event times go by the first
 * @param readsOutside whether a view reads more than the inserted rows, so a comparison cannot be remembered
 * @param viewDigest changes when any view on the way is redefined, or a row id is
 * @param detailDefaults the default expressions of the detail columns that the views read, or empty
 * @param rowCount a column that counts the rows that reach the report, or null
 * @param showsEveryReplay whether each feed has a compared column that every replay changes
 */
public record Report(
        Table table,
        TableName shownAs,
        ReportEngine engine,
        List<Feed> feeds,
        List<Measure> measures,
        boolean readsOutside,
        String viewDigest,
        String detailDefaults,
        @Nullable String rowCount,
        boolean showsEveryReplay,
        ReportInfo.NewVersions newVersions)
        implements Serializable {
    public TableName name() {
        return table.name();
    }

    public Feed firstFeed() {
        return feeds.get(0);
    }

    public List<DetailTable> sources() {
        return feeds.stream().map(Feed::source).distinct().toList();
    }

    public List<ViewStep> steps() {
        return feeds.stream().flatMap(feed -> feed.steps().stream()).toList();
    }

    /** The tables between the detail tables and this one. */
    public List<TableName> upstream() {
        return steps().stream()
                .map(step -> step.target().name())
                .filter(name -> !name.equals(name()))
                .distinct()
                .toList();
    }

    /** Whether a view on the way writes through a Distributed table, so that its rows need not lie beside their detail rows. */
    public boolean isSpread() {
        return steps().stream()
                .anyMatch(step -> !step.target().name().equals(step.view().target()));
    }

    public List<String> sortingKey() {
        return table.sortingKeyElements().stream().map(Tokens::sql).toList();
    }

    public List<String> partitionKey() {
        return table.partitionKeyElements().stream().map(Tokens::sql).toList();
    }

    /** The expressions by which rows combine within a partition. */
    public List<String> key() {
        return Stream.concat(
                        sortingKey().stream(),
                        engine.furtherKeyColumns().stream().map(Sql::display))
                .distinct()
                .toList();
    }

    /** SQL for the id of the partition with these values of its key. */
    public static String partitionId(List<String> values) {
        return values.isEmpty() ? "'all'" : "partitionId(" + String.join(", ", values) + ")";
    }

    /** 16 bytes that tell a row's key from all others, whatever its types and the session's settings. Rows that combine have the same. */
    public String keyId() {
        return "sipHash128("
                + RowHash.bytes(Stream.concat(key().stream(), partitionKey().stream())
                        .distinct()
                        .toList()) + ")";
    }

    /** A cheaper hash of the table's keys, by which work is cut into slices. */
    public String keyHash() {
        return Stream.concat(sortingKey().stream(), partitionKey().stream())
                .distinct()
                .map(key -> ", ifNull(cityHash64(" + key + "), 0)")
                .collect(joining("", "sipHash64(0", ")"));
    }

    public List<Column> storedColumns() {
        return table.storedColumns();
    }

    /** The columns that a row's key is computed from. */
    public Set<String> keyColumns() {
        return keyColumns(table, engine.furtherKeyColumns());
    }

    static Set<String> keyColumns(Table table, List<String> further) {
        Set<String> columns = table.columnsIn(table.sortingKey() + ", " + table.partitionKey());
        columns.addAll(further);
        return columns;
    }

    /** The columns that can have been added to the key later, or to rows that are compared whole. */
    public List<Column> addableColumns() {
        Set<String> fixed = table.columnsIn(table.partitionKey() + ", " + EngineClause.arguments(table));
        feeds.forEach(feed -> fixed.addAll(feed.timeColumns().keySet()));
        Set<String> keys = keyColumns();
        return storedColumns().stream()
                .filter(column -> !fixed.contains(column.name())
                        && (keys.contains(column.name())
                                || measure(column.name())
                                        .filter(each -> each.promise() == Measure.Promise.IN_ROW)
                                        .isPresent()))
                .toList();
    }

    public Optional<Measure> measure(String column) {
        return measures.stream()
                .filter(measure -> measure.name().equals(column) && measure.isStored())
                .findFirst();
    }

    /** Whether a row whose sums are all zero is as good as none. A SummingMergeTree keeps every row that has a state or a Nested map. */
    public boolean dropsZeroRows() {
        return engine instanceof ReportEngine.PartialSums
                ? measures.stream().allMatch(measure -> measure.merging() == Measure.Merging.ADDED)
                : engine instanceof ReportEngine.Summing
                        && measures.stream()
                                .noneMatch(measure ->
                                        measure.isState() || !measure.mapKeys().isEmpty());
    }

    /** The columns that a replay can change without a comparison seeing it. */
    public List<String> unseenColumns() {
        return measures.stream()
                .filter(Measure::canHideAReplay)
                .map(Measure::name)
                .toList();
    }

    /** Present if a replay can change such a column, and leave all that is compared as it was. */
    public Optional<Reason> blindToReplays() {
        return Optional.of(SchemaLimit.BLIND_TO_REPLAYS.with(name(), Sql.display(unseenColumns())))
                .filter(any -> !unseenColumns().isEmpty() && !showsEveryReplay);
    }

    /** Present if that holds for a comparison that leaves out these columns, which were added later. */
    public Optional<Reason> blindWithout(Set<String> ignored) {
        List<String> unseen =
                unseenColumns().stream().filter(name -> !ignored.contains(name)).toList();
        boolean shown = measures.stream()
                .anyMatch(measure -> measure.isCompared()
                        && measure.replay() == Measure.Replay.CHANGES
                        && !ignored.contains(measure.name()));
        return showsEveryReplay && !shown && !unseen.isEmpty()
                ? Optional.of(SchemaLimit.OLDER_THAN_ITS_COUNT.with(name(), Sql.display(unseen)))
                : Optional.empty();
    }

    public List<String> notCompared() {
        return measures.stream()
                .filter(measure -> !measure.isCompared() && measure.promise() != Measure.Promise.IN_ROW)
                .map(Measure::name)
                .toList();
    }
}
