package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.port.StoredState;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.state.DayMark;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each method does to a report, what stops it, and what undo and freeze do. */
class RepairTest extends ScriptedTest {
    @ParameterizedTest
    @CsvSource({
        "DAILY, UPDATE",
        "MONTHLY, UPDATE",
        "YEARLY, UPDATE",
        "NONE, UPDATE",
        "DAILY, REPLACE_PARTITION",
        "MONTHLY, REPLACE_PARTITION"
    })
    void aRepairSetsEveryColumnAddsAndRemovesKeysAndCanBeUndone(Schema.Partitions report, RepairMethod method) {
        Schema schema = new Schema(Schema.Partitions.DAILY, report);
        schema.columns = Columns.UNCOMPARED_STATE;
        schema.detailEngine = Schema.DetailEngine.REPLACING_WITH_DELETE_MARKS;
        load(schema);
        replay(DAY);
        world.insertPastTheView("r0", World.rows(DAY, 103, 1, 1));
        lateRow(DAY, 104);
        world.insert("r0", List.of(new DetailRow(DAY, 104, 2, true)));
        Map<Key, ReportRow> drifted = World.read(world.report, MemoryTable.EVENTUALLY, DAY);

        DayResult result = day(run(Options.allDays().method(method)));

        assertRebuilt(result, Cause.Kind.NEW_VERSIONS);
        assertThat(result.drift().method()).isEqualTo(method);
        assertThat(result.drift().keys()).isEqualTo(4);
        assertThat(night().outcome()).isEqualTo(Outcome.UNCHANGED);

        assertThat(quietly().undo(DAY)).singleElement().asString().contains("Put back shop.rpt");
        assertThat(World.read(world.report, "r2", DAY)).isEqualTo(drifted);
        assertThat(night().outcome()).isEqualTo(Outcome.FROZEN);
    }

    @ParameterizedTest
    @CsvSource({"YEARLY, PENDING, once 2026-04-01 is closed", "NONE, HELD, ever closes"})
    void aPartitionThatIsNotClosedIsNotReplacedAndNotScannedAgainMeanwhile(
            Schema.Partitions report, Outcome outcome, String until) {
        load(Schema.Partitions.DAILY, report);
        replay(DAY);
        lateRow(World.TODAY, 0);
        Options replacing = Options.day(DAY).method(RepairMethod.REPLACE_PARTITION);
        run(replacing);
        lateRow(World.TODAY, 1);

        DayResult result = day(run(replacing));

        assertThat(result.outcome()).isEqualTo(outcome);
        assertThat(result.reason()).contains(until, "--method update");
        assertThat(calls).noneMatch(call -> call.matches("(stage|compare).*"));
        assertThat(world.reported(DAY)).isEqualTo(8);
    }

    @ParameterizedTest
    @CsvSource({"MONTHLY, REPLACE_PARTITION", "YEARLY, UPDATE"})
    void forceReplacesOnlyAClosedPartition(Schema.Partitions report, RepairMethod method) {
        load(Schema.Partitions.DAILY, report);
        lateRow(World.TODAY, 0);

        DayResult result = day(run(Options.day(DAY).with(RunOptions.Flag.FORCE)));

        assertThat(result.outcome()).isEqualTo(Outcome.REBUILT);
        assertThat(result.drift().method()).isEqualTo(method);
    }

    @ParameterizedTest
    @CsvSource({"true, made no progress", "false, Memory limit exceeded"})
    void aMutationThatCannotRunIsKilledAndLeavesTheReportAsItWas(boolean mergesStopped, String why) {
        load(daily());
        replay(DAY);
        world.mergesStopped = mergesStopped;
        world.mutationsFail = !mergesStopped;

        DayResult result = night();

        assertHeld(result, Cause.Kind.COPIES, why, "was killed");
        assertThat(result.reason()).doesNotContain("not verified");
        assertThat(world.report.mutations()).isEmpty();
        assertThat(world.editTables).isEmpty();
        assertThat(world.reported(DAY)).isEqualTo(8);

        world.heal();
        assertRebuilt(night(), Cause.Kind.COPIES);
    }

    @Test
    void aDeadRunsMutationIsKilledBeforeTheNextRunCompares() {
        load(daily());
        replay(DAY);
        world.mergesStopped = true;
        dies(script().at("progress", KILL), command -> command.run(Options.day(DAY)));
        assertThat(world.report.mutations()).hasSize(1);

        TableResult result = run(Options.day(FIRST_DAY), script().at("stage " + DAY, () -> {
            assertThat(world.report.mutations()).isEmpty();
            world.heal();
        }));

        assertRebuilt(day(result), Cause.Kind.COPIES);
    }

    /** A late row comes with every change to the report. A replacement erases it, and an update does not. */
    @ParameterizedTest
    @CsvSource({"UPDATE, start SET, 1", "REPLACE_PARTITION, replace, 3"})
    void aTrickleOfLateRowsIsOutlastedEvenBeyondTheLastAttempt(RepairMethod method, String statement, int repairs) {
        load(daily());
        replay(DAY);
        AtomicLong late = new AtomicLong();
        Network trickling = call -> {
            world.replicate();
            if (call.equals(statement) && late.get() < 2) {
                world.insert("r1", World.rows(DAY, 100 + late.getAndIncrement(), 1, 1));
            }
        };

        assertRebuilt(
                day(new Command(world, trickling)
                        .run(Options.day(DAY).method(method).attempts(1))),
                Cause.Kind.COPIES);
        assertThat(world.state.repairs).hasSize(repairs);
        assertThat(world.reported(DAY)).isEqualTo(6 + late.get());
    }

