package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import java.util.Collection;
import java.util.List;

/** SQL for a hash of some columns of a row, whatever their types, in which NULL is a value like any other. */
public final class RowHash {
    private static final String HASHED_AS_IS =
            "U?Int\\d+|Float\\d+|Decimal.*|String|FixedString.*|Date.*|UUID|Enum.*|Bool|IPv[46]";

    private RowHash() {}

    /** 64 bits, and cheap. */
    public static String of(Collection<Column> columns) {
        return "cityHash64(0" + Sql.more(columns, column -> value(column)) + ")";
    }

    /** 128 bits, for telling billions of rows apart. */
    static String wide(Collection<Column> columns) {
        return "sipHash128(0" + Sql.more(columns, column -> value(column)) + ")";
    }

    /** SQL for the exact bytes of some values, as one string. */
    public static String bytes(List<String> values) {
        return "formatRowNoNewline('RowBinary', 0" + Sql.more(values, value -> value) + ")";
    }

    private static String value(Column column) {
        String name = column.sql();
        if (!column.baseType().matches(HASHED_AS_IS)) {
            return "toString(tuple(" + name + "))";
        }
        return column.type().contains("Nullable(")
                ? "isNull(%1$s), ifNull(%1$s, defaultValueOfArgumentType(assumeNotNull(%1$s)))".formatted(name)
                : name;
    }
}
