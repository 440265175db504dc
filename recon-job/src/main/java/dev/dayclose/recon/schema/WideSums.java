package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rewrites a feed's views so that a day's sums cannot overflow. A type that holds the sum of each inserted block, in a cast of the
 * view or in a column of a cascade, need not hold that of the whole day.
 */
enum WideSums {
    /** For every sum. The server does not mix wider integers with floats. */
    TO_64_BITS,
    /** For sums that are computed in integers alone. */
    TO_128_BITS;

    private static final Pattern INTEGER = Pattern.compile("U?Int(8|16|32|64)");
    private static final Pattern NARROW_DECIMAL =
            Pattern.compile("Decimal(?:32\\(|64\\(|\\((?:\\d|1[0-8]), )(\\d+)\\)");
    private static final Pattern CAST = Pattern.compile("_?CAST|accurateCast", Pattern.CASE_INSENSITIVE);
    private static final Pattern AGGREGATE =
            Pattern.compile("(sum|count)(If|Array|WithOverflow|Simple|State|Merge)*", Pattern.CASE_INSENSITIVE);
    private static final Pattern SUM_STATE = Pattern.compile("'AggregateFunction\\(sum, " + INTEGER + "\\)'");

    static NestedSelect of(NestedSelect views, List<Measure> measures) {
        NestedSelect wide = TO_64_BITS.widen(views, Measure::isAdditive, measures);
        return TO_128_BITS.widen(
                wide,
                measure -> measure.rounding().isNone()
                        && measure.wideType()
                                .filter(type -> type.contains("Int"))
                                .isPresent(),
                measures);
    }

    private NestedSelect widen(NestedSelect views, Predicate<Measure> wanted, List<Measure> measures) {
        return widen(
                views,
                measures.stream().filter(wanted).map(Measure::name).collect(toSet()),
                measures.stream().filter(wanted.negate()).map(Measure::name).collect(toSet()));
    }

    /** @param others the values whose inputs keep their types */
    private NestedSelect widen(NestedSelect select, Set<String> sums, Set<String> others) {
        if (!select.groups() && !select.readsGroups()) {
            return select;
        }
        Set<String> fixed = new HashSet<>(others);
        select.aliases().forEach((name, value) -> {
            if (value.sql().contains("'AggregateFunction(")
                    && !(this == TO_64_BITS && SUM_STATE.matcher(value.sql()).find())) {
                fixed.add(name);
            }
        });
        Set<String> kept = select.inputsOf(fixed);
        Set<String> wanted = select.inputsOf(sums);
        Set<String> partial = partialSums(select);
        return select.map(
                item -> ViewText.alias(item)
                        .filter(name -> wanted.contains(name) && partial.contains(name) && !kept.contains(name))
                        .map(name ->
                                Tokens.of(widen(ViewText.value(item), partial, select) + " AS " + Sql.identifier(name)))
                        .orElse(item),
                source -> widen(source, wanted, kept));
    }

    /** The names that stand for a sum of rows, or for something computed from one, in this SELECT or below it. */
    private static Set<String> partialSums(NestedSelect select) {
        Set<String> names = select.source() == null ? new HashSet<>() : partialSums(select.source());
        boolean more = true;
        while (more) {
            more = names.addAll(select.aliases().entrySet().stream()
                    .filter(alias -> isSum(alias.getValue(), names))
                    .map(alias -> alias.getKey())
                    .toList());
        }
        return names;
    }

    private static boolean isSum(Tokens value, Set<String> partial) {
        return value.calls().stream().anyMatch(AGGREGATE.asMatchPredicate())
                || value.list().stream().anyMatch(token -> token.isName() && partial.contains(token.value()));
    }

    private String widen(Tokens value, Set<String> partial, NestedSelect select) {
        return ViewText.replaceCalls(value, (name, arguments) -> {
            if (arguments.isEmpty()) {
                return Optional.empty();
            }
            Tokens first = Tokens.of(arguments.get(0));
            boolean aggregate = AGGREGATE.matcher(name).matches();
            List<String> changed = new ArrayList<>(arguments);
            if (aggregate) {
                // What a view does to each single row is part of the truth.
                String summed = select.readsGroups() ? widen(first, partial, select) : first.sql();
                boolean plain = this == TO_128_BITS && name.matches("(?i)sum(If)?(SimpleState)?");
                changed.set(0, plain ? "toInt128(" + summed + ")" : summed);
                return Optional.of(name + "(" + String.join(", ", changed) + ")");
            }
            changed.set(0, widen(first, partial, select));
            return isSum(first, partial) ? cast(name, changed) : Optional.empty();
        });
    }

    /** The call with a wider type, if it is a cast to a narrow one. */
    private Optional<String> cast(String name, List<String> arguments) {
        String value = arguments.get(0);
        if (!CAST.matcher(name).matches() || arguments.size() != 2) {
            return wider(name.replaceFirst("^to", "") + (arguments.size() == 2 ? "(" + arguments.get(1) + ")" : ""))
                    .map(type -> type.startsWith("Decimal")
                            ? "toDecimal128(" + String.join(", ", arguments) + ")"
                            : "to" + type + "(" + value + ")");
        }
        if (SUM_STATE.matcher(arguments.get(1)).matches()) {
            // The states of all these types have the same bytes, but the server casts none of them to another.
            return Optional.of("CAST(concat('', reinterpretAsFixedString(toInt64(finalizeAggregation(%s)))), %s)"
                    .formatted(value, arguments.get(1)));
        }
        String type = Column.plain(Tokens.of(arguments.get(1)).at(0).value());
        return wider(Column.unwrap(type))
                .map(wide -> "CAST(" + value + ", "
                        + Sql.literal(type.contains("Nullable(") ? "Nullable(" + wide + ")" : wide) + ")");
    }

    private Optional<String> wider(String type) {
        Matcher decimal = NARROW_DECIMAL.matcher(type);
        return decimal.matches()
                ? Optional.of("Decimal(38, " + decimal.group(1) + ")")
                : Optional.of(type)
                        .filter(INTEGER.asMatchPredicate())
                        .map(any -> this == TO_128_BITS ? "Int128" : type.startsWith("U") ? "UInt64" : "Int64");
    }
}
