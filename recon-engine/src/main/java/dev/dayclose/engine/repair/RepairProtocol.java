package dev.dayclose.engine.repair;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.compare.Observation;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.RepairRecord;
import java.util.List;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a finished change to a report, for a run or an undo and by either method. Whatever interrupts it, the next run leaves the
 * report right: the change is recorded before it is made, and stays unverified until a later comparison finds the report right.
 */
public record RepairProtocol(Ports ports, Gate gate) {
    private static final Logger LOG = LoggerFactory.getLogger(RepairProtocol.class);

    /**
     * Returns once no statement of the change is running or can still start, and every replica has its result.
     *
     * @param seen the state that the change was worked out from
     * @throws AttemptAbortedException if that state has changed meanwhile
     * @throws BlockedException if a replica is down or stays behind, or a mutation cannot run
     */
    public void apply(
            Change change, Observation seen, RepairRecord intent, RepairJournal journal, Predicate<DayMarks> frozen) {
        try {
            // 1. Gate: neither the days nor their report rows have changed on any replica.
            PartsSnapshot current = gate.pass(seen);

            // 2. Record the intent, and only then look for a freeze or another run. Both write first too, so one sees
            // the other.
            journal.intend(intent);
            boolean isFrozen = frozen.test(ports.stored().marks());
            if (isFrozen || journal.conflicts(intent::overlaps, seen.began())) {
                journal.withdraw(intent);
                throw new AttemptAbortedException(
                        isFrozen ? "the day was frozen" : "another run was repairing the same rows");
            }

            // 3. Apply.
            if (change.apply(seen, current, () -> journal.withdraw(intent))) {
                journal.markComplete(intent);
            }
        } catch (RuntimeException e) {
            cancelQuietly(intent);
            throw e;
        }

        // 4. End it, so that the comparison that follows is of the report as it will stay.
        end(intent, journal);
    }

    /** Ends what an earlier attempt or run has left running. */
    public void endEarlier(RepairJournal journal) {
        journal.unverified().stream()
                .filter(repair -> !journal.hasEnded(repair))
                .forEach(repair -> end(repair, journal));
    }

    private void end(RepairRecord repair, RepairJournal journal) {
        cancel(repair);
        gate.awaitWrites();
        if (!repair.replacesPartitions()
                && !gate.await(() -> !ports.rows().isMutating(repair.report(), repair.id()) || cancelAgain(repair))) {
            throw new BlockedException(ServerState.MUTATION_NOT_KILLED, repair.report());
        }
        gate.caughtUp(List.of(new Scope(repair.report(), repair.partitions())));
        journal.markEnded(repair);
    }

    /** A statement that was on its way may have started a mutation since. */
    private boolean cancelAgain(RepairRecord repair) {
        ports.rows().cancel(repair.report(), repair.id());
        return false;
    }

    private void cancel(RepairRecord repair) {
        if (!repair.replacesPartitions()) {
            ports.rows().cancel(repair.report(), repair.id());
        }
        TableName additions = repair.additions();
        if (additions != null && !ports.scratch().dropEverywhere(additions)) {
            throw new BlockedException(ServerState.SOURCE_NOT_DROPPED, additions, repair.report());
        }
    }

    private void cancelQuietly(RepairRecord repair) {
        try {
            if (!Thread.currentThread().isInterrupted()) {
                cancel(repair);
            }
        } catch (BlockedException | ClickHouseException | AttemptAbortedException e) {
            LOG.warn("The change to {} could not be cancelled yet: {}", repair.report(), e.getMessage());
        }
    }
}
