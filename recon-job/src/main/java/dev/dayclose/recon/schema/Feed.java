package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One way by which the rows of a detail table reach a report. A cascade is computed from the detail too, not from stored reports.
 *
 * @param steps the views from the detail table down to the report
 * @param timeColumns the report's columns that depend on the detail's time column alone, each in terms of it
 */
public record Feed(DetailTable source, List<ViewStep> steps, Map<String, String> timeColumns) implements Serializable {
    public ViewStep last() {
        return steps.get(steps.size() - 1);
    }

    /** The detail's columns that its first view may read. */
    public List<Column> readColumns() {
        return new ReadColumns(source).of(steps.get(0).view().executed());
    }

    /** A condition on the detail's columns. It holds for every row that the first view keeps, and perhaps for others. */
    public String rowFilter() {
        return steps.get(0).query().plainFilters().stream()
                .map(filter -> " AND (" + filter.sql() + ")")
                .collect(joining("", "1", ""));
    }

    static String through(List<ViewStep> steps, String detailRows) {
        String rows = detailRows;
        for (ViewStep step : steps) {
            rows = step.over(rows);
        }
        return rows;
    }

    /**
     * What the views give for these detail rows, with sums that cannot overflow.
     *
     * @param inexactCounts for each rounded sum, the name of a further column that counts the rows which need rounding
     */
    public String truth(String detailRows, List<Measure> measures, Map<Measure, String> inexactCounts) {
        String rows = "dayclose_detail_rows";
        Map<String, String> types = new HashMap<>();
        measures.forEach(measure -> measure.wideType().ifPresent(type -> types.put(measure.name(), type)));
        NestedSelect views = NestedSelect.of(last().over(through(steps.subList(0, steps.size() - 1), rows), types));
        for (Map.Entry<Measure, String> count : inexactCounts.entrySet()) {
            views = InexactRows.counted(views, count.getKey(), count.getValue());
        }
        return WideSums.of(views, measures).sql().replace(rows, detailRows);
    }

    /**
     * What the views give for these detail rows, but each state of argMin or argMax becomes a list: the hashes of the states that the group's rows would have each by
     * itself, as far as they are among the wanted ones.
     *
     * @param wanted a subquery with such hashes
     */
    public String listingExtremes(String detailRows, String wanted) {
        String rows = detailRows;
        for (ViewStep step : steps) {
            ViewQuery listing = step.query().replacingCalls((name, arguments) -> {
                if (!name.matches("arg(And)?M(in|ax)\\w*State\\w*")) {
                    return Optional.empty();
                }
                String hash = "cityHash64(toString(initializeAggregation(" + Sql.literal(name) + ", "
                        + String.join(", ", arguments) + ")))";
                return Optional.of(
                        name.contains("Merge")
                                ? "groupUniqArrayArray(" + arguments.get(0) + ")"
                                : "groupUniqArrayIf(%1$s, %1$s IN %2$s)".formatted(hash, wanted));
            });
            Map<String, String> lists = step.target().columns().stream()
                    .filter(column -> column.type().matches("AggregateFunction\\((\\d+, )?arg(And)?M(in|ax).*"))
                    .collect(toMap(Column::name, column -> "Array(UInt64)"));
            rows = new ViewStep(step.view(), listing, step.target(), step.filled()).over(rows, lists);
        }
        return rows;
    }

    /** An expression over the report's columns in terms of the detail's time column, if it depends on nothing else. */
    public Optional<String> inTermsOfTime(String expression) {
        Tokens tokens = Tokens.of(expression);
        return timeColumns.keySet().containsAll(last().target().columnsIn(tokens))
                ? Optional.of(tokens.substitute(timeColumns))
                : Optional.empty();
    }
}
