package dev.dayclose.engine.port;

import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.reason.BlockedException;
import java.util.List;
import java.util.Set;

/** The replicas of one shard. A server without replication is a set of one. */
public interface ReplicaSet {
    List<String> names();

    /** A replica that statements can be sent to. */
    String answering();

    /** Fails quickly if no server answers. */
    void ping();

    /** Throws {@link BlockedException} unless every replica answers. */
    PartsSnapshot parts(List<Scope> scopes);

    default PartsSnapshot parts(Scope scope) {
        return parts(List.of(scope));
    }

    /** The parts of those replicas that answer. */
    PartsSnapshot availableParts(List<Scope> scopes);

    /** The ids of the statements that are writing the detail table or a report, on any replica. */
    Set<String> writesInFlight();
}
