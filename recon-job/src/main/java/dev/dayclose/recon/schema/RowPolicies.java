package dev.dayclose.recon.schema;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Under a row policy both sides can agree on some rows, and a repair would then erase all the others. */
public final class RowPolicies {
    /** The explained statement has no filter of its own. Older servers show a policy as a plain PREWHERE. */
    private static final Pattern POLICY = Pattern.compile("(?i)row[ -]level|^\\W*(prewhere|filter)\\b");

    private RowPolicies() {}

    /** Fails with {@link BlockedException} if a policy applies to the table on whichever node answers. */
    static void requireNone(TableName table, Function<Query, List<Row>> server) {
        requireNone(table, "1", server);
    }

    /**
     * The same for one node, since each may have its own policies. The guard stands in the select list, where EXPLAIN
     * evaluates it. Wrapping the EXPLAIN in a SELECT would need the grant CREATE TEMPORARY TABLE.
     */
    public static void requireNone(TableName table, String guard, Function<Query, List<Row>> node) {
        if (node.apply(Query.of("EXPLAIN actions = 1 SELECT " + guard + " FROM " + table.sql())).stream()
                .anyMatch(row -> POLICY.matcher(row.text("explain")).find())) {
            throw new BlockedException(SchemaLimit.ROW_POLICY, table);
        }
    }
}
