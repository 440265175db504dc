package dev.dayclose.internal.types;

import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A ClickHouse type, and how Java values are written as it.
 *
 * @param name without parameters, such as DateTime64
 * @param nullable whether it is wrapped in Nullable
 * @param elements an array's element, a map's key and value, a tuple's fields, or a Variant's types
 * @param fieldNames those of a named tuple; otherwise none
 * @param zone the zone in which a DateTime reads a local time; null for other types
 */
public record ColumnType(
        String name,
        Family family,
        ValueWriter writer,
        boolean nullable,
        List<ColumnType> elements,
        List<String> fieldNames,
        @Nullable ZoneId zone) {

    /** Types that take the same Java classes. */
    public enum Family {
        INTEGER,
        FLOAT,
        DECIMAL,
        BOOL,
        STRING,
        FIXED_STRING,
        UUID,
        ENUM,
        IP_ADDRESS,
        DATE,
        DATE_TIME,
        TIME,
        ARRAY,
        /** Takes a list like an array, but is checked or laid out in a way of its own: QBit, and a flattened Nested. */
        SPECIAL_ARRAY,
        MAP,
        TUPLE,
        /** Takes well-known text, or what its one element takes. */
        GEO,
        JSON,
        VARIANT,
        DYNAMIC
    }

    static ColumnType of(String name, Family family, ValueWriter writer) {
        return of(name, family, List.of(), writer);
    }

    static ColumnType of(String name, Family family, List<ColumnType> elements, ValueWriter writer) {
        return new ColumnType(name, family, writer, false, elements, List.of(), null);
    }

    ColumnType orNull() {
        return new ColumnType(name, family, writer, true, elements, fieldNames, zone);
    }

    public boolean holdsNull() {
        return nullable || family == Family.VARIANT || family == Family.DYNAMIC;
    }

    public void write(@Nullable Object value, Bytes out) {
        if (value == null) {
            writeNull(out);
        } else {
            beginValue(out);
            writer.write(value, out);
        }
    }

    /** Must come before each call of {@link #writer}. */
    public void beginValue(Bytes out) {
        if (nullable) {
            out.putByte(0);
        }
    }

    public void writeNull(Bytes out) {
        if (!holdsNull()) {
            throw new Misfit("the value is null, but the type is not Nullable");
        }
        // Nullable has a flag, a Variant the position of a type, and Dynamic the code of one.
        out.putByte(nullable ? 1 : family == Family.VARIANT ? 0xff : 0);
    }
}
