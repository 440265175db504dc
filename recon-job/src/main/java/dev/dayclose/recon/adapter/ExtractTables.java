package dev.dayclose.recon.adapter;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.compare.DetailExtract;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.compare.SameDetail;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The staging tables that hold the {@link DetailExtract}s of one comparison. Closing drops them. */
final class ExtractTables implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ExtractTables.class);

    private final JobClient session;
    private final ClickHouseScratch scratch;
    private final Node node;
    private final List<TableName> tables = new ArrayList<>();

    ExtractTables(JobClient session, ClickHouseScratch scratch, Node node) {
        this.session = session;
        this.scratch = scratch;
        this.node = node;
    }

    /**
     * Fills the tables, and returns the report's SQL with its views reading them. The server may refuse, for example because its disk is
     * nearly full. Each view then reads the detail table itself, which gives the same truth.
     */
    ReportSql fill(ReportSql sql, List<Segment> segments, SameDetail same) {
        Map<TableName, String> rows = new HashMap<>();
        try {
            for (DetailExtract extract : DetailExtract.of(sql, segments)) {
                rows.put(extract.detail().name(), fill(extract, same));
            }
            return sql.withExtracts(rows);
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            LOG.info(
                    "Each view of {} reads the detail rows by itself, since they could not be staged: {}",
                    sql.report().shownAs(),
                    e.getMessage());
            close();
            return sql;
        }
    }

    /** Returns a SELECT of the rows. */
    private String fill(DetailExtract extract, SameDetail same) {
        TableName table = scratch.createExtract(node.name(), extract.definition());
        tables.add(table);
        session.on(node, Query.of(DetailExtract.insertMarker(table, node)));
        session.scan(
                node,
                session.access().inParallel(Query.of(extract.insert(table, node, same))),
                "reading " + extract.detail().name() + " for "
                        + extract.segments().get(0).day());
        long rows = session.on(node, Query.of(DetailExtract.countRows(table, node)))
                .get(0)
                .number("rows");
        return extract.rows(table, rows, node);
    }

    /** Drops the tables now, since they are large. A cancelled job sends each DROP only once, so that it ends soon. */
    @Override
    public void close() {
        if (Thread.interrupted()) {
            tables.forEach(scratch::discard);
            Thread.currentThread().interrupt();
        } else {
            tables.forEach(scratch::discardEverywhere);
        }
        tables.clear();
    }
}
