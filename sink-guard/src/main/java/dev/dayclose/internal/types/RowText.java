package dev.dayclose.internal.types;

import static java.util.stream.Collectors.joining;

import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Shows any value as text, for messages and the dead-letter table. */
public final class RowText {
    private RowText() {}

    /** Bytes are shown in hex, and half of a surrogate pair as its escape, so the text is always valid Unicode. */
    public static String of(@Nullable Object value) {
        if (value == null) {
            return "NULL";
        }
        if (value instanceof byte[] bytes) {
            return "0x" + HexFormat.of().formatHex(bytes);
        }
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> of(entry.getKey()) + ": " + of(entry.getValue()))
                    .collect(joining(", ", "{", "}"));
        }
        if (Containers.isList(value)) {
            return Containers.elements(value).stream().map(RowText::of).collect(joining(", ", "[", "]"));
        }
        // A POJO's own text may be no more than its address.
        Struct struct = Struct.of(value);
        if (struct != null) {
            return of(struct.toMap());
        }
        return value.toString()
                .codePoints()
                .mapToObj(point -> Character.getType(point) == Character.SURROGATE
                        ? "\\u" + Integer.toHexString(point)
                        : Character.toString(point))
                .collect(joining());
    }

    public static String abbreviate(String text, int codePoints) {
        return text.codePointCount(0, text.length()) <= codePoints
                ? text
                : text.substring(0, text.offsetByCodePoints(0, codePoints)) + "...";
    }
}
