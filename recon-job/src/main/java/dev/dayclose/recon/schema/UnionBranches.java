package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Splits a view with a UNION ALL in a subquery into one query for each branch, with all that stands around the union. The report's engine
 * merges their rows as it merges those of two blocks, so together they give what the view gives in each column that it merges exactly.
 *
 * @param sourceRows a SELECT with the source's columns
 */
record UnionBranches(Statements server, TableName source, String sourceRows) {
    private static final String BRANCH = "dayclose_branch";

    /** Whether one of the queries that {@link #of} gives has a GROUP BY where the whole union stood below it. */
    static boolean areGroupedIn(NestedSelect select) {
        NestedSelect below = select.source();
        return below != null && (select.groups() ? hasABranch(below) : areGroupedIn(below));
    }

    private static boolean hasABranch(NestedSelect select) {
        return select.rest().matches(0, "AS", BRANCH) || (select.source() != null && hasABranch(select.source()));
    }

    List<String> of(String query) {
        Tokens text = Tokens.of(query);
        for (int open = 1; open < text.size(); open++) {
            if (opensAUnionOverTheSource(text, open)) {
                String before = text.slice(0, open + 1).sql();
                String after = text.from(text.closing(open)).sql();
                return branches(text, open).stream()
                        .flatMap(branch -> of(before + branch + after).stream())
                        .toList();
            }
        }
        return List.of(query);
    }

    private boolean opensAUnionOverTheSource(Tokens text, int open) {
        return text.at(open).is("(")
                && (ViewText.isSource(text, open) || text.at(open - 1).is("("))
                && text.inside(open).find("UNION", "ALL") >= 0
                && !ViewText.placesOf(text.inside(open), source).isEmpty();
    }

    /** A union takes its columns by position. They get the names of its first branch, and a type that holds the values of all. */
    private List<String> branches(Tokens text, int open) {
        List<Tokens> parts = split(text.inside(open));
        List<Row> wanted = describe(
                text,
                open,
                parts.stream().map(part -> overRows(part.sql())).collect(joining(") UNION ALL (", "(", ")")));
        return parts.stream()
                .map(part -> withAliases(part, parts.get(0)))
                .map(branch -> converted(branch, describe(text, open, overRows(branch)), wanted))
                .toList();
    }

    private static List<Tokens> split(Tokens union) {
        List<Tokens> parts = new ArrayList<>();
        Tokens rest = union;
        while (rest.size() > 0) {
            int end = rest.find("UNION", "ALL");
            Tokens part = end < 0 ? rest : rest.slice(0, end);
            parts.add(part.unwrapped());
            rest = rest.from(part.size() + 2);
        }
        return parts;
    }

    /** The branch with a name for each expression that it selects. The first branch's WITH also holds for the others. */
    private static String withAliases(Tokens branch, Tokens first) {
        Tokens with = (branch.at(0).is("WITH") ? branch : first).until("SELECT");
        List<Tokens> items = ViewText.items(branch);
        return IntStream.range(0, items.size())
                        .mapToObj(i -> items.get(i).sql() + (needsAlias(items.get(i)) ? " AS dayclose_item" + i : ""))
                        .collect(joining(", ", with.sql() + " SELECT ", " "))
                + branch.from(branch.until("FROM").size()).sql();
    }

    private static boolean needsAlias(Tokens item) {
        boolean severalColumns = item.at(0).is("*") || item.find(".", "*") >= 0 || item.find("COLUMNS", "(") >= 0;
        return !severalColumns && ViewText.alias(item).isEmpty();
    }

    private static String converted(String branch, List<Row> own, List<Row> wanted) {
        List<String> items = new ArrayList<>();
        for (int i = 0; i < wanted.size(); i++) {
            String value = BRANCH + "." + Sql.identifier(own.get(i).text("name"));
            String type = wanted.get(i).text("type");
            items.add((type.equals(own.get(i).text("type")) ? value : "CAST(" + value + ", " + Sql.literal(type) + ")")
                    + " AS " + Sql.identifier(wanted.get(i).text("name")));
        }
        return "SELECT " + String.join(", ", items) + " FROM (" + branch + ") AS " + BRANCH;
    }

    /** The columns of a SELECT that stands at this bracket, where the WITH of each query around it holds. */
    private List<Row> describe(Tokens text, int open, String select) {
        String scoped = select;
        for (int start = open - 1; start >= 0; start--) {
            if (text.at(start).is("WITH")
                    && (start == 0 || (text.at(start - 1).is("(") && text.closing(start - 1) > open))) {
                scoped = text.from(start).until("SELECT").sql() + " SELECT * FROM (" + scoped + ")";
            }
        }
        return server.query(Query.of("DESCRIBE (" + scoped + ")"));
    }

    /** The user need not be allowed to read a table inside a cascade, so each mention of the source is replaced. */
    private String overRows(String select) {
        Tokens text = Tokens.of(select);
        List<Integer> places = ViewText.placesOf(text, source);
        if (places.isEmpty()) {
            return select;
        }
        ViewQuery cut = ViewQuery.cutAt(text, places.get(places.size() - 1), source);
        return new ViewQuery(overRows(cut.before()), cut.alias(), cut.after()).over(sourceRows);
    }
}
