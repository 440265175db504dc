package dev.dayclose.core.client;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One row of a result, as the server's text. A NULL reads as the empty text, and {@link #isNull} tells them apart. */
public record Row(Map<String, String> cells) {

    static List<Row> parse(String tabSeparatedWithNames) {
        List<String> lines = tabSeparatedWithNames.lines().toList();
        List<Row> rows = new ArrayList<>();
        String[] names = lines.isEmpty() ? new String[0] : lines.get(0).split("\t", -1);
        for (int line = 1; line < lines.size(); line++) {
            String[] values = lines.get(line).split("\t", -1);
            if (values.length != names.length) {
                throw new ClickHouseException(ClickHouseException.NO_ANSWER, "The server's answer was cut short.");
            }
            Map<String, String> cells = new HashMap<>();
            for (int i = 0; i < names.length; i++) {
                cells.put(Sql.unescape(names[i]), values[i]);
            }
            rows.add(new Row(cells));
        }
        return rows;
    }

    public boolean has(String column) {
        return cells.containsKey(column);
    }

    public boolean isNull(String column) {
        return cell(column).equals("\\N");
    }

    public String text(String column) {
        return isNull(column) ? "" : Sql.unescape(cell(column));
    }

    public long number(String column) {
        return Long.parseLong(cell(column));
    }

    public boolean flag(String column) {
        return cell(column).equals("1") || cell(column).equals("true");
    }

    /** A column of epoch milliseconds. */
    public Instant instant(String column) {
        return Instant.ofEpochMilli(number(column));
    }

    public LocalDate date(String column) {
        return LocalDate.parse(cell(column));
    }

    /** A column of type Array(String). */
    public List<String> texts(String column) {
        return Tokens.of(cell(column)).strings();
    }

    private String cell(String column) {
        return Objects.requireNonNull(cells.get(column), column);
    }
}
