package dev.dayclose.recon.adapter;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Replicas;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the statements that look for evidence. One that this user may not run, or that the server cannot, gives no rows. */
record EvidenceQueries(JobClient session, Replicas replicas) {
    private static final Logger LOG = LoggerFactory.getLogger(EvidenceQueries.class);

    List<Row> onAnyReplica(Query query) {
        Node node = replicas.answering();
        return ifPossible(() -> session.scan(node, replicas.onOwnShard(query, node), "finding the cause of a drift"));
    }

    List<Row> onEveryReplica(Query query) {
        return ifPossible(() -> replicas.rowsOfAvailable(query));
    }

    /** The query calls the log {@code $table}. */
    List<Row> logged(String log, Query query) {
        return ifPossible(() -> replicas.gatherLog(log, query));
    }

    private static List<Row> ifPossible(Supplier<List<Row>> question) {
        try {
            return question.get();
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            LOG.info("Some evidence about a drift cannot be read: {}", e.getMessage());
            return List.of();
        }
    }
}
