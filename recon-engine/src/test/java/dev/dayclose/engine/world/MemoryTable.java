package dev.dayclose.engine.world;

import dev.dayclose.engine.parts.Part;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

/**
 * A replicated MergeTree table in memory. A change shows at once on the replica that makes it, and waits in the queue of each other,
 * which may take the changes in any order. A mutation rewrites one part at a time, and all replicas get the first result.
 */
final class MemoryTable<R> {
    /** Stands for the state that all replicas reach once their queues are empty. */
    static final String EVENTUALLY = "eventually";

    /** {@code place} is the part's name without its mutation number. */
    record StoredPart<R>(Part part, int level, String place, List<R> rows) {
        long mutation() {
            return part.isMutated() ? part.dataVersion() : 0;
        }

        boolean liesIn(String partition, long fromBlock, long toBlock) {
            return part.minBlock() >= fromBlock
                    && part.maxBlock() <= toBlock
                    && part.partition().equals(partition);
        }

        boolean covers(StoredPart<R> inner) {
            return inner.liesIn(part.partition(), part.minBlock(), part.maxBlock())
                    && level >= inner.level
                    && mutation() >= inner.mutation();
        }
    }

    /** How the table's engine treats rows. */
    record Engine<R>(UnaryOperator<List<R>> merge, ToLongFunction<R> hash) {}

    /** What a mutation does. */
    interface Rewrite<R> {
        List<R> rows(String replica, StoredPart<R> part);

        /** Makes a rewritten part visible. */
        default void commit(Runnable publish) {
            publish.run();
        }
    }

    /** It reaches the parts of one partition that have lower numbers than its version. */
    final class Mutation {
        final String name;
        final Set<String> reachedPlaces = new HashSet<>();
        private final String partition;
        final long version;
        private final Rewrite<R> rewrite;
        private boolean done;

        private Mutation(String name, String partition, Rewrite<R> rewrite) {
            this.name = name;
            this.partition = partition;
            this.version = nextBlock(partition);
            this.rewrite = rewrite;
        }

        private boolean isDue(StoredPart<R> own) {
            return own.part.dataVersion() < version && own.part.partition().equals(partition);
        }

        long partsToDo() {
            return replicas.values().stream()
                    .flatMap(replica -> replica.parts.stream())
                    .filter(this::isDue)
                    .count();
        }

        /** On every replica. */
        boolean isDone() {
            done = done || (partsToDo() == 0 && !hasUncommitted(partition, 0, version));
            return done;
        }
    }

    /** Adds parts to a partition, after dropping a range of its blocks. */
    private record LogEntry<R>(
            String partition, long dropFrom, long dropTo, List<StoredPart<R>> added, boolean isRepair) {}

    private record Block(String partition, long number) {}

    private final class Writing {
        final Mutation mutation;
        final String replica;
        final StoredPart<R> source;
        final List<R> rows;

        Writing(Mutation mutation, String replica, StoredPart<R> source) {
            this.mutation = mutation;
            this.replica = replica;
            this.source = source;
            this.rows = mutation.rewrite.rows(replica, source);
        }
    }

    private final class Replica {
        final List<StoredPart<R>> parts = new ArrayList<>();
        final List<LogEntry<R>> drops = new ArrayList<>();
        final List<LogEntry<R>> queue = new ArrayList<>();

        void apply(LogEntry<R> entry) {
            if (entry.dropTo > 0) {
                drops.add(entry);
                parts.removeIf(own -> own.liesIn(entry.partition, entry.dropFrom, entry.dropTo));
            }
            for (StoredPart<R> added : entry.added) {
                if (needs(added)) {
                    parts.removeIf(added::covers);
                    int at = 0;
                    while (at < parts.size() && comesBefore(parts.get(at).part, added.part)) {
                        at++;
                    }
                    parts.add(at, added);
                }
            }
        }

        boolean needs(StoredPart<R> part) {
            for (LogEntry<R> drop : drops) {
                if (part.liesIn(drop.partition, drop.dropFrom, drop.dropTo)) {
                    return false;
                }
            }
            for (StoredPart<R> own : parts) {
                if (own.covers(part)) {
                    return false;
                }
            }
            return true;
        }

        boolean wouldChange(LogEntry<R> entry) {
            return entry.added.stream().anyMatch(this::needs)
                    || parts.stream().anyMatch(own -> own.liesIn(entry.partition, entry.dropFrom, entry.dropTo));
        }
    }

    /** Counts the changes to the rows that all replicas will have. */
    long changes;

    private final Engine<R> engine;
    private final Supplier<Instant> clock;
    private final Map<String, Replica> replicas = new LinkedHashMap<>();
    private final Map<String, Long> lastBlock = new HashMap<>();
    private final List<Block> uncommitted = new ArrayList<>();
    private final List<Mutation> mutations = new ArrayList<>();
    private Writing writing;

