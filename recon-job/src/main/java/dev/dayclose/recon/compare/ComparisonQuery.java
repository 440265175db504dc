package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.layout.SegmentIndex;
import dev.dayclose.recon.schema.Measure;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sums a {@link KeyComparison} up, so that only totals leave the server. It has two halves, the facts about each key and their
 * summary, so that the facts can pass through a staging table together with the rows that a repair needs.
 */
public final class ComparisonQuery {
    private final KeyComparison keys;
    private final ReportSql sql;
    private final SegmentIndex index;
    private final List<MeasureSql> additive;
    private final List<MeasureSql> dimensions;

    /**
     * What a summary says about one segment.
     *
     * @param unstagedDigest of the report's keys that were not staged
     * @param vanishedDigest of the report's keys that the second side lacks
     * @param hasUncheckedTies whether the detail rows must be read again to tell a tie of argMin or argMax from a new value
     */
    public record Summary(Comparison comparison, long unstagedDigest, long vanishedDigest, boolean hasUncheckedTies) {
        Summary plus(Summary other) {
            return new Summary(
                    comparison.plus(other.comparison),
                    unstagedDigest + other.unstagedDigest,
                    vanishedDigest + other.vanishedDigest,
                    hasUncheckedTies || other.hasUncheckedTies);
        }
    }

    public ComparisonQuery(KeyComparison keys) {
        this.keys = keys;
        this.sql = keys.sql();
        this.index = new SegmentIndex(sql.axis(), keys.segments());
        this.additive = keys.compared(Measure::isAdditive);
        this.dimensions = keys.compared(measure -> measure.promise() == Measure.Promise.DIMENSION);
    }

    /**
     * A SELECT of the facts about each key. Both sides are FROM clauses that end in a WHERE condition.
     *
     * @param staged the keys whose rows of the second side it also gives, folded, as {@link StagedRows} reads them; null for none
     */
    public String facts(String reportSide, String truthSide, ReportScanner.@Nullable Keys staged) {
        StagedRows folded = new StagedRows(sql.report());
        return "SELECT " + names(staged) + " FROM ("
                + keys.perKey(
                        reportSide,
                        truthSide,
                        staged == null ? "" : folded.folds(),
                        Sql.more(computed(staged).entrySet(), fact -> fact.getValue() + " AS " + fact.getKey())
                                + (staged == null ? "" : folded.values()))
                + ")";
    }

    /** The columns of {@link #facts}, as a select list. */
    String names(ReportScanner.@Nullable Keys staged) {
        return "dayclose_period, in_a, in_b, foreign, truth_rows, "
                + String.join(", ", computed(staged).keySet())
                + Sql.more(additive, each -> each.numbered("a#, b#"))
                + (staged == null ? "" : new StagedRows(sql.report()).names());
    }

    private Map<String, String> computed(ReportScanner.@Nullable Keys staged) {
        Function<String, String> rows = side -> keys.count()
                .map(count -> "toInt64(" + count.numbered(side + "#") + ")")
                .orElse("toInt64(dayclose_" + side + " > 0)");
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("position", "toUInt32(" + index.position("axis") + ")");
        facts.put("quarter", "toInt64(" + QuarterHours.of("axis", sql.axis(), keys.segments()) + ")");
        facts.put("kind", keys.kind());
        facts.put("staged", staged == null ? "0" : staged == ReportScanner.Keys.ALL ? "1" : "toUInt8(differs)");
        facts.put("text", "if(differs, toString(key), '')");
        facts.put("tie", "toUInt8(" + keys.uncheckedTie() + ")");
        facts.put("hash_a", "if(in_a, " + keys.hash("a") + ", 0)");
        facts.put("hash_b", "if(in_b, " + keys.hash("b") + ", 0)");
        facts.put("rows_a", rows.apply("a"));
        facts.put("rows_b", rows.apply("b"));
        facts.put("differing", numbers(each -> each.numbered("differs#")));
        facts.put("filled", numbers(each -> "in_a AND " + each.isFilled()));
        facts.put("overflowing", numbers(each -> each.overflows().orElse("0")));
        dimensions.forEach(each -> facts.put(
                each.numbered("several#"), each.numbered("if(length(b#) > 1, arrayPushFront(b#, toString(key)), [])")));
        return facts;
    }

