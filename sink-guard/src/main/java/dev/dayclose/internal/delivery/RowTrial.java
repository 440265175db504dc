package dev.dayclose.internal.delivery;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One thing that the server evaluates for an insert and that can reject a row, as a query that stores nothing. A row is
 * rejected if the query fails with it, or if the condition holds for it.
 *
 * @param name what it is, for messages
 * @param column the column that it is about; empty if there is no one column
 * @param input makes the rows to which the condition applies from those of the batch
 * @param rowByRow whether those are the batch's own rows, one for one and in order
 */
record RowTrial(String name, String column, UnaryOperator<String> input, String condition, boolean rowByRow) {
    /** Gives the position of each row for which the condition holds. */
    String select(String source) {
        return "SELECT dayclose_position AS position FROM (SELECT rowNumberInAllBlocks() AS dayclose_position, "
                + condition + " AS dayclose_rejected FROM " + input.apply(source) + ") WHERE dayclose_rejected";
    }

    /** Rejects a value that would not come back unchanged from its column's new type. */
    static List<RowTrial> ofConversion(TableName table, Map<String, String> old, Map<String, String> types) {
        List<RowTrial> tests = new ArrayList<>();
        old.forEach((column, before) -> {
            String after = types.getOrDefault(column, before);
            if (!after.equals(before)) {
                String back = "CAST(" + RowQueries.cast(column, after) + ", " + Sql.literal(before) + ")";
                tests.add(new RowTrial(
                        "the change of column " + Sql.display(column) + " of " + table + " from " + before + " to "
                                + after,
                        column,
                        source -> source,
                        "formatRow('RowBinary', " + back + ") != formatRow('RowBinary', " + Sql.identifier(column)
                                + ")",
                        true));
            }
        });
        return tests;
    }

    /** Those of the table's defaults, keys and constraints, and the same for each view and report down the cascade. */
    static List<RowTrial> ofInsert(Catalog catalog, Table table, List<String> written) {
        List<RowTrial> tests = new ArrayList<>();
        UnaryOperator<String> rows = addTable(table, written, source -> source, true, tests);
        Table local = catalog.requireLocal(table.name());
        if (!local.equals(table)) {
            rows = addTable(local, table.columnNames(), rows, true, tests);
        }
        addViews(new Cascade(catalog, local.name()), rows, tests);
        return tests;
    }

    private static void addViews(Cascade cascade, UnaryOperator<String> rows, List<RowTrial> tests) {
        for (View view : cascade.catalog().viewsOn(cascade.source())) {
            cascade.target(view).ifPresent(report -> {
                UnaryOperator<String> output =
                        source -> "(" + reading(Tokens.of(view.executed()), cascade.source(), rows.apply(source)) + ")";
                List<String> given = cascade.columns(view);
                tests.add(new RowTrial(
                        "the view " + view.name(),
                        "",
                        source -> typed(report, given, output.apply(source)),
                        evaluating("*"),
                        false));
                addViews(
                        new Cascade(cascade.catalog(), report.name()),
                        addTable(report, given, output, false, tests),
                        tests);
            });
        }
    }

    /** Returns what makes the rows as this table stores them. */
    private static UnaryOperator<String> addTable(
            Table table, List<String> given, UnaryOperator<String> input, boolean rowByRow, List<RowTrial> tests) {
        List<Column> filled = table.columns().stream()
                .filter(column -> !given.contains(column.name()))
                .toList();
        String defaults = filled.stream()
                .map(column -> ", " + column.defaultValue() + " AS " + Sql.identifier(column.name()))
                .collect(joining());
        UnaryOperator<String> rows =
                source -> "(SELECT *" + defaults + " FROM " + typed(table, given, input.apply(source)) + ")";
        filled.stream()
                .filter(column ->
                        column.isStored() && !column.defaultExpression().isEmpty())
                .forEach(column -> tests.add(new RowTrial(
                        "the default of column " + Sql.display(column.name()) + " of " + table.name(),
                        column.name(),
                        rows,
                        evaluating(Sql.identifier(column.name())),
                        rowByRow)));
        Tokens create = Tokens.of(table.createQuery());
        for (Tokens item : create.find("(") < 0
                ? List.<Tokens>of()
                : create.inside(create.find("(")).split()) {
            String name = Sql.display(item.at(1).value()) + " of " + table.name();
            if (item.at(0).is("CONSTRAINT") && item.at(2).is("CHECK")) {
                tests.add(new RowTrial(
                        "the constraint " + name,
                        "",
                        rows,
                        "NOT ifNull(" + item.from(3).sql() + ", 0)",
                        rowByRow));
            } else if (item.at(0).is("INDEX")) {
                tests.add(new RowTrial(
                        "the index " + name,
                        "",
                        rows,
                        evaluating(item.from(2).until("TYPE").sql()),
                        rowByRow));
            }
        }
        String keys = Stream.concat(table.partitionKeyElements().stream(), table.sortingKeyElements().stream())
                .map(Tokens::sql)
                .collect(joining(", "));
        if (!keys.isEmpty()) {
            tests.add(new RowTrial("the keys of " + table.name(), "", rows, evaluating(keys), rowByRow));
        }
        return rows;
    }

    /** A condition that never holds, but that the server cannot answer without computing the values. */
    private static String evaluating(String values) {
        return "empty(formatRow('RowBinary', 0, " + values + "))";
    }

    private static String typed(Table table, List<String> given, String input) {
        return table.columns().stream()
                .filter(column -> given.contains(column.name()))
                .map(column -> "CAST(" + Sql.identifier(column.name()) + ", " + Sql.literal(column.type()) + ") AS "
                        + Sql.identifier(column.name()))
                .collect(joining(", ", "(SELECT ", " FROM " + input + ")"));
    }

    /** A view's query with other rows in place of its source, whose name the server stores with its database. */
    private static String reading(Tokens select, TableName source, String rows) {
        for (int at = 0; at < select.size(); at++) {
            if (select.at(at).value().equals(source.database())
                    && select.at(at + 1).is(".")
                    && select.at(at + 2).value().equals(source.table())) {
                Tokens rest = select.from(at + 3);
                String alias = Sql.identifier(source.table());
                String replacement = rest.at(0).is(".") ? alias : rest.at(0).is("AS") ? rows : rows + " AS " + alias;
                return select.slice(0, at).sql() + " " + replacement + " " + reading(rest, source, rows);
            }
        }
        return select.sql();
    }
}
