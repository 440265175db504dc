package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Takes a MergeTree table's engine clause apart, to make another table whose parts it can adopt. */
public final class EngineClause {
    private EngineClause() {}

    /** The engine's arguments without the Keeper path and the replica's name. */
    public static String arguments(Table table) {
        return String.join(", ", argumentList(table));
    }

    static List<String> argumentList(Table table) {
        return table.engineClause().filter(clause -> clause.at(1).is("(")).stream()
                .flatMap(clause -> clause.inside(1).split().stream())
                .filter(argument -> argument.at(0).kind() != Token.Kind.STRING)
                .map(Tokens::sql)
                .toList();
    }

    /** The server compares keys as text, so a single expression must get no brackets. */
    private static String key(String elements) {
        return Tokens.of(elements).split().size() == 1 ? elements : "(" + elements + ")";
    }

    /** From the engine's family on: the same keys, TTL and settings, but no merges, so that its parts keep their checksums. */
    public static String withoutMerges(Table table, Map<String, String> further) {
        Map<String, String> settings = new LinkedHashMap<>();
        String keys;
        Optional<Tokens> clause = table.engineClause();
        if (clause.isPresent()) {
            Tokens rest = clause.get()
                    .from(clause.get().at(1).is("(") ? clause.get().closing(1) + 1 : 1)
                    .until("COMMENT");
            Tokens beforeSettings = rest.until("SETTINGS");
            keys = beforeSettings.sql();
            rest.from(beforeSettings.size() + 1)
                    .split()
                    .forEach(one -> settings.put(one.at(0).value(), one.from(2).sql()));
        } else {
            keys = (table.partitionKey().isEmpty() ? "" : "PARTITION BY " + key(table.partitionKey()))
                    + (table.primaryKey().equals(table.sortingKey()) ? "" : " PRIMARY KEY " + key(table.primaryKey()))
                    + " ORDER BY " + key(table.sortingKey());
            settings.put("allow_nullable_key", "1");
            settings.put("deduplicate_merge_projection_mode", "'rebuild'");
            settings.put("storage_policy", Sql.literal(table.storagePolicy()));
        }
        settings.keySet()
                .removeIf(name ->
                        name.matches(".*deduplication_window.*|min_age_to_force_merge.*|parts_to_.*|async_insert"));
        settings.put("max_bytes_to_merge_at_max_space_in_pool", "0");
        settings.putAll(further);
        return table.family() + "(" + arguments(table) + ") " + keys + " SETTINGS "
                + Sql.list(settings.entrySet(), one -> one.getKey() + " = " + one.getValue());
    }
}
