package dev.dayclose.recon.store;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateTable;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Where the rows about a detail table, and about the others that feed its reports, are read and written. A report that several
 * tables feed has its records under whichever of them a run was given, so a read takes those of all.
 *
 * @param tables the table that the command is about comes first
 * @param reports those of that table
 */
public record StoredRows(List<Places> tables, List<TableName> reports) {

    /**
     * For a table with one shard, all three are the same.
     *
     * @param own the rows about this shard
     * @param common the rows about all shards, as any node has them
     * @param commonHere the same, as this shard has them
     */
    public record Places(TableName detail, StateTables own, StateTables common, StateTables commonHere) {}

    public Places named() {
        return tables.get(0);
    }

    Places of(TableName detail) {
        return tables.stream()
                .filter(places -> places.detail.equals(detail))
                .findFirst()
                .orElse(named());
    }

    /** Reads a table that has a {@code report} column. {@code rest} continues the WHERE clause. */
    <T> List<T> aboutReports(StateTable table, String columns, String rest, BiFunction<Places, Row, T> read) {
        return tables.stream()
                .flatMap(places -> places
                        .own
                        .read(
                                table,
                                columns,
                                (places.equals(named())
                                                ? ""
                                                : "AND has("
                                                        + Sql.array(reports.stream()
                                                                .map(TableName::toString)
                                                                .toList()) + ", report) ")
                                        + rest)
                        .stream()
                        .map(row -> read.apply(places, row)))
                .toList();
    }

    List<Row> aboutReports(StateTable table, String columns, String rest) {
        return aboutReports(table, columns, rest, (places, row) -> row);
    }
}
