package dev.dayclose.core.sql;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The only place where text from users or from the server becomes SQL. */
public final class Sql {
    private static final Pattern PLAIN = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");

    private Sql() {}

    public static String identifier(String name) {
        return '`' + escape(name).replace("`", "\\`") + '`';
    }

    /** A name as a person would type it, for messages. */
    public static String display(String name) {
        return PLAIN.matcher(name).matches() ? name : identifier(name);
    }

    /** For the places where the server binds no parameter, such as DDL and generated expressions. */
    public static String literal(String text) {
        return '\'' + escape(text).replace("'", "\\'") + '\'';
    }

    public static String array(Collection<String> texts) {
        return texts.stream().map(Sql::literal).collect(joining(", ", "[", "]"));
    }

    /** The items' SQL with commas between them. */
    public static <T> String list(Collection<T> items, Function<T, String> sql) {
        return items.stream().map(sql).collect(joining(", "));
    }

    /** The items' SQL, each after a comma, to continue a list. */
    public static <T> String more(Collection<T> items, Function<T, String> sql) {
        return items.stream().map(item -> ", " + sql.apply(item)).collect(joining());
    }

    /** Names with commas between them, as a person would type them. */
    public static String display(Collection<String> names) {
        return list(names, Sql::display);
    }

    static String escape(String text) {
        return text.replace("\\", "\\\\")
                .replace("\n", "\\n")
                .replace("\r", "\\r")
                .replace("\t", "\\t")
                .replace("\0", "\\0");
    }

    /** Reverses the server's backslash escapes in a quoted token. */
    static String unescape(String text) {
        if (text.indexOf('\\') < 0) {
            return text;
        }
        StringBuilder plain = new StringBuilder(text.length());
        int at = 0;
        while (at < text.length()) {
            char next = text.charAt(at++);
            if (next == '\\' && at < text.length()) {
                next = text.charAt(at++);
                int control = "nrt0bf".indexOf(next);
                next = control < 0 ? next : "\n\r\t\0\b\f".charAt(control);
            }
            plain.append(next);
        }
        return plain.toString();
    }
}
