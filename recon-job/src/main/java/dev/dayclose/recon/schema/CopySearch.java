package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.TimeAxis;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The search for rows that may be copies although they do not fold, and the user has not said that they are real.
 *
 * @param identity the columns in which such rows agree
 * @param stamps the columns that get a value on arrival, in which a copy differs from its original
 * @param identicalFold whether rows that also agree in the stamps count once already
 */
public record CopySearch(List<Column> identity, List<Column> stamps, boolean identicalFold) implements Serializable {
    /** Empty if copies cannot stay unnoticed: the user has named a row id or declined one, or FINAL folds them. */
    static Optional<CopySearch> of(
            Table table, TimeAxis axis, List<String> rowId, List<View> writers, Supplier<Volatility> volatility) {
        boolean folds = DetailTable.folds(table);
        boolean wholeRow = rowId.equals(RowId.WHOLE_ROW);
        if (!rowId.isEmpty() && !wholeRow) {
            return Optional.empty();
        }
        Set<String> inKey = table.columnsIn(table.sortingKey());
        List<Column> columns = table.columns().stream()
                .filter(column -> column.isStored() && (folds || column.isInsertable()))
                .toList();
        List<Column> stamps = columns.stream()
                .filter(column -> !folds || inKey.contains(column.name()))
                .filter(column -> isStamp(column, table, axis, writers, volatility))
                .toList();
        List<Column> identity = columns.stream()
                .filter(column -> !stamps.contains(column) && (!folds || inKey.contains(column.name())))
                .toList();
        return Optional.of(new CopySearch(identity, stamps, folds || wholeRow))
                .filter(search -> !search.identicalFold || !stamps.isEmpty());
    }

    /**
     * Whether its default or a view gives it a value that cannot be computed again, or computes it from such a column. A pipeline supplies
     * the time column, whatever its default, and in a sorting key the time tells real rows apart.
     */
    private static boolean isStamp(
            Column column, Table table, TimeAxis axis, List<View> writers, Supplier<Volatility> volatility) {
        Predicate<Tokens> isUnrepeatable = value -> !value.calls().isEmpty()
                && volatility.get().firstUnrepeatable(value.calls().stream()).isPresent();
        boolean byView = writers.stream()
                .flatMap(view -> ViewText.definitionsOf(Tokens.of(view.executed()), column.name()).stream())
                .anyMatch(isUnrepeatable);
        if (column.equals(axis.time().column())) {
            return byView && !DetailTable.folds(table);
        }
        Tokens definition = Tokens.of(column.defaultExpression());
        return byView
                || isUnrepeatable.test(definition)
                || table.columnsIn(definition).stream()
                        .filter(name -> !name.equals(column.name()))
                        .anyMatch(name -> isStamp(table.column(name).orElseThrow(), table, axis, writers, volatility));
    }

    /** A statement that gives each {@code candidate} by a cheap hash. {@code rows} is a FROM clause that ends in a WHERE condition. */
    public String candidates(String rows) {
        return grouped(RowHash.of(identity), rows) + " LIMIT 1000";
    }

    /** A statement with one row if some candidates are copies by a hash that is wide enough to be sure; {@code stamped} says whether they differ in a stamp. */
    public String confirmed(String rows, List<String> candidates) {
        return grouped(
                        RowHash.wide(identity),
                        rows + " AND toString(" + RowHash.of(identity) + ") IN " + Sql.array(candidates))
                + " ORDER BY stamped DESC LIMIT 1";
    }

    private String grouped(String hash, String rows) {
        return "SELECT toString(any(dayclose_short)) AS candidate, min(dayclose_stamps) != max(dayclose_stamps) AS stamped FROM (SELECT %s AS dayclose_row, %s AS dayclose_short, %s AS dayclose_stamps FROM %s) GROUP BY dayclose_row HAVING %s"
                .formatted(
                        hash,
                        RowHash.of(identity),
                        RowHash.of(stamps),
                        rows,
                        identicalFold ? "stamped" : "count() > 1");
    }
}
