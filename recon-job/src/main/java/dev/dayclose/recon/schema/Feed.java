package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.io.Serializable;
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
        return source.columnsReadBy(steps.get(0).view().select());
    }

    static String through(List<ViewStep> steps, String detailRows) {
        String rows = detailRows;
        for (ViewStep step : steps) {
            rows = step.over(rows);
        }
        return rows;
    }

    /** What the views give for these detail rows, as {@link ViewStep#over(String, Map, Map)} says for the last of them. */
    public String over(String detailRows, Map<String, String> types, Map<String, String> further) {
        return last().over(through(steps.subList(0, steps.size() - 1), detailRows), types, further);
    }

    /**
     * The same, but each state of argMin or argMax becomes a list: the hashes of the states that the group's rows would have each by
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
            rows = new ViewStep(step.view(), listing, step.target(), step.filled()).over(rows, lists, Map.of());
        }
        return rows;
    }

    public Optional<String> inexactRows(Measure rounded) {
        return steps.size() == 1
                ? last().query().inexactRows(rounded.name(), rounded.rounding().step())
                : Optional.empty();
    }

    /** An expression over the report's columns in terms of the detail's time column, if it depends on nothing else. */
    public Optional<String> inTermsOfTime(String expression) {
        Tokens tokens = Tokens.of(expression);
        return timeColumns.keySet().containsAll(tokens.reads(last().target().columnNames()))
                ? Optional.of(tokens.substitute(timeColumns))
                : Optional.empty();
    }
}
