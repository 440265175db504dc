package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.layout.SegmentIndex;
import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Looks at many segments of a report in one statement, which reads its time key and at most one count. */
record SegmentParts(JobClient session, ReportSql sql, Node node, List<Segment> segments) {

    /** The names of the parts with each segment's rows. */
    Map<Segment, Set<String>> names() {
        return distinct("_part");
    }

    Map<Segment, Set<String>> partitions() {
        return distinct("_partition_id");
    }

    private Map<Segment, Set<String>> distinct(String column) {
        Map<Segment, List<Row>> holding = bySegment(column, "count()");
        return segments.stream()
                .collect(toMap(
                        segment -> segment,
                        segment -> holding.getOrDefault(segment, List.of()).stream()
                                .map(row -> row.text("dayclose_group"))
                                .collect(toSet())));
    }

    /** Empty if the report has no count of rows. */
    Map<Segment, BigDecimal> rowCounts() {
        if (sql.report().rowCount() == null) {
            return Map.of();
        }
        Measure count = sql.report().measures().stream()
                .filter(measure -> measure.name().equals(sql.report().rowCount()))
                .findFirst()
                .orElseThrow();
        Map<Segment, List<Row>> rows = bySegment(
                "''",
                "ifNull(" + (count.function().endsWith("Merge") ? count.function() : "sum") + "(" + count.value()
                        + "), 0)");
        return segments.stream()
                .collect(toMap(
                        segment -> segment,
                        segment -> rows.getOrDefault(segment, List.of()).stream()
                                .map(row -> new BigDecimal(row.text("amount")))
                                .reduce(BigDecimal.ZERO, BigDecimal::add)));
    }

    private Map<Segment, List<Row>> bySegment(String group, String amount) {
        SegmentIndex index = new SegmentIndex(sql.axis(), segments);
        Map<Segment, List<Row>> rows = new HashMap<>();
        session.scan(
                        node,
                        Query.of(index.grouped(sql.report().name(), group, amount, node.guard())),
                        "checking " + sql.report().name() + " for changes")
                .forEach(row -> index.segment(row)
                        .ifPresent(segment -> rows.computeIfAbsent(segment, any -> new ArrayList<>())
                                .add(row)));
        return rows;
    }
}
