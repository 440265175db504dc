package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.TimeAxis;
import dev.dayclose.core.catalog.TimeColumn;
import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.DetailInfo;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The detail table, and how to read days of it so that the result is plain FINAL's.
 *
 * @param sortingKeyFixesDay whether two rows with the same sorting key are certain to lie in one day
 * @param copySearch null if no copies can stay unnoticed
 */
public record DetailTable(
        Table table,
        TimeAxis axis,
        boolean sortingKeyFixesDay,
        Folding folding,
        @Nullable CopySearch copySearch) implements Serializable {
    /** Enough to include every change of daylight saving, and to see a key repeat after a year. */
    private static final int PROBED_DAYS = 800;

    /**
     * @param rowId the value of {@code --row-id}
     * @param writers the views that write the table
     */
    static DetailTable read(
            Statements server,
            Table table,
            TimeOptions options,
            List<String> rowId,
            List<View> writers,
            Supplier<Volatility> volatility) {
        TimeAxis axis = TimeAxis.discover(
                server,
                table,
                options.column() != null || table.family().endsWith("MergeTree")
                        ? options
                        : byFirstTime(table, options));
        Folding folding = !rowId.isEmpty() && !RowId.isDeclined(table, rowId)
                ? new Folding.ByRowId(RowId.of(table, rowId))
                : folds(table) ? new Folding.ByEngine() : new Folding.None();
        return new DetailTable(
                table,
                axis,
                folds(table) && sortingKeyFixesDay(server, table, axis),
                folding,
                CopySearch.of(table, axis, rowId, writers, volatility).orElse(null));
    }

    /** A table without keys, such as a Null table, has no rows to compare. It needs a time only so that its days can be named. */
    private static TimeOptions byFirstTime(Table table, TimeOptions options) {
        return new TimeOptions(
                table.columns().stream()
                        .filter(column -> column.isStored() && column.baseType().startsWith("Date"))
                        .map(Column::name)
                        .findFirst()
                        .orElse(null),
                options.zone());
    }

    /** An element fixes the day if it only ever rises, or only falls, with time, and changes at every midnight. */
    private static boolean sortingKeyFixesDay(Statements server, Table table, TimeAxis axis) {
        TimeColumn time = axis.time();
        Map<String, String> ofTime = table.functionsOf(time.column());
        List<String> elements = table.sortingKeyElements().stream()
                .filter(element -> !element.reads(ofTime.keySet()).isEmpty()
                        && ofTime.keySet().containsAll(table.columnsIn(element)))
                .map(element -> element.substitute(ofTime))
                .toList();
        String column = time.column().sql();
        if (elements.isEmpty() || elements.contains("(" + column + ")")) {
            return !elements.isEmpty();
        }
        // In a key such as (year, month, day), only the whole rises with time.
        List<String> candidates = Stream.concat(
                        elements.stream(), Stream.of("tuple(" + String.join(", ", elements) + ")"))
                .toList();
        LocalDate today = axis.days().dayOf(server.now());
        List<Long> midnights = today.minusDays(PROBED_DAYS)
                .datesUntil(today)
                .map(day -> axis.days().start(day).getEpochSecond())
                .toList();
        String anyFixes = candidates.stream()
                .flatMap(element -> Stream.of("<", ">").map(order -> {
                    UnaryOperator<String> valueAt = value ->
                            Tokens.of(element).substitute(Map.of(time.column().name(), value));
                    String before = valueAt.apply(time.justBefore("midnight"));
                    String first = valueAt.apply(time.at("midnight"));
                    String inside = valueAt.apply(time.at("least(midnight + step * 900, next - 1)"));
                    String last = valueAt.apply(time.justBefore("next"));
                    return "min(ifNull((%2$s) %1$s (%3$s) AND (%3$s) %1$s= (%4$s) AND (%4$s) %1$s= (%5$s), 0))"
                            .formatted(order, before, first, inside, last);
                }))
                .collect(joining(" OR "));
        return server.one(Query.of("""
                SELECT %s AS fixes FROM (
                    SELECT toInt64(span.1) AS midnight, toInt64(span.2) AS next, arrayJoin(range(100)) AS step
                    FROM (SELECT arrayJoin(arrayZip(%s, %s)) AS span))""".formatted(
                                anyFixes, midnights.subList(0, PROBED_DAYS - 1), midnights.subList(1, PROBED_DAYS))))
                .flag("fixes");
    }

    public TableName name() {
        return table.name();
    }

    public Days days() {
        return axis.days();
    }

    public DetailInfo info() {
        return new DetailInfo(
                name(),
                days(),
                axis.isPartitionedByDay(),
                !folds(),
                daysAreIndependent() ? null : SchemaLimit.FULL_SCAN.with(whyIndependentOrNot()));
    }

    /** Why this engine is not handled, if it is not. */
    public static Optional<Reason> unhandled(Table table) {
        if (table.family().equals("MergeTree") || table.family().equals("ReplacingMergeTree")) {
            return Optional.empty();
        }
        return Optional.of(
                table.family()
                                .matches(
                                        "Null|Kafka|RabbitMQ|NATS|FileLog|(S3|Azure)Queue|(Summing|Aggregating)MergeTree")
                        ? SchemaLimit.SOURCE_KEEPS_NO_ROWS.with(table.name(), table.engine())
                        : SchemaLimit.DETAIL_ENGINE.with(
                                table.name(),
                                table.engine(),
                                table.engine().matches("Distributed|Buffer")
                                        ? "Name the table that stores its rows."
                                        : "Reconcile its reports by other means."));
    }

    /** The column by which a new version marks a row as deleted, if the engine has one. */
    public Optional<String> deleteMark() {
        return EngineClause.argumentList(table).stream().skip(1).findFirst();
    }

    static boolean folds(Table table) {
        return !table.family().equals("MergeTree");
    }

    public boolean folds() {
        return folds(table);
    }

    /** Whether all versions of a row are certain to lie in one day. */
    public boolean daysAreIndependent() {
        return !folds(table) || sortingKeyFixesDay;
    }

    public String whyIndependentOrNot() {
        if (!folds(table)) {
            return name() + " is a plain MergeTree, so FINAL changes nothing and a day can be read alone.";
        }
        String keys = "the sorting key (" + table.sortingKey() + ") of " + name();
        String day = "the day of " + Sql.display(axis.time().column().name());
        return sortingKeyFixesDay
                ? "Reading one day is safe: " + keys + " fixes " + day + ", so all versions of a row share a day."
                : "Reading one day is not safe: " + keys + " does not fix " + day
                        + ", so a new version can move a row to another day.";
    }

    /** Whether a range of time is a range of the primary index. */
    public boolean isSortedByTime() {
        return table.sortingKeyElements().stream().limit(1).anyMatch(this::isTimeColumn);
    }

    private boolean isTimeColumn(Tokens element) {
        return element.size() == 1
                && element.at(0).value().equals(axis.time().column().name());
    }

    /** The stored rows of these days, copies and old versions included. */
    public String storedRows(DetailDays days) {
        return "SELECT " + columns() + " FROM " + name().sql() + " WHERE " + in(days);
    }

    /** A condition for the stored rows of these days. */
    public String in(DetailDays days) {
        return days.partitions().isEmpty() ? within(days.days()) : "_partition_id IN " + Sql.array(days.partitions());
    }

    /** Stands for an inserted block in statements that are only analyzed. */
    String anyRows() {
        return "SELECT " + columns() + " FROM " + name().sql();
    }

    /**
     * The rows of these days under FINAL, with further expressions if any are given. Right only if
     * {@link #daysAreIndependent()}.
     */
    public String rowsFor(DetailDays days, String further) {
        String rows = select(columns() + further) + " WHERE "
                + (axis.isPartitionedByDay() ? in(days) : selecting(days.days()));
        // A filter of the view would prune parts before FINAL.
        return versionsCanChangePartition() ? withoutPushdown(rows) : rows;
    }

    private boolean versionsCanChangePartition() {
        return folds(table) && !table.sortingColumns().containsAll(table.columnsIn(table.partitionKey()));
    }

    /** Like {@link #within}, on the table itself. Where a server will not prune partitions under FINAL by itself, it names those that have the days. */
    public String selecting(Set<LocalDate> days) {
        return within(days)
                + (versionsCanChangePartition()
                        ? " AND _partition_id IN (SELECT DISTINCT _partition_id FROM " + name().sql() + " WHERE "
                                + within(days) + ")"
                        : "");
    }

    /** Every row under plain FINAL, with further expressions if any are given. */
    public String allRows(String further) {
        return withoutPushdown(select(columns() + further));
    }

    /** A condition for the rows of these days. */
    public String within(Set<LocalDate> days) {
        List<String> ranges = new ArrayList<>();
        for (LocalDate first : new TreeSet<>(days)) {
            if (!days.contains(first.minusDays(1))) {
                ranges.add(axis.indexed()
                        .within(
                                first,
                                Stream.iterate(first, days::contains, day -> day.plusDays(1))
                                        .reduce(first, (a, b) -> b)));
            }
        }
        return ranges.stream().collect(joining(") OR (", "((", "))"));
    }

    /** A SELECT of these expressions from the table under FINAL. */
    public String select(String expressions) {
        return "SELECT " + expressions + " FROM " + name().sql() + (folds(table) ? " FINAL" : "");
    }

    /** No filter is pushed below a LIMIT, where it could prune parts before FINAL. */
    private static String withoutPushdown(String select) {
        return select + " LIMIT " + Long.MAX_VALUE;
    }

    public List<Column> readableColumns() {
        return table.columns().stream()
                .filter(column -> !column.defaultKind().equals("EPHEMERAL"))
                .toList();
    }

    private String columns() {
        return Sql.list(readableColumns(), Column::sql);
    }

    /** The columns that are certain to be functions of the time column, each in terms of it. */
    public Map<String, String> timeColumns() {
        return table.functionsOf(axis.time().column());
    }

    /** The elements of the partition key that follow from the time column alone, each in terms of it. */
    public List<String> partitionElementsOfTime() {
        Map<String, String> ofTime = timeColumns();
        return table.partitionKeyElements().stream()
                .filter(element -> ofTime.keySet().containsAll(table.columnsIn(element)))
                .map(element -> element.substitute(ofTime))
                .toList();
    }

    /** An SQL array with a tuple for each day: its number, and the epoch seconds of its start and its end. */
    public String spans(Collection<LocalDate> among) {
        return "["
                + Sql.list(
                        among,
                        day -> "(%s, %s, %s)"
                                .formatted(
                                        day.toEpochDay(),
                                        days().startSecond(day),
                                        days().end(day).getEpochSecond()))
                + "]";
    }

    /** SQL for the partition id of the day with the given epoch-day number; for the empty text unless each day is one partition. */
    public String partitionOf(String epochDay) {
        return axis.isPartitionedByDay() ? axis.partitionIdAt(noon(epochDay)) : "''";
    }

    /** SQL for an epoch second well inside the day with the given epoch-day number. */
    public String noon(String epochDay) {
        int offset = days().zone().getRules().getStandardOffset(Instant.now()).getTotalSeconds();
        return "greatest(0, toInt64(" + epochDay + ") * 86400 + " + (43_200 - offset) + ")";
    }
}
