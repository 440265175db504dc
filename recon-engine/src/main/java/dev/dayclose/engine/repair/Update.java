package dev.dayclose.engine.repair;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.compare.Observation;
import dev.dayclose.engine.parts.Part;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.port.RowWriter;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.RepairRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Changes the drifted keys where they lie, by mutations, and adds the missing ones as new parts. It can stop after any step, or in
 * the middle of one, and no row has then left the report.
 */
public record Update(RowWriter.Edits edits, Ports ports, Gate gate) implements Change {
    /** The longest wait for a mutation while the table is busy but no part gets done. */
    private static final Duration LONGEST_PART = Duration.ofHours(1);

    /** Returns once every replica has the edits. A replica without them would pass over its parts and change nothing. */
    public static Update prepare(
            Ports ports, Gate gate, ReportScanner.Staged staged, Segment segment, boolean onlyAdding) {
        RowWriter.Edits edits = ports.rows().prepare(staged, segment, onlyAdding);
        gate.caughtUp(edits.neededEverywhere());
        return new Update(edits, ports, gate);
    }

    public RepairRecord.Backup backup(Instant keptUntil) {
        Scope table = Scope.whole(edits.backup());
        return new RepairRecord.Backup(
                edits.backup(),
                RepairRecord.Backup.Content.KEYS,
                ports.replicas().parts(table).fingerprint(edits.replica(), table),
                keptUntil);
    }

    @Override
    public RepairMethod method() {
        return RepairMethod.UPDATE;
    }

    @Override
    public String id() {
        return edits.id();
    }

    @Override
    public List<String> partitions() {
        return edits.partitions().stream().sorted().toList();
    }

    @Override
    public @Nullable TableName additions() {
        return edits.additions();
    }

    @Override
    public boolean apply(Observation seen, PartsSnapshot current, Runnable withdraw) {
        Set<String> missed = new HashSet<>();
        boolean added = false;
        boolean untouched = true;
        for (RowWriter.Step step : edits.steps()) {
            if (step.action() == RowWriter.Action.REMOVE && edits.addsBeforeRemoving() && !added) {
                add();
                added = true;
                untouched = false;
            }
            try {
                missed.addAll(mutate(step, missed));
            } catch (BlockedException | ClickHouseException e) {
                if (untouched && !ClickHouseException.mayPass(e) && leftNoTrace(current)) {
                    withdraw.run();
                }
                throw e;
            }
            untouched = false;
        }
        if (!added) {
            add();
        }
        return missed.isEmpty();
    }

    /** Returns the parts that it missed. */
    private Set<String> mutate(RowWriter.Step step, Set<String> missedBefore) {
        WriteResult sent = ports.rows().start(edits, step, missedBefore);
        if (!(sent instanceof WriteResult.Unknown unknown && ClickHouseException.mayPass(unknown.failure()))) {
            sent.requireApplied();
        }
        Clock clock = ports.clock();
        Instant lastWork = clock.now();
        Instant lastPart = lastWork;
        long partsToDo = Long.MAX_VALUE;
        for (long pause = 50; ; pause = Math.min(2 * pause, 1000)) {
            clock.backOff(Duration.ofMillis(pause));
            RowWriter.Progress progress = ports.rows().progress(edits, step);
            if (progress instanceof RowWriter.Progress.Done done) {
                return done.missed();
            }
            if (progress instanceof RowWriter.Progress.Failed failed) {
                throw new BlockedException(ServerState.MUTATION_FAILED, edits.report(), failed.error());
            }
            if (progress instanceof RowWriter.Progress.Pending pending) {
                lastPart = pending.partsToDo() < partsToDo ? clock.now() : lastPart;
                lastWork = pending.working() || pending.partsToDo() < partsToDo ? clock.now() : lastWork;
                partsToDo = pending.partsToDo();
            } else if (partsToDo != Long.MAX_VALUE || sent instanceof WriteResult.Unknown) {
                // A mutation that was accepted takes a moment to be listed. One that was listed, or perhaps never sent,
                // will not come.
                throw new AttemptAbortedException("the mutation was killed or did not arrive");
            }
            if (clock.now().isAfter(lastWork.plus(gate.timeout()))
                    || clock.now().isAfter(lastPart.plus(LONGEST_PART))) {
                throw new BlockedException(
                        ServerState.MUTATION_STUCK,
                        edits.report(),
                        Duration.between(lastPart, clock.now()).toSeconds(),
                        edits.report().toString());
            }
        }
    }

    /** Kills the mutation, and tells whether every replica still has all the files that it had. */
    private boolean leftNoTrace(PartsSnapshot before) {
        ports.rows().cancel(edits.report(), edits.id());
        Scope changed = new Scope(edits.report(), partitions());
        if (!gate.await(() -> !ports.rows().isMutating(edits.report(), edits.id()))) {
            return false;
        }
        PartsSnapshot now = ports.replicas().parts(changed);
        return before.replicas().stream()
                .allMatch(replica ->
                        hashes(now.parts(replica, changed)).containsAll(hashes(before.parts(replica, changed))));
    }

    private static Set<String> hashes(List<Part> parts) {
        return parts.stream().map(Part::hash).collect(toSet());
    }

    private void add() {
        TableName additions = edits.additions();
        if (additions != null) {
            ports.replicas()
                    .parts(Scope.whole(additions))
                    .partitions(additions)
                    .forEach(partition -> ports.rows().add(edits, partition).requireApplied());
        }
    }
}
