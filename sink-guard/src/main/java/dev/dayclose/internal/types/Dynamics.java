package dev.dayclose.internal.types;

import dev.dayclose.internal.types.ColumnType.Family;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The type that a Java value has by its class. Dynamic stores it in front of the value, in ClickHouse's binary encoding of types. */
final class Dynamics {
    private static final HexFormat HEX = HexFormat.of();

    /** A type, and its encoding in hex. */
    private record Tagged(ColumnType type, String code) {}

    private final Map<Class<?>, Tagged> scalars = new HashMap<>();
    private final Tagged string = new Tagged(Texts.string(), "15");
    private final Tagged dynamic = new Tagged(ColumnType.of("Dynamic", Family.DYNAMIC, this::write), "2b20");

    Dynamics(ZoneId serverZone) {
        scalar(Numbers.bool(), "2d", Boolean.class);
        scalar(Numbers.signed(8), "07", Byte.class);
        scalar(Numbers.signed(16), "08", Short.class);
        scalar(Numbers.signed(32), "09", Integer.class);
        scalar(Numbers.signed(64), "0a", Long.class);
        scalar(Numbers.signed(256), "0c", BigInteger.class);
        scalar(Floats.float32(), "0d", Float.class);
        scalar(Floats.float64(), "0e", Double.class);
        scalar(Texts.uuid(), "1d", UUID.class);
        scalar(Texts.ipv4(), "28", Inet4Address.class);
        scalar(Texts.ipv6(), "29", Inet6Address.class);
        scalar(Times.date32(), "10", LocalDate.class);
        scalar(Times.time64(9), "3409", LocalTime.class, Duration.class);
        scalar(
                Times.dateTime64(9, serverZone),
                "1309",
                Instant.class,
                LocalDateTime.class,
                OffsetDateTime.class,
                ZonedDateTime.class);
    }

    private void scalar(ColumnType type, String code, Class<?>... classes) {
        for (Class<?> each : classes) {
            scalars.put(each, new Tagged(type, code));
        }
    }

    ColumnType type() {
        return dynamic.type();
    }

    ColumnType typeOf(Object value) {
        return tag(value).type();
    }

    private void write(Object value, Bytes out) {
        Tagged tagged = tag(value);
        out.put(HEX.parseHex(tagged.code()));
        tagged.type().write(value, out);
    }

    private Tagged tag(@Nullable Object value) {
        if (value == null) {
            return dynamic;
        }
        Tagged scalar = scalars.get(value.getClass());
        if (scalar != null) {
            return scalar;
        }
        if (Texts.isText(value) || value instanceof byte[] || value instanceof Enum<?>) {
            return string;
        }
        if (value instanceof BigDecimal number) {
            return decimal(number);
        }
        if (Containers.isList(value)) {
            Tagged element = common(Containers.elements(value), dynamic);
            return new Tagged(Containers.array(element.type()), "1e" + element.code());
        }
        if (value instanceof Map<?, ?> map) {
            // The server takes no Dynamic as a key, so keys of mixed classes are tried as strings.
            Tagged key = common(map.keySet(), string);
            Tagged item = common(map.values(), dynamic);
            return new Tagged(Containers.map(key.type(), item.type()), "27" + key.code() + item.code());
        }
        Struct struct = Struct.of(value);
        if (struct == null) {
            throw Misfit.of(value, "is a " + value.getClass().getTypeName() + ", which has no type in ClickHouse");
        }
        return tuple(struct);
    }

    private static Tagged decimal(BigDecimal number) {
        int scale = Math.min(Math.max(number.scale(), 0), 76);
        boolean narrow = scale <= 38 && (long) number.precision() - number.scale() + scale <= 38;
        int precision = narrow ? 38 : 76;
        return new Tagged(
                Numbers.decimal(precision, scale),
                (narrow ? "1b" : "1c") + HEX.toHexDigits((byte) precision) + HEX.toHexDigits((byte) scale));
    }

    private Tagged common(Collection<?> values, Tagged otherwise) {
        List<Tagged> tags = values.stream().map(this::tag).toList();
        return tags.stream().map(Tagged::code).distinct().count() == 1 && !tags.contains(dynamic)
                ? tags.get(0)
                : otherwise;
    }

    private Tagged tuple(Struct struct) {
        List<ColumnType> fields = new ArrayList<>();
        Bytes code = new Bytes();
        code.putLength(struct.names().size());
        for (int i = 0; i < struct.names().size(); i++) {
            Tagged field = tag(struct.values().get(i));
            fields.add(field.type());
            code.putString(Texts.utf8(struct.names().get(i)));
            code.put(HEX.parseHex(field.code()));
        }
        return new Tagged(Containers.tuple(fields, struct.names()), "20" + HEX.formatHex(code.array(), 0, code.size()));
    }
}
