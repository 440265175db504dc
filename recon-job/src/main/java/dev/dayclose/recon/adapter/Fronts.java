package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import java.util.Collection;
import java.util.Map;
import java.util.Set;

/** Finds the Distributed, Buffer and Alias tables, which pass inserts on to another table. */
final class Fronts {
    private Fronts() {}

    /** Those that may lead to one of these tables. One whose definition is hidden may lead anywhere. */
    static Set<TableName> of(Statements server, Collection<TableName> tables) {
        return list(server).entrySet().stream()
                .filter(front -> front.getValue().size() == 0 || leadsTo(front.getValue(), tables))
                .map(Map.Entry::getKey)
                .collect(toSet());
    }

    /** Those that are seen to lead to one of them. */
    static Set<TableName> certainlyOf(Statements server, Collection<TableName> tables) {
        return list(server).entrySet().stream()
                .filter(front -> leadsTo(front.getValue(), tables))
                .map(Map.Entry::getKey)
                .collect(toSet());
    }

    private static boolean leadsTo(Tokens engine, Collection<TableName> tables) {
        Set<String> words = engine.list().stream().map(Token::value).collect(toSet());
        return tables.stream()
                .anyMatch(table ->
                        words.contains(table.table()) && (words.contains(table.database()) || words.contains("")));
    }

    private static Map<TableName, Tokens> list(Statements server) {
        return server
                .query(
                        Query.of(
                                "SELECT database, name, engine_full FROM system.tables WHERE engine IN ('Distributed', 'Buffer', 'Alias')"))
                .stream()
                .collect(toMap(
                        row -> new TableName(row.text("database"), row.text("name")),
                        row -> Tokens.of(row.text("engine_full"))));
    }
}
