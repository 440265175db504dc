package dev.dayclose.internal.encode;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A table that can hold a change log, and what its columns mean for one.
 *
 * @param deleteMark the engine's is_deleted column
 * @param sorting the written columns that decide a row's sorting key and shard
 * @param partitioning the written columns that decide its partition
 */
public record ChangeLogTable(
        List<String> primaryKey, String version, String deleteMark, Set<String> sorting, Set<String> partitioning) {

    /** Fails with a {@link ConfigurationException} that gives the fix. The delete mark need not be among {@code written}. */
    public static ChangeLogTable of(Statements server, Target target, List<String> written, List<String> primaryKey) {
        Table table = target.local();
        List<String> arguments = engineColumns(table);
        String version = arguments.get(0);
        String deleteMark = arguments.get(1);
        if (!written.contains(version)) {
            throw refusal(
                    table,
                    "the query does not write its version column " + Sql.display(version) + ". Declare that column in"
                            + " Flink, and select into it a value that never falls for a key, such as the source's own"
                            + " version or the position in its log");
        }
        for (String column : primaryKey) {
            if (!written.contains(column)) {
                throw refusal(table, "the query does not write the key column " + Sql.display(column) + ". Select it");
            }
            if (!target.plainSortingColumns().contains(column)) {
                throw refusal(
                        table,
                        "its sorting key (" + table.sortingKey() + ") lacks the PRIMARY KEY's column "
                                + Sql.display(column) + ", so different rows would replace each other. Create the table"
                                + " with that column in ORDER BY");
            }
        }
        Set<String> sorting = inputs(server, target, table.sortingKey() + " " + target.shardingKey(), written);
        Set<String> partitioning = inputs(server, target, table.partitionKey(), written);
        if (sorting.contains(deleteMark) || partitioning.contains(deleteMark)) {
            throw refusal(
                    table,
                    "its keys read the delete mark " + Sql.display(deleteMark)
                            + ", so a delete would miss its row. Create the table with keys that do not");
        }
        return new ChangeLogTable(primaryKey, version, deleteMark, sorting, partitioning);
    }

    /** The version and the delete mark. A replicated engine has two strings in front of them. */
    private static List<String> engineColumns(Table table) {
        String fix = "Create it with ENGINE = " + table.engine().replaceFirst("^(Replicated|Shared)?.*", "$1")
                + "ReplacingMergeTree(version, is_deleted), and the columns version UInt64 and is_deleted UInt8";
        if (!table.family().equals("ReplacingMergeTree")) {
            throw refusal(table, "it is a " + table.engine() + ". " + fix);
        }
        Tokens engine = table.engineClause()
                .orElseThrow(() -> refusal(
                        table,
                        "the server hides its engine's arguments. Run: GRANT CREATE TABLE ON " + table.name()
                                + " TO the user"));
        List<String> columns = (engine.at(1).is("(") ? engine.inside(1).list() : List.<Token>of())
                .stream().filter(Token::isName).map(Token::value).toList();
        if (columns.size() < 2) {
            throw refusal(
                    table, "its engine lacks " + (columns.isEmpty() ? "a version and " : "") + "is_deleted. " + fix);
        }
        return columns;
    }

    /** The written columns from which a key follows. A delete must give the same key as the row that it deletes. */
    private static Set<String> inputs(Statements server, Target target, String key, List<String> written) {
        Predicate<Column> computed = column -> !written.contains(column.name());
        Set<Column> inputs = target.inputsOf(key, computed);
        for (Column column : inputs) {
            if (computed.test(column) && !column.defaultExpression().isEmpty()) {
                new Volatility(server).firstIn(column.defaultExpression()).ifPresent(function -> {
                    throw refusal(
                            target.local(),
                            "its keys read the column " + Sql.display(column.name()) + ", which comes from " + function
                                    + "(), so a delete would miss its row. Write that column in the query");
                });
            }
        }
        return inputs.stream().map(Column::name).collect(toSet());
    }

    private static ConfigurationException refusal(Table table, String reasonAndFix) {
        return new ConfigurationException(
                "Dayclose cannot write updates and deletes to " + table.name() + ": " + reasonAndFix + ".");
    }

    Set<String> columnsThatItReads() {
        return Stream.of(Set.of(version, deleteMark), sorting, partitioning)
                .flatMap(Set::stream)
                .collect(toSet());
    }
}
