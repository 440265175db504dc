package dev.dayclose.recon.compare;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs one comparison on one node, slice by slice. Both sides are FROM clauses that end in a WHERE condition.
 *
 * @param detail ends the attempt if a statement would read other detail rows than the gate has seen
 */
public record ComparisonScan(JobClient session, Node node, KeyComparison keys, Slices slices, SameDetail detail) {

    /** Writes nothing. */
    public Map<Segment, ComparisonQuery.Summary> compare(String reportSide, String truthSide) {
        ComparisonQuery query = new ComparisonQuery(keys);
        List<Row> rows = new ArrayList<>();
        slices.forEach(
                node,
                slice -> rows.addAll(session.scan(
                        node,
                        Query.of(query.summary(
                                "(" + query.facts(reportSide + " AND " + slice, truthSide + " AND " + slice, null)
                                        + ") WHERE " + node.guard(detailChanged()))),
                        purpose())));
        return query.read(rows);
    }

    /**
     * Writes the facts and the wanted rows into a staging table, and returns the passes that hold them. Each statement is a pass of its
     * own, so what one has left before it ran out of memory is never read.
     */
    public List<Integer> stage(
            String reportSide, String truthSide, ReportScanner.Keys staged, TableName into, AtomicInteger lastPass) {
        ComparisonQuery query = new ComparisonQuery(keys);
        List<Integer> passes = new ArrayList<>();
        slices.forEach(node, slice -> {
            int pass = lastPass.incrementAndGet();
            // A proxy may repeat a request, and the repeat must not add the rows again.
            String once = node.guard(
                    "(SELECT count() FROM " + into.sql() + " WHERE pass = " + pass + ") > 0 OR " + detailChanged());
            session.scan(
                    node,
                    Query.of("INSERT INTO %s (pass, %s) SELECT %s, * FROM (%s) WHERE %s"
                            .formatted(
                                    into.sql(),
                                    query.names(staged),
                                    pass,
                                    query.facts(reportSide + " AND " + slice, truthSide + " AND " + slice, staged),
                                    once)),
                    purpose());
            passes.add(pass);
        });
        return passes;
    }

    /** Empty if the passes hold nothing. */
    public Optional<Map<Segment, ComparisonQuery.Summary>> summarize(TableName staging, List<Integer> passes) {
        ComparisonQuery query = new ComparisonQuery(keys);
        return Optional.of(session.scan(
                        node,
                        Query.of(query.summary(staging.sql() + " WHERE pass IN " + passes + " AND " + node.guard())),
                        purpose()))
                .filter(rows -> !rows.isEmpty())
                .map(query::read);
    }

    private String detailChanged() {
        return slices.size() == 1
                ? detail.changed()
                : detail.changedBeforeOthers(
                        query -> session.on(node, query.rewrite(text -> text + " AND " + node.guard())));
    }

    private String purpose() {
        return "comparing " + keys.sql().report().shownAs() + " for "
                + keys.segments().get(0).day();
    }
}
