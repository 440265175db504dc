package dev.dayclose.internal.sink;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.TimeAxis;
import dev.dayclose.core.check.Code;
import dev.dayclose.core.check.Finding;
import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.state.StateTable;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.core.watermark.Subtask;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.core.watermark.Watermarks;
import dev.dayclose.internal.progress.EventTimeCheck;
import dev.dayclose.internal.progress.Publisher;
import dev.dayclose.internal.progress.RowProbe;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether a subtask may start. A new submission must pass every check, and one that has passed is stopped only
 * by the two enforced settings. The attempt number cannot tell them apart, since a first attempt can fail before it has
 * checked anything; a stored row of this submission can, since it is published only after the checks.
 */
public final class Startup {
    private static final Logger LOG = LoggerFactory.getLogger(Startup.class);
    private static final RetryPolicy PUBLISHING = RetryPolicy.times(5);
    private static final RetryPolicy FETCHING = RetryPolicy.times(11);

    private final GuardOptions options;
    private final Subject subject;
    private final Session session;
    private final InitContext context;
    private final String run;

    public record Result(ZoneId zone, Publisher publisher, Progress.Basis basis) {}

    public Startup(GuardOptions options, Session session, InitContext context, MetricGroup operator) {
        this.options = options;
        this.subject = options.subject();
        this.session = session;
        this.context = context;
        // One built sink can be given to several streams, and each then has a write watermark of its own.
        this.run = options.run(context.getJobInfo().getJobId().toString()) + "/"
                + operator.getAllVariables().get("<operator_id>");
    }

