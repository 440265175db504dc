package dev.dayclose.internal.delivery;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A table, the views that an insert into it fires, directly or not, and their targets. What the user may not see is left out. */
record Cascade(Catalog catalog, TableName source) {
    /** A partition key that can give a row another partition each time that it is inserted. */
    record UnstableKey(TableName table, String function) {
        /** The clock moves all rows to new partitions. Anything else can move a row to one that has the token without it. */
        boolean losesRows() {
            return !function.matches("(?i)now.*|today|yesterday|cur.*|local.*|utc.*");
        }
    }

    List<View> views() {
        List<View> views = new ArrayList<>(catalog.viewsOn(source));
        for (int next = 0; next < views.size(); next++) {
            Stream.ofNullable(views.get(next).target())
                    .flatMap(target -> catalog.viewsOn(target).stream())
                    .filter(view -> !views.contains(view))
                    .forEach(views::add);
        }
        return views;
    }

    List<Table> tables() {
        return Stream.concat(Stream.of(source), views().stream().flatMap(view -> Stream.ofNullable(view.target())))
                .distinct()
                .flatMap(name -> catalog.table(name).stream())
                .toList();
    }

    Optional<Table> target(View view) {
        return Optional.ofNullable(view.target()).flatMap(catalog::table);
    }

    /** The columns that the view gives its target. */
    List<String> columns(View view) {
        return catalog.table(view.name()).map(Table::columnNames).orElse(List.of());
    }

    /** Follows each partition key through defaults and the views' aliases, back to the columns that are written. */
    List<UnstableKey> unstableKeys(Volatility volatility, List<String> written) {
        Map<String, String> definitions = new HashMap<>();
        catalog.table(source).ifPresent(table -> addDefaults(table, written, definitions));
        List<UnstableKey> found = new ArrayList<>();
        catalog.table(source)
                .flatMap(table -> unstableKey(table, definitions, volatility))
                .ifPresent(found::add);
        for (View view : views()) {
            addAliases(Tokens.of(view.executed()), definitions);
            target(view)
                    .flatMap(table -> {
                        addDefaults(table, columns(view), definitions);
                        return unstableKey(table, definitions, volatility);
                    })
                    .ifPresent(found::add);
        }
        return found;
    }

    private static void addDefaults(Table table, List<String> given, Map<String, String> definitions) {
        table.columns().stream()
                .filter(column -> !given.contains(column.name()))
                .forEach(column -> define(column.name(), column.defaultExpression(), definitions));
    }

    private static void addAliases(Tokens select, Map<String, String> definitions) {
        for (int at = 0; at < select.size(); at++) {
            if (select.at(at).is("SELECT") || select.at(at).is("WITH")) {
                select.from(at + 1).until("SELECT", "FROM").split().stream()
                        .filter(item -> item.at(item.size() - 2).is("AS"))
                        .forEach(item -> define(
                                item.at(item.size() - 1).value(),
                                item.slice(0, item.size() - 2).sql(),
                                definitions));
            }
        }
    }

    private static void define(String name, String expression, Map<String, String> definitions) {
        definitions.merge(name, expression, (earlier, later) -> earlier + ", " + later);
    }

    private static Optional<UnstableKey> unstableKey(
            Table table, Map<String, String> definitions, Volatility volatility) {
        List<String> expressions = new ArrayList<>(List.of(table.partitionKey()));
        Set<String> seen = new HashSet<>();
        for (int next = 0; next < expressions.size(); next++) {
            Tokens.of(expressions.get(next)).reads(definitions.keySet()).stream()
                    .filter(seen::add)
                    .map(definitions::get)
                    .forEach(expressions::add);
        }
        return volatility
                .firstUnrepeatable(Tokens.of(String.join(", ", expressions)).calls().stream())
                .map(function -> new UnstableKey(table.name(), function));
    }
}
