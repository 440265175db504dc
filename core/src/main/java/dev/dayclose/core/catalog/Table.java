package dev.dayclose.core.catalog;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.io.Serializable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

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

    /** Whether it has one of ClickHouse Cloud's engines, whose nodes all read the same storage. */
    public boolean isShared() {
        return engine.startsWith("Shared");
    }

    /** Whether a row that one node takes shows on the others. */
    public boolean isOnEveryReplica() {
        return isReplicated() || isShared();
    }

    /** The engine without "Replicated" or "Shared", such as ReplacingMergeTree. */
    public String family() {
        return engine.replaceFirst("^(Replicated|Shared)", "");
    }

    public Optional<Column> column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst();
    }

    public List<Column> storedColumns() {
        return columns.stream().filter(Column::isStored).toList();
    }

    /** Those of its columns that some SQL reads. */
    public Set<String> columnsIn(String sql) {
        return columnsIn(Tokens.of(sql));
    }

    public Set<String> columnsIn(Tokens sql) {
        return sql.reads(columnNames());
    }

    /** These columns, and all from which a MATERIALIZED or ALIAS column among them is computed. */
    public Set<String> withInputs(Set<String> names) {
        Set<String> all = new HashSet<>(names);
        columns.stream()
                .filter(column -> names.contains(column.name()) && !column.isInsertable())
                .forEach(column -> all.addAll(columnsIn(column.defaultExpression())));
        return all.equals(names) ? all : withInputs(all);
    }

    /** The columns that are elements of the sorting key by themselves. All versions of a row agree in them. */
    public Set<String> sortingColumns() {
        return sortingKeyElements().stream()
                .filter(element -> element.size() == 1)
                .map(element -> element.at(0).value())
                .collect(toSet());
    }

    /** The rules after the table's TTL keyword, cut at their commas. None if the server hides them. */
    public List<Tokens> ttlRules() {
        return engineClause()
                .filter(clause -> clause.find("TTL") >= 0)
                .map(clause -> clause.from(clause.find("TTL") + 1)
                        .until("SETTINGS", "COMMENT")
                        .split())
                .orElse(List.of());
    }

    public boolean hasConditionalTtl() {
        return ttlRules().stream().anyMatch(rule -> rule.find("WHERE") >= 0);
    }

    /** Whether it is certain to have no TTL of its own. */
    public boolean lacksTtl() {
        return engineClause().isPresent() && ttlRules().isEmpty();
    }

    /** The definitions of its columns, indexes and projections. None if the server hides them. */
    public List<Tokens> declarations() {
        Tokens create = Tokens.of(createQuery);
        return create.find("(") < 0
                ? List.of()
                : create.inside(create.find("(")).split();
    }

    public List<String> columnNames() {
        return columns.stream().map(Column::name).toList();
    }

    public List<Tokens> partitionKeyElements() {
        return elements(partitionKey);
    }

    /** Without their sort directions. */
    public List<Tokens> sortingKeyElements() {
        return elements(sortingKey);
    }

    private static List<Tokens> elements(String key) {
        return Tokens.of(key).elements().stream()
                .map(element -> element.until("DESC", "ASC"))
                .toList();
    }

    /** The columns that are certain to be functions of the given one, itself included, each as SQL in terms of it. */
    public Map<String, String> functionsOf(Column source) {
        Map<String, String> known = new HashMap<>(Map.of(source.name(), source.sql()));
        for (Column column : columns) {
            Set<String> read = columnsIn(column.defaultExpression());
            if (!column.isInsertable() && !read.isEmpty() && known.keySet().containsAll(read)) {
                known.putIfAbsent(column.name(), Tokens.of(column.definition()).substitute(known));
            }
        }
        return known;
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