    MemoryTable(List<String> replicaNames, Engine<R> engine, Supplier<Instant> clock) {
        this.engine = engine;
        this.clock = clock;
        replicaNames.forEach(name -> replicas.put(name, new Replica()));
        replicas.put(EVENTUALLY, new Replica());
    }

    /** By partition and block. A part that a mutation has emptied is among them. */
    List<StoredPart<R>> parts(String replica) {
        Replica own = replicas.get(replica);
        return own == null ? List.of() : own.parts;
    }

    List<R> rows(String replica, Predicate<R> wanted) {
        List<R> rows = new ArrayList<>();
        for (StoredPart<R> own : parts(replica)) {
            for (R row : own.rows) {
                if (wanted.test(row)) {
                    rows.add(row);
                }
            }
        }
        return rows;
    }

    /** An insert takes its block number before it commits, so a lower block can commit after a higher one. */
    long allocate(String partition) {
        long block = nextBlock(partition);
        uncommitted.add(new Block(partition, block));
        return block;
    }

    void abandon(String partition, long block) {
        uncommitted.remove(new Block(partition, block));
    }

    /** An insert whose number a replacement has dropped takes a new one. */
    void commit(String replica, String partition, long block, List<R> rows) {
        long number = uncommitted.remove(new Block(partition, block)) ? block : nextBlock(partition);
        publish(
                replica,
                new LogEntry<>(partition, 0, 0, List.of(part(partition, number, number, 0, number, rows)), false));
    }

    void insert(String replica, String partition, List<R> rows) {
        commit(replica, partition, allocate(partition), rows);
    }

    void attach(String replica, String partition, List<StoredPart<R>> source) {
        publish(replica, new LogEntry<>(partition, 0, 0, renumbered(partition, source), true));
    }

    /** Drops every block so far, also those that this replica has not fetched, and adds the parts under new numbers. */
    void replace(String replica, String partition, List<StoredPart<R>> source) {
        uncommitted.removeIf(block -> block.partition.equals(partition));
        publish(replica, new LogEntry<>(partition, 0, nextBlock(partition), renumbered(partition, source), true));
    }

    void drop(String replica, Part part) {
        publish(replica, new LogEntry<>(part.partition(), part.minBlock(), part.maxBlock(), List.of(), false));
    }

    /** As a single server does when it loads the table again: it counts on from the highest stored number. */
    void reload() {
        lastBlock.put(
                "",
                parts(EVENTUALLY).stream()
                        .mapToLong(own -> Math.max(own.part.maxBlock(), own.part.dataVersion()))
                        .max()
                        .orElse(0));
        replicas.values().forEach(own -> own.drops.clear());
    }

    void mutate(String name, String partition, Rewrite<R> rewrite) {
        mutations.add(new Mutation(name, partition, rewrite));
    }

    List<Mutation> mutations() {
        return mutations;
    }

    /** A part that is being written for one of them may still be committed. */
    void kill(Predicate<String> named) {
        mutations.removeIf(mutation -> named.test(mutation.name) && !mutation.isDone());
    }

    boolean isWriting(Predicate<String> named) {
        return writing != null && named.test(writing.mutation.name);
    }

    boolean isWritingForAKilledMutation() {
        return writing != null && !mutations.contains(writing.mutation);
    }

    /** Lets a replica begin to rewrite one of the parts that are due, which {@code pick} chooses by their number. */
    boolean beginPart(String replica, IntUnaryOperator pick) {
        if (writing != null || mutations.isEmpty()) {
            return false;
        }
        List<StoredPart<R>> due = new ArrayList<>();
        for (StoredPart<R> own : parts(EVENTUALLY)) {
            if (nextMutation(own) != null && parts(replica).contains(own)) {
                due.add(own);
            }
        }
        if (!due.isEmpty()) {
            StoredPart<R> source = due.get(pick.applyAsInt(due.size()));
            writing = new Writing(nextMutation(source), replica, source);
        }
        return writing != null;
    }

    /** Commits the part that is being rewritten, unless its replica or its source is gone. */
    boolean commitPart(Set<String> down) {
        Writing done = writing;
        writing = null;
        if (done != null && !down.contains(done.replica) && parts(EVENTUALLY).contains(done.source)) {
            Part old = done.source.part;
            StoredPart<R> rewritten = part(
                    old.partition(),
                    old.minBlock(),
                    old.maxBlock(),
                    done.source.level,
                    done.mutation.version,
                    done.rows);
            done.mutation.reachedPlaces.add(done.source.place);
            done.mutation.rewrite.commit(() -> publish(
                    done.replica,
                    new LogEntry<>(old.partition(), 0, 0, List.of(rewritten), !done.rows.equals(done.source.rows))));
        }
        return done != null;
    }

