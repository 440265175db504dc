package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.segment.Partitioning;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportEngine;
import dev.dayclose.recon.server.Replicas;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The statement that compares two sets of report rows key by key, and gives one row for each key. It folds both sides in one GROUP BY,
 * which unlike a join treats NULL keys as equal and needs no special case for a missing row.
 */
public final class KeyComparison {
    private final ReportSql sql;
    private final Report report;
    private final List<Segment> segments;
    private final Set<String> ignored;
    private final List<MeasureSql> compared = new ArrayList<>();
    private final List<Measure> unfilled;
    private final Sides sides;

    /** What the second side is. */
    public enum Sides {
        /** The views' result. */
        TRUTH,
        /** The same, and each tie of argMin or argMax is looked up among the detail rows, which reads them once more. */
        TRUTH_WITH_TIES_CHECKED,
        /** Staged rows, of which each key has one; or no rows. */
        STAGED,
        /** Any rows, and the first side need not be the report's either. */
        STORED;

        boolean areStored() {
            return this == STAGED || this == STORED;
        }
    }

    public KeyComparison(ReportSql sql, List<Segment> segments, Set<String> ignored, Sides sides) {
        this.sql = sql;
        this.report = sql.report();
        this.segments = segments;
        this.ignored = ignored;
        this.sides = sides;
        report.measures().stream()
                .filter(measure -> measure.isCompared() && !ignored.contains(measure.name()))
                .forEach(measure -> compared.add(new MeasureSql(
                        measure,
                        report.measures().indexOf(measure),
                        sql.tolerance(),
                        sql.readsFolded() && sides != Sides.STORED && ignored.isEmpty(),
                        sides == Sides.STAGED && ignored.isEmpty())));
        this.unfilled = report.measures().stream()
                .filter(measure -> measure.promise() == Measure.Promise.UNFILLED)
                .toList();
    }

    public ReportSql sql() {
        return sql;
    }

    List<Segment> segments() {
        return segments;
    }

    Set<String> ignored() {
        return ignored;
    }

    List<MeasureSql> compared() {
        return compared;
    }

    List<MeasureSql> compared(Predicate<Measure> wanted) {
        return compared.stream().filter(each -> wanted.test(each.measure())).toList();
    }

    /**
     * A SELECT with a row for each key, in which {@code differs} is the verdict. Both sides are FROM clauses that end in a WHERE condition.
     *
     * @param furtherFolds more aggregates of the key's rows, each after a comma; {@code dayclose_left} marks the report's
     * @param furtherValues more columns, each after a comma
     */
    String perKey(String reportSide, String truthSide, String furtherFolds, String furtherValues) {
        List<String> key = Stream.concat(
                        report.key().stream(),
                        sql.axis().partitioning() == Partitioning.BY_TIME
                                ? Stream.empty()
                                : report.partitionKey().stream())
                .distinct()
                .toList();
        String tuple = "tuple(" + (key.isEmpty() ? "''" : String.join(", ", key)) + ")";
        Collection<String> counts =
                sides.areStored() ? List.of() : sql.inexactCounts().values();
        // A whole row can have types that GROUP BY does not take.
        boolean byId = report.engine() instanceof ReportEngine.Copy;
        // The server expands an alias wherever it is used, so each step that others build on is a subquery of its own.
        return """
                SELECT *%s FROM (
                    SELECT *, %s AS differs FROM (
                        SELECT *%s FROM (
                            SELECT *, %s AS in_a, %s AS in_b FROM (
                                SELECT *, dayclose_key AS key, dayclose_axis AS axis, dayclose_b AS truth_rows, dayclose_foreign AS foreign%s FROM (
                                    SELECT %s AS dayclose_partition, %s AS dayclose_key, %s AS dayclose_id, any(%s) AS dayclose_period, any(%s) AS dayclose_axis,
                                        countIf(dayclose_left) AS dayclose_a, countIf(NOT dayclose_left) AS dayclose_b,
                                        countIf(dayclose_left AND (%s)) AS dayclose_foreign%s%s%s
                                    FROM (SELECT %s%s, 1 AS dayclose_left FROM %s UNION ALL SELECT %s%s, 0 AS dayclose_left FROM %s)
                                    GROUP BY dayclose_partition, %s)))))""".formatted(
                furtherValues,
                Stream.concat(
                                Stream.of(compared(Measure::isAdditive).isEmpty() ? "in_a != in_b" : "0"),
                                compared.stream().map(each -> each.numbered("differs#")))
                        .collect(joining(" OR ", "(", ")")),
                Sql.more(compared, measure -> differs(measure) + measure.numbered(" AS differs#")),
                present("a"),
                present("b"),
                Sql.more(compared, MeasureSql::values),
                Report.partitionId(report.partitionKey()),
                byId ? "any(toString(" + tuple + "))" : tuple,
                byId ? report.keyId() : sides == Sides.TRUTH_WITH_TIES_CHECKED ? "any(" + report.keyId() + ")" : "0",
                sql.axis().period(),
                sql.axis().key(),
                Stream.concat(
                                Stream.of("0"),
                                unfilled.stream().map(Measure::column).map(KeyComparison::isSet))
                        .collect(joining(" OR ")),
                Sql.more(
                        compared,
                        measure -> measure.folds(
                                        sides == Sides.STAGED && sql.readsFolded()
                                                ? report.keyId() + " IN (SELECT " + report.keyId() + " FROM "
                                                        + truthSide + ")"
                                                : "1")
                                + measure.filledFold()),
                Sql.more(counts, name -> "sum(" + name + ") AS " + name + "_rows"),
                furtherFolds,
                columns(),
                Sql.more(counts, name -> "toUInt64(0) AS " + name),
                reportSide,
                columns(),
                Sql.more(counts, name -> name),
                truthSide,
                byId ? "dayclose_id" : "dayclose_key");
    }

