package dev.dayclose.engine.run;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.engine.close.TableStateReader;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.compare.Observation;
import dev.dayclose.engine.compare.Scan;
import dev.dayclose.engine.compare.SegmentComparer;
import dev.dayclose.engine.compare.StoredComparisons;
import dev.dayclose.engine.compare.Watch;
import dev.dayclose.engine.decide.Assessment;
import dev.dayclose.engine.decide.Decision;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Brake;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.engine.repair.Change;
import dev.dayclose.engine.repair.RepairJournal;
import dev.dayclose.engine.repair.RepairProtocol;
import dev.dayclose.engine.repair.Replacement;
import dev.dayclose.engine.repair.Update;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.ScanStoppedException;
import dev.dayclose.engine.segment.Partitioning;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.engine.task.Plan;
import dev.dayclose.engine.task.PlannedSegment;
import dev.dayclose.engine.task.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one task through its attempts. Each goes one way: observe, compare, decide, record, and hand the protocol a finished change.
 * The attempt that follows a change verifies it, so a repair is checked exactly as a day that an interrupted run has left.
 */
final class TaskRunner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TaskRunner.class);

    /** Once a run has changed a day, it tries this many times {@code --attempts} before it leaves the day unverified. */
    private static final int PERSISTENCE = 4;

    private final Ports ports;
    private final Gate gate;
    private final TableStateReader states;
    private final RepairJournal journal;
    private final SegmentComparer comparer;
    private final StoppedScans stopped;
    private final Instant deadline;
    private final List<DayResult> held;
    private final TaskRecorder recorder;
    private Task task;
    private OutcomePolicy policy;
    private List<Judged> judged = List.of();
    private int spent;

    TaskRunner(Task task, Plan plan, Ports ports, Gate gate, Instant deadline, List<DayResult> held) {
        StoredComparisons stored =
                new StoredComparisons(plan.options(), ports.history().run(), task.report(), gate.detector());
        this.task = task;
        this.ports = ports;
        this.gate = gate;
        this.states = new TableStateReader(plan.details(), ports);
        this.policy = new OutcomePolicy(plan.options(), plan.state());
        this.journal = new RepairJournal(ports.stored(), task.unverified());
        this.comparer = new SegmentComparer(ports, stored);
        this.stopped = new StoppedScans(ports, task.report().name());
        this.deadline = deadline;
        this.held = held;
        this.recorder = new TaskRecorder(task.report(), plan.options(), journal, ports, gate);
    }

    /** Takes over the scans that an earlier try of this run saw stopped. */
    void recallStopped() {
        stopped.recall(task.segments(), policy.state().closing().now());
    }

    /** Throws the failure of its last attempt; {@link #giveUp} then has the results. */
    List<DayResult> run() {
        while (true) {
            try {
                Optional<List<DayResult>> results = attempt();
                if (results.isPresent()) {
                    return results.get();
                }
            } catch (ScanStoppedException e) {
                stopped.add(task.segments(), policy, e);
                throw e;
            } catch (AttemptAbortedException | ClickHouseException e) {
                startOver(e);
            }
        }
    }

    /** Empty if it has changed the report, which the next attempt then verifies. */
    private Optional<List<DayResult>> attempt() {
        RunOptions options = policy.options();
        if (!options.isDryRun()) {
            new RepairProtocol(ports, gate).endEarlier(journal);
        }
        Observation seen = observe();

        List<Judged> found =
                new Assessor(task, policy, seen, gate, ports, comparer, journal, stopped, deadline, held).assess();
        ports.scanner().requireSameDefinition(task.report().name(), seen.replica());
        // Another run's update may have set the compared columns and not yet the others. And the comparison may be of
        // its result, while the version that goes on record is of the parts that an undo brings back. Nor may its
        // half-changed rows go on record as unexplained.
        if (found.stream().anyMatch(each -> each.isRight() || each.isUnexplained())
                && journal.conflicts(other -> other.concerns(task.report().name(), task.segments()), seen.began())) {
            throw new AttemptAbortedException("another run was repairing the same rows");
        }
        judged = found;
        if (!repairs().isEmpty()) {
            readStateAgain();
        }
        Map<Segment, SegmentRecord> records = recorder.remember(judged, policy, seen);
        task = task.with(
                planned -> planned.with(records.getOrDefault(planned.segment(), planned.stored())), task.unverified());
        Map<Judged, Decision.Repair> repairs = repairs();
        if (repairs.isEmpty()) {
            return Optional.of(recorder.finish(judged, policy, seen));
        }
        if (spent >= limit()) {
            throw new AttemptAbortedException("the report's rows were not as the repair should have left them");
        }
        repair(repairs, seen);
        spent++;
        return Optional.empty();
    }

    /** Where the partition key holds more than time, a repair or a late row can make a partition that the plan does not know. */
    private Observation observe() {
        ReportInfo report = task.report();
        Observation seen = gate.observe(Watch.of(report, task.planned()), comparer.replica());
        if (report.partitioning() != Partitioning.BY_TIME_AND_MORE) {
            return seen;
        }
        List<Segment> watched = task.segments();
        Map<Slice, Set<String>> found = ports.slices()
                .partitionsWithRows(
                        seen.replica(), watched.stream().map(report::slice).toList());
        task = task.with(
                planned -> planned.alsoIn(Objects.requireNonNull(found.get(report.slice(planned.segment())))),
                task.unverified());
        return task.segments().equals(watched) ? seen : observe();
    }

    private Map<Judged, Decision.Repair> repairs() {
        Map<Judged, Decision.Repair> repairs = new LinkedHashMap<>();
        judged.forEach(each -> {
            if (each.decision(policy) instanceof Decision.Repair repair) {
                repairs.put(each, repair);
            }
        });
        return repairs;
    }

    private void repair(Map<Judged, Decision.Repair> repairs, Observation seen) {
        List<Judged> drifted = List.copyOf(repairs.keySet());
        Instant keptUntil = ports.clock().now().plus(policy.options().keepUndo());
        if (repairs.values().stream().anyMatch(repair -> repair.method() == RepairMethod.REPLACE_PARTITION)) {
            Replacement change = Replacement.prepare(
                    ports,
                    gate,
                    task.report(),
                    seen.replica(),
                    task.segments(),
                    drifted.stream().collect(toMap(Judged::segment, TaskRunner::staged)));
            apply(change, change.backUp(keptUntil), judged, repairs, seen);
            return;
        }
        repairs.forEach((each, repair) -> {
            Update change = Update.prepare(ports, gate, staged(each), each.segment(), repair.onlyAdding());
            apply(change, change.backup(keptUntil), List.of(each), Map.of(each, repair), seen);
        });
    }

    /** {@code touched} are the segments that it changes or carries over. */
    private void apply(
            Change change,
            RepairRecord.Backup backup,
            List<Judged> touched,
            Map<Judged, Decision.Repair> repairs,
            Observation seen) {
        LOG.info(
                "Repairing {} for {} by {}",
                task.report().shownAs(),
                repairs.keySet().stream().map(each -> each.segment().day()).toList(),
                change.method().label());
        Map<Slice, Version> report = new LinkedHashMap<>();
        for (Judged each : touched) {
            Slice slice = task.report().slice(each.segment());
            report.put(
                    slice,
                    each.scan() == null ? seen.version(slice) : each.scan().report());
        }
        new RepairProtocol(ports, gate)
                .apply(
                        change,
                        seen.of(touched.stream().map(Judged::segment).toList(), report),
                        recorder.intent(change, backup, touched, repairs, seen),
                        journal,
                        marks -> repairs.keySet().stream()
                                .anyMatch(each -> each.unverified() == null
                                        ? marks.frozen(each.segment()).isPresent()
                                        : marks.isFrozenByOperator(each.segment())));
    }

    private static ReportScanner.Staged staged(Judged each) {
        return Optional.ofNullable(each.scan())
                .map(Scan::staged)
                .orElseThrow(() -> new AttemptAbortedException("the day was released during its comparison"));
    }

    private void startOver(RuntimeException failure) {
        if (failure instanceof ClickHouseException && !ClickHouseException.mayPass(failure)) {
            throw failure;
        }
        if (++spent >= limit()) {
            throw failure instanceof AttemptAbortedException
                    ? new BlockedException(ServerState.KEPT_CHANGING, spent, String.valueOf(failure.getMessage()))
                    : failure;
        }
        LOG.info(
                "An attempt on {} for {} ends: {}",
                task.report().shownAs(),
                task.days().last(),
                failure.getMessage());
        comparer.close();
        ports.clock().backOff(Duration.ofMillis(Math.min(1000, 100L * spent)));
        // The write that ended the attempt may have reopened the day, which then needs no further scan.
        readStateAgain();
    }

    private int limit() {
        return policy.options().attempts() * (journal.hasOwnChange() ? PERSISTENCE : 1);
    }

    /** A run takes hours, in which a day can reopen or be frozen. */
    private void readStateAgain() {
        policy = new OutcomePolicy(policy.options(), states.read(policy.options()));
    }

    /** The results of a task that could not be finished. Segments that the last attempt settled keep theirs, unless a repair may have changed them. */
    List<DayResult> giveUp(Assessment why) {
        List<RepairRecord> unverified = journal.unverified();
        Assessment told = unverified.isEmpty() ? why : why.and(Brake.UNVERIFIED.with());
        Map<String, Judged> last =
                judged.stream().collect(toMap(each -> each.segment().id(), each -> each));
        List<DayResult> results = new ArrayList<>();
        for (PlannedSegment planned : task.planned()) {
            Judged own = last.getOrDefault(
                    planned.segment().id(), new Judged(planned, new Assessment.NotCompared(), null, null));
            boolean settled = unverified.isEmpty()
                    && last.containsKey(planned.segment().id())
                    && own.unverified() == null
                    && own.decision(policy) instanceof Decision.Verdict;
            RepairRecord changing =
                    journal.changing(planned.segment()).findFirst().orElse(null);
            results.addAll(policy.results(
                    task.report(), planned, settled ? own.assessment() : told, changing, own.assessment()));
        }
        return results;
    }

    @Override
    public void close() {
        comparer.close();
    }
}
