package dev.dayclose.internal.delivery;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.SettingsClause;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.internal.batch.Rows;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Has the server evaluate queries over rows of a batch, which travel in the query's text. Nothing is stored. */
record RowQueries(Statements server, Rows rows, Map<String, String> formatSettings) {
    /** In Base64 and twice, that many bytes still fit the server's default limit on a query's text. */
    private static final int CHUNK_BYTES = 80 * 1024;

    private static final int USUAL_TEXT_LIMIT = 256 * 1024;

    /** The positions in runs that each fit one query. */
    List<List<Integer>> chunks(List<Integer> positions) {
        List<List<Integer>> chunks = new ArrayList<>();
        long size = 0;
        for (int position : positions) {
            size += rows.size(position, position + 1);
            if (chunks.isEmpty() || size > CHUNK_BYTES) {
                chunks.add(new ArrayList<>());
                size = rows.size(position, position + 1);
            }
            chunks.get(chunks.size() - 1).add(position);
        }
        return chunks;
    }

    /** {@code select} makes the query from an expression that stands for the rows as a table. They are read in order. */
    List<Row> ask(List<Integer> positions, UnaryOperator<String> select) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        positions.forEach(position -> bytes.writeBytes(rows.row(position)));
        String structure = rows.columns().entrySet().stream()
                .map(column -> Sql.identifier(column.getKey()) + " " + column.getValue())
                .collect(joining(", "));
        Map<String, String> settings = new HashMap<>(formatSettings);
        settings.put("max_threads", "1");
        String text = select.apply("format(RowBinary, " + Sql.literal(structure) + ", base64Decode('"
                        + Base64.getEncoder().encodeToString(bytes.toByteArray()) + "'))")
                + " " + SettingsClause.of(settings);
        int size = text.getBytes(StandardCharsets.UTF_8).length + 1;
        return server.query(
                size < USUAL_TEXT_LIMIT
                        ? Query.of(text)
                        : Query.of(text).setting("max_query_size", Integer.toString(size)));
    }

    /** For each row, the values of these expressions in RowBinary. */
    List<byte[]> encode(List<Integer> positions, List<String> expressions) {
        return chunks(positions).stream()
                .flatMap(chunk -> ask(
                        chunk,
                        source -> "SELECT base64Encode(formatRowNoNewline('RowBinary', "
                                + String.join(", ", expressions) + ")) AS dayclose_row FROM " + source)
                        .stream())
                .map(row -> Base64.getDecoder().decode(row.text("dayclose_row")))
                .toList();
    }

    /** The rows with their columns in these types. */
    Rows convert(List<Integer> positions, Map<String, String> types) {
        Map<String, String> old = rows.columns();
        return Rows.of(
                types,
                encode(
                        positions,
                        types.entrySet().stream()
                                .map(column -> column.getValue().equals(old.get(column.getKey()))
                                        ? Sql.identifier(column.getKey())
                                        : cast(column.getKey(), column.getValue()))
                                .toList()));
    }

    static String cast(String column, String type) {
        return "accurateCast(" + Sql.identifier(column) + ", " + Sql.literal(type) + ")";
    }
}
