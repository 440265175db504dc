package dev.dayclose.engine.run;

import dev.dayclose.engine.close.TableState;
import dev.dayclose.engine.close.TableStateReader;
import dev.dayclose.engine.options.CloseAfter;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReplicaSet;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.state.RepairRecord;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A detail table's days and pipelines as they stand, with the latest outcomes on record. It changes nothing. */
public record Status(TableStateReader states, Ports ports) {
    public TableResult read(Duration settle, @Nullable Duration closeAfter) {
        TableState state = states.read(settle, CloseAfter.everywhere(closeAfter));
        ReplicaSet replicas = ports.replicas();
        PartsSnapshot parts = replicas.availableParts(List.of(Scope.whole(state.table())));
        List<String> problems = Stream.concat(
                        ports.stored().unverifiedRepairs().stream().map(RepairRecord::warning),
                        replicas.names().stream()
                                .filter(replica -> !parts.replicas().contains(replica))
                                .map(replica ->
                                        "Replica " + replica + " does not answer. No day is rebuilt until it does."))
                .toList();
        return state.summary(
                        ports.detail().days(state.table(), replicas.answering(), parts),
                        ports.history().latest(),
                        problems)
                .withLastSuccess(ports.history().lastSuccess().orElse(null));
    }
}
