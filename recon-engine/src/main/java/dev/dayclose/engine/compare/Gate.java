package dev.dayclose.engine.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.engine.parts.ExpectedParts;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReplicaSet;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.segment.Slice;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Notices any change to some rows between two moments, on any replica. It uses no log and no timestamp. It assumes that a view's
 * part never becomes visible before the detail part of the same block.
 */
public class Gate {
    private static final int MOST_LISTINGS = 5;

    private final ReplicaSet replicas;
    private final ChangeDetector detector;
    private final Clock clock;
    private final Duration timeout;

    public Gate(Ports ports, Duration timeout) {
        this.replicas = ports.replicas();
        this.detector = new ChangeDetector(ports.slices(), ports.clock());
        this.clock = ports.clock();
        this.timeout = timeout;
    }

    public ChangeDetector detector() {
        return detector;
    }

    /** How long anything is waited for: {@code --replica-timeout}. */
    public Duration timeout() {
        return timeout;
    }

    /**
     * Waits for a state in which no replica is behind and every detail part has reached the report.
     *
     * @throws BlockedException if that takes too long, or a replica is down
     */
    public Observation observe(Watch watch, String replica) {
        // A merge can make a part after the listing. Its age and mutations are then unknown, so list the parts again.
        return Stream.generate(() -> look(watch, replica))
                .limit(MOST_LISTINGS)
                .filter(seen -> seen.watch().allPartsAreListed())
                .findFirst()
                .orElseThrow(() -> new AttemptAbortedException("the parts kept changing"));
    }

    private Observation look(Watch watch, String replica) {
        Instant began = clock.now();
        PartsSnapshot first = caughtUp(scopes(watch.detail(), watch.read()));
        Map<Slice, Version> detail = detector.read(watch.detail(), first, replica, ChangeDetector.Effort.CHECKSUM);
        Map<Slice, Version> read = detector.read(watch.read(), first, replica, ChangeDetector.Effort.METADATA);
        // The insert that made one of these parts may not have committed its view's part yet.
        awaitWrites();
        PartsSnapshot settled = caughtUp(scopes(watch.detail(), watch.report()));
        Map<Slice, Version> report = detector.read(watch.report(), settled, replica, ChangeDetector.Effort.METADATA);
        return new Observation(began, replica, new Watch(detail, read, report), settled);
    }

    /**
     * Looks at the detail again, and gives the present versions of its days.
     *
     * @throws AttemptAbortedException if their rows have changed on any replica
     */
    public Map<Slice, Version> passDetail(Observation seen) {
        return requireSameDetail(seen, caughtUp(scopes(seen.watch().detail(), Map.of())));
    }

    /** Like {@link #passDetail}, and the report's rows must be as they were too. Returns the parts that it saw. */
    public PartsSnapshot pass(Observation seen) {
        PartsSnapshot parts =
                caughtUp(scopes(seen.watch().detail(), seen.watch().report()));
        detector.read(seen.watch().report(), parts, seen.replica(), ChangeDetector.Effort.CHECKSUM)
                .forEach((slice, now) -> {
                    ChangeDetector.Change change = detector.between(slice, seen.version(slice), now);
                    require(change.sameRows() || !change.written(), slice);
                    // A row that came between the listing and the scan is in the scan's checksum, but nobody has asked
                    // who wrote it.
                    require(hasNoLaterBlock(slice, seen.version(slice), now), slice);
                });
        requireSameDetail(seen, parts);
        return parts;
    }

    private Map<Slice, Version> requireSameDetail(Observation seen, PartsSnapshot parts) {
        Map<Slice, Version> now =
                detector.read(seen.watch().detail(), parts, seen.replica(), ChangeDetector.Effort.CHECKSUM);
        now.forEach((slice, version) -> {
            require(detector.between(slice, seen.version(slice), version).sameRows(), slice);
            // The same rows in later blocks may have been away for a while, or had others beside them.
            require(hasNoLaterBlock(slice, seen.version(slice), version), slice);
        });
        return now;
    }

