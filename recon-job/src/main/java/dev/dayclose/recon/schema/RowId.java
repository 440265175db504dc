package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.Sql;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * The columns by which copies of a row are recognised. Rows of one day that agree in them count once. A row with NULL
 * in one of the named columns has no id, and is never a copy.
 *
 * @param columns in the table's order
 * @param wholeRow whether the user asked for {@code *}
 */
public record RowId(List<Column> columns, boolean wholeRow) implements Serializable {
    /** In the message of a statement that met copies that differ. It is no word that a password could be part of. */
    public static final String CONFLICT = "~=~";

    static final List<String> WHOLE_ROW = List.of("*");

    /** Whether the value of {@code --row-id} says that identical rows are real. A column of that name goes first. */
    static boolean isDeclined(Table table, List<String> names) {
        return names.size() == 1
                && names.get(0).equalsIgnoreCase("none")
                && table.column(names.get(0)).isEmpty();
    }

    /** Whether the table has every column that the value of {@code --row-id} names. */
    public static boolean fits(Table table, List<String> names) {
        return names.equals(WHOLE_ROW)
                || isDeclined(table, names)
                || table.columnNames().containsAll(names);
    }

    /** Reads the value of {@code --row-id}: column names or {@code *}. */
    static RowId of(Table table, List<String> names) {
        if (names.equals(WHOLE_ROW)) {
            return new RowId(
                    table.columns().stream()
                            .filter(column -> column.isStored() && column.isInsertable())
                            .toList(),
                    true);
        }
        for (String name : names) {
            if (table.column(name)
                    .filter(column -> !column.defaultKind().equals("EPHEMERAL"))
                    .isEmpty()) {
                throw new ConfigurationException(
                        "--row-id names " + Sql.display(name) + ", but the columns of " + table.name() + " are "
                                + Sql.display(table.columnNames())
                                + ". Give some of them, or '*' or none alone.");
            }
        }
        return new RowId(
                table.columns().stream()
                        .filter(column -> names.contains(column.name()))
                        .toList(),
                false);
    }

    /** Present for a table in which nothing folds the copies of a row, and nothing says that they are real. Fails unless one of the feeding tables has the named columns. */
    public static Optional<String> advice(Table table, List<Table> feeding, List<String> names) {
        if (feeding.stream().noneMatch(each -> fits(each, names))) {
            of(table, names);
        }
        return Optional.of(
                        table.name()
                                + " is a plain MergeTree, so nothing folds the copies that a replay leaves in it, and a run holds a day that has identical rows."
                                + " To count them once, pass --row-id A,B or --row-id '*'. If they are real events, pass --row-id none.")
                .filter(advice -> names.isEmpty() && table.family().equals("MergeTree"));
    }

    /** Part of a report's definition. The order in which the user names the columns does not matter. */
    public String definition() {
        return wholeRow ? "*" : columns.stream().map(Column::sql).sorted().collect(joining(","));
    }

    /**
     * One row for each id and day. The statement fails with {@link #CONFLICT} if copies differ in a column that is read.
     *
     * @param source gives the detail's rows with further expressions
     */
    public String withoutCopies(DetailTable detail, List<Column> read, UnaryOperator<String> source) {
        List<Column> all = detail.readableColumns();
        List<Column> mayDiffer = mayDiffer(read);
        // Each value gets another name inside, since an alias that equals a column's name would hide the column.
        String grouped = "SELECT "
                + IntStream.range(0, all.size())
                        .mapToObj(i -> "any(" + Sql.identifier(all.get(i).name()) + ") AS dayclose_c" + i)
                        .collect(joining(", "))
                + " FROM (" + source.apply(groupKey(detail)) + ") GROUP BY dayclose_row"
                + (mayDiffer.isEmpty() ? "" : " HAVING throwIf(" + differs(mayDiffer) + ", '" + CONFLICT + "') = 0");
        return "SELECT "
                + IntStream.range(0, all.size())
                        .mapToObj(i -> "dayclose_c" + i + " AS "
                                + Sql.identifier(all.get(i).name()))
                        .collect(joining(", "))
                + " FROM (" + grouped + ")";
    }

    /** A statement whose one row has {@code names}: those of the read columns in which some copies differ. */
    public String conflicts(DetailTable detail, List<Column> read, UnaryOperator<String> source) {
        List<Column> columnsToCheck = mayDiffer(read);
        return "SELECT arrayDistinct(arrayFlatten(groupUniqArray(differing))) AS names FROM (SELECT arrayFilter((name, differs) -> differs, "
                + Sql.array(columnsToCheck.stream().map(Column::name).toList()) + ", "
                + columnsToCheck.stream()
                        .map(column -> differs(List.of(column)))
                        .collect(joining(", ", "[", "]"))
                + ") AS differing FROM (" + source.apply(groupKey(detail)) + ") GROUP BY dayclose_row)";
    }

    private List<Column> mayDiffer(List<Column> read) {
        return read.stream().filter(column -> !columns.contains(column)).toList();
    }

    private static String differs(List<Column> among) {
        return "min(%1$s) != max(%1$s)".formatted(RowHash.of(among));
    }

    public String hash() {
        return RowHash.wide(columns);
    }

    /** A condition for the rows that have an id. */
    public String isPresent() {
        return withoutId().isEmpty() ? "1" : "NOT (" + withoutId() + ")";
    }

    private String withoutId() {
        return columns.stream()
                .filter(column -> !wholeRow && column.type().matches("(LowCardinality\\()?Nullable\\(.*"))
                .map(column -> "isNull(" + column.sql() + ")")
                .collect(joining(" OR "));
    }

    private String groupKey(DetailTable detail) {
        String withoutId = withoutId();
        String id = withoutId.isEmpty()
                ? RowHash.wide(columns)
                : "if(" + withoutId + ", sipHash128(1, hostName(), tcpPort(), _part, _part_offset), "
                        + RowHash.wide(columns) + ")";
        return ", sipHash128(" + detail.axis().indexed().epochDay() + ", " + id + ") AS dayclose_row";
    }
}
