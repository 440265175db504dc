package dev.dayclose.core.sql;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A statement, the values that the server binds to its {@code {name:Type}} places, and its own settings. */
public record Query(String text, Map<String, String> values, Map<String, String> settings) {

    public static Query of(String text) {
        return new Query(text, Map.of(), Map.of());
    }

    public Query bind(String name, String value) {
        return new Query(text, plus(values, name, Sql.escape(value)), settings);
    }

    public Query bind(String name, long value) {
        return bind(name, Long.toString(value));
    }

    public Query bind(String name, Collection<String> texts) {
        return new Query(text, plus(values, name, Sql.array(texts)), settings);
    }

    /** Binds {@code {database:String}} and {@code {table:String}}. */
    public Query bind(TableName name) {
        return bind("database", name.database()).bind("table", name.table());
    }

    public Query setting(String name, String value) {
        return new Query(text, values, plus(settings, name, value));
    }

    /** The same with further settings. Its own win. */
    public Query withDefaults(Map<String, String> defaults) {
        Map<String, String> all = new HashMap<>(defaults);
        all.putAll(settings);
        return new Query(text, values, all);
    }

    public Query rewrite(UnaryOperator<String> change) {
        return new Query(change.apply(text), values, settings);
    }

    private static Map<String, String> plus(Map<String, String> map, String key, String value) {
        Map<String, String> larger = new HashMap<>(map);
        larger.put(key, value);
        return Map.copyOf(larger);
    }
}
