package dev.dayclose.recon.schema;

import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where a query's output columns come from. The server's analyzer has already resolved aliases, WITH and stars, and
 * calls every source {@code __tableN}; this follows those names down to the detail table. What it cannot follow counts
 * as not being a function of time.
 */
final class Lineage {
    private final Map<String, Tokens> output;
    private final Map<String, Map<String, Tokens>> subqueries = new HashMap<>();
    private final Set<String> detailAliases = new HashSet<>();
    private final Map<String, String> timeColumns;
    private final QueryTree tree;

    Lineage(Statements server, String query, DetailTable detail) {
        timeColumns = detail.timeColumns();
        List<String> lines = server
                .query(Query.of("EXPLAIN QUERY TREE dump_ast = 1, dump_tree = 1, passes = 1 "
                        + ViewText.withoutNamedSubqueries(query)))
                .stream()
                .map(row -> row.text("explain"))
                .toList();
        // The tree comes first, and then the same query as SQL.
        List<String> treeLines =
                lines.stream().takeWhile(line -> !line.matches("SELECT( .*)?")).toList();
        tree = QueryTree.parse(treeLines);
        Tokens resolved = Tokens.of(String.join("\n", lines.subList(treeLines.size(), lines.size())));
        output = selectList(resolved);

        for (int i = 0; i < resolved.size(); i++) {
            if (resolved.matches(i, "(", "SELECT") || resolved.matches(i, "(", "WITH")) {
                int end = resolved.closing(i);
                if (resolved.at(end + 1).is("AS")) {
                    subqueries.put(resolved.at(end + 2).value(), selectList(resolved.inside(i)));
                }

            } else if (resolved.at(i).is("FROM")
                    && resolved.at(i + 2).is(".")
                    && resolved.at(i + 4).is("AS")
                    && detail.name()
                            .equals(new TableName(
                                    resolved.at(i + 1).value(),
                                    resolved.at(i + 3).value()))) {
                detailAliases.add(resolved.at(i + 5).value());
            }
        }
    }

    private static Map<String, Tokens> selectList(Tokens select) {
        Map<String, Tokens> columns = new HashMap<>();
        ViewText.items(select)
                .forEach(item -> ViewText.alias(item).ifPresent(name -> columns.put(name, ViewText.value(item))));
        return columns;
    }

    QueryTree tree() {
        return tree;
    }

    /** The column in terms of the detail table's time column, if it depends on nothing else. */
    Optional<String> inTermsOfTime(String column) {
        Trace trace = new Trace();
        follow(output.get(column), trace);
        String sql = trace.sql.toString();
        return trace.onlyTime && !Tokens.of(sql).calls().contains("arrayJoin") ? Optional.of(sql) : Optional.empty();
    }

    private void follow(@Nullable Tokens expression, Trace trace) {
        if (expression == null) {
            trace.onlyTime = false;
            return;
        }

        int at = 0;
        while (at < expression.size()) {
            Token token = expression.at(at++);
            trace.sql.append(token.spaced() ? " " : "");
            if (token.kind() != Token.Kind.WORD || !token.text().startsWith("__")) {
                trace.sql.append(token.text());
                continue;
            }
            String column = expression.at(at).is(".") ? expression.at(at + 1).value() : "";
            at += column.isEmpty() ? 0 : 2;
            trace.sql.append('(');
            if (detailAliases.contains(token.text()) && timeColumns.containsKey(column)) {
                trace.sql.append(timeColumns.get(column));
            } else {
                follow(subqueries.getOrDefault(token.text(), Map.of()).get(column), trace);
            }
            trace.sql.append(')');
        }
    }

    private static final class Trace {
        final StringBuilder sql = new StringBuilder();

        boolean onlyTime = true;
    }
}
