package dev.dayclose.recon.schema;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A SELECT and the subqueries that it reads, one inside the other. That is the shape of a feed's views when each reads the result of
 * the one before.
 *
 * @param source the subquery that follows FROM; null if something else does
 * @param rest all that follows that subquery, or else FROM
 */
record NestedSelect(
        List<Tokens> with, List<Tokens> items, @Nullable NestedSelect source, Tokens rest) {
    static NestedSelect of(String select) {
        return of(Tokens.of(ViewText.withoutNamedSubqueries(select)));
    }

    private static NestedSelect of(Tokens text) {
        Tokens select = text.unwrapped();
        Tokens from = select.from(select.find("FROM") + 1);
        boolean nested = from.at(0).is("(") && from.inside(0).size() > 1;
        return new NestedSelect(
                select.until("SELECT").from(1).split(),
                ViewText.items(select),
                nested ? of(from.inside(0)) : null,
                nested ? from.from(from.closing(0) + 1) : from);
    }

    /** Whether it has a GROUP BY itself. */
    boolean groups() {
        return rest.find("GROUP", "BY") >= 0;
    }

    /** Whether its source's rows are groups. */
    boolean readsGroups() {
        return source != null && (source.groups() || source.readsGroups());
    }

    /** What each of its aliases stands for. */
    Map<String, Tokens> aliases() {
        Map<String, Tokens> aliases = new HashMap<>();
        Stream.concat(with.stream(), items.stream())
                .forEach(item -> ViewText.alias(item).ifPresent(name -> aliases.put(name, ViewText.value(item))));
        return aliases;
    }

    /** The given names, and every name that their values in this SELECT are computed from. */
    Set<String> inputsOf(Set<String> names) {
        Set<String> inputs = new HashSet<>(names);
        aliases().forEach((name, value) -> {
            if (names.contains(name)) {
                value.list().stream().filter(token -> token.isName()).forEach(token -> inputs.add(token.value()));
            }
        });
        return inputs.equals(names) ? names : inputsOf(inputs);
    }

    /** The same with other items, in WITH and in the select list, and another source. */
    NestedSelect map(UnaryOperator<Tokens> item, UnaryOperator<NestedSelect> subquery) {
        return new NestedSelect(
                with.stream().map(item).toList(),
                items.stream().map(item).toList(),
                source == null ? null : subquery.apply(source),
                rest);
    }

    NestedSelect selecting(String item) {
        return new NestedSelect(
                with, Stream.concat(items.stream(), Stream.of(Tokens.of(item))).toList(), source, rest);
    }

    String sql() {
        return (with.isEmpty() ? "" : "WITH " + list(with) + " ") + "SELECT " + list(items) + " FROM "
                + (source == null ? "" : "(" + source.sql() + ") ") + rest.sql();
    }

    private static String list(List<Tokens> items) {
        return Sql.list(items, Tokens::sql);
    }
}
