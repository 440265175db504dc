package dev.dayclose.internal.exactlyonce;

import dev.dayclose.core.commit.CommitLog;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.Origin;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.batch.Retries;
import dev.dayclose.internal.commit.Committable;
import dev.dayclose.internal.commit.RestoreCheck;
import dev.dayclose.internal.commit.SinkState;
import dev.dayclose.internal.commit.WriterNames;
import dev.dayclose.internal.commit.WriterState;
import dev.dayclose.internal.progress.ProgressTracker;
import dev.dayclose.internal.shared.ColumnChanges;
import dev.dayclose.internal.sink.GuardOptions;
import dev.dayclose.internal.sink.Session;
import java.io.IOException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.operators.ProcessingTimeService;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.concurrent.NeverCompleteFuture;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/** Encodes rows, and hands them to the committer at each checkpoint. It inserts none itself. */
final class ExactlyOnceWriter<T> implements StatefulSinkWriter<T, WriterState>, CommittingSinkWriter<T, Committable> {
    private static final long WATCH_MILLIS = 200;

    private final Session session;
    private final ProcessingTimeService timers;
    private final SinkState state;
    private final RowBatcher<T> batcher;
    private final PendingBatches pending;
    private final ProgressTracker tracker;
    private final Counter lateRows;
    private final ColumnChanges columnChanges;

    /** Null unless the committer is chained to this writer. */
    private final @Nullable BackgroundCommits commits;

    private final String run;
    private final int subtask;
    private final String task;
    private final ThrowingConsumer<Batch, IOException> hold = this::hold;

    /** It ends when a checkpoint shows that the input does not come in one piece. */
    private final OutputDigest digest;

    private long lastCheckpoint;
    private boolean ended;

    static <T> ExactlyOnceWriter<T> start(
            RowOptions<T> options, WriterInitContext context, Collection<WriterState> restored) throws IOException {
        Session session = Session.forOwnInserts(options.guard(), context);
        return Starting.orClose(context.getTaskInfo(), session, () -> {
            ExactlyOnceWriter<T> writer = new ExactlyOnceWriter<>(options, context, session);
            // After a rescaling, some subtasks are given no state.
            session.startup().share(List.of("start", restored.isEmpty()), () -> {
                writer.recordStart(context, restored);
                return true;
            });
            writer.watchCommits();
            session.started();
            return writer;
        });
    }

    private void watchCommits() {
        if (commits != null && !ended) {
            Future<?> unused = timers.registerTimer(timers.getCurrentProcessingTime() + WATCH_MILLIS, time -> {
                commits.throwIfFailed();
                watchCommits();
            });
        }
    }

    /** Before the savepoint of a stop, Flink ends the timers, and gives a writer no other sign. */
    private boolean isStopping() {
        Future<?> timer = timers.registerTimer(timers.getCurrentProcessingTime(), time -> {});
        return timer instanceof NeverCompleteFuture;
    }

    private void recordStart(WriterInitContext context, Collection<WriterState> restored) {
        boolean failover = context.getTaskInfo().getAttemptNumber() > 0;
        if (failover) {
            state.record(state.log(), log -> log.failedOver(run, state.now()));
        }
        // A failover within one submission always goes back to its latest completed checkpoint.
        restored.stream()
                .min(Comparator.comparing(WriterState::takenAt))
                .filter(taken -> !(failover && taken.run().equals(run)))
                .ifPresent(taken -> new RestoreCheck(state).check(run, taken));
    }

    private ExactlyOnceWriter(RowOptions<T> options, WriterInitContext context, Session session) {
        GuardOptions guard = options.guard();

        MetricGroup metrics = context.metricGroup().addGroup("dayclose");
        Counter olderRestores = metrics.counter("olderCheckpointRestores");
        Counter unverifiedRestores = metrics.counter("unverifiedRestores");
        Retries starting = new Retries(guard.pipeline(), guard.startupTimeout());
        starting.run(() -> session.clock().set(session.startup().now()));
        if (context.getRestoredCheckpointId().isEmpty() && context.getTaskInfo().getAttemptNumber() == 0) {
            // In BATCH mode the committer, which also checks, starts only when all rows have been computed.
            starting.run(session::requireChecksToPass);
        }
        StateStore store = starting.call(session::state);
        Progress.Basis basis = guard.hasTime()
                ? starting.call(() -> new WatermarkStore(store).read(store).basis(guard.pipeline()))
                : Progress.Basis.EVENT_TIMES;

        this.session = session;
        this.timers = context.getProcessingTimeService();
        this.commits = BackgroundCommits.promiseToAwait(guard.build()).orElse(null);
        this.columnChanges = new ColumnChanges(session.shared());
        this.state = new SinkState(
                session.server(),
                session.storedSubject(),
                session.clock(),
                new Retries(guard.pipeline(), options.commitTimeout()),
                session.shared(),
                incident ->
                        (incident.kind() == Incident.Kind.OLDER_CHECKPOINT ? olderRestores : unverifiedRestores).inc());
        this.digest = context.getRestoredCheckpointId().isEmpty() ? OutputDigest.started() : OutputDigest.none();
        this.batcher = starting.call(() -> new RowBatcher<>(options, session.startup(), metrics, digest));

        this.tracker = new ProgressTracker(guard.policy(), basis, batcher.zone(), session.clock()::millis);
        this.lateRows = metrics.counter("lateRows");
        this.run = guard.run(context.getJobInfo().getJobId().toString());
        this.subtask = context.getTaskInfo().getIndexOfThisSubtask();
        String operator = context.metricGroup().getAllVariables().get("<operator_id>");
        this.task = run + "/" + operator + "/" + subtask;
        this.pending = new PendingBatches(
                options, state, session.shared(), context, context.getJobInfo().getJobId() + "/" + operator);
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
    public void flush(boolean endOfInput) throws IOException, InterruptedException {
        if (commits != null) {
            commits.await();
            if (endOfInput || isStopping()) {
                commits.withdrawPromise();
            }
        }
        ended = endOfInput;
        if (!endOfInput) {
            digest.finish();
        }
        batcher.flush(hold);
        if (columnChanges.poll()) {
            batcher.readColumnsAgain(hold);
        }
    }

    @Override
    public Collection<Committable> prepareCommit() {
        String writer = digest.finish()
                .map(whole -> WriterNames.ofWholeInput(task, whole))
                .orElseGet(pending::writer);
        if (WriterNames.taskPrefix(writer).isPresent()) {
            // It was restored from no checkpoint, so nothing refers to the files of an earlier attempt.
            pending.deleteLeftovers();
        }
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
        session.shared()
                .once(
                        "began",
                        CommitLog.RETENTION.dividedBy(10),
                        () -> state.record(state.log(), log -> log.began(run, state.now())));
        if (ended) {
            pending.deleteLeftovers();
        } else {
            pending.checkpointTaken();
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
