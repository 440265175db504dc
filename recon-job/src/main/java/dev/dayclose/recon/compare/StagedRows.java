package dev.dayclose.recon.compare;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.layout.ReportTimeKey;
import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportEngine;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The wanted rows in a staging table: one for each staged key, folded as the report's engine would fold them. There, the report's
 * column number N is {@code dayclose_cN}, so that no name of the user's meets one of the comparison's.
 */
public record StagedRows(Report report) {
    public static String name(Report report, Column column) {
        return "dayclose_c" + report.storedColumns().indexOf(column);
    }

    String names() {
        return Sql.more(report.storedColumns(), column -> name(report, column));
    }

    /** The aggregates of a key's rows, each after a comma. */
    String folds() {
        return Sql.more(report.storedColumns(), column -> fold(column) + " AS " + name(report, column) + "_all");
    }

    /** Their values, each after a comma. They are left empty for a key that is not staged, which saves writing them. */
    String values() {
        return Sql.more(report.storedColumns(), column -> {
            String type = Sql.literal(
                    report.measure(column.name()).flatMap(Measure::wideType).orElse(Column.plain(column.type())));
            return "if(staged, CAST(%1$s_all, %2$s), defaultValueOfTypeName(%2$s)) AS %1$s"
                    .formatted(name(report, column), type);
        });
    }

    private String fold(Column column) {
        String value = column.sql();
        // A key that the truth lacks is staged too, so that its rows can be removed.
        if (report.engine() instanceof ReportEngine.Replacing) {
            return "argMax(tuple(" + value + "), (NOT dayclose_left, "
                    + report.measures().get(0).value() + ")).1";
        }
        if (report.keyColumns().contains(column.name())) {
            return "any(" + value + ")";
        }
        Optional<Measure> map = report.measures().stream()
                .filter(measure -> measure.mapKeys().contains(column.name())
                        || (measure.column().equals(column)
                                && !measure.mapKeys().isEmpty()))
                .findFirst();
        if (map.isPresent()) {
            return foldMap(column, map.get().mapKeys());
        }
        return report.measure(column.name())
                .filter(measure -> !measure.function().isEmpty())
                .map(measure -> measure.isState()
                        ? MeasureSql.state(measure, "NOT dayclose_left")
                        : measure.function() + "If" + measure.parameters() + "(" + value + ", NOT dayclose_left)")
                .orElse("anyIf(tuple(" + value + "), NOT dayclose_left).1");
    }

    /** The members of a Nested map are folded together, so that they keep the same length. */
    private String foldMap(Column member, List<String> keys) {
        List<String> values = report.measures().stream()
                .filter(measure -> measure.mapKeys().equals(keys))
                .map(Measure::name)
                .toList();
        String folded = "sumMapWithOverflowIf(arrayZip(%s), %s, NOT dayclose_left)"
                .formatted(Sql.list(keys, Sql::identifier), Sql.list(values, Sql::identifier));
        return keys.contains(member.name())
                ? "arrayMap(dayclose_x -> dayclose_x." + (keys.indexOf(member.name()) + 1) + ", " + folded + ".1)"
                : folded + "." + (values.indexOf(member.name()) + 2);
    }

    /**
     * A FROM clause with a segment's staged keys under the report's column names. It ends in a WHERE condition. {@code dayclose_wanted}
     * says how many rows the key should have, and {@code dayclose_adds} whether its repair takes nothing away.
     */
    public String of(ReportScanner.Staged staged, Segment segment, ReportTimeKey axis) {
        return "(SELECT dayclose_wanted, dayclose_adds%s FROM (SELECT in_b * %s AS dayclose_wanted, kind IN %s AS dayclose_adds%s FROM %s WHERE staged AND pass IN %s)) WHERE %s"
                .formatted(
                        Sql.more(report.storedColumns(), column -> name(report, column) + " AS " + column.sql()),
                        report.engine() instanceof ReportEngine.Copy ? "truth_rows" : "1",
                        Arrays.stream(Differences.Kind.values())
                                .filter(Differences.Kind::onlyAdds)
                                .map(KeyComparison::code)
                                .toList(),
                        names(),
                        staged.table().sql(),
                        staged.passes(),
                        axis.within(segment));
    }

    /** The same as rows of the report: none for a key that should have none, and as many as it should have. */
    public String asRows(ReportScanner.Staged staged, Segment segment, ReportTimeKey axis) {
        return "(SELECT * FROM " + of(staged, segment, axis)
                + ") ARRAY JOIN range(dayclose_wanted) AS dayclose_copy WHERE 1";
    }
}