    private Mutation nextMutation(StoredPart<R> part) {
        for (Mutation mutation : mutations) {
            if (!mutation.done && mutation.isDue(part)) {
                return mutation;
            }
        }
        return null;
    }

    void mergeAll(String replica) {
        for (int place = parts(EVENTUALLY).size(); place >= 0; place--) {
            merge(replica, place);
        }
    }

    /** Merges the part at this place with the next, if a server would: both wait for the same mutations, and no block between them is uncommitted. */
    void merge(String replica, int place) {
        List<StoredPart<R>> parts = parts(EVENTUALLY);
        if (place + 1 >= parts.size()) {
            return;
        }
        StoredPart<R> first = parts.get(place);
        StoredPart<R> second = parts.get(place + 1);
        String partition = first.part.partition();
        if (!partition.equals(second.part.partition())
                || !Objects.equals(nextMutation(first), nextMutation(second))
                || (writing != null && (writing.source.equals(first) || writing.source.equals(second)))
                || hasUncommitted(partition, first.part.maxBlock(), second.part.minBlock())) {
            return;
        }
        List<R> rows = new ArrayList<>(first.rows);
        rows.addAll(second.rows);
        long mutation = Math.max(first.mutation(), second.mutation());
        StoredPart<R> merged = part(
                partition,
                first.part.minBlock(),
                second.part.maxBlock(),
                Math.max(first.level, second.level) + 1,
                mutation > 0 ? mutation : first.part.minBlock(),
                engine.merge.apply(rows));
        publish(replica, new LogEntry<>(partition, 0, 0, List.of(merged), false));
    }

    int queued(String replica) {
        Replica own = replicas.get(replica);
        return own == null ? 0 : own.queue.size();
    }

    void fetch(String replica, int place) {
        Replica own = replicas.get(replica);
        LogEntry<R> entry = own.queue.remove(place);
        own.apply(new LogEntry<>(
                entry.partition,
                entry.dropFrom,
                entry.dropTo,
                entry.added.stream().filter(this::canBeFetched).toList(),
                entry.isRepair));
    }

    /** Not once every replica that had the part has dropped it. */
    private boolean canBeFetched(StoredPart<R> part) {
        return replicas.values().stream()
                .flatMap(replica -> replica.parts.stream())
                .anyMatch(own -> own.covers(part));
    }

    /** Whether the replica still waits for a part of this partition that a repair has changed, added or replaced. */
    boolean lacksARepair(String replica, String partition) {
        Replica own = replicas.get(replica);
        for (LogEntry<R> entry : own.queue) {
            if (entry.isRepair && entry.partition.equals(partition) && own.wouldChange(entry)) {
                return true;
            }
        }
        return false;
    }

    private boolean hasUncommitted(String partition, long above, long below) {
        return uncommitted.stream()
                .anyMatch(block -> block.number > above && block.number < below && block.partition.equals(partition));
    }

    /** Replicas count the blocks of each partition, and a single server those of the whole table. */
    private long nextBlock(String partition) {
        return lastBlock.merge(replicas.size() > 2 ? partition : "", 1L, Long::sum);
    }

    private List<StoredPart<R>> renumbered(String partition, List<StoredPart<R>> source) {
        List<StoredPart<R>> parts = new ArrayList<>();
        for (StoredPart<R> own : source) {
            long block = nextBlock(partition);
            parts.add(part(partition, block, block, 0, block, own.rows));
        }
        return parts;
    }

    private void publish(String origin, LogEntry<R> entry) {
        changes++;
        replicas.forEach((name, own) -> {
            if (name.equals(origin) || name.equals(EVENTUALLY)) {
                own.apply(entry);
            } else {
                own.queue.add(entry);
            }
        });
    }

    private static boolean comesBefore(Part one, Part other) {
        return one.partition().equals(other.partition())
                ? one.minBlock() < other.minBlock()
                : one.partition().compareTo(other.partition()) < 0;
    }

    private StoredPart<R> part(String partition, long min, long max, int level, long version, List<R> rows) {
        String place = partition + "_" + min + "_" + max + "_" + level;
        long hash = 0;
        for (R row : rows) {
            hash += engine.hash.applyAsLong(row);
        }
        return new StoredPart<>(
                new Part(
                        version == min ? place : place + "_" + version,
                        partition,
                        min,
                        max,
                        version,
                        rows.size(),
                        Long.toHexString(hash),
                        clock.get(),
                        Instant.EPOCH),
                level,
                place,
                rows);
    }
}
