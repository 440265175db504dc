package dev.dayclose.engine.parts;

import dev.dayclose.core.sql.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The active parts of some tables on each replica. It is filled once, and then only read. */
public final class PartsSnapshot {
    /** Stands for the replicas out of reach. It has the local parts, and those that the local queue waits for. */
    public static final String UNREACHED_REPLICAS = "(the others)";

    private final Map<String, Map<TableName, Map<String, List<Part>>>> replicas = new TreeMap<>();

    public PartsSnapshot(Collection<String> replicaNames) {
        replicaNames.forEach(name -> replicas.put(name, new HashMap<>()));
    }

    public void add(String replica, TableName table, Part part) {
        Objects.requireNonNull(replicas.get(replica))
                .computeIfAbsent(table, any -> new TreeMap<>())
                .computeIfAbsent(part.partition(), any -> new ArrayList<>())
                .add(part);
    }

    public Set<String> replicas() {
        return replicas.keySet();
    }

    public List<Part> parts(String replica, Scope scope) {
        Map<String, List<Part>> partitions =
                replicas.getOrDefault(replica, Map.of()).getOrDefault(scope.table(), Map.of());
        List<Part> parts = new ArrayList<>();
        for (String id : scope.partitions() == null ? partitions.keySet() : scope.partitions()) {
            parts.addAll(partitions.getOrDefault(id, List.of()));
        }
        return parts;
    }

    /** The parts of all replicas, copies included. */
    public List<Part> anywhere(Scope scope) {
        return replicas().stream()
                .flatMap(replica -> parts(replica, scope).stream())
                .toList();
    }

    public Set<String> partitions(TableName table) {
        return anywhere(Scope.whole(table)).stream()
                .map(Part::partition)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    public Fingerprint fingerprint(String replica, Scope scope) {
        return Fingerprint.of(parts(replica, scope));
    }

    public long rows(String replica, Scope scope) {
        return parts(replica, scope).stream().mapToLong(Part::rows).sum();
    }

    /** Whether every replica now has each block that any had earlier. Unlike having the same parts, this happens under ingest. */
    public boolean caughtUpWith(PartsSnapshot earlier, Scope scope) {
        if (replicas().stream().map(replica -> names(replica, scope)).distinct().count() == 1) {
            return true;
        }
        for (Part part : earlier.anywhere(scope)) {
            Scope partition = Scope.of(scope.table(), part.partition());
            int holders = 0;
            for (String replica : replicas()) {
                holders += part.isCoveredBy(parts(replica, partition)) ? 1 : 0;
            }
            // A part that no replica has any more was dropped.
            if (holders > 0 && holders < replicas.size()) {
                return false;
            }
        }
        return true;
    }

    /** The condition that the replica still has exactly the parts that it has here. */
    public ExpectedParts expected(String replica, Scope scope) {
        return new ExpectedParts(scope, names(replica, scope));
    }

    private List<String> names(String replica, Scope scope) {
        List<String> names = new ArrayList<>();
        parts(replica, scope).forEach(part -> names.add(part.name()));
        names.sort(null);
        return names;
    }
}
