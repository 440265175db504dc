package dev.dayclose.internal.exactlyonce;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.internal.batch.Retries;
import dev.dayclose.internal.delivery.Inserter;
import dev.dayclose.internal.sink.Session;
import java.io.IOException;
import java.util.Map;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.SupplierWithException;

/** Starts an operator, and closes its connection if that fails. */
final class Starting {
    private Starting() {}

    /** Opens what inserts the batches, and registers its metrics. */
    static Inserter inserter(
            RowOptions<?> options, Session session, Map<String, String> settings, MetricGroup metrics) {
        Retries retries = new Retries(options.guard().pipeline(), options.commitTimeout());
        Inserter inserter = retries.call(() -> Inserter.open(
                new Inserter.Target(
                        session.endpoint(), options.guard().subject().table(), options.deadLetterTable(), settings),
                session.startup(),
                retries,
                session.shared(),
                session.clock()));
        metrics.gauge("singleReplica", () -> inserter.isOnOneReplica() ? 1 : 0);
        metrics.gauge("rejectedRows", inserter::rejectedRows);
        return inserter;
    }

    /** A wrong configuration ends a job's first attempt for good. A later one is left to the restart strategy. */
    static <V> V orClose(TaskInfo task, AutoCloseable connection, SupplierWithException<V, IOException> start)
            throws IOException {
        try {
            return start.get();
        } catch (IOException | RuntimeException e) {
            IOUtils.closeQuietly(connection);
            if (e instanceof ConfigurationException && task.getAttemptNumber() == 0) {
                throw new SuppressRestartsException(e);
            }
            throw e;
        }
    }
}
