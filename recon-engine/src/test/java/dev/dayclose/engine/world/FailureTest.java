package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.ScanStoppedException;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.state.DayMark;
import java.time.Duration;
import java.time.LocalDate;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Scans that are stopped, servers that stop answering, and time that runs out. */
class FailureTest extends ScriptedTest {
    private static void tooSlow() {
        throw new ScanStoppedException("too slow");
    }

    @BeforeEach
    void loadADriftedDay() {
        load(daily());
        replay(DAY);
    }

    @ParameterizedTest
    @CsvSource({"DAILY, UPDATE, 2026-03-31", "MONTHLY, REPLACE_PARTITION, 2026-03-29"})
    void aSlowDayFailsOnceAndGoesLastNextTime(Schema.Partitions report, RepairMethod method, LocalDate day) {
        load(Schema.Partitions.DAILY, report);
        replay(DAY);
        String slow = "stage " + day;

        TableResult first = run(Options.allDays().method(method), script().at(slow, FailureTest::tooSlow));

        assertThat(first.results())
                .extracting(DayResult::outcome)
                .containsExactlyInAnyOrder(Outcome.CLEAN, Outcome.REBUILT, Outcome.FAILED);
        assertThat(calls)
                .filteredOn(call -> call.startsWith("stage"))
                .startsWith(slow)
                .containsOnlyOnce(slow);

        run(Options.allDays().method(method).with(RunOptions.Flag.FULL));

        assertThat(calls).filteredOn(call -> call.startsWith("stage")).endsWith(slow);
        assertThat(quietly().ports.stored().marks().find(DayMark.Kind.SLOW, World.REPORT, day))
                .isEmpty();
    }

    @Test
    void aDayWhoseChecksumIsTooSlowGoesLastToo() {
        load(Schema.Partitions.YEARLY, Schema.Partitions.DAILY);
        replay(DAY);

        assertThat(outcomes(run(Options.allDays(), script().at("checksums", FailureTest::tooSlow))))
                .isEqualTo("clean rebuilt failed");

        run(Options.allDays().with(RunOptions.Flag.FULL));
        assertThat(calls).filteredOn(call -> call.startsWith("stage")).endsWith("stage " + LAST_DAY);
    }

    @Test
    void aTableWhoseDaysCannotBeListedFailsWithoutEndingTheRun() {
        load(Schema.Partitions.YEARLY, Schema.Partitions.DAILY);

        TableResult result = run(Options.allDays(), script().at("days", FailureTest::tooSlow));

        assertThat(result.problems()).singleElement().asString().contains("could not be listed", "too slow");
        assertThat(result.exitCode()).isEqualTo(3);
    }

    /** Runs the day on a server that leaves some calls unanswered. The test is told whether the mutation has started. */
    private DayResult runWithoutAnswers(BiFunction<String, Boolean, Boolean> unanswered) {
        AtomicBoolean started = new AtomicBoolean();
        Network network = call -> {
            world.replicate();
            if (unanswered.apply(call, started.get())) {
                throw Connection.noAnswer();
            }
            started.compareAndSet(false, call.equals("start SET"));
        };
        return day(new Command(world, network).run(Options.day(DAY).attempts(2)));
    }

    @Test
    void theWarningOfAnUnverifiedRepairSurvivesALastTryThatThrows() {
        AtomicInteger tries = new AtomicInteger();

        // The first two tries fail before the change, and the last one after it.
        DayResult result = runWithoutAnswers((call, started) ->
                (call.equals("keepAlive") && tries.incrementAndGet() < 3) || (started && call.equals("parts")));

        assertThat(result.outcome()).isEqualTo(Outcome.FAILED);
        assertThat(result.reason()).contains("No answer.", "A repair is not verified yet");
    }

    @Test
    void aLastTryThatCannotReadTheRepairsWarnsThatThereMayBeOne() {
        DayResult result = runWithoutAnswers((call, started) -> started && call.matches("parts|keepAlive"));

        assertThat(result.reason()).contains("No answer.", "may have left a repair that is not verified");
    }

    @Test
    void aStoppedScanIsNotSentAgainByALaterTry() {
        AtomicInteger scans = new AtomicInteger();
        AtomicInteger outages = new AtomicInteger();

        DayResult result = runWithoutAnswers((call, started) -> {
            if (call.startsWith("stage")) {
                scans.incrementAndGet();
                world.pass(Duration.ofHours(1));
                throw new ScanStoppedException("The scan was killed.");
            }
            return call.equals("requireSameDefinition") && outages.incrementAndGet() <= 2;
        });

        assertThat(outages).hasValueGreaterThan(2);
        assertThat(scans).hasValue(1);
        assertThat(result.reason()).contains("was killed");
    }

    @Test
    void aReplicaThatIsDownHoldsEveryDay() {
        world.crash("r2");

        TableResult result = run();

        assertThat(outcomes(result)).isEqualTo("held held held");
        assertThat(day(result).reason()).contains("Replica r2");
        assertThat(world.reported(DAY)).isEqualTo(8);
    }

    @Test
    void whenTheTimeIsUpOnlyAnInterruptedRepairIsStillFinished() {
        dies(script().at("start SET", KILL), command -> command.run(Options.day(DAY)));
        Command late = quietly();
        late.deadline = world.now;

        TableResult result = late.run(Options.allDays());

        assertThat(outcomes(result)).isEqualTo("deferred rebuilt deferred");
        assertThat(result.exitCode()).isEqualTo(1);
    }
}
