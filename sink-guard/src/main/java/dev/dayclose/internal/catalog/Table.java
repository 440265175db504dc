package dev.dayclose.internal.catalog;

import dev.dayclose.internal.sql.TableName;
import dev.dayclose.internal.sql.Tokens;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A table as the server describes it. {@code engineFull} and {@code createQuery} are empty where it hides them. */
public record Table(
        TableName name,
        String engine,
        String engineFull,
        String createQuery,
        String partitionKey,
        String sortingKey,
        String primaryKey,
        String storagePolicy,
        List<Column> columns)
        implements Serializable {

    public boolean isReplicated() {
        return engine.startsWith("Replicated");
    }

    /** The engine without "Replicated", such as ReplacingMergeTree. */
    public String family() {
        return engine.replaceFirst("^Replicated", "");
    }

    public Optional<Column> column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst();
    }

    public List<String> columnNames() {
        return columns.stream().map(Column::name).toList();
    }

    /** The definition from the engine's name on, unless the server hides it. */
    public Optional<Tokens> engineClause() {
        if (!engineFull.isEmpty()) {
            return Optional.of(Tokens.of(engineFull));
        }
        Tokens create = Tokens.of(createQuery);
        int at = create.find("ENGINE", "=");
        return at < 0 ? Optional.empty() : Optional.of(create.from(at + 2));
    }

    /** The table's own SETTINGS clause, unless the server hides it. */
    public Optional<Map<String, String>> settings() {
        return engineClause().filter(clause -> clause.find("SETTINGS") >= 0).map(clause -> {
            Map<String, String> settings = new LinkedHashMap<>();
            for (Tokens setting : clause.from(clause.find("SETTINGS") + 1).split()) {
                settings.put(setting.at(0).value(), setting.at(2).value());
            }
            return settings;
        });
    }
}
