package dev.dayclose.internal.exactlyonce;

import dev.dayclose.core.commit.CommitLog;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.Origin;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.commit.Committable;
import dev.dayclose.internal.commit.RestoreCheck;
import dev.dayclose.internal.commit.Retries;
import dev.dayclose.internal.commit.SinkState;
import dev.dayclose.internal.commit.WriterNames;
import dev.dayclose.internal.commit.WriterState;
import dev.dayclose.internal.progress.ProgressTracker;
import dev.dayclose.internal.progress.WatermarkPolicy;
import dev.dayclose.internal.sink.GuardOptions;
import dev.dayclose.internal.sink.Session;
import java.io.IOException;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.function.ThrowingConsumer;

/** Encodes rows, and hands them to the committer at each checkpoint. It inserts none itself. */
final class ExactlyOnceWriter<T> implements StatefulSinkWriter<T, WriterState>, CommittingSinkWriter<T, Committable> {
    private final Session session;
    private final SinkState state;
    private final RowBatcher<T> batcher;
    private final PendingBatches pending;
    private final ProgressTracker tracker;
    private final Counter lateRows;
    private final String run;
    private final int subtask;
    private final String task;
    private final ThrowingConsumer<Batch, IOException> hold = this::hold;

    /** It ends when a checkpoint shows that the input does not come in one piece. */
    private final OutputDigest digest;

    private Instant recordedAt = Instant.EPOCH;
    private long lastCheckpoint;
    private boolean ended;

    static <T> ExactlyOnceWriter<T> start(
            RowOptions<T> options, WriterInitContext context, Collection<WriterState> restored) throws IOException {
        Session session = Session.forOwnInserts(options.guard());
        return Starting.orClose(context.getTaskInfo(), session, () -> {
            ExactlyOnceWriter<T> writer = new ExactlyOnceWriter<>(options, context, session);
            // A failover within one submission always goes back to its latest completed checkpoint.
            boolean failover = context.getTaskInfo().getAttemptNumber() > 0;
            restored.stream()
                    .min(Comparator.comparing(WriterState::takenAt))
                    .filter(taken -> !(failover && taken.run().equals(writer.run)))
                    .ifPresent(taken -> new RestoreCheck(writer.state).check(writer.run, taken));
            return writer;
        });
    }

    private ExactlyOnceWriter(RowOptions<T> options, WriterInitContext context, Session session) {
        GuardOptions guard = options.guard();

        MetricGroup metrics = context.metricGroup().addGroup("dayclose");
        Counter olderRestores = metrics.counter("olderCheckpointRestores");
        Counter unverifiedRestores = metrics.counter("unverifiedRestores");
        Retries starting = new Retries(guard.pipeline(), guard.startupTimeout());
        starting.run(() -> session.clock().set(session.server().now()));
        if (context.getRestoredCheckpointId().isEmpty() && context.getTaskInfo().getAttemptNumber() == 0) {
            // In BATCH mode the committer, which also checks, starts only when all rows have been computed.
            starting.run(session::requireChecksToPass);
        }
        StateStore store = starting.call(session::state);
        Progress.Basis basis =
                starting.call(() -> new WatermarkStore(store).read(store).basis(guard.pipeline()));

        this.session = session;
        this.state = new SinkState(
                session.server(),
                session.storedSubject(),
                session.clock(),
                new Retries(guard.pipeline(), options.commitTimeout()),
                incident ->
                        (incident.kind() == Incident.Kind.OLDER_CHECKPOINT ? olderRestores : unverifiedRestores).inc());
        this.digest = context.getRestoredCheckpointId().isEmpty() ? OutputDigest.started() : OutputDigest.none();
        this.batcher = starting.call(() -> new RowBatcher<>(options, session.server(), metrics, digest));
        this.pending = new PendingBatches(options, state);
        this.tracker = new ProgressTracker(
                Objects.requireNonNullElse(guard.policy(), new WatermarkPolicy(null, null)),
                basis,
                batcher.zone(),
                session.clock()::millis);
        this.lateRows = metrics.counter("lateRows");
        this.run = guard.run(context.getJobInfo().getJobId().toString());
        this.subtask = context.getTaskInfo().getIndexOfThisSubtask();
        this.task = run + "/" + context.metricGroup().getAllVariables().get("<operator_id>") + "/" + subtask;
        this.lastCheckpoint = context.getRestoredCheckpointId().orElse(0);
    }

    @Override
    public void write(T record, Context context) throws IOException {
        long eventTime = batcher.add(record, hold);
        if (eventTime != RowBatcher.NOT_WRITTEN) {
            batcher.watermarks().observe(eventTime, context.timestamp());
            if (tracker.row(eventTime)) {
                lateRows.inc();
            }
        }
    }

    private void hold(Batch batch) throws IOException {
        pending.add(batch, ((Payload.InMemory) batch.payload()).bytes());
    }

    @Override
    public void writeWatermark(Watermark watermark) {
        tracker.flinkWatermark(batcher.watermarks().instantOf(watermark.getTimestamp()));
    }

    @Override
    public void flush(boolean endOfInput) throws IOException {
        ended = endOfInput;
        if (!endOfInput) {
            digest.finish();
        }
        batcher.flush(hold);
    }

    @Override
    public Collection<Committable> prepareCommit() {
        String writer = digest.finish()
                .map(whole -> WriterNames.ofWholeInput(task, whole))
                .orElseGet(pending::writer);
        return List.of(new Committable(
                new Origin(writer, run, subtask, lastCheckpoint, state.now()),
                state.database(),
                pending.nextNumber(),
                pending.handOver(),
                tracker.acknowledged(ended ? Progress.Phase.FINISHED : Progress.Phase.RUNNING)));
    }

    @Override
    public List<WriterState> snapshotState(long checkpointId) {
        // The row expires like all others, so a job that runs for years writes it again.
        if (state.now().isAfter(recordedAt.plus(CommitLog.RETENTION.dividedBy(10)))) {
            state.retries().run(() -> state.log().began(run, state.now()));
            recordedAt = state.now();
        }
        lastCheckpoint = checkpointId;
        return List.of(new WriterState(run, checkpointId, state.now(), state.database()));
    }

    @Override
    public void close() {
        try (session) {
            pending.discard();
        }
    }
}
