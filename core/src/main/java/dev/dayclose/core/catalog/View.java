package dev.dayclose.core.catalog;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.io.Serializable;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A materialized view.
 *
 * @param target the table that it writes, or null where the server hides it
 * @param select its query, or empty where the server hides it
 */
public record View(TableName name, @Nullable TableName target, String select) implements Serializable {
    /** Whether its query is a UNION, and does not only have one in a subquery. */
    public boolean isUnion() {
        return firstBranch(Tokens.of(select)).isPresent();
    }

    /** The part of its query that an insert runs. Of a UNION that is the first SELECT: the server silently ignores the others. */
    public String executed() {
        return firstBranch(Tokens.of(select)).map(Tokens::sql).orElse(select);
    }

    /** Empty unless the query is a UNION. That word alone can also be a column's name. */
    private static Optional<Tokens> firstBranch(Tokens query) {
        Tokens whole = query.unwrapped();
        return Stream.of("ALL", "DISTINCT", "SELECT")
                .map(next -> whole.find("UNION", next))
                .filter(at -> at >= 0)
                .min(Comparator.naturalOrder())
                .map(end -> whole.slice(0, end).unwrapped())
                .map(first -> firstBranch(first).orElse(first));
    }
}
