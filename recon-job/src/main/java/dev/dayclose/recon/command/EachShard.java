package dev.dayclose.recon.command;

import dev.dayclose.core.commit.IncidentStore;
import dev.dayclose.engine.decide.ShardResults;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Refusal;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.repair.Freeze;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.run.Status;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the commands other than {@code run} on every shard of a table. */
public final class EachShard {
    private EachShard() {}

    /** Each shard that can be reached, and then, if there are several, all of them together. */
    static List<Target> andAllTogether(Target table) {
        return Stream.concat(
                        table.shards().stream(),
                        Stream.of(table.overAllShards())
                                .filter(any -> table.cluster().isSharded()))
                .toList();
    }

    /** Hands the action each shard that can be reached, in the order of their numbers. */
    private static <T> T with(Wiring table, Function<List<Wiring>, T> action) {
        List<Wiring> shards = table.target().shards().stream()
                .map(shard -> shard.equals(table.target()) ? table : new Wiring(shard))
                .toList();
        try {
            return action.apply(shards);
        } finally {
            shards.stream().filter(shard -> !shard.equals(table)).forEach(Wiring::close);
        }
    }

    private static void forEach(Wiring table, Consumer<Wiring> action) {
        with(table, shards -> {
            shards.forEach(action);
            return shards;
        });
    }

    /** To be called before a command changes anything. The URL may lead to any shard, so each needs the state tables. */
    public static void prepareToWrite(Wiring table) {
        forEach(table, Wiring::prepareToWrite);
    }

    /** The days are marked on every shard that answers, even if this throws. */
    public static void freeze(Wiring table, List<LocalDate> days, String reason) {
        forEach(table, shard -> shard.freeze().freeze(days, reason));
        outOfReach(table).ifPresent(why -> {
            throw Freeze.unconfirmed(why);
        });
    }

    /** For how many days a mark was lifted. */
    public static long release(Wiring table, Set<DayMark.Kind> kinds, Set<LocalDate> days) {
        long released = with(
                table,
                shards -> shards.stream()
                        .mapToLong(shard -> shard.freeze().release(kinds, days))
                        .max()
                        .orElse(0));
        requireAll(table, Refusal.RELEASED_ELSEWHERE);
        return released;
    }

    /** Undoes the last run that rebuilt the day on any shard. Every shard is checked before the first is changed. */
    public static List<String> undo(Wiring table, LocalDate day) {
        requireAll(table, Refusal.NOTHING_CHANGED);
        List<String> done = with(table, shards -> {
            String lastRun = shards.stream()
                    .flatMap(shard -> shard.undo().lastRebuild(day).stream())
                    .max(Comparator.comparing(RepairRecord.Verification::at))
                    .map(RepairRecord.Verification::run)
                    .orElse("");
            Map<Integer, Supplier<List<String>>> checked = new TreeMap<>();
            shards.forEach(shard -> checked.put(
                    shard.target().shard().shardNumber(),
                    shard.undo()
                            .prepare(
                                    day,
                                    lastRun,
                                    repairs -> repairs.forEach(repair ->
                                            shard.requireGrants(List.of(repair.report()), repair.method())))));
            List<String> lines = new ArrayList<>();
            checked.forEach((shard, undo) -> undo.get()
                    .forEach(line -> lines.add(
                            shards.size() == 1
                                    ? line
                                    : Wording.of(new Reason.OnShard(shard, new Reason.Quoted(line))))));
            return lines;
        });
        if (done.isEmpty()) {
            throw new BlockedException(Refusal.NOTHING_TO_UNDO, table.name(), day);
        }
        return done;
    }

    private static void requireAll(Wiring table, Refusal consequence) {
        outOfReach(table).ifPresent(why -> {
            throw new BlockedException(consequence.with().and(why));
        });
    }

    private static Optional<Reason> outOfReach(Wiring table) {
        return table.target().cluster().missingShards().stream().findFirst();
    }

    /** What {@code status} shows. It only reads. */
    public static TableResult status(Wiring table, Duration settle, @Nullable Duration closeAfter) {
        Map<Target, TableResult> results = new HashMap<>();
        for (Target target : andAllTogether(table.target())) {
            try (Wiring shard = new Wiring(target)) {
                results.put(target, new Status(shard.states(), shard.ports()).read(settle, closeAfter));
            }
        }
        return join(results)
                .withLabels(
                        table.target().model().labels(),
                        IncidentStore.read(table.storedRows().named().common()));
    }

    /** One result for the table, from those of its shards and that of all of them together. */
    static TableResult join(Map<Target, TableResult> results) {
        SortedMap<Integer, TableResult> byShard = new TreeMap<>();
        List<TableResult> together = new ArrayList<>();
        results.forEach((target, result) -> {
            if (target.extent() == Target.Extent.OWN_SHARD) {
                byShard.put(target.shard().shardNumber(), result);
            } else if (!result.results().isEmpty()) {
                together.add(result);
            }
        });
        return ShardResults.join(
                byShard,
                together.stream().findFirst(),
                results.keySet().iterator().next().cluster().outOfReach());
    }
}
