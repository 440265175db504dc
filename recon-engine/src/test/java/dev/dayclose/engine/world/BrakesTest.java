package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.TableResult;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The limits that hold a repair whatever its origin, and the days that are not closed. */
class BrakesTest extends ScriptedTest {
    @BeforeEach
    void loadADriftedDay() {
        load(daily());
        replay(DAY);
    }

    private void withoutWriteWatermarks() {
        world.state.watermarks.put(World.DETAIL, MemoryState.NO_WATERMARKS);
    }

    @Test
    void aTotalMayFallOnlyByMaxChange() {
        assertHeld(
                day(run(Options.day(DAY).maxChange("0.2"))),
                Cause.Kind.COPIES,
                "Column rows would fall from 8 to 6",
                "--max-change 25%");
        assertRebuilt(day(run(Options.day(DAY).maxChange("0.4"))), Cause.Kind.COPIES);
    }

    @Test
    void aTotalMayRiseByAnyShare() {
        world.insertPastTheView("r0", World.rows(LAST_DAY, 100, 20, 1));

        assertThat(outcomes(run(Options.day(LAST_DAY).maxChange("0")))).isEqualTo("rebuilt");
    }

    @Test
    void anOldDayIsRepairedOnlyIfItIsNamed() {
        assertHeld(
                day(run(Options.allDays().rebuildWithin(Duration.ZERO))),
                Cause.Kind.COPIES,
                "--rebuild-within",
                "--day " + DAY);
        assertThat(calls).doesNotContain("stage " + DAY);
        assertRebuilt(day(run(Options.day(DAY).rebuildWithin(Duration.ZERO))), Cause.Kind.COPIES);
    }

    @Test
    void anInterruptedRepairIsFinishedWhateverItsAgeAndSize() {
        dies(script().at("start SET", KILL), command -> command.run(Options.day(DAY)));

        assertRebuilt(day(run(Options.allDays().rebuildWithin(Duration.ZERO).maxChange("0"))), Cause.Kind.COPIES);
    }

    @Test
    void aDryRunWritesNothingAndSaysWhatARunWouldHold() {
        deleteFromDetail(LAST_DAY, 4);

        TableResult result = run(Options.allDays().with(RunOptions.Flag.DRY_RUN));

        assertThat(outcomes(result)).isEqualTo("clean drifted drifted");
        assertThat(day(result).reason()).isNull();
        assertThat(result.results().get(2).reason()).contains("A run would hold it", "--accept-deletes");
        assertThat(calls)
                .doesNotContain("mark", "store", "intend", "history", "end", "keepAlive", "createStaging", "cancel");
    }

    @Test
    void withoutWriteWatermarksNoDayIsClosed() {
        withoutWriteWatermarks();

        TableResult result = run();

        assertThat(outcomes(result)).isEqualTo("open open open");
        assertThat(result.problems()).singleElement().asString().contains("No write watermark", "--close-after");
        assertThat(result.exitCode()).isEqualTo(1);
    }

    @Test
    void aDryRunWithoutWriteWatermarksComparesTheDaysThatHaveEnded() {
        withoutWriteWatermarks();
        lateRow(World.TODAY, 0);

        TableResult result = run(Options.allDays().with(RunOptions.Flag.DRY_RUN));

        assertThat(outcomes(result)).isEqualTo("clean drifted clean open");
        assertThat(result.state().closingUnknown()).isTrue();
        assertThat(result.problems()).isEmpty();
        assertThat(world.reported(DAY)).isEqualTo(8);
    }

    @Test
    void closeAfterClosesADayThatLongAfterItsEndOnceItHasSettled() {
        withoutWriteWatermarks();
        Options options = Options.allDays().closeAfter(Duration.ofHours(6)).settle(Duration.ofMinutes(10));

        TableResult early = run(options);

        assertThat(outcomes(early)).isEqualTo("clean open open");
        assertThat(day(early).reason()).contains("--settle");
        assertThat(early.results().get(2).reason()).contains("It closes at 2026-04-01T06:00:00Z (--close-after)");
        assertThat(early.exitCode()).isZero();

        world.pass(Duration.ofHours(4));
        assertThat(outcomes(run(options))).isEqualTo("unchanged rebuilt clean");
    }

    @Test
    void closeAfterNeverOverrulesAPipelineThatIsBehind() {
        world.state.watermarks.put(World.DETAIL, MemoryState.runningIn(DAY));

        TableResult result = run(Options.allDays().closeAfter(Duration.ZERO));

        assertThat(outcomes(result)).isEqualTo("clean open open");
        assertThat(day(result).reason()).contains("Pipeline loader has not passed");
    }

    @Test
    void aDayThatStaysOpenForLongerThanMaxOpenFailsTheRun() {
        world.state.watermarks.put(World.DETAIL, MemoryState.runningIn(LAST_DAY));
        assertThat(run().exitCode()).isZero();

        world.pass(Duration.ofDays(9));

        assertThat(run().exitCode()).isEqualTo(1);
    }

    @Test
    void aDayThatReopensDuringItsComparisonIsNotRepaired() {
        world.pass(Duration.ofHours(1));

        TableResult result =
                run(Options.day(DAY).settle(Duration.ofMinutes(10)), script().at("stage", () -> lateRow(DAY, 100)));

        assertThat(outcomes(result)).isEqualTo("open");
        assertThat(world.reported(DAY)).isEqualTo(9);
    }
}