    private String differs(MeasureSql each) {
        Measure measure = each.measure();
        if (measure.promise() == Measure.Promise.EXTREME && sides == Sides.TRUTH_WITH_TIES_CHECKED) {
            return "(" + each.differs() + " OR arrayExists(dayclose_x -> (dayclose_id, cityHash64(dayclose_x)) NOT IN "
                    + sql.extremesOfRows(segments, measure) + each.numbered(", tied#))");
        }
        return measure.rounding().isNone() || sides.areStored()
                ? each.differs()
                : "(" + each.differs() + " AND " + each.beyondRounding(roundings(measure)) + ")";
    }

    /**
     * A key was rounded at most once for each of its rows that need rounding, and at most once for each block that reached its
     * partition. The parts' block numbers give the second; it counts other days too, so it is only ever a further bound.
     */
    private String roundings(Measure measure) {
        String blocks = """
                greatest(1, (SELECT sumMap(map(partition_id, max_block_number - min_block_number + 1))
                             FROM system.parts WHERE active AND %s)[dayclose_partition])""".formatted(Replicas.is("table", report.name()));
        return "least(toFloat64(%s_rows), toFloat64(%s))"
                .formatted(sql.inexactCounts().get(measure), blocks);
    }

    Optional<MeasureSql> count() {
        return compared(measure -> measure.name().equals(report.rowCount()) && measure.isAdditive()).stream()
                .findFirst();
    }

    /** A SummingMergeTree drops a row whose sums are all zero, at any merge or insert, so such a row is no key. Nor is one that is marked as deleted. */
    private String present(String side) {
        String stored = "dayclose_" + side + " > 0";
        if (report.engine() instanceof ReportEngine.Replacing) {
            return stored + " AND " + side + "0.2";
        }
        return compared(Measure::isAdditive).isEmpty() || !report.dropsZeroRows()
                ? stored
                : compared(measure -> measure.promise() != Measure.Promise.DIMENSION).stream()
                        .map(each -> each.isNotZero(side))
                        .collect(joining(" OR ", stored + " AND (", ")"));
    }

    /** SQL for the {@link #code} of the key's kind of difference; 0 if it does not differ. */
    String kind() {
        Function<Stream<MeasureSql>, String> lowered = measures -> measures.map(
                        each -> " OR (" + each.numbered("differs# AND NOT (") + each.isOnlyShort() + "))")
                .collect(joining("", "(0", ")"));
        String anyLowered = lowered.apply(compared.stream());
        String surelyLowered = lowered.apply(compared.stream().filter(each -> !each.canFallWithMoreRows()));
        String fewerValues = compared.stream()
                .flatMap(each -> each.hasFewerValues().stream())
                .map(fewer -> " OR " + fewer)
                .collect(joining("", "(0", ")"));
        String byValues = count().map(count -> count.numbered("a# < b# AND NOT %s, %s, a# != b#, %s, %s, %s, %s")
                        .formatted(
                                surelyLowered,
                                code(Differences.Kind.LACKING),
                                code(Differences.Kind.SURPLUS),
                                compared.stream()
                                        .filter(MeasureSql::isSignedSum)
                                        .map(each -> each.numbered(" OR differs#"))
                                        .collect(joining("", anyLowered, "")),
                                code(Differences.Kind.ALTERED),
                                code(Differences.Kind.TOO_LOW)))
                .orElse("%s AND NOT (%s AND NOT %s), %s, %s"
                        .formatted(
                                anyLowered,
                                fewerValues,
                                surelyLowered,
                                code(Differences.Kind.SURPLUS),
                                code(Differences.Kind.LACKING)));
        return "toUInt8(multiIf(NOT differs, 0, dayclose_a = 0, %s, dayclose_b = 0, %s, %s))"
                .formatted(code(Differences.Kind.LACKING), code(Differences.Kind.VANISHED), byValues);
    }

    static int code(Differences.Kind kind) {
        return List.of(Differences.Kind.values()).indexOf(kind) + 1;
    }

    /** Whether the key looks like a tie in some column, which has not been checked. */
    String uncheckedTie() {
        return compared(measure -> measure.promise() == Measure.Promise.EXTREME && sides == Sides.TRUTH).stream()
                .map(each -> each.numbered(" OR notEmpty(tied#)"))
                .collect(joining("", "NOT differs AND (0", ")"));
    }

    /** The hash of one side of the key. Without a count, only the weights show that a mean counts twice. */
    String hash(String side) {
        return "sipHash64(toString(tuple(key" + Sql.more(compared, measure -> measure.hashed(side))
                + Sql.more(
                        compared(measure -> measure.hasReadableWeight() && report.rowCount() == null),
                        measure -> measure.numbered("dayclose_w" + side + "#"))
                + ")))";
    }

    /** SQL for whether a row has another value in the column than an insert that leaves it out would give. */
    public static String isSet(Column column) {
        return "toString(tuple(" + column.sql() + ")) != toString(tuple(" + column.defaultValue() + "))";
    }

    /** The stored columns as a select list. An ignored one that is part of the key or of a whole row gets the same value in all rows. */
    private String columns() {
        List<Column> addable = report.addableColumns();
        return Sql.list(
                report.storedColumns(),
                column -> (ignored.contains(column.name()) && addable.contains(column)
                                ? "defaultValueOfTypeName(" + Sql.literal(column.type()) + ") AS "
                                : "")
                        + column.sql());
    }
}
