package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The real engine under seeded schedules of faults. {@code -Ddayclose.schedules=N} plays N of them, from
 * {@code -Ddayclose.firstSchedule}; with N = 1 it prints every step.
 */
class SimulationTest {
    private static final long USUAL = 1000;

    @Test
    void noRowIsLostNoVerdictIsFalseAndAQuietRunMakesEverythingRight() {
        long first = Long.getLong("dayclose.firstSchedule", 1);
        long count = Long.getLong("dayclose.schedules", USUAL);
        Map<Fault, Integer> faults = new EnumMap<>(Fault.class);
        Map<Outcome, Integer> outcomes = new EnumMap<>(Outcome.class);
        Map<RepairMethod, Integer> methods = new EnumMap<>(RepairMethod.class);
        Map<Long, String> failures = new TreeMap<>();
        for (long seed = first; seed < first + count; seed++) {
            Schedule schedule = new Schedule(seed);
            schedule.trace = count == 1 ? System.out::println : null;
            try {
                List<String> violations = schedule.play();
                if (!violations.isEmpty()) {
                    failures.put(seed, violations.get(0));
                }
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("Schedule " + seed + " threw " + e, e);
            }
            schedule.happened.forEach(fault -> faults.merge(fault, 1, Integer::sum));
            schedule.outcomes.forEach(outcome -> outcomes.merge(outcome, 1, Integer::sum));
            schedule.methods.forEach(method -> methods.merge(method, 1, Integer::sum));
        }
        System.out.println(count + " schedules, " + failures.size() + " failed. Schedules with each fault: " + faults
                + ", outcome: " + outcomes + ", method: " + methods);

        assertThat(failures).isEmpty();
        if (count >= USUAL) {
            assertThat(faults).containsOnlyKeys(Fault.values());
            assertThat(methods).containsOnlyKeys(RepairMethod.UPDATE, RepairMethod.REPLACE_PARTITION);
            assertThat(outcomes)
                    .containsKeys(
                            Outcome.CLEAN,
                            Outcome.UNCHANGED,
                            Outcome.REBUILT,
                            Outcome.HELD,
                            Outcome.FROZEN,
                            Outcome.PENDING);
        }
    }

    @Test
    void aSeedAlwaysGivesTheSameHistory() {
        for (long seed = 1; seed <= 15; seed++) {
            assertThat(history(seed)).as("seed %d", seed).hasSizeGreaterThan(10).isEqualTo(history(seed));
        }
    }

    private static List<String> history(long seed) {
        List<String> steps = new ArrayList<>();
        Schedule schedule = new Schedule(seed);
        schedule.trace = steps::add;
        schedule.play();
        return steps;
    }

    @ParameterizedTest
    @EnumSource(Protection.class)
    void itCatchesAProtectionThatIsTakenOut(Protection protection) {
        for (long seed = 1; seed <= 1500; seed++) {
            List<String> violations = new Schedule(seed, protection, protection).play();
            if (!violations.isEmpty()) {
                System.out.println("Without " + protection + ", schedule " + seed + ": " + violations.get(0));
                assertThat(new Schedule(seed, protection, null).play())
                        .as("the same schedule with it")
                        .isEmpty();
                return;
            }
        }
        fail("No schedule broke a promise without " + protection);
    }
}