    @ParameterizedTest
    @CsvSource({
        "UPDATE, stage",
        "UPDATE, prepare",
        "UPDATE, intend",
        "REPLACE_PARTITION, assemble",
        "REPLACE_PARTITION, link",
        "REPLACE_PARTITION, intend"
    })
    void aFreezeThatSaidYesStopsTheRepair(RepairMethod method, String call) {
        load(Schema.Partitions.DAILY, Schema.Partitions.MONTHLY);
        replay(DAY);

        TableResult result = run(
                Options.day(DAY).method(method),
                script().at(call, () -> quietly().freeze(DAY)));

        assertThat(day(result).outcome()).isEqualTo(Outcome.FROZEN);
        assertThat(world.reported(DAY)).isEqualTo(8);
    }

    @Test
    void aFreezeThatComesTooLateSaysSo() {
        load(daily());
        replay(DAY);

        TableResult result = run(
                Options.day(DAY),
                script().at(
                                "start SET",
                                () -> assertThatThrownBy(() -> quietly().freeze(DAY))
                                        .hasMessageContaining("not confirmed")));

        assertThat(day(result).outcome()).isEqualTo(Outcome.REBUILT);
        quietly().freeze(DAY);
        assertThatThrownBy(() -> quietly().undo(DAY)).hasMessageContaining("a freeze forbids that");
        assertThat(world.reported(DAY)).isEqualTo(6);
    }

    @ParameterizedTest
    @CsvSource({"UPDATE, true", "UPDATE, false", "REPLACE_PARTITION, true"})
    void anUndoThatWouldEraseALateRowIsRefused(RepairMethod method, boolean hasCount) {
        Schema schema = new Schema(
                Schema.Partitions.DAILY,
                method == RepairMethod.UPDATE ? Schema.Partitions.NONE : Schema.Partitions.DAILY);
        schema.columns = hasCount ? Columns.SUMS : Columns.NOTHING_COMPARED;
        load(schema);
        replay(DAY);
        run(Options.day(DAY).method(method).with(RunOptions.Flag.FORCE));
        lateRow(DAY, 100);

        assertThatThrownBy(() -> quietly().undo(DAY)).hasMessageContaining("an undo would erase those rows");
        assertThat(world.isRight(DAY)).isTrue();
    }

    @Test
    void theFreezeOfAnUndoDoesNotKeepAHalfDoneChangeFromBeingMended() {
        load(Schema.Partitions.DAILY, Schema.Partitions.NONE);
        replay(DAY);
        run();
        dies(script().at("cancel", KILL), command -> command.undo(DAY));
        assertThat(world.reported(DAY)).isEqualTo(8);

        // As the undo of another report has left it.
        StoredState stored = quietly().ports.stored();
        stored.mark(stored.marks(), List.of(new DayMark(DayMark.Kind.UNDONE, World.DETAIL, DAY, "undone", world.now)));

        assertRebuilt(night(), Cause.Kind.COPIES);
        assertThatThrownBy(() -> quietly().undo(DAY))
                .as("the backup may be of half-changed rows")
                .isInstanceOf(BlockedException.class);
    }

    @ParameterizedTest
    @CsvSource({"DAILY, DAILY", "DAILY, MONTHLY", "YEARLY, MONTHLY", "DAILY, NONE"})
    void anEqualDayThatProvesNothingIsHeldUntilItIsForcedAndAgainAfterAReplayOrAnUndo(
            Schema.Partitions detail, Schema.Partitions report) {
        Schema schema = new Schema(detail, report);
        schema.columns = Columns.NOTHING_COMPARED;
        load(schema);
        Options forced = Options.day(DAY).with(RunOptions.Flag.FORCE);

        assertThat(night().reason()).contains("may still be wrong", "--force");
        assertThat(night().outcome()).isEqualTo(Outcome.HELD);
        assertThat(day(run(forced)).outcome()).isEqualTo(Outcome.REBUILT);
        assertThat(night().outcome()).isEqualTo(Outcome.UNCHANGED);

        replay(DAY);
        lateRow(FIRST_DAY, 70);
        world.mergeAll(World.DETAIL);
        assertThat(night().outcome()).isEqualTo(Outcome.HELD);
        assertThat(day(run(forced)).outcome()).isEqualTo(Outcome.REBUILT);
        assertThat(world.isRight(DAY)).isTrue();

        quietly().undo(DAY);
        quietly().release();
        assertThat(night().outcome()).isEqualTo(Outcome.HELD);
    }

    @Test
    void aReportWithTwoFeedsIsRepairedFromBothOnceBothHaveClosedTheDay() {
        Schema schema = daily();
        schema.feeds = 2;
        load(schema);
        world.insert("r0", World.rows(DAY, DetailRow.SECOND_FEED, 2, 1));
        world.state.watermarks.put(World.SECOND_DETAIL, MemoryState.closedThrough(FIRST_DAY));

        TableResult early = run();

        assertThat(outcomes(early)).isEqualTo("clean open open");
        assertThat(day(early).reason()).contains("It is open in shop.refunds");

        world.state.watermarks.clear();
        TableResult result =
                run(Options.day(DAY), script().at("prepare", () -> lateRow(DAY, DetailRow.SECOND_FEED + 100)));

        assertRebuilt(day(result), Cause.Kind.COPIES);
        assertThat(calls)
                .as("the gate watches the second table")
                .filteredOn("prepare"::equals)
                .hasSize(2);
        assertThat(world.reported(DAY)).isEqualTo(13);

        world.deleteFromDetail(1, DAY, row -> row.id() == DetailRow.SECOND_FEED + 5, false);
        assertHeld(night(), Cause.Kind.DELETION, "shop.refunds");
    }
}
