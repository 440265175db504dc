package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Lists the keys of one segment that {@link KeyComparison} counts as drifted. It only reads, and holds no row in memory. */
public final class KeyDiff {
    private final ReportSql sql;
    private final Map<String, String> keys = new LinkedHashMap<>();
    private final List<Measure> compared;

    public KeyDiff(ReportSql sql) {
        this.sql = sql;
        Table table = sql.report().table();
        table.sortingKeyElements().forEach(element -> keys.put(element.shown(), element.sql()));
        sql.report().engine().furtherKeyColumns().forEach(column -> keys.put(column, Sql.identifier(column)));
        // Rows fold only within a partition, so its key belongs to a row's key unless the sorting key implies it.
        List<Tokens> further = table.partitionKeyElements().stream()
                .filter(element -> !keys.keySet().containsAll(table.columnsIn(element)))
                .toList();
        further.forEach(element -> keys.put(element.shown(), element.sql()));
        this.compared =
                sql.report().measures().stream().filter(Measure::isCompared).toList();
    }

    public List<String> keyNames() {
        return List.copyOf(keys.keySet());
    }

    public List<String> columnNames() {
        return compared.stream().map(Measure::name).toList();
    }

    /** In order of the key, unless the segment has to be cut into slices to fit in memory. */
    public void list(JobClient session, Node node, Segment segment, Consumer<DriftedKey> each) {
        List<Segment> one = List.of(segment);
        KeyComparison comparison = new KeyComparison(sql, one, Set.of(), KeyComparison.Sides.TRUTH_WITH_TIES_CHECKED);
        List<String> expressions = List.copyOf(keys.values());
        String named = IntStream.range(0, keys.size())
                .mapToObj(i -> ", any(tuple(" + expressions.get(i) + ")) AS dayclose_k" + i)
                .collect(joining());
        String shown = IntStream.range(0, keys.size())
                        .mapToObj(i -> ", " + text("dayclose_k" + i + ".1") + " AS key" + i)
                        .collect(joining())
                + IntStream.range(0, compared.size())
                        .mapToObj(i -> ", " + value(i, "a") + " AS found" + i + ", " + value(i, "b") + " AS truth" + i)
                        .collect(joining());
        String truth =
                sql.truth(one, ReportSql.Reading.DAYS) + " AND " + sql.axis().between(segment.from(), segment.to());
        new Slices(session, sql, one, 0).forEach(node, slice -> {
            String perKey = comparison.perKey(
                    sql.rowsIn(sql.report().name(), one) + " AND " + slice, truth + " AND " + slice, named, shown);
            Query query = Query.of("SELECT dayclose_partition, COLUMNS('^(key|found|truth)[0-9]+$') FROM (" + perKey
                    + ") WHERE differs AND dayclose_period IN " + Sql.array(segment.periods())
                    + " AND " + node.guard() + " ORDER BY dayclose_partition, key");
            session.stream(
                    node,
                    query,
                    "listing the drifted keys for " + segment.day(),
                    row -> each.accept(new DriftedKey(
                            cells(row, "key", keyNames()),
                            cells(row, "found", columnNames()),
                            cells(row, "truth", columnNames()))));
        });
    }

    private String value(int number, String side) {
        Measure measure = compared.get(number);
        String value = side + sql.report().measures().indexOf(measure);
        String fold = "dayclose_" + value;
        String shown = text(
                switch (measure.promise()) {
                    case EXTREME, QUANTILE -> "finalizeAggregation(" + fold + ")";
                    case APPROXIMATE -> fold;
                    case NEWEST_ROW -> value + ".3";
                    // The comparison holds each distinct value as the text of a tuple of one.
                    case DIMENSION ->
                        "arrayStringConcat(arrayMap(x -> if(startsWith(x, '(\\''), extract(x, '(?s)^..(.*)..$'), substring(x, 2, length(x) - 2)), "
                                + value + "), ', ')";
                    default -> value;
                });
        return measure.isAdditive() ? shown : "if(in_" + side + ", " + shown + ", NULL)";
    }

    /** Bytes that are not text are shown in hex, so that two keys never look the same. */
    private static String text(String value) {
        return "if(isValidUTF8(toString(%1$s)), toString(%1$s), concat('0x', hex(toString(%1$s))))".formatted(value);
    }

    private static Map<String, @Nullable String> cells(Row row, String prefix, List<String> names) {
        Map<String, @Nullable String> cells = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            cells.put(names.get(i), row.isNull(prefix + i) ? null : row.text(prefix + i));
        }
        return cells;
    }
}
