package dev.dayclose.engine.run;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ScratchTables;
import dev.dayclose.engine.state.RepairRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Kills the mutations and drops the staging tables of this run and of runs that have gone silent, and drops the backups that are
 * past their time or unused.
 *
 * @param staleAfter how long the tables of a run without any sign of life are kept
 */
public record ScratchCleanup(Ports ports, Duration staleAfter) {
    public void run() {
        // Read in this order, a table's heartbeat and a finished run's repairs are certain to be seen.
        List<ScratchTables.Entry> tables = ports.scratch().list();
        Map<TableName, Set<String>> leftovers = ports.rows().leftovers();
        if (tables.isEmpty() && leftovers.isEmpty()) {
            return;
        }
        Map<String, Instant> alive = new HashMap<>(ports.history().aliveUntil());
        alive.put(ports.history().run(), Instant.EPOCH);
        Map<TableName, RepairRecord> owners = new HashMap<>();
        ports.stored()
                .repairsSince(Instant.EPOCH)
                .forEach(repair ->
                        Optional.ofNullable(repair.backup()).ifPresent(backup -> owners.put(backup.table(), repair)));
        Instant now = ports.clock().now();
        leftovers.forEach((report, ids) -> ids.stream()
                .filter(id -> alive.entrySet().stream()
                        .noneMatch(run -> id.startsWith(run.getKey() + "_")
                                && run.getValue().isAfter(now)))
                .forEach(id -> ports.rows().cancel(report, id)));
        for (ScratchTables.Entry table : tables) {
            RepairRecord owner = owners.get(table.name());
            if (owner != null
                    ? isSpent(owner, now)
                    : alive.getOrDefault(table.run(), table.created().plus(staleAfter))
                            .isBefore(now)) {
                ports.scratch().dropEverywhere(table.name());
            }
        }
    }

    private static boolean isSpent(RepairRecord repair, Instant now) {
        return switch (repair.stage()) {
            case INTENDED -> false;
            case VERIFIED ->
                !Objects.requireNonNull(repair.backup()).keptUntil().isAfter(now);
            case REFUSED, UNDONE -> true;
        };
    }
}
