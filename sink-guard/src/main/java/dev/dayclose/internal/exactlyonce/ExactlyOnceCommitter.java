package dev.dayclose.internal.exactlyonce;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.internal.batch.BatchSender;
import dev.dayclose.internal.batch.Retries;
import dev.dayclose.internal.commit.CommitProtocol;
import dev.dayclose.internal.commit.Committable;
import dev.dayclose.internal.commit.SecondJobCheck;
import dev.dayclose.internal.commit.SinkState;
import dev.dayclose.internal.delivery.Inserter;
import dev.dayclose.internal.progress.CommittedProgress;
import dev.dayclose.internal.sink.GuardMetrics;
import dev.dayclose.internal.sink.GuardOptions;
import dev.dayclose.internal.sink.Session;
import dev.dayclose.internal.sink.Startup;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * Commits the batches of completed checkpoints, and only then moves the write watermark. Flink starts it before the
 * writer and has it commit restored batches at once, so the start-up checks are run here.
 */
final class ExactlyOnceCommitter implements Committer<Committable> {
    private final GuardOptions options;
    private final Session session;
    private final Inserter inserter;
    private final CommitProtocol protocol;
    private final CommittedProgress progress;
    private final long restoredCheckpoint;
    private final BackgroundCommits background;
    private final @Nullable SecondJobCheck secondJob;

    static ExactlyOnceCommitter start(RowOptions<?> options, CommitterInitContext context) throws IOException {
        Session session = Session.forOwnInserts(options.guard(), context);
        return Starting.orClose(
                context.getTaskInfo(), session, () -> new ExactlyOnceCommitter(options, context, session));
    }

    private ExactlyOnceCommitter(RowOptions<?> rows, CommitterInitContext context, Session session) throws IOException {
        this.options = rows.guard();
        this.session = session;
        Startup.Result started = new Startup(options, session, context, context.metricGroup()).run();
        MetricGroup metrics = context.metricGroup().addGroup("dayclose");
        GuardMetrics.register(metrics, session, started);
        Map<Incident.Kind, Counter> incidents = Map.of(
                Incident.Kind.BATCH_IN_DOUBT, metrics.counter("batchesInDoubt"),
                Incident.Kind.RECOMPUTED, metrics.counter("recomputedOutputs"),
                Incident.Kind.UNVERIFIED_RESTORE, metrics.counter("unverifiedOutputs"),
                Incident.Kind.REPLICA_LOST, metrics.counter("batchesAfterReplicaLoss"),
                Incident.Kind.SECOND_JOB, metrics.counter("secondJobs"));

        Retries retries = new Retries(options.pipeline(), rows.commitTimeout());
        SinkState state = new SinkState(
                session.server(),
                session.storedSubject(),
                session.clock(),
                retries,
                session.shared(),
                incident -> Optional.ofNullable(incidents.get(incident.kind())).ifPresent(Counter::inc));
        session.startup().share("prepared", () -> {
            state.prepare();
            return true;
        });
        this.inserter = Starting.inserter(rows, session, session.insertSettings(), metrics);
        session.started();
        this.protocol = new CommitProtocol(state, inserter, new FlinkSpillFiles());
        this.secondJob = context.getRestoredCheckpointId().isPresent()
                ? new SecondJobCheck(state, options.checkInterval())
                : null;
        this.progress = new CommittedProgress(
                started.publisher(), started.basis(), started.zone(), options.publishInterval(), session.clock());
        this.restoredCheckpoint = context.getRestoredCheckpointId().orElse(0);
        session.checkPeriodically(started.publisher());
        this.background = new BackgroundCommits(options.build());
    }

    @Override
    public void commit(Collection<CommitRequest<Committable>> requests) throws IOException, InterruptedException {
        session.throwIfFatal();
        List<Committable> committables =
                requests.stream().map(CommitRequest::getCommittable).toList();
        background.run(() -> {
            try {
                for (Committable committable : committables) {
                    commit(committable);
                }
            } catch (ClickHouseException e) {
                throw new IOException(explain(e));
            }
        });
    }

    private void commit(Committable committable) throws IOException, InterruptedException {
        progress.aboutToWrite(committable.progress().days());
        if (committable.origin().afterCheckpoint() < restoredCheckpoint) {
            protocol.commitRestored(committable);
            progress.restored(committable.progress());
        } else {
            protocol.commitNew(committable);
            if (secondJob != null) {
                secondJob.afterCommit(committable);
            }
            progress.committed(committable.progress());
        }
    }

    private String explain(ClickHouseException failure) {
        return "Pipeline " + options.pipeline() + " could not commit a batch. Its rows are safe in Flink, and are"
                + " committed when the job is restored. "
                + (BatchSender.mayPass(failure)
                        ? "ClickHouse stayed unavailable for the whole commit time-out: "
                        : "ClickHouse refuses it, and the job goes on once you have lifted the cause: ")
                + failure.getMessage();
    }

    @Override
    public void close() {
        background.close();
        try (session;
                inserter) {
            progress.stop();
        }
    }
}
