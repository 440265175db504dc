package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * A view's SELECT, or one branch of it, cut where it names its source table so that any rows can be put there.
 *
 * @param before the text up to the source
 * @param alias the name by which the query knows the source
 * @param after the text after that alias
 */
public record ViewQuery(String before, String alias, String after) implements Serializable {

    /** One for each branch of a UNION ALL in a subquery. Fails with {@link BlockedException} unless each names the source exactly once. */
    static List<ViewQuery> of(View view, Table read, UnionBranches branches) {
        String select = Stars.withoutComputedColumns(view.executed(), read);
        TableName source = read.name();
        boolean whole = ViewText.placesOf(Tokens.of(select), source).size() == 1
                && Tokens.of(select).list().stream().noneMatch(token -> token.is("UNION"));
        return (whole ? List.of(select) : branches.of(ViewText.withoutNamedSubqueries(select)))
                .stream().map(branch -> of(view, Tokens.of(branch), source)).toList();
    }

    private static ViewQuery of(View view, Tokens select, TableName source) {
        List<Integer> places = ViewText.placesOf(select, source);
        if (places.size() != 1) {
            throw new BlockedException(
                    places.isEmpty()
                            ? SchemaLimit.BRANCH_WITHOUT_SOURCE.with(view.name(), source)
                            : SchemaLimit.SOURCE_NAMED_AGAIN.with(view.name(), source, places.size()));
        }
        return cutAt(select, places.get(0), source);
    }

    static ViewQuery cutAt(Tokens select, int place, TableName source) {
        Tokens rest = select.from(place + ViewText.length(select, place, source));
        String named = rest.at(0).is("AS") ? rest.at(1).value() : source.table();
        // A column may have the same name as a table, but not as the subquery that takes the table's place.
        String alias = ViewText.definitionsOf(select, named).isEmpty() ? Sql.identifier(named) : "dayclose_table";
        rest = rest.from(rest.at(0).is("AS") ? 2 : 0);
        rest = rest.from(rest.at(0).is("FINAL") ? 1 : 0);
        return new ViewQuery(
                requalified(select.slice(0, place), source, named, alias),
                alias,
                requalified(rest, source, named, alias));
    }

    String over(String rows) {
        return before + " (" + rows + ") AS " + alias + " " + after;
    }

    /** The parts of the WHERE that directly follows the source, which every row must meet. */
    List<Tokens> filters() {
        Tokens rest = Tokens.of(after);
        return rest.at(0).is("WHERE")
                ? rest.from(1)
                        .until("GROUP", "ORDER", "SETTINGS", "UNION", "EXCEPT", "INTERSECT", ")")
                        .conjuncts()
                : List.of();
    }

    /** Those of the {@link #filters()} that mean the same outside the view: no alias, subquery or setting of the view bears on them. */
    List<Tokens> plainFilters() {
        Tokens text = Tokens.of(over(""));
        Set<String> aliases = IntStream.range(0, text.size())
                .filter(i -> text.at(i - 1).is("AS") || text.matches(i + 1, "AS", "("))
                .mapToObj(i -> text.at(i).value())
                .collect(toSet());
        boolean hasSettings = text.list().stream().anyMatch(token -> token.is("SETTINGS"));
        return filters().stream()
                .filter(filter -> !hasSettings
                        && filter.list().stream()
                                .noneMatch(token -> token.is("SELECT")
                                        || token.is("*")
                                        || (token.isName() && aliases.contains(token.value()))))
                .toList();
    }

    ViewQuery replacingCalls(BiFunction<String, List<String>, Optional<String>> replacement) {
        String marker = "dayclose_source";
        String[] halves = ViewText.replaceCalls(Tokens.of(before + " " + marker + " " + after), replacement)
                .split(marker, 2);
        return new ViewQuery(halves[0], alias, halves[1]);
    }

    /** Turns {@code db.table.column} and {@code named.column} into {@code alias.column}. */
    private static String requalified(Tokens text, TableName source, String named, String alias) {
        List<Token> kept = new ArrayList<>();
        int at = 0;
        while (at < text.size()) {
            boolean byAlias = text.at(at).isName()
                    && text.at(at).value().equals(named)
                    && !text.at(at - 1).is(".")
                    && !ViewText.isSource(text, at);
            int length = ViewText.length(text, at, source) == 3 ? 3 : byAlias ? 1 : 0;
            boolean qualifies = length > 0 && text.at(at + length).is(".");
            kept.add(qualifies ? new Token(Token.Kind.WORD, alias, text.at(at).spaced()) : text.at(at));
            at += qualifies ? length : 1;
        }
        return new Tokens(kept).sql();
    }
}
