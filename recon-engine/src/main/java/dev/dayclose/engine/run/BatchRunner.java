package dev.dayclose.engine.run;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.decide.Assessment;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Brake;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.ScanStoppedException;
import dev.dayclose.engine.state.HistoryEntry;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.engine.task.Batch;
import dev.dayclose.engine.task.Plan;
import dev.dayclose.engine.task.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the batches of one plan, on one thread. A failure of one task does not stop the others. */
public final class BatchRunner {
    private static final Logger LOG = LoggerFactory.getLogger(BatchRunner.class);

    /** After the first try, a batch may be partly done. Until the last, somebody runs it again if this runner throws. */
    public enum Try {
        ONLY,
        FIRST,
        AGAIN,
        LAST
    }

    private final Ports ports;
    private final Gate gate;
    private boolean serverLost;

    public BatchRunner(Ports ports, Gate gate) {
        this.ports = ports;
        this.gate = gate;
    }

    /** No scan is started after the deadline, except to finish a repair. */
    public List<HistoryEntry> run(Plan plan, Batch batch, Instant deadline, Try currentTry) {
        List<HistoryEntry> entries = new ArrayList<>();
        List<DayResult> held = new ArrayList<>(
                plan.known().results().stream().filter(DayResult::isHeld).toList());
        for (Task task : batch.tasks()) {
            Instant start = ports.clock().now();
            List<DayResult> results = run(
                    task, each -> new TaskRunner(each, plan, ports, gate, deadline, held), plan, deadline, currentTry);
            results.stream().filter(DayResult::isHeld).forEach(held::add);
            Duration took = Duration.between(start, ports.clock().now()).dividedBy(Math.max(1, results.size()));
            List<HistoryEntry> done = results.stream()
                    .map(result -> new HistoryEntry(result, took))
                    .toList();
            recordRebuilds(done);
            entries.addAll(done);
        }
        return entries;
    }

    private List<DayResult> run(
            Task planned, Function<Task, TaskRunner> runners, Plan plan, Instant deadline, Try currentTry) {
        TaskRunner runner = runners.apply(planned);
        boolean knowsEarlierTries = currentTry == Try.ONLY || currentTry == Try.FIRST;
        try {
            if (serverLost) {
                ports.replicas().ping();
                serverLost = false;
            }
            if (!plan.options().isDryRun()) {
                ports.history().keepAlive();
            }
            Task task = planned;
            if (!knowsEarlierTries) {
                task = refreshed(planned);
                runner = runners.apply(task);
                runner.recallStopped();
                knowsEarlierTries = true;
            }
            return !ports.clock().now().isBefore(deadline) && task.unverified().isEmpty() && !wasBegun(task)
                    ? runner.giveUp(new Assessment.OutOfTime())
                    : runner.run();
        } catch (ClickHouseException
                | ConfigurationException
                | BlockedException
                | ScanStoppedException
                | AttemptAbortedException e) {
            if (ClickHouseException.mayPass(e) && (currentTry == Try.FIRST || currentTry == Try.AGAIN)) {
                throw e;
            }
            serverLost =
                    ClickHouseException.withCode(ClickHouseException.NO_ANSWER).test(e);
            return runner.giveUp(
                    knowsEarlierTries || plan.options().isDryRun()
                            ? Assessment.of(e)
                            : Assessment.of(e).and(Brake.PERHAPS_UNVERIFIED.with()));
        } finally {
            if (!serverLost) {
                runner.close();
            }
        }
    }

    /** Whether an earlier try of this run has compared some of it, so that its result must not be lost. */
    private boolean wasBegun(Task task) {
        return task.planned().stream()
                .anyMatch(each -> each.stored() != null
                        && each.stored().run().equals(ports.history().run()));
    }

    /** Takes in what an earlier try of this run has done. */
    private Task refreshed(Task task) {
        Map<String, SegmentRecord> records = ports.stored().segments(task.report());
        return task.with(
                each -> each.with(records.get(each.segment().id())),
                ports.stored().unverifiedRepairs().stream()
                        .filter(repair -> (task.hasWholePartitions() || !repair.replacesPartitions())
                                && repair.concerns(task.report().name(), task.segments()))
                        .toList());
    }

    /** The run's end writes all history, but a changed number must be on record even if the run is killed. */
    private void recordRebuilds(List<HistoryEntry> entries) {
        try {
            ports.history()
                    .add(entries.stream()
                            .filter(entry -> entry.result().isRebuilt())
                            .toList());
        } catch (ClickHouseException | ConfigurationException e) {
            LOG.warn("History is not written yet: {}", e.getMessage());
        }
    }
}
