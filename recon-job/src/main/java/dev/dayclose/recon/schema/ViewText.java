package dev.dayclose.recon.schema;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Takes apart the text of a view's SELECT, as the server has formatted it. */
public final class ViewText {
    private ViewText() {}

    /** The indexes at which the table is named as a source. */
    static List<Integer> placesOf(Tokens select, TableName table) {
        return IntStream.range(0, select.size())
                .filter(i -> isSource(select, i) && length(select, i, table) > 0)
                .boxed()
                .toList();
    }

    static boolean isSource(Tokens text, int index) {
        return text.at(index - 1).is("FROM") || text.at(index - 1).is("JOIN");
    }

    /** How many tokens at this index name the table; 0 if they do not. */
    static int length(Tokens select, int index, TableName table) {
        if (select.at(index + 1).is(".")) {
            return names(select.at(index), table.database()) && names(select.at(index + 2), table.table()) ? 3 : 0;
        }
        return names(select.at(index), table.table()) ? 1 : 0;
    }

    private static boolean names(Token token, String name) {
        return token.isName() && token.value().equals(name);
    }

    /** The items of a query's own select list. */
    static List<Tokens> items(Tokens select) {
        return select.from(select.find("SELECT") + 1).until("FROM").split();
    }

    static Optional<String> alias(Tokens item) {
        return Optional.of(item.at(item.size() - 1).value())
                .filter(any -> item.at(item.size() - 2).is("AS"));
    }

    /** The item without its alias. */
    static Tokens value(Tokens item) {
        return alias(item).isPresent() ? item.slice(0, item.size() - 2) : item;
    }

    /** The expressions that have this alias in any select list of the query. */
    static List<Tokens> definitionsOf(Tokens select, String name) {
        return Stream.concat(Stream.of(select), subqueries(select).mapToObj(select::inside))
                .flatMap(query -> items(query).stream())
                .filter(item -> alias(item).filter(name::equals).isPresent())
                .map(ViewText::value)
                .toList();
    }

    /** The opening bracket of each subquery. */
    private static IntStream subqueries(Tokens text) {
        return IntStream.range(0, text.size())
                .filter(i -> text.matches(i, "(", "SELECT") || text.matches(i, "(", "WITH"));
    }

    /** The query with each subquery of a WITH written out where it is used, since the analyzer prints only its name. */
    static String withoutNamedSubqueries(String query) {
        Tokens text = Tokens.of(query);
        for (int use = 1; use < text.size(); use++) {
            int body = isSource(text, use)
                            && text.at(use).isName()
                            && !text.at(use + 1).is(".")
                    ? definition(text, use)
                    : -1;
            if (body >= 0) {
                String alias =
                        text.at(use + 1).is("AS") ? " " : " AS " + text.at(use).text() + " ";
                return withoutNamedSubqueries(
                        text.slice(0, use).sql() + " (" + text.inside(body).sql() + ")" + alias
                                + text.from(use + 1).sql());
            }
        }
        return withoutUnusedDefinitions(text);
    }

    private static String withoutUnusedDefinitions(Tokens text) {
        for (int open : subqueries(text)
                .filter(i -> text.at(i - 1).is("AS")
                        && (text.at(i - 3).is("WITH") || text.at(i - 3).is(",")))
                .toArray()) {
            String name = text.at(open - 2).value();
            int end = text.closing(open) + 1;
            if (IntStream.range(end, text.size()).noneMatch(i -> text.at(i - 1).is("IN") && names(text.at(i), name))) {
                boolean moreFollow = text.at(end).is(",");
                return withoutUnusedDefinitions(Tokens.of(
                        text.slice(0, moreFollow ? open - 2 : open - 3).sql() + " "
                                + text.from(moreFollow ? end + 1 : end).sql()));
            }
        }
        return text.sql();
    }

    /** The opening bracket of the nearest finished definition of the name that is in scope, or -1. */
    private static int definition(Tokens text, int use) {
        for (int open = use - 1, depth = 0; open >= 0; open--) {
            boolean closedBeforeUse = depth > 0;
            depth = text.at(open).is(")") ? depth + 1 : text.at(open).is("(") ? Math.max(0, depth - 1) : depth;
            if (closedBeforeUse
                    && depth == 0
                    && text.at(open - 1).is("AS")
                    && text.at(open - 2).value().equals(text.at(use).value())) {
                return open;
            }
        }
        return -1;
    }

    /** The text with each call replaced for which the function, given its name and its arguments, returns a replacement. */
    public static String replaceCalls(Tokens text, BiFunction<String, List<String>, Optional<String>> replacement) {
        for (int i = 0; i < text.size(); i++) {
            if (text.at(i).kind() == Token.Kind.WORD
                    && text.at(i + 1).is("(")
                    && !text.at(i + 1).spaced()) {
                Optional<String> replaced = replacement.apply(
                        text.at(i).text(),
                        text.inside(i + 1).split().stream().map(Tokens::sql).toList());
                if (replaced.isPresent()) {
                    return text.slice(0, i).sql() + " " + replaced.get() + " "
                            + replaceCalls(text.from(text.closing(i + 1) + 1), replacement);
                }
            }
        }
        return text.sql();
    }
}
