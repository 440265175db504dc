package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Makes a feed's views also count the rows that can lose something to the rounding of a sum. They are the rows that would be rounded
 * if each were inserted by itself. Where a join or a rare combinator hides what that would give, all rows count.
 */
final class InexactRows {
    private static final Pattern ROUNDING = Pattern.compile(
            "_?CAST|accurateCast|to(U?Int\\d+|Decimal\\d+)|round(Bankers)?|floor|ceil|trunc(ate)?",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern AGGREGATE = Pattern.compile(
            "(sum|count)(If|WithOverflow|Kahan|Simple|State|Merge)*|finalizeAggregation", Pattern.CASE_INSENSITIVE);

    /** Marks a value of the single row, which no rounding of a block has touched. It never reaches the server. */
    private static final String OF_ROW = "dayclose_of_row";

    private final Measure sum;

    private InexactRows(Measure sum) {
        this.sum = sum;
    }

    /** The views with one more column of this name. */
    static NestedSelect counted(NestedSelect views, Measure sum, String name) {
        return new InexactRows(sum).counted(views, Sql.identifier(sum.name()), false, name);
    }

    /** @param value the sum of a single row, in terms of this SELECT's columns */
    private NestedSelect counted(NestedSelect select, String value, boolean hidden, String name) {
        Tokens rest = select.rest();
        int join = rest.find("JOIN");
        if (select.readsGroups()) {
            String ofSource = single(unqualified(expand(Tokens.of(value), select.aliases(), ""), sourceName(rest)), "");
            return select.map(item -> item, source -> counted(source, ofSource, hidden || join >= 0, name + "_"))
                    .selecting((select.groups() ? "sum(" + name + "_)" : name + "_") + " AS " + name);
        }
        if (!select.groups()) {
            return select.selecting("toUInt64(0) AS " + name);
        }
        // An alias hides the source's column of the same name, so the source needs a name too.
        boolean named = !sourceName(rest).isEmpty();
        String source = named ? sourceName(rest) : "dayclose_source";
        String ofRow = single(expand(Tokens.of(value), select.aliases(), Sql.identifier(source) + "."), OF_ROW);
        boolean known = !hidden
                && (join < 0 || rest.at(join - 1).is("ARRAY"))
                && Tokens.of(ofRow).list().stream().noneMatch(token -> token.is("AS"))
                && Tokens.of(ofRow).calls().contains(OF_ROW)
                && Tokens.of(ofRow).calls().stream().noneMatch(call -> call.matches("(sum|count)[A-Z].*"));
        return new NestedSelect(
                        select.with(),
                        select.items(),
                        select.source(),
                        named ? rest : Tokens.of("AS " + source + " " + rest.sql()))
                .selecting((known ? "countIf(" + isRounded(Tokens.of(ofRow)) + ")" : "count()") + " AS " + name);
    }

    private static String sourceName(Tokens rest) {
        int at = rest.at(0).is("(") ? rest.closing(0) + 1 : 0;
        return rest.at(at).is("AS") ? rest.at(at + 1).value() : "";
    }

    /**
     * The value with each alias written out. Inside its own definition, an alias's name means the source's column.
     *
     * @param prefix put before a column that an alias hides
     */
    private static String expand(Tokens value, Map<String, Tokens> aliases, String prefix) {
        Map<String, String> written = new HashMap<>();
        for (String name : value.reads(aliases.keySet())) {
            Map<String, Tokens> inside = new HashMap<>(aliases);
            Tokens definition = aliases.getOrDefault(name, value);
            inside.put(name, new Tokens(List.of()));
            written.put(
                    name, definition.size() == 0 ? prefix + Sql.identifier(name) : expand(definition, inside, prefix));
        }
        return value.substitute(written);
    }

    private static String unqualified(String value, String source) {
        Tokens text = Tokens.of(value);
        for (int at = 0; at < text.size(); at++) {
            if (text.at(at).isName()
                    && text.at(at).value().equals(source)
                    && text.at(at + 1).is(".")) {
                return text.slice(0, at).sql() + " "
                        + unqualified(text.from(at + 2).sql(), source);
            }
        }
        return value;
    }

    /** The value with each aggregate replaced by what it gives for a single row, inside a call of the marker. */
    private static String single(String value, String marker) {
        return ViewText.replaceCalls(Tokens.of(value), (name, arguments) -> {
            boolean state =
                    name.equals("CAST") && arguments.get(arguments.size() - 1).startsWith("'AggregateFunction");
            if (state || name.equals("finalizeAggregation")) {
                return Optional.of("(" + single(arguments.get(0), marker) + ")");
            }
            if (!AGGREGATE.matcher(name).matches()) {
                return Optional.empty();
            }
            boolean counts = name.regionMatches(true, 0, "count", 0, 5) && !name.contains("Merge");
            String summed = counts ? "1" : arguments.get(0);
            return Optional.of(marker + "("
                    + (name.contains("If") && !name.matches(".*If.*Merge.*")
                            ? "if(" + arguments.get(arguments.size() - 1) + ", " + summed + ", 0)"
                            : summed)
                    + ")");
        });
    }

    private String isRounded(Tokens ofRow) {
        List<String> summed = new ArrayList<>();
        String exact = withoutRounding(ofRow, summed);
        // Floats such as 0.1 and 0.7 add up to slightly less than 0.8, which a cast then cuts off.
        Stream<String> cutOff = ofRow.calls().stream().anyMatch(call -> call.matches("(?i)round.*"))
                ? Stream.empty()
                : summed.stream()
                        .map(
                                "(toTypeName(%1$s) LIKE '%%Float%%' AND toFloat64(%1$s) * 1024 != round(toFloat64(%1$s) * 1024))"
                                        ::formatted);
        return Stream.concat(
                        Stream.of("abs(toFloat64(%s) - %s) > %s"
                                .formatted(
                                        withoutOverflow(ofRow),
                                        exact,
                                        sum.rounding().step() * 1e-9)),
                        cutOff)
                .collect(joining(" OR "));
    }

    private static String withoutRounding(Tokens value, List<String> summed) {
        return ViewText.replaceCalls(value, (name, arguments) -> {
            if (name.equals(OF_ROW)) {
                summed.add(arguments.get(0));
                return Optional.of("toFloat64(" + arguments.get(0) + ")");
            }
            return Optional.of(name)
                    .filter(any ->
                            name.equals("intDiv") || ROUNDING.matcher(name).matches())
                    .map(any -> "(toFloat64(" + withoutRounding(Tokens.of(arguments.get(0)), summed) + ")"
                            + (name.equals("intDiv") ? " / (" + arguments.get(1) + "))" : ")"));
        });
    }

    /** A negative value of a single row is no rounding, although the sum is cast to an unsigned type. */
    private static String withoutOverflow(Tokens value) {
        return ViewText.replaceCalls(value, (name, arguments) -> {
            if (name.equals(OF_ROW)) {
                return Optional.of("(" + arguments.get(0) + ")");
            }
            String type = name.endsWith("CAST") ? arguments.get(1) : name;
            return Optional.of(type)
                    .filter(any -> type.matches("toU?Int\\d+|'.*Int\\d+.*"))
                    .map(any -> "toInt64(" + withoutOverflow(Tokens.of(arguments.get(0))) + ")");
        });
    }
}
