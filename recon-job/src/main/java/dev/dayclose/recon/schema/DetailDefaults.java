package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The default expressions of the detail table. A part that was written before a column was added computes that column's
 * default at every read, so the truth can change while no part does.
 */
final class DetailDefaults {
    private final Statements server;
    private final Table table;
    private final Volatility volatility;
    private final Map<String, Long> partsWithout = new HashMap<>();

    DetailDefaults(Statements server, Table table, Volatility volatility) {
        this.server = server;
        this.table = table;
        this.volatility = volatility;
    }

    /**
     * The defaults that reading these columns may compute, as text for a digest; empty if there is none. Fails with
     * {@link BlockedException} if one of them can give another value at each read.
     */
    String behind(List<String> columns) {
        Set<String> inEveryPart = Report.keyColumns(table, List.of());
        Map<String, String> defaults = new TreeMap<>();
        List<String> read = new ArrayList<>(columns);
        for (int i = 0; i < read.size(); i++) {
            Column column = table.column(read.get(i)).orElse(null);
            if (column == null || column.defaultExpression().isEmpty() || inEveryPart.contains(column.name())) {
                continue;
            }
            Tokens expression = Tokens.of(column.defaultExpression());
            table.columnsIn(expression).stream()
                    .filter(name -> !read.contains(name))
                    .forEach(read::add);
            if (column.isStored()) {
                defaults.put(column.name(), column.defaultExpression() + volatility.userFunctionsIn(expression));
                volatility.firstIn(column.defaultExpression()).ifPresent(function -> requireStored(column, function));
            }
        }
        return defaults.isEmpty() ? "" : defaults.toString();
    }

    private void requireStored(Column column, String function) {
        String name = Sql.display(column.name());
        Query count = Query.of("""
                SELECT uniqExact(name) - uniqExactIf(name, column = {column:String}) AS parts FROM system.parts_columns
                WHERE database = {database:String} AND table = {table:String} AND active AND NOT startsWith(name, 'patch-')""");
        long parts;
        try {
            parts = partsWithout.computeIfAbsent(
                    column.name(),
                    each -> server.one(count.bind(table.name()).bind("column", each))
                            .number("parts"));
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            throw new BlockedException(SchemaLimit.DEFAULT_NOT_VISIBLE, name, table.name(), function, e.code());
        }
        if (parts > 0) {
            throw new BlockedException(SchemaLimit.DEFAULT_NOT_STORED, name, table.name(), function, parts);
        }
    }
}
