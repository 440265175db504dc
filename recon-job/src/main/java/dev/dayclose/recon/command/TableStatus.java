package dev.dayclose.recon.command;

import dev.dayclose.core.commit.IncidentStore;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.run.Status;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code status} shows of one table. It only reads. */
public final class TableStatus {
    private TableStatus() {}

    public static TableResult read(Wiring table, Duration settle, @Nullable Duration closeAfter) {
        List<Target> targets = EachShard.andAllTogether(table.target());
        List<TableResult> results = targets.stream()
                .map(target -> {
                    try (Wiring shard = new Wiring(target)) {
                        return new Status(shard.states(), shard.ports()).read(settle, closeAfter);
                    }
                })
                .toList();
        return EachShard.join(targets, results)
                .withLabels(
                        table.target().model().labels(),
                        IncidentStore.read(table.storedRows().named().common()));
    }
}
