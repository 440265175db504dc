package dev.dayclose.recon.store;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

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

    /** The rows of a table that has a {@code report} column, each with where it was read. {@code rest} continues the WHERE clause. */
    Map<Row, StateTables> aboutReports(StateTable table, String columns, String rest) {
        String shared =
                "AND has(" + Sql.array(reports.stream().map(TableName::toString).toList()) + ", report) ";
        Map<Row, StateTables> rows = new HashMap<>();
        for (Places places : tables) {
            places.own
                    .read(table, columns, (places.equals(named()) ? "" : shared) + rest)
                    .forEach(row -> rows.put(row, places.own));
        }
        return rows;
    }
}