    public Result run() throws IOException {
        try {
            return RetryPolicy.within(options.startupTimeout()).call(Clock.MONOTONIC, this::attempt, this::waitsFor);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (ConfigurationException e) {
            throw context.getTaskInfo().getAttemptNumber() == 0 ? new SuppressRestartsException(e) : e;
        } catch (ClickHouseException e) {
            throw new IOException(
                    e.isTransient()
                            ? "ClickHouse stayed unavailable for " + options.startupTimeout() + ", so pipeline "
                                    + options.pipeline() + " has checked and written nothing. " + e.getMessage()
                            : "Pipeline " + options.pipeline() + " cannot run its checks: " + e.getMessage(),
                    e);
        }
    }

    private boolean waitsFor(RuntimeException failure) {
        boolean waits = ClickHouseException.mayPass(failure);
        if (waits) {
            LOG.warn("Pipeline {} is waiting for ClickHouse: {}", options.pipeline(), failure.getMessage());
        }
        return waits;
    }

    private Result attempt() {
        List<Finding> findings = session.checkAtStart();
        if (findings.stream().anyMatch(found -> found.check() == Code.SHARDS_HIDDEN) && !hasFailedOver()) {
            // Where its state is stored is then unknown too.
            throw refusal(findings.stream().filter(Finding::fails).toList());
        }
        StateStore state = session.state();
        Optional<Watermarks> stored = options.hasTime() ? stored(state) : Optional.empty();
        boolean resumed = stored.map(found -> found.hasRun(options.pipeline(), run))
                        .orElse(false)
                || (hasFailedOver() && (stored.isEmpty() || subject.waived().contains(Code.STATE_ACCESS)));
        List<Finding> stopping = findings.stream()
                .filter(found -> found.fails() && (!resumed || found.check().isAlwaysFatal()))
                .toList();
        if (!stopping.isEmpty() && resumed) {
            // Left to the restart strategy, so that ingest resumes by itself once the setting is put right.
            throw new UncheckedIOException(new IOException(Refusals.describe(subject, stopping)));
        }
        if (!stopping.isEmpty()) {
            throw refusal(stopping);
        }
        // A table that was swapped for one without days has none to close, and ingest must still go on.
        boolean hasDays = options.hasTime()
                && findings.stream()
                        .noneMatch(found -> found.check() == Code.PARTITION_KEY || found.check() == Code.TABLE_ENGINE);
        ZoneId zone = ZoneOffset.UTC;
        UnaryOperator<Progress> confirmation = UnaryOperator.identity();
        if (hasDays) {
            Table local = Catalog.read(session.startup()).requireLocal(subject.table());
            TimeAxis axis = TimeAxis.discover(session.startup(), local, subject.time());
            zone = axis.days().zone();
            if (!subject.waived().contains(Code.EVENT_TIME_MISMATCH)) {
                confirmation = new EventTimeCheck(
                        options.pipeline(),
                        new RowProbe(session.server(), subject.table(), axis),
                        local.isOnEveryReplica());
            }
        }
        Publisher publisher = new Publisher(
                options.hasTime() ? new WatermarkStore(state) : null,
                subtask(stored),
                session.clock(),
                confirmation,
                session.publishing());
        Progress.Basis basis =
                stored.map(found -> found.basis(options.pipeline())).orElse(Progress.Basis.EVENT_TIMES);
        withdraw(publisher, basis, !resumed && !subject.waived().contains(Code.STATE_ACCESS));
        return new Result(zone, publisher, basis);
    }

    /** Its versions start above the stored ones, so that they beat older rows even if the servers' clocks differ. */
    private Subtask subtask(Optional<Watermarks> stored) {
        TaskInfo task = context.getTaskInfo();
        long storedVersion =
                stored.map(found -> found.version(options.pipeline())).orElse(0L);
        return new Subtask(
                options.pipeline(),
                options.backfill(),
                run,
                task.getIndexOfThisSubtask(),
                task.getNumberOfParallelSubtasks(),
                Math.max(storedVersion + 1, session.clock().micros()));
    }

    /** The weaker sign of having passed, for when no stored row can be had. */
    private boolean hasFailedOver() {
        return context.getTaskInfo().getAttemptNumber() > 0
                && context.getRestoredCheckpointId().isPresent();
    }

    /** Empty if the state table cannot be read, which must not stop ingest. */
    private Optional<Watermarks> stored(StateStore state) {
        try {
            if (context.getTaskInfo().getAttemptNumber() > 0) {
                // It waits for rows to arrive, so its answers are its own, and one subtask does it for all.
                session.startup().share("joined", () -> {
                    joinReplication(session.state(session.server()));
                    return true;
                });
            }
            return Optional.of(new WatermarkStore(state).read(state));
        } catch (ClickHouseException | ConfigurationException e) {
            if (e instanceof ClickHouseException failure && failure.code() == ClickHouseException.NO_ANSWER) {
                throw e;
            }
            LOG.warn("Pipeline {} cannot read its write watermarks: {}", options.pipeline(), e.getMessage());
            return Optional.empty();
        }
    }

    /** Outside a Replicated database, a failover can reach a replica that does not have the state table yet. */
    private void joinReplication(StateStore state) {
        for (StateTable table : WatermarkStore.TABLES) {
            if (!state.exists(table)
                    && !state.inReplicatedDatabase()
                    && state.keeperPath(table.name()).isPresent()) {
                state.create(table, 1);
                FETCHING.until(
                        Clock.MONOTONIC,
                        () -> new WatermarkStore(state).read(state).hasRun(options.pipeline(), run));
            }
        }
    }

    /** Reopens the days that a replay may write again. */
    private void withdraw(Publisher publisher, Progress.Basis basis, boolean mustBeAllowed) {
        PUBLISHING.until(Clock.MONOTONIC, () -> {
            try {
                publisher.publishOnce(Progress.started(basis));
                return true;
            } catch (ClickHouseException | ConfigurationException e) {
                boolean denied = !(e instanceof ClickHouseException failure)
                        || failure.code() == ClickHouseException.ACCESS_DENIED;
                if (denied && mustBeAllowed) {
                    throw refusal(List.of(Finding.violation(
                            Code.STATE_ACCESS,
                            "Write watermarks cannot be published, so no day would close: " + e.getMessage())));
                }
                LOG.warn("Pipeline {} could not publish its start: {}", options.pipeline(), e.getMessage());
                return false;
            }
        });
    }

    /** Restarting would only hide the message in a crash loop. */
    private SuppressRestartsException refusal(List<Finding> findings) {
        return new SuppressRestartsException(new ConfigurationException(Refusals.describe(subject, findings)));
    }
}
