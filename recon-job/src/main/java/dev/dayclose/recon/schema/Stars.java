package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.util.List;
import java.util.Set;

/** The stars in a view's SELECT that stand for columns. */
final class Stars {
    private static final List<String> AFTER_A_STAR =
            List.of(",", ")", "]", "FROM", "EXCEPT", "APPLY", "REPLACE", "LIKE", "ILIKE", "ORDER", "SETTINGS", "UNION");

    private Stars() {}

    /** Whether the token is a {@code *} that means all columns, and not a multiplication or the one in {@code count(*)}. */
    static boolean isAt(Tokens sql, int index) {
        return sql.at(index).is("*")
                && !(sql.at(index - 1).is("(") && sql.at(index - 2).text().matches("(?i)count(Simple)?(State)?"))
                && (index == sql.size() - 1 || AFTER_A_STAR.stream().anyMatch(sql.at(index + 1)::is));
    }

    /**
     * A star over a table leaves out its MATERIALIZED, ALIAS and EPHEMERAL columns. This makes each such star say so, and it then means the
     * same over a subquery that takes the table's place.
     */
    static String withoutComputedColumns(String select, Table source) {
        List<Column> computed = source.columns().stream()
                .filter(column -> column.defaultKind().matches("MATERIALIZED|ALIAS|EPHEMERAL"))
                .toList();
        if (computed.isEmpty()) {
            return select;
        }
        Tokens text = Tokens.of(select);
        Set<Integer> reading = ViewText.placesOf(text, source.name()).stream()
                .map(place -> selectOf(text, place))
                .collect(toSet());
        StringBuilder changed = new StringBuilder();
        int copied = 0;
        for (int at = 0; at < text.size(); at++) {
            if (isAt(text, at) && reading.contains(selectOf(text, at))) {
                changed.append(text.slice(copied, at + 1).sql())
                        .append(" EXCEPT (" + Sql.list(computed, Column::sql) + ") ");
                copied = at + 1;
            }
        }
        return changed + text.from(copied).sql();
    }

    /** The index of the SELECT keyword of the query that a token belongs to. */
    private static int selectOf(Tokens text, int index) {
        for (int at = index, depth = 0; at >= 0; at--) {
            depth = text.at(at).is(")") ? depth + 1 : text.at(at).is("(") ? Math.max(0, depth - 1) : depth;
            if (depth == 0 && (text.at(at).is("SELECT") || text.at(at).is("WITH"))) {
                return at + text.from(at).find("SELECT");
            }
        }
        return -1;
    }
}
