package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.decide.ShardResults;
import dev.dayclose.engine.port.ShardFacts;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import java.time.Duration;
import java.time.LocalDate;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the policy makes of the other shards' state, and how the shards' results are joined. */
class ShardsTest extends ScriptedTest {
    private static final Reason QUEUED = ServerState.ROWS_QUEUED.with("shop.all_events", "r0");
    private static final Reason DOWN = ServerState.SHARD_DOWN.with(World.DETAIL);

    private static ShardFacts facts(
            Set<LocalDate> emptied,
            Map<LocalDate, Long> copies,
            Set<LocalDate> unsearched,
            Reason queued,
            Reason missing) {
        return new ShardFacts(
                true,
                Map.of(
                        World.DETAIL,
                        new ShardFacts.OfTable(Set.copyOf(World.CLOSED), Map.of(), emptied, copies, unsearched)),
                queued,
                missing);
    }

    @Test
    void aDayWithCopiesOnOtherShardsOrNotSearchedForThemIsHeldEvenIfItIsUnchanged() {
        load(daily());
        run();
        world.shards = facts(Set.of(), Map.of(DAY, 3L), Set.of(LAST_DAY), null, null);

        TableResult result = run();

        assertThat(outcomes(result)).isEqualTo("unchanged held held");
        assertThat(day(result).reason()).contains("3 rows of this day have a copy");
        assertThat(result.results().get(2).reason()).contains("too late to be searched");
    }

    @Test
    void queuedRowsHoldOnlyARepairAndAMissingShardHoldsEveryDay() {
        load(daily());
        replay(DAY);

        world.shards = facts(Set.of(), Map.of(), Set.of(), QUEUED, null);
        assertThat(outcomes(run())).isEqualTo("clean held clean");
        assertThat(night().why()).isEqualTo(QUEUED);

        world.shards = facts(Set.of(), Map.of(), Set.of(), null, DOWN);
        assertThat(outcomes(run())).isEqualTo("held held held");
    }

    @Test
    void aRecentWriteOnAnotherShardKeepsTheDayOpen() {
        load(daily());
        world.shards = new ShardFacts(
                true,
                Map.of(
                        World.DETAIL,
                        new ShardFacts.OfTable(Set.of(), Map.of(DAY, world.now), Set.of(), Map.of(), Set.of())),
                null,
                null);

        assertThat(outcomes(run(Options.allDays().settle(Duration.ofMinutes(10)))))
                .isEqualTo("clean open clean");
    }

    @ParameterizedTest
    @CsvSource({"1, false, REBUILT", "1, true, HELD", "20, false, HELD"})
    void rowsThatMayHaveMovedHereFromAnotherShardAreAddedOnlyIfTheDayIsNamed(
            int rows, boolean emptiedElsewhere, Outcome outcome) {
        load(daily());
        world.insertPastTheView("r0", World.rows(DAY, 100, rows, 1));
        world.shards = facts(emptiedElsewhere ? Set.of(DAY) : Set.of(), Map.of(), Set.of(), null, null);

        assertThat(day(run(Options.allDays().maxChange("0.5"))).outcome()).isEqualTo(outcome);

        run(Options.day(DAY).maxChange("0.5"));
        assertThat(world.isRight(DAY)).isTrue();
    }

    /** Two shards, each with drift of its own. A shard may be down, rows may be queued, or a day may have copies on both. */
    @Test
    void aDayIsVerifiedOnlyIfEveryShardIsRightAndAShardThatIsDownStopsNoOther() {
        Set<Outcome> seen = EnumSet.noneOf(Outcome.class);
        for (long seed = 1; seed <= 30; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Map<Integer, Reason> down = random.nextInt(4) == 0 ? Map.of(1 + random.nextInt(2), DOWN) : Map.of();
            Map<LocalDate, Long> copies =
                    random.nextInt(4) == 0 ? Map.of(World.CLOSED.get(random.nextInt(3)), 1L) : Map.of();
            Reason queued = random.nextInt(4) == 0 ? QUEUED : null;
            Set<LocalDate> wrong = new HashSet<>(copies.keySet());
            SortedMap<Integer, TableResult> results = new TreeMap<>();
            for (int shard = 1; shard <= 2; shard++) {
                if (down.containsKey(shard)) {
                    wrong.addAll(World.CLOSED);
                    continue;
                }
                load(daily());
                world.shards = facts(Set.of(), copies, Set.of(), queued, null);
                List<LocalDate> drifted = World.CLOSED.stream()
                        .filter(day -> random.nextInt(3) == 0)
                        .toList();
                drifted.forEach(this::replay);
                results.put(shard, run());
                for (LocalDate day : drifted) {
                    assertThat(world.isRight(day))
                            .as("seed %d, shard %d, %s", seed, shard, day)
                            .isEqualTo(queued == null && !copies.containsKey(day));
                }
                drifted.stream().filter(day -> !world.isRight(day)).forEach(wrong::add);
            }

            TableResult joined = ShardResults.join(results, Optional.empty(), down);

            assertThat(joined.exitCode()).as("seed %d", seed).isEqualTo(wrong.isEmpty() ? 0 : 1);
            assertThat(joined.results()).hasSize(3);
            for (DayResult day : joined.results()) {
                seen.add(day.outcome());
                assertThat(day.outcome().isVerified())
                        .as("seed %d: %s", seed, day)
                        .isEqualTo(!wrong.contains(day.day()));
                assertThat(day.shards()).containsOnlyKeys(1, 2);
                assertThat(day.drift().keys())
                        .isEqualTo(day.shards().values().stream()
                                .mapToLong(own -> own.drift().keys())
                                .sum());
            }
        }
        assertThat(seen).containsOnly(Outcome.CLEAN, Outcome.REBUILT, Outcome.HELD);
    }
}
