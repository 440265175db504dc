package dev.dayclose.recon.store;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.result.Drift;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds and reads JSON trees. What is missing or of another type fails with an {@link IllegalArgumentException}. */
final class Json {
    private static final ObjectMapper MAPPER =
            new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    private Json() {}

    static JsonNode parse(String text) {
        try {
            return MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException("it holds no JSON");
        }
    }

    /** Of a tree, or of maps, lists and plain values. */
    static String text(Object value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    static <K, V> Map<String, Object> object(Map<K, V> map, Function<V, Object> value) {
        Map<String, Object> fields = new LinkedHashMap<>();
        map.forEach((key, each) -> fields.put(String.valueOf(key), value.apply(each)));
        return fields;
    }

    static <T> @Nullable Object orNull(@Nullable T value, Function<T, Object> write) {
        return value == null ? null : write.apply(value);
    }

    static <T> @Nullable T orNull(JsonNode parent, String field, Function<JsonNode, T> read) {
        return parent.hasNonNull(field) ? read.apply(parent.get(field)) : null;
    }

    static String text(JsonNode parent, String field) {
        return parent.required(field).asText();
    }

    static Instant instant(JsonNode parent, String field) {
        return Instant.parse(text(parent, field));
    }

    /** Empty if the field is missing. */
    static <T> List<T> list(JsonNode parent, String field, Function<JsonNode, T> read) {
        return list(parent.path(field), read);
    }

    static <T> List<T> list(JsonNode array, Function<JsonNode, T> read) {
        return array.valueStream().map(read).toList();
    }

    /** Empty if the field is missing. */
    static <K, V> Map<K, V> map(JsonNode parent, String field, Function<String, K> key, Function<JsonNode, V> value) {
        Map<K, V> map = new LinkedHashMap<>();
        parent.path(field)
                .properties()
                .forEach(entry -> map.put(key.apply(entry.getKey()), value.apply(entry.getValue())));
        return map;
    }

    static Map<String, BigDecimal> amounts(JsonNode parent, String field) {
        return map(
                parent,
                field,
                name -> name,
                amount -> Drift.amount(amount.decimalValue().toString()));
    }

    static TableName table(String name) {
        return TableName.parse(name).orElseThrow(() -> new IllegalArgumentException(name + " is no table"));
    }
}
