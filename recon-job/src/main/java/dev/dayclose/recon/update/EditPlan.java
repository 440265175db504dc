package dev.dayclose.recon.update;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.compare.StagedRows;
import dev.dayclose.recon.schema.EngineClause;
import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportEngine;
import dev.dayclose.recon.schema.RowHash;
import dev.dayclose.recon.server.SystemParts;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The statements that turn one segment's staged keys into a backup, edits and additions.
 *
 * @param columns those that the edits rewrite
 * @param stagedKeys a FROM clause from {@link StagedRows#of}
 * @param isUndo whether the staged rows are those of a backup
 */
public record EditPlan(ReportSql sql, Segment segment, List<Column> columns, String stagedKeys, boolean isUndo) {
    /**
     * A column that is equal in every key stays as it is, unless a replay can change it unseen or a repair is to rewrite everything. A column
     * of argMin or argMax is always set: the scan checks ties only in keys that are otherwise equal, so a new value can pass for one.
     */
    public static EditPlan of(ReportSql sql, ReportScanner.Staged staged, Segment segment, boolean onlyAdding) {
        Report report = sql.report();
        Comparison found = staged.comparison(segment);
        Predicate<Measure> isKnownToBeRight = measure -> staged.keys() == ReportScanner.Keys.DRIFTED
                && (measure.promise() == Measure.Promise.UNFILLED
                        ? found.differences().foreignRows() == 0
                        : measure.isCompared()
                                && measure.merging() != Measure.Merging.ACCUMULATED
                                && measure.promise() != Measure.Promise.EXTREME
                                && measure.rounding().isNone()
                                && !found.differences().columns().contains(measure.name()));
        List<Column> columns = updatable(report).stream()
                .filter(column -> !found.ignored().contains(column.name())
                        && report.measure(column.name())
                                .filter(isKnownToBeRight)
                                .isEmpty())
                .toList();
        return new EditPlan(
                sql,
                segment,
                columns,
                new StagedRows(report).of(staged, segment, sql.axis()) + (onlyAdding ? " AND dayclose_adds" : ""),
                staged.request().wanted() instanceof ReportScanner.Wanted.Backup);
    }

    /** A mutation cannot set a column of a key, one of {@link #fixed}, or one that is MATERIALIZED. The last follows the others by itself. */
    public static List<Column> updatable(Report report) {
        if (report.engine() instanceof ReportEngine.Copy) {
            // Its rows are only added and removed. Those that stay keep their stamps.
            return List.of();
        }
        List<String> version = report.engine() instanceof ReportEngine.Replacing
                ? Tokens.of(EngineClause.arguments(report.table())).split().stream()
                        .limit(1)
                        .map(Tokens::shown)
                        .toList()
                : List.of();
        return report.storedColumns().stream()
                .filter(column -> column.isInsertable()
                        && !report.keyColumns().contains(column.name())
                        && !fixed(report).contains(column)
                        && !version.contains(column.name()))
                .toList();
    }

    /** The columns outside the key from which a MATERIALIZED column of the key is computed. */
    private static List<Column> fixed(Report report) {
        Set<String> keys = report.keyColumns();
        Set<String> inputs = report.table().withInputs(keys);
        return report.storedColumns().stream()
                .filter(column -> inputs.contains(column.name()) && !keys.contains(column.name()))
                .toList();
    }

    /** In a ReplacingMergeTree, a row that differs from its truth in one of these is not updated, but added anew. */
    private List<Column> renewing() {
        return report().engine() instanceof ReportEngine.Replacing
                ? Stream.concat(version().flatMap(report().table()::column).stream(), fixed(report()).stream())
                        .distinct()
                        .toList()
                : List.of();
    }

    private Report report() {
        return sql.report();
    }

    private String name(Column column) {
        return StagedRows.name(report(), column);
    }

    /** The keys of a Nested map are no measure, and go with its values. */
    static Measure.Merging merging(Report report, Column column) {
        return report.measure(column.name()).map(Measure::merging).orElse(Measure.Merging.ACCUMULATED);
    }

    List<Column> columns(Measure.Merging merging) {
        return columns.stream()
                .filter(column -> merging(report(), column) == merging)
                .toList();
    }

    /** An INSERT of the staged keys' stored rows. It ends in a WHERE condition. */
    public String backUpRows(TableName backup) {
        return "INSERT INTO %1$s SELECT %2$s, 0, %3$s, _part, _part_offset, %4$s FROM %5$s AND %3$s IN (SELECT %3$s FROM %6$s)"
                .formatted(
                        backup.sql(),
                        sql.columns(),
                        report().keyId(),
                        new RowIdentity(report()).byValues(),
                        sql.storedRows(segment),
                        stagedKeys);
    }

    /** An INSERT of a marker for each key that has no stored row. It ends in a WHERE condition. */
    public String markAddedKeys(TableName backup) {
        String keys = Sql.list(report().keyColumns(), Sql::identifier);
        return "INSERT INTO %1$s (%2$s, dayclose_added, dayclose_key) SELECT %2$s, 1, %3$s FROM %4$s AND %3$s NOT IN (SELECT dayclose_key FROM %1$s)"
                .formatted(backup.sql(), keys, report().keyId(), stagedKeys);
    }

    /** A FROM clause with the rows to add. It ends in a WHERE condition. */
    public String additions(TableName backup) {
        String version = "tuple(0" + Sql.more(renewing(), Column::sql) + ")";
        return """
                (SELECT *, %1$s AS dayclose_key, %2$s AS dayclose_version FROM %3$s) AS dayclose_staged
                LEFT JOIN (SELECT dayclose_key, %2$s AS dayclose_version, count() AS dayclose_rows FROM %4$s WHERE NOT dayclose_added GROUP BY dayclose_key, dayclose_version) AS dayclose_stored
                USING (dayclose_key, dayclose_version)
                ARRAY JOIN range(toUInt64(greatest(0, toInt64(dayclose_wanted) - toInt64(dayclose_rows)))) AS dayclose_copy WHERE 1""".formatted(report().keyId(), "toString(" + version + ")", stagedKeys, backup.sql());
    }

    private Optional<String> version() {
        return report().engine() instanceof ReportEngine.Replacing replacing
                ? Optional.ofNullable(replacing.version())
                : Optional.empty();
    }

    /**
     * An INSERT of the edits for one share of the keys. It ends in a WHERE condition. The rows of a key are ranked from the smallest
     * part to the largest, and the last of them keeps the states.
     */
    public String insertEdits(TableName edits, String id, TableName backup, int chunk, int chunks) {
        List<SumEdit> sums = columns(Measure.Merging.ADDED).stream()
                .map(column -> new SumEdit(report().measure(column.name()).orElseThrow(), name(column)))
                .toList();
        List<Column> read =
                Stream.concat(columns.stream(), renewing().stream()).distinct().toList();
        Function<String, String> renamed =
                suffix -> Sql.more(read, column -> column.sql() + " AS " + name(column) + suffix);
        String order =
                "PARTITION BY dayclose_key ORDER BY dayclose_size%1$s, dayclose_offset%1$s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING";
        String share = "reinterpretAsUInt64(dayclose_key) % " + chunks + " = " + chunk;
        return """
                INSERT INTO %s (change, action, chunk, partition, by_values, id, part, keeper%s)
                SELECT %s, dayclose_action, if(dayclose_action = 'SET', %s, 0), splitByChar('_', dayclose_part)[1], %s AS dayclose_by_values,
                       if(dayclose_by_values, dayclose_values, %s), %s, dayclose_keeper%s
                FROM (SELECT *, dayclose_rank = dayclose_rows AS dayclose_keeps%s
                      FROM (SELECT *, count() OVER whole AS dayclose_rows, count() OVER earlier + 1 AS dayclose_rank,
                                   argMax(%s, (dayclose_size, dayclose_offset)) OVER whole AS dayclose_keeper%s
                            FROM (SELECT dayclose_key, dayclose_part, dayclose_offset, dayclose_values, (%s - %s, -%s) AS dayclose_size%s
                                  FROM %s WHERE NOT dayclose_added AND %s) AS dayclose_stored
                            INNER JOIN (SELECT %s AS dayclose_key, dayclose_wanted%s FROM %s AND %s) AS dayclose_staged USING (dayclose_key)
                            WINDOW whole AS (PARTITION BY dayclose_key), earlier AS (%s), later AS (%s)))
                ARRAY JOIN %s AS dayclose_action WHERE 1""".formatted(
                        edits.sql(),
                        Sql.more(columns, column -> name(column)),
                        Sql.literal(id),
                        chunk,
                        isNamedByValues(),
                        new RowIdentity(report()).byPlace("dayclose_key", "dayclose_part", "dayclose_offset"),
                        SystemParts.withoutMutation("dayclose_part"),
                        Sql.more(columns, column -> newValue(column, sums)),
                        sums.stream().map(SumEdit::newNumber).collect(joining()),
                        SystemParts.withoutMutation("dayclose_part"),
                        sums.stream().map(SumEdit::totals).collect(joining()),
                        SystemParts.maxBlock("dayclose_part"),
                        SystemParts.minBlock("dayclose_part"),
                        SystemParts.minBlock("dayclose_part"),
                        renamed.apply("_old"),
                        backup.sql(),
                        share,
                        report().keyId(),
                        renamed.apply(""),
                        stagedKeys,
                        share,
                        order.formatted(""),
                        order.formatted(" DESC"),
                        actions(sums));
    }

    /** A row that outranks its truth is removed only after that was added. If the two merge first, the row is its key's only one again. */
    private String isNamedByValues() {
        return !report().engine().mergesRows()
                ? "0"
                : "dayclose_rows = 1"
                        + (!renewing().isEmpty() ? " AND (dayclose_action = 'SET' OR dayclose_wanted = 0)" : "");
    }

    private String newValue(Column column, List<SumEdit> sums) {
        String type = Sql.literal(Column.plain(column.type()));
        return switch (merging(report(), column)) {
            case ADDED ->
                sums.stream()
                        .filter(sum -> sum.name().equals(name(column)))
                        .findFirst()
                        .orElseThrow()
                        .newValue();
            case ABSORBED -> name(column);
            case ACCUMULATED ->
                "if(dayclose_keeps, CAST(%1$s, %2$s), CAST(%1$s_old, %2$s))".formatted(name(column), type);
        };
    }

    /** SQL for the array of actions on one stored row. */
    private String actions(List<SumEdit> sums) {
        ReportEngine engine = report().engine();
        String accumulatedDiffer = differ(columns(Measure.Merging.ACCUMULATED));
        String set = sums.stream().map(sum -> sum.changes() + " OR ").collect(joining())
                + differ(columns(Measure.Merging.ABSORBED)) + " OR (dayclose_keeps AND " + accumulatedDiffer + ")";
        String remove = "dayclose_wanted = 0";
        if (engine instanceof ReportEngine.Copy) {
            remove = "dayclose_rank + dayclose_wanted <= dayclose_rows";
        } else if (!renewing().isEmpty()) {
            String notOutranked = version()
                    .flatMap(report().table()::column)
                    .map(version -> " AND %1$s_old >= %1$s".formatted(name(version)))
                    .orElse("");
            remove += " OR (" + differ(renewing()) + notOutranked + ")";
            set = "NOT (%s) AND (%s)".formatted(differ(renewing()), set);
        } else if (engine instanceof ReportEngine.PartialSums
                && report().dropsZeroRows()
                && sums.size() == report().measures().size()) {
            // No merge would ever drop a row of zeros here.
            remove += sums.stream().map(SumEdit::isZero).collect(joining(" AND ", " OR (NOT dayclose_keeps AND ", ")"));
        }
        return "if(%s, ['REMOVE'], arrayFilter((action, needed) -> needed, ['SET', 'CLEAR'], [toUInt8(%s), toUInt8(%s)]))"
                .formatted(remove, set, columns(Measure.Merging.ACCUMULATED).isEmpty() ? "0" : "NOT dayclose_keeps");
    }

    private String differ(List<Column> among) {
        return among.isEmpty()
                ? "0"
                : RowHash.bytes(among.stream().map(this::name).toList()) + " != "
                        + RowHash.bytes(among.stream()
                                .map(column -> name(column) + "_old")
                                .toList());
    }
}
