package dev.dayclose.internal.types;

import dev.dayclose.internal.types.ColumnType.Family;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.DeserializationFeature;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.jspecify.annotations.Nullable;

/** The JSON type. A document travels as text, and is checked first, since the server would reject the whole batch. */
final class Documents {
    private static final ObjectMapper JSON = new ObjectMapper()
            .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS, DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    private Documents() {}

    static ColumnType json(Map<String, ColumnType> typedPaths) {
        return ColumnType.of("JSON", Family.JSON, (value, out) -> {
            String text = textOf(value);
            if (!(parse(text) instanceof Map<?, ?> document)) {
                throw Misfit.of(value, "is not a JSON object");
            }
            new DocumentCheck(typedPaths).object("", document);
            out.putString(Texts.utf8(text));
        });
    }

    /** As maps, lists, strings, booleans and numbers. */
    static Object parse(String text) {
        try {
            Object parsed = JSON.readValue(text, Object.class);
            if (parsed == null) {
                throw Misfit.of(text, "is not a JSON object");
            }
            return parsed;
        } catch (JsonProcessingException e) {
            throw Misfit.of(text, "is not valid JSON (" + RowText.of(e.getOriginalMessage()) + ")");
        }
    }

    private static String textOf(Object value) {
        try {
            return Texts.isText(value) || value instanceof byte[]
                    ? decoded(value)
                    : JSON.writeValueAsString(plain(value));
        } catch (JsonProcessingException e) {
            throw Misfit.of(value, "cannot be written as JSON (" + RowText.of(e.getOriginalMessage()) + ")");
        }
    }

    private static String decoded(Object text) {
        try {
            return text instanceof String string
                    ? string
                    : StandardCharsets.UTF_8
                            .newDecoder()
                            .decode(ByteBuffer.wrap(Texts.bytes(text)))
                            .toString();
        } catch (CharacterCodingException e) {
            throw Misfit.of(text, "is not valid UTF-8");
        }
    }

    /** The value in the few classes whose JSON needs no configuration. */
    private static @Nullable Object plain(@Nullable Object value) {
        if ((value instanceof Double || value instanceof Float) && !Double.isFinite(((Number) value).doubleValue())) {
            throw Misfit.of(value, "is not a number that JSON can hold");
        }
        if (value == null || value instanceof Number || value instanceof Boolean) {
            return value;
        }
        if (Texts.isText(value) || value instanceof byte[] || value instanceof Enum<?> || value instanceof UUID) {
            return decoded(value);
        }
        if (value instanceof TemporalAccessor || value instanceof TemporalAmount) {
            return value.toString();
        }
        if (Containers.isList(value)) {
            return Containers.elements(value).stream().map(Documents::plain).toList();
        }
        Struct struct = Struct.of(value);
        if (!((struct == null ? value : struct.toMap()) instanceof Map<?, ?> map)) {
            throw Misfit.wrongClass(value, "JSON text, a Map, a record or a POJO");
        }
        Map<@Nullable Object, @Nullable Object> object = new LinkedHashMap<>();
        map.forEach((key, item) -> object.put(plain(key), plain(item)));
        return object;
    }
}