    /** Where other days share the partitions, their blocks come all the time, and tell nothing. */
    private static boolean hasNoLaterBlock(Slice slice, Version before, Version now) {
        return !slice.fillsItsPartitions()
                || now.highestBlocks().entrySet().stream()
                        .allMatch(block ->
                                block.getValue() <= before.highestBlocks().getOrDefault(block.getKey(), -1L));
    }

    /** Whether rows may have been added to these days, or changed, between the versions and the observation. */
    public boolean gainedRows(Map<Slice, Version> before, Observation now) {
        return changes(before, now::version).anyMatch(change -> change.written() && !change.sameRows());
    }

    /** Like {@link #gainedRows}, but a replay counts too. */
    public boolean wasWritten(Map<Slice, Version> before, Function<Slice, @Nullable Version> now) {
        return changes(before, now).anyMatch(ChangeDetector.Change::written);
    }

    /** This also shows a row that came just after the parts were listed. */
    public boolean checksumsDiffer(Map<Slice, Version> before, Observation now) {
        return before.entrySet().stream()
                .anyMatch(days -> detector.checksumsDiffer(days.getValue(), now.version(days.getKey())));
    }

    private Stream<ChangeDetector.Change> changes(Map<Slice, Version> before, Function<Slice, @Nullable Version> now) {
        return before.entrySet().stream()
                .map(days -> detector.between(
                        days.getKey(), days.getValue(), Objects.requireNonNull(now.apply(days.getKey()))));
    }

    protected void require(boolean unchanged, Slice slice) {
        if (!unchanged) {
            throw new AttemptAbortedException(slice.scope().table() + " changed");
        }
    }

    /** What the replica must still hold when it replaces a partition. Parts that other days share change all the time, and are left out. */
    public List<ExpectedParts> expected(Observation seen, PartsSnapshot now, Scope replaced) {
        return Stream.concat(
                        seen.watch().detail().keySet().stream()
                                .filter(Slice::fillsItsPartitions)
                                .map(Slice::scope),
                        Stream.of(replaced))
                .map(scope -> now.expected(seen.replica(), scope))
                .toList();
    }

    /** The parts, once every replica has each block that any has now. */
    public PartsSnapshot caughtUp(List<Scope> scopes) {
        return scopes.isEmpty() ? new PartsSnapshot(List.of()) : catchUp(replicas.parts(scopes), scopes, scopes);
    }

    /** Waits until every replica has each block of the awaited scopes that the snapshot shows anywhere. Returns a listing of {@code listed}. */
    public PartsSnapshot catchUp(PartsSnapshot seen, List<Scope> awaited, List<Scope> listed) {
        Function<PartsSnapshot, Optional<Scope>> behind = now ->
                awaited.stream().filter(scope -> !now.caughtUpWith(seen, scope)).findFirst();
        PartsSnapshot last = behind.apply(seen).isEmpty()
                ? seen
                : patience()
                        .poll(
                                clock,
                                () -> replicas.parts(listed),
                                now -> behind.apply(now).isEmpty());
        behind.apply(last).ifPresent(scope -> {
            throw new BlockedException(
                    ServerState.REPLICA_BEHIND,
                    timeout.toSeconds(),
                    scope.table(),
                    last.replicas().stream()
                            .map(replica -> replica + " has " + last.rows(replica, scope))
                            .collect(joining(", ")));
        });
        return last;
    }

    /** Waits for the statements that are writing a detail table or a report now. */
    public void awaitWrites() {
        Set<String> running = new TreeSet<>(replicas.writesInFlight());
        if (!running.isEmpty()
                && !await(() -> {
                    running.retainAll(replicas.writesInFlight());
                    return running.isEmpty();
                })) {
            throw new BlockedException(
                    ServerState.STILL_WRITING, running.iterator().next(), timeout.toSeconds());
        }
    }

    /** Whether the condition came true in time. */
    public boolean await(BooleanSupplier condition) {
        return patience().until(clock, condition);
    }

    private RetryPolicy patience() {
        return RetryPolicy.within(timeout).pausingAtMost(Duration.ofMillis(800));
    }

    private static List<Scope> scopes(Map<Slice, Version> one, Map<Slice, Version> other) {
        return Scope.join(Stream.concat(one.keySet().stream(), other.keySet().stream())
                .map(Slice::scope)
                .toList());
    }
}