    /** An array with the number of each compared measure for which a condition holds. */
    private String numbers(Function<MeasureSql, String> condition) {
        return "arrayFilter(x -> x >= 0, [toInt16(-1)"
                + Sql.more(
                        keys.compared(),
                        each -> "if(ifNull(" + condition.apply(each) + ", 0), " + each.number() + ", -1)")
                + "])";
    }

    /** {@code facts} is a FROM clause that ends in a WHERE condition. */
    public String summary(String facts) {
        return """
                SELECT dayclose_period, position, quarter, sum(foreign) AS foreign_rows, max(tie) AS ties%s,
                       countIf(in_a) AS keys_a, toInt64(sum(hash_a)) AS digest_a, sum(rows_a) AS count_a,
                       countIf(in_b) AS keys_b, toInt64(sum(hash_b)) AS digest_b, sum(rows_b) AS count_b,
                       toInt64(sumIf(hash_a, NOT staged)) AS digest_unstaged, toInt64(sumIf(hash_a, truth_rows = 0)) AS digest_vanished%s%s%s,
                       arrayFlatten(arrayMap(x -> x.2, groupArraySortedIf(%s)((-(toFloat64(0)%s), [text%s]), kind > 0))) AS worst
                FROM %s
                GROUP BY dayclose_period, position, quarter""".formatted(
                Sql.more(
                        List.of(Differences.Kind.values()),
                        kind -> "countIf(kind = %1$s) AS kind%1$s".formatted(KeyComparison.code(kind))),
                Sql.more(
                        List.of("differing", "filled", "overflowing"),
                        name -> "CAST(groupUniqArrayArray(%1$s), 'Array(String)') AS %1$s_columns".formatted(name)),
                Sql.more(
                        additive,
                        each -> each.numbered(
                                        "sumIf(%1$s, kind > 0) AS excess#, sumIf(abs(%1$s), kind > 0) AS distance#, sum(%2$s) AS total#, sum(abs(%3$s)) AS size_a#, sum(abs(%2$s)) AS size_b#")
                                .formatted(finite(each, "a# - b#"), finite(each, "b#"), finite(each, "a#"))),
                Sql.more(dimensions, each -> each.numbered("max(several#) AS values#")),
                Drift.WORST_KEYS,
                additive.stream()
                        .map(each -> " + abs(toFloat64(" + finite(each, "a# - b#") + "))")
                        .collect(joining()),
                Sql.more(additive, each -> "toString(" + finite(each, "a# - b#") + ")"),
                facts);
    }

    private static String finite(MeasureSql each, String value) {
        return each.numbered(each.measure().promise() == Measure.Promise.SUM ? value : "ifNotFinite(" + value + ", 0)");
    }

    /** What the rows of one or several summaries say about each segment. Rows of other segments are passed over. */
    public Map<Segment, Summary> read(List<Row> rows) {
        Comparison nothing = Comparison.empty(
                additive.stream().map(each -> each.measure().name()).toList(), columns(), keys.ignored());
        Map<Segment, Summary> summaries = new LinkedHashMap<>();
        keys.segments().forEach(segment -> summaries.put(segment, new Summary(nothing, 0, 0, false)));
        rows.forEach(row -> index.segment(row)
                .ifPresent(segment -> summaries.merge(
                        segment,
                        new Summary(
                                read(row),
                                row.number("digest_unstaged"),
                                row.number("digest_vanished"),
                                row.flag("ties")),
                        Summary::plus)));
        return summaries;
    }

