package dev.dayclose.recon.schema;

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
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Pattern;

/**
 * A view's SELECT, or one branch of it, cut where it names its source table so that any rows can be put there.
 *
 * @param before the text up to the source
 * @param alias the name by which the query knows the source
 * @param after the text after that alias
 */
public record ViewQuery(String before, String alias, String after) implements Serializable {
    private static final Pattern ROUNDING = Pattern.compile(
            "_?CAST|accurateCast|to(U?Int\\d+|Decimal\\d+)|round(Bankers)?|floor|ceil|trunc(ate)?",
            Pattern.CASE_INSENSITIVE);

    /** One for each branch of a UNION ALL. Fails with {@link BlockedException} unless each names the source exactly once. */
    static List<ViewQuery> of(View view, TableName source) {
        String select = view.select();
        boolean whole = ViewText.placesOf(Tokens.of(select), source).size() == 1
                && Tokens.of(select).list().stream().noneMatch(token -> token.is("UNION"));
        return (whole ? List.of(select) : ViewText.branches(ViewText.withoutNamedSubqueries(select), source))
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
        Tokens rest = select.from(places.get(0) + ViewText.length(select, places.get(0), source));
        String alias = rest.at(0).is("AS") ? rest.at(1).text() : Sql.identifier(source.table());
        rest = rest.from(rest.at(0).is("AS") ? 2 : 0);
        rest = rest.from(rest.at(0).is("FINAL") ? 1 : 0);
        return new ViewQuery(
                unqualified(select.slice(0, places.get(0)), source, alias), alias, unqualified(rest, source, alias));
    }

    String over(String rows) {
        return before + " (" + rows + ") AS " + alias + " " + after;
    }

    /** The expressions of the outermost GROUP BY. */
    List<String> groupedBy() {
        Tokens text = Tokens.of(over("SELECT 1"));
        int at = text.find("GROUP", "BY");
        return at < 0
                ? List.of()
                : text.from(at + 2).until("ORDER", "SETTINGS").split().stream()
                        .map(Tokens::sql)
                        .toList();
    }

    /** The parts of the WHERE that directly follows the source, which every row must meet. */
    List<Tokens> filters() {
        Tokens rest = Tokens.of(after);
        return rest.at(0).is("WHERE")
                ? Conditions.conjuncts(rest.from(1).until("GROUP", "ORDER", "SETTINGS", ")"))
                : List.of();
    }

    /** The same with further items in its select list. Only for a query that reads its source directly. */
    ViewQuery selecting(List<String> items) {
        return items.isEmpty()
                ? this
                : new ViewQuery(
                        Tokens.of(before).until("FROM").sql() + ", " + String.join(", ", items) + " FROM",
                        alias,
                        after);
    }

    ViewQuery replacingCalls(BiFunction<String, List<String>, Optional<String>> replacement) {
        String marker = "dayclose_source";
        String[] halves = ViewText.replaceCalls(Tokens.of(before + " " + marker + " " + after), replacement)
                .split(marker, 2);
        return new ViewQuery(halves[0], alias, halves[1]);
    }

    /**
     * An aggregate that counts a group's rows whose share of a rounded sum is no whole number of steps. Only those can lose anything
     * to the rounding. Empty unless the query computes the column from one sum of its source's rows.
     */
    Optional<String> inexactRows(String column, double step) {
        Tokens head = Tokens.of(before);
        Optional<Tokens> item = ViewText.items(head).stream()
                .filter(each -> ViewText.alias(each).filter(column::equals).isPresent())
                .findFirst();
        if (item.isEmpty() || head.find("FROM") != head.size() - 1) {
            return Optional.empty();
        }
        Tokens value = ViewText.value(item.get());
        while (ROUNDING.matcher(value.at(0).text()).matches()
                && value.at(1).is("(")
                && value.closing(1) == value.size() - 1) {
            value = value.inside(1).until(",", "AS");
        }
        List<String> sums = new ArrayList<>();
        String share = ViewText.replaceCalls(
                value,
                (name, arguments) -> Optional.of(name)
                        .filter(any -> name.matches("(?i)sum(If)?"))
                        .map(any -> {
                            sums.add(name);
                            return arguments.size() == 1
                                    ? "(" + arguments.get(0) + ")"
                                    : "if(" + arguments.get(1) + ", " + arguments.get(0) + ", 0)";
                        }));
        // The column's own alias hides the source column of that name from other items.
        String steps = "(toFloat64(" + Tokens.of(share).substitute(Map.of(column, alias + "." + Sql.identifier(column)))
                + ") / " + step + ")";
        return Optional.of("countIf(abs(%1$s - round(%1$s)) > 1e-9)".formatted(steps))
                .filter(any -> sums.size() == 1
                        && Tokens.of(share).calls().stream()
                                .noneMatch(call -> call.matches("intDiv|count.*")
                                        || ROUNDING.matcher(call).matches()));
    }

    /** A subquery has no database, so {@code db.table.column} becomes {@code alias.column}. */
    private static String unqualified(Tokens text, TableName source, String alias) {
        List<Token> kept = new ArrayList<>();
        int at = 0;
        while (at < text.size()) {
            boolean qualified =
                    ViewText.length(text, at, source) == 3 && text.at(at + 3).is(".");
            kept.add(qualified ? new Token(Token.Kind.WORD, alias, text.at(at).spaced()) : text.at(at));
            at += qualified ? 3 : 1;
        }
        return new Tokens(kept).sql();
    }
}
