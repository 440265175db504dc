package dev.dayclose.engine.decide;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.DayState;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.TableDays;
import dev.dayclose.engine.result.TableResult;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Joins what each shard has to say about one detail table. */
public final class ShardResults {
    /** A day is verified only if it is on every shard. */
    private static final Comparator<DayResult> WORST_LAST = Comparator.comparing(
                    (DayResult result) -> !result.outcome().isVerified())
            .thenComparing(DayResult::outcome);

    private ShardResults() {}

    /**
     * One result for each report and day, with the summed drift and the worst outcome. One shard alone keeps its results as they are.
     *
     * @param byShard not empty
     * @param overAllShards the results for the reports that are compared over all shards together, if there are any
     * @param outOfReach why each further shard gave no results
     */
    public static TableResult join(
            SortedMap<Integer, TableResult> byShard,
            Optional<TableResult> overAllShards,
            Map<Integer, Reason> outOfReach) {
        Collection<TableResult> all = byShard.values();
        TableResult first = all.iterator().next();
        if (all.size() + outOfReach.size() == 1) {
            return first;
        }
        Map<DayResult, SortedMap<Integer, DayResult>> results = new TreeMap<>(DayResult.ORDER);
        byShard.forEach((shard, table) -> table.results()
                .forEach(result ->
                        results.computeIfAbsent(result, any -> new TreeMap<>()).put(shard, result)));
        results.forEach((result, shards) -> outOfReach.forEach((shard, why) ->
                OutcomePolicy.onShardOutOfReach(result, why).ifPresent(missing -> shards.put(shard, missing))));
        List<DayState> days = List.copyOf(all.stream()
                .flatMap(table -> table.state().days().stream())
                .collect(toMap(DayState::day, day -> day, (one, other) -> one.closed() ? other : one, TreeMap::new))
                .values());
        Set<String> problems = new LinkedHashSet<>();
        byShard.forEach((shard, table) -> table.problems()
                .forEach(problem -> problems.add(
                        all.stream().allMatch(each -> each.problems().contains(problem))
                                ? problem
                                : Wording.of(new Reason.OnShard(shard, new Reason.Quoted(problem))))));
        outOfReach.forEach((shard, why) -> problems.add(Wording.of(new Reason.OnShard(shard, why))));
        overAllShards.ifPresent(table -> problems.addAll(table.problems()));
        List<Instant> successes = Stream.concat(all.stream(), overAllShards.stream())
                .map(table -> Objects.requireNonNullElse(table.lastSuccess(), Instant.MIN))
                .toList();
        TableDays state = first.state();
        return new TableResult(
                new TableDays(
                        state.detail(), state.zone(), state.now(), days, state.pipelines(), state.closingUnknown()),
                Stream.concat(
                                results.values().stream().map(ShardResults::join),
                                overAllShards.stream().flatMap(table -> table.results().stream()))
                        .sorted(DayResult.ORDER)
                        .toList(),
                List.copyOf(problems),
                successes.contains(Instant.MIN) || !outOfReach.isEmpty() ? null : Collections.min(successes),
                first.incidents(),
                first.labels(),
                all.stream().mapToInt(TableResult::failureCode).max().orElse(0));
    }

    private static DayResult join(SortedMap<Integer, DayResult> shards) {
        Map.Entry<Integer, DayResult> worst =
                Collections.max(shards.entrySet(), Map.Entry.comparingByValue(WORST_LAST));
        DayResult result = worst.getValue();
        Collection<DayResult> all = shards.values();
        Reason reason = result.why();
        return new DayResult(
                result.report(),
                result.day(),
                result.outcome(),
                all.stream().map(DayResult::drift).reduce(Drift::plus).orElseThrow(),
                reason == null || all.stream().allMatch(each -> reason.equals(each.why()))
                        ? reason
                        : new Reason.OnShard(worst.getKey(), reason),
                Stream.concat(Stream.of(result), all.stream())
                        .flatMap(each -> Stream.ofNullable(each.cause()))
                        .findFirst()
                        .orElse(null),
                all.stream()
                        .flatMap(each -> each.notCompared().stream())
                        .distinct()
                        .toList(),
                all.stream().mapToInt(DayResult::exitCode).max().orElseThrow(),
                shards);
    }
}
