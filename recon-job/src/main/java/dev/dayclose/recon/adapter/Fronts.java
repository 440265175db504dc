package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The Distributed, Buffer and Alias tables, which pass inserts on to another table, each with the words of its engine clause. */
record Fronts(Map<TableName, List<String>> words) {
    static Fronts read(Statements server) {
        Query listing = Query.of(
                "SELECT database, name, engine_full FROM system.tables WHERE engine IN ('Distributed', 'Buffer', 'Alias')");
        return new Fronts(server.query(listing).stream()
                .collect(toMap(
                        row -> row.table("name"),
                        row -> Tokens.of(row.text("engine_full")).list().stream()
                                .map(Token::value)
                                .toList())));
    }

    /** Those that are seen to lead to one of these tables. */
    List<TableName> of(Collection<TableName> tables) {
        return with(engine -> tables.stream()
                .anyMatch(table ->
                        engine.contains(table.table()) && (engine.contains(table.database()) || engine.contains(""))));
    }

    /** Those whose definition is hidden, so that they may lead anywhere. */
    List<TableName> hidden() {
        return with(List::isEmpty);
    }

    private List<TableName> with(Predicate<List<String>> engine) {
        return words.keySet().stream()
                .filter(front -> engine.test(words.getOrDefault(front, List.of())))
                .toList();
    }
}
