package dev.dayclose.core.catalog;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.io.Serializable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A column; {@code defaultKind} is empty, DEFAULT, MATERIALIZED, ALIAS or EPHEMERAL. */
public record Column(String name, String type, String defaultKind, String defaultExpression) implements Serializable {

    /** Its name, quoted. */
    public String sql() {
        return Sql.identifier(name);
    }

    /** The type without Nullable and LowCardinality. */
    public String baseType() {
        return unwrap(type);
    }

    public static String unwrap(String type) {
        Matcher wrapped =
                Pattern.compile("(?:Nullable|LowCardinality)\\((.*)\\)").matcher(type);
        return wrapped.matches() ? unwrap(wrapped.group(1)) : type;
    }

    /** The type of the values, without the function that merges them. */
    public static String plain(String type) {
        return type.startsWith("SimpleAggregateFunction(")
                ? Tokens.of(type).inside(1).split().get(1).sql()
                : type;
    }

    public boolean isStored() {
        return !defaultKind.equals("ALIAS") && !defaultKind.equals("EPHEMERAL");
    }

    public boolean isInsertable() {
        return !defaultKind.equals("ALIAS") && !defaultKind.equals("MATERIALIZED");
    }

    /** SQL for what it holds when an insert leaves it out. */
    public String defaultValue() {
        return defaultExpression.isEmpty() ? "defaultValueOfTypeName(" + Sql.literal(type) + ")" : definition();
    }

    /** The default expression, as the value that is stored. */
    public String definition() {
        return "CAST(" + defaultExpression + ", " + Sql.literal(type) + ")";
    }
}