    private Set<String> columns() {
        return keys.compared().stream().map(each -> each.measure().name()).collect(toSet());
    }

    private Comparison read(Row row) {
        Map<String, BigDecimal> excess = amounts(row, "excess#");
        List<Drift.Key> worst = new ArrayList<>();
        List<String> texts = row.texts("worst");
        for (int at = 0; at < texts.size(); at += 1 + additive.size()) {
            int first = at + 1;
            worst.add(new Drift.Key(texts.get(at), amounts(each -> texts.get(first + additive.indexOf(each)))));
        }
        Map<Differences.Kind, Long> kinds = Arrays.stream(Differences.Kind.values())
                .filter(kind -> row.number("kind" + KeyComparison.code(kind)) > 0)
                .collect(toMap(kind -> kind, kind -> row.number("kind" + KeyComparison.code(kind))));
        boolean timed = sql.axis().hasTimeOfDay();
        int hour = timed
                ? Instant.ofEpochSecond(row.number("quarter") * QuarterHours.SECONDS)
                        .atZone(sql.detail().days().zone())
                        .getHour()
                : 0;
        Drift drift = new Drift(
                kinds.values().stream().mapToLong(count -> count).sum(),
                excess,
                amounts(row, "total#"),
                timed && !kinds.isEmpty() ? Map.of(hour, excess) : Map.of(),
                worst,
                null);
        Differences differences = new Differences(
                kinds,
                amounts(row, "distance#"),
                names(row, "differing"),
                names(row, "filled"),
                row.number("foreign_rows"),
                Map.of(hour, row.number("count_a")),
                Map.of(hour, row.number("count_b")));
        return new Comparison(
                drift,
                side(row, "a"),
                side(row, "b"),
                differences,
                columns(),
                keys.ignored(),
                obstacle(row).orElse(null));
    }

    private Optional<Reason> obstacle(Row row) {
        TableName report = sql.report().name();
        Stream<Reason> severalValues = dimensions.stream()
                .flatMap(each -> Stream.of(row.texts(each.numbered("values#")))
                        .filter(values -> !values.isEmpty())
                        .map(values -> SchemaLimit.SEVERAL_VALUES.with(
                                Sql.display(each.measure().name()),
                                report,
                                values.get(1),
                                values.get(2),
                                values.get(0))));
        Stream<Reason> tooNarrow = measures(row, "overflowing").map(measure -> {
            String type = measure.valueType();
            String wider = type.startsWith("Decimal")
                    ? type.replaceFirst("\\d+", "38")
                    : type.matches("U?Int(8|16|32)") ? "Int64" : "Int128";
            return SchemaLimit.TOO_NARROW.with(
                    Sql.display(measure.name()),
                    report,
                    type,
                    "ALTER TABLE " + report + " MODIFY COLUMN " + Sql.display(measure.name()) + " "
                            + measure.column().type().replace(type, wider));
        });
        return Stream.concat(severalValues, tooNarrow)
                .findFirst()
                .or(() -> sql.report().blindWithout(keys.ignored()));
    }

    private Stream<Measure> measures(Row row, String fact) {
        return row.texts(fact + "_columns").stream()
                .map(number -> sql.report().measures().get(Integer.parseInt(number)));
    }

    private Set<String> names(Row row, String fact) {
        return measures(row, fact).map(Measure::name).collect(toSet());
    }

    private Comparison.Side side(Row row, String side) {
        return new Comparison.Side(
                row.number("keys_" + side), amounts(row, "size_" + side + "#"), row.number("digest_" + side));
    }

    private Map<String, BigDecimal> amounts(Row row, String column) {
        return amounts(each -> row.text(each.numbered(column)));
    }

    private Map<String, BigDecimal> amounts(Function<MeasureSql, String> text) {
        Map<String, BigDecimal> amounts = new LinkedHashMap<>();
        additive.forEach(each -> amounts.put(each.measure().name(), Drift.amount(text.apply(each))));
        return amounts;
    }
}
