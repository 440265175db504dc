package dev.dayclose.internal.encode;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Has the server compute the keys of two rows, where their columns alone do not tell how the keys compare. */
record KeyPlaces(Statements server, RowLayout layout) {
    /** Whether the new row has the old one's sorting key, in a partition that comes earlier by name. */
    boolean movesBack(EncodedRow old, EncodedRow row) {
        Table table = layout.target().local();
        Set<String> written = layout.slots().stream().map(RowLayout.Slot::name).collect(toSet());
        Set<Column> inputs = layout.target()
                .inputsOf(table.sortingKey() + " " + table.partitionKey(), column -> !written.contains(column.name()));
        int[] fields = layout.positionsOf(inputs.stream().map(Column::name).toList());
        String structure = IntStream.of(fields)
                .mapToObj(field -> layout.slots().get(field).columns().get(0))
                .map(column -> Sql.identifier(column.name()) + " " + column.type())
                .collect(joining(", "));
        String computed = inputs.stream()
                .filter(column -> !written.contains(column.name()))
                .map(column -> ", " + column.defaultValue() + " AS " + Sql.identifier(column.name()))
                .collect(joining());
        List<Row> keys = server.query(Query.of(
                "SELECT hex(formatRow('RowBinary', %s)) AS dayclose_key, partitionId(%s) AS dayclose_partition FROM (SELECT *%s FROM format(RowBinary, %s, unhex('%s')))"
                        .formatted(
                                list(table.sortingKeyElements()),
                                list(table.partitionKeyElements()),
                                computed,
                                Sql.literal(structure),
                                hex(old, fields) + hex(row, fields))));
        return keys.get(0).text("dayclose_key").equals(keys.get(1).text("dayclose_key"))
                && keys.get(1).text("dayclose_partition").compareTo(keys.get(0).text("dayclose_partition")) < 0;
    }

    private static String list(List<Tokens> elements) {
        return elements.stream().map(Tokens::sql).collect(joining(", "));
    }

    private static String hex(EncodedRow row, int[] fields) {
        return IntStream.of(fields)
                .mapToObj(field -> HexFormat.of().formatHex(row.bytes().array(), row.start(field), row.end(field)))
                .collect(joining());
    }
}
