package dev.dayclose.internal.types;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what the server would reject or change in one parsed JSON object, and throws {@link Misfit} for it. */
final class DocumentCheck {
    private final Map<String, ColumnType> typedPaths;
    private final Set<String> paths = new HashSet<>();

    DocumentCheck(Map<String, ColumnType> typedPaths) {
        this.typedPaths = typedPaths;
    }

    void object(String prefix, Map<?, ?> object) {
        object.forEach((key, value) -> {
            String path = prefix + key;
            ColumnType type = typedPaths.get(path);
            if (type == null && value instanceof Map<?, ?> inner) {
                object(path + ".", inner);
                return;
            }
            try {
                leaf(path, type, value);
            } catch (Misfit e) {
                throw new Misfit("at the path " + RowText.of(path) + ", " + e.getMessage());
            }
        });
    }

    private void leaf(String path, @Nullable ColumnType type, @Nullable Object value) {
        Texts.utf8(path);
        if (!paths.add(path)) {
            throw new Misfit("there are two values, since a dot in a key stands for a nested object");
        }
        if (type != null) {
            type.write(typed(type, value), new Bytes());
            // The server reads a number without quotes as a float or in 64 bits, whatever the path's type.
            numbersIn(value).forEach(number -> requireExact(number, number instanceof BigDecimal));
            return;
        }
        // One fraction turns all numbers of an array into floats.
        List<Object> values = flattened(value).toList();
        boolean floats = values.stream().anyMatch(BigDecimal.class::isInstance);
        for (Object each : values) {
            if (each instanceof Map<?, ?> inner) {
                new DocumentCheck(Map.of()).object("", inner);
            } else if (each instanceof String text) {
                Texts.utf8(text);
            } else if (each instanceof Number number) {
                requireExact(number, floats);
            }
        }
    }

    private static Stream<Number> numbersIn(@Nullable Object value) {
        return flattened(value)
                .flatMap(each -> each instanceof Map<?, ?> map
                        ? map.values().stream().flatMap(DocumentCheck::numbersIn)
                        : each instanceof Number number ? Stream.of(number) : Stream.empty());
    }

    private static Stream<Object> flattened(@Nullable Object value) {
        return value instanceof List<?> list
                ? list.stream().flatMap(DocumentCheck::flattened)
                : Stream.ofNullable(value);
    }

    private static void requireExact(Number number, boolean asFloat) {
        if (number instanceof BigInteger whole && (whole.signum() < 0 || whole.bitLength() > Long.SIZE)) {
            throw Misfit.of(number, "does not fit 64 bits; write it as a string");
        }
        if (asFloat) {
            Floats.toDouble(number);
        }
    }

    /** JSON has no dates and times, so a path of such a type gives them as text or as epoch seconds. */
    private static @Nullable Object typed(ColumnType type, @Nullable Object value) {
        try {
            return switch (type.family()) {
                case DATE -> value instanceof String text ? LocalDate.parse(text) : value;
                case TIME -> value instanceof String text ? LocalTime.parse(text) : value;
                case DATE_TIME -> dateTime(type, value);
                case INTEGER, DECIMAL, FLOAT -> value instanceof String text ? new BigDecimal(text) : value;
                case ARRAY ->
                    value instanceof List<?> list
                            ? list.stream()
                                    .map(each -> typed(type.elements().get(0), each))
                                    .toList()
                            : value;
                case TUPLE ->
                    value instanceof Map<?, ?> map && map.keySet().equals(Set.copyOf(type.fieldNames()))
                            ? type.fieldNames().stream().map(map::get).toList()
                            : value;
                default -> value;
            };
        } catch (DateTimeParseException | NumberFormatException e) {
            throw Misfit.of(String.valueOf(value), "is not a " + type.name());
        }
    }

    private static @Nullable Object dateTime(ColumnType type, @Nullable Object value) {
        if (value instanceof String text) {
            String iso = text.replace(' ', 'T');
            return iso.matches(".*T.*[Z+-].*") ? OffsetDateTime.parse(iso) : LocalDateTime.parse(iso);
        }
        return value instanceof Integer seconds && type.name().equals("DateTime")
                ? Instant.ofEpochSecond(seconds)
                : value;
    }
}
