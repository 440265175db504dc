package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Races that random schedules meet too rarely. Most are placed before each call of a command in turn, so they keep their meaning
 * when the engine changes. The simulation's oracle watches, and a quiet run must then leave everything right.
 */
class RaceTest extends ScriptedTest {
    private Oracle oracle;

    /** {@link #DAY} has a replay, and a state that no comparison sees. */
    private void loadDrifted(Schema.Partitions detail, Schema.Partitions report, LocalDate... furtherDays) {
        Schema schema = new Schema(detail, report);
        schema.columns = Columns.UNCOMPARED_STATE;
        schema.days = Stream.concat(Stream.of(furtherDays), Stream.of(DAY)).toList();
        load(schema);
        replay(DAY);
        oracle = new Oracle(world);
    }

    private void watchedRun(Options options, Network network) {
        long began = oracle.observe();
        Network watched = call -> {
            oracle.observe();
            network.before(call);
        };
        oracle.checkVerdicts(new Command(world, watched).run(options), began);
    }

    private void assertAQuietRunLeavesAllRight(String when) {
        world.heal();
        List.copyOf(world.inserts).forEach(this::finish);
        world.pass(Duration.ofHours(1));
        quietly().release();
        oracle.released();
        assertThat(oracle.checkQuietRun(run())).as(when).isEmpty();
        assertThat(oracle.violations).as(when).isEmpty();
    }

    private void finish(World.Insert insert) {
        while (world.inserts.contains(insert)) {
            insert.advance();
        }
    }

    /** Loads the world anew for each call that the command makes when nothing disturbs it, and plays it with the event before that call. */
    private void beforeEachCall(Runnable load, Consumer<Script> undisturbed, BiConsumer<Script, Integer> disturbed) {
        load.run();
        Script plain = script();
        undisturbed.accept(plain);
        assertThat(plain.calls).contains("intend");
        for (int number = 0; number < plain.calls.size(); number++) {
            load.run();
            disturbed.accept(script(), number);
            assertAQuietRunLeavesAllRight("before call " + number + ", " + plain.calls.get(number));
        }
    }

    private void duringARun(Runnable load, BiConsumer<Script, Integer> cues) {
        beforeEachCall(load, script -> watchedRun(Options.allDays(), script), (script, number) -> {
            cues.accept(script, number);
            watchedRun(Options.allDays(), script);
        });
    }

    @ParameterizedTest
    @EnumSource(
            value = RepairMethod.class,
            names = {"UPDATE", "REPLACE_PARTITION"})
    void aRunThatIsKilledAnywhereIsFinishedByTheNext(RepairMethod method) {
        Options options = Options.allDays().method(method);
        beforeEachCall(
                () -> {
                    loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
                    world.insertPastTheView("r0", World.rows(DAY, 103, 1, 1));
                },
                script -> watchedRun(options, script),
                (script, number) -> dies(script.at(number, KILL), command -> command.run(options)));
    }

    @Test
    void anUndoThatIsKilledAnywhereIsMendedByTheNextRun() {
        beforeEachCall(
                () -> {
                    loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.NONE);
                    run();
                },
                script -> new Command(world, script).undo(DAY),
                (script, number) -> dies(script.at(number, KILL), command -> command.undo(DAY)));
    }

    @Test
    void aReplayThatMergesAwayBeforeItsViewHasWrittenIsNoOtherWriter() {
        duringARun(
                () -> loadDrifted(Schema.Partitions.YEARLY, Schema.Partitions.DAILY),
                (script, number) -> script.at(number, () -> {
                            world.beginInsert("r1", World.rows(DAY, 4, 1, 1)).advance();
                            world.mergeAll(World.DETAIL);
                        })
                        .at("wait", () -> finish(world.inserts.get(0))));
    }

    @Test
    void anInsertThatCommitsUnderALowerNumberIsNoOtherWriter() {
        duringARun(
                () -> loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY),
                (script, number) -> script.at(number, () -> {
                            world.beginInsert("r1", World.rows(DAY, 4, 1, 1));
                            lateRow(DAY, 100);
                        })
                        .at("wait", () -> {
                            finish(world.inserts.get(0));
                            world.mergeAll(World.DETAIL);
                        }));
    }

    @Test
    void aReplayDuringAnotherDaysRepairIsNotRecordedAsVerified() {
        duringARun(
                () -> loadDrifted(Schema.Partitions.YEARLY, Schema.Partitions.NONE, FIRST_DAY),
                (script, number) -> script.at(number, () -> {
                    replay(FIRST_DAY);
                    world.mergeAll(World.DETAIL);
                }));
    }

    @Test
    void aReplayBetweenTwoAttemptsIsNoOtherWriter() {
        duringARun(
                () -> loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY),
                (script, number) -> script.at(number, () -> replay(DAY)).at("prepare", () -> {
                    throw Connection.noAnswer();
                }));
    }

    @Test
    void aRepairByAnOverlappingRunIsNoOtherWriter() {
        duringARun(
                () -> {
                    loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
                    world.insertPastTheView("r0", World.rows(DAY, 100, 5, 1));
                },
                (script, number) -> script.at(number, () -> watchedRun(Options.allDays(), script())));
    }

    @Test
    void aRunThatDiesHalfwayThroughItsUpdateDoesNotMakeAnOverlappingRunSayClean() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);

        watchedRun(
                Options.allDays(),
                script().at(
                                "keepAlive",
                                () -> dies(
                                        script().at("start CLEAR", KILL), command -> command.run(Options.allDays()))));

        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void anUpdateWhoseEditsAnotherRunHasDroppedIsNotTakenAsComplete() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);

        watchedRun(
                Options.allDays(),
                script().at(
                                "start CLEAR",
                                () -> dies(script().at("stage", KILL), command -> command.run(Options.allDays()))));

        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void aRunThatPlansDuringAnothersRepairStoresNothingThatAnUndoMakesFalse() {

        loadDrifted(Schema.Partitions.YEARLY, Schema.Partitions.DAILY);
        Options replacing = Options.allDays().method(RepairMethod.REPLACE_PARTITION);
        run(replacing, script().at("segments", () -> new Command(world, script()).run(replacing)));
        quietly().undo(DAY);

        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void anUndoDoesNotEraseWhatAnotherWriterAddsMeanwhile() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        run();
        Command undoing = new Command(world, script().at("start SET", this::anotherWriterInserts));

        assertThatThrownBy(() -> undoing.undo(DAY)).hasMessageContaining("written meanwhile");
        assertThat(world.reported(DAY)).isEqualTo(9);
    }

    @Test
    void anUndoThatErasesTheReplayOfAMissedRowStaysUnverified() {
        loadDrifted(Schema.Partitions.YEARLY, Schema.Partitions.DAILY);
        run(Options.allDays().method(RepairMethod.REPLACE_PARTITION));
        world.insertPastTheView("r0", World.rows(DAY, 100, 1, 1));
        Command undoing = new Command(
                world,
                script().at("replace", () -> {
                            world.notFetching.add("r0");
                            world.insert("r1", World.rows(DAY, 100, 1, 1));
                        })
                        .at("parts", world::heal));

        assertThatThrownBy(() -> undoing.undo(DAY)).hasMessageContaining("written meanwhile");
        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void anInterruptedRepairThatOnlyAddsIsNotVerifiedWhileAStateIsHalfChanged() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        world.schema.detailEngine = Schema.DetailEngine.PLAIN;
        anotherWriterInserts();
        lateRow(DAY, 102);
        world.insertPastTheView("r0", World.rows(DAY, 107, 2, 1));
        dies(script().at("start CLEAR", KILL), command -> command.run(Options.allDays()));

        assertThat(night().outcome()).isEqualTo(Outcome.HELD);
        oracle.userAcceptsErasing();
        assertThat(night(RunOptions.Flag.ACCEPT_OTHER_WRITERS).outcome()).isEqualTo(Outcome.REBUILT);
        assertThat(world.isRight(DAY)).isTrue();
    }

    @Test
    void aDeleteMarkDoesNotKeepAnInterruptedUpdateFromBeingFinished() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        world.schema.columns = Columns.COMPARED_STATE;
        world.schema.detailEngine = Schema.DetailEngine.REPLACING_WITH_DELETE_MARKS;
        dies(script().at("start CLEAR", KILL), command -> command.run(Options.allDays()));
        world.insert("r0", List.of(new DetailRow(DAY, 5, 2, true)));
        world.mergeAll(World.DETAIL);

        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void anOlderStatementThatArrivesAfterANewerRepairWasRecordedChangesNothing() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        List<Supplier<WriteResult>> delayed = new ArrayList<>();
        Script script = script().at("cancel", () -> lateRow(DAY, 100))
                .at("start SET", () -> delayed.get(0).get().requireApplied());
        Network delaying = new Network() {
            @Override
            public void before(String call) {
                script.before(call);
            }

            @Override
            public boolean delays(Supplier<WriteResult> statement) {
                return delayed.isEmpty() && delayed.add(statement);
            }
        };

        assertRebuilt(day(new Command(world, delaying).run(Options.allDays())), Cause.Kind.COPIES);
        assertThat(script.isPlayed()).isTrue();
        assertAQuietRunLeavesAllRight("");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anUndoSparesAFrozenDayThatWasCarriedOverAndReplayedMeanwhile(boolean twoReplacements) {
        loadDrifted(Schema.Partitions.YEARLY, Schema.Partitions.MONTHLY, FIRST_DAY);
        Script script = script().after("replace", () -> {
            replay(FIRST_DAY);
            if (twoReplacements) {
                replay(DAY);
            }
        });
        quietly().freeze(FIRST_DAY);
        oracle.frozen(FIRST_DAY);
        run(Options.day(DAY).method(RepairMethod.REPLACE_PARTITION), script);
        assertThat(world.state.repairs).hasSize(twoReplacements ? 2 : 1);

        assertThatThrownBy(() -> quietly().undo(DAY)).hasMessageContaining("Nothing was changed");
        assertAQuietRunLeavesAllRight("");
    }

    @ParameterizedTest
    @ValueSource(strings = {"start SET", "cancel"})
    void anUndoDoesNotEraseAMissedRowThatAReplayBroughtDuringTheRepair(String call) {
        Schema schema = new Schema(Schema.Partitions.YEARLY, Schema.Partitions.DAILY);
        schema.columns = Columns.SUMS;
        schema.days = List.of(DAY);
        load(schema);
        oracle = new Oracle(world);
        world.insertPastTheView("r0", World.rows(DAY, 100, 1, 1));
        run(Options.allDays(), script().at(call, () -> {
            world.insert("r0", World.rows(DAY, 100, 1, 1));
            world.mergeAll(World.REPORT);
        }));

        assertThatThrownBy(() -> quietly().undo(DAY)).hasMessageContaining("has been written since");
        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void anUndoDoesNotBringBackRowsThatAnOverlappingRunHadHalfChanged() {
        loadDrifted(Schema.Partitions.YEARLY, Schema.Partitions.MONTHLY, FIRST_DAY);
        replay(FIRST_DAY);
        Options replacing = Options.allDays().method(RepairMethod.REPLACE_PARTITION);
        run(Options.day(DAY), script().at("start CLEAR", () -> {
            new Command(world, script()).run(replacing);
            throw Connection.noAnswer();
        }));

        assertThatThrownBy(() -> quietly().undo(FIRST_DAY)).hasMessageContaining("at the same time");
        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void aRunThatPlansWhileAnotherComparesDoesNotTakeAnOrdinaryPartForAnotherWriters() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        world.beginInsert("r0", World.rows(DAY, 4, 1, 1)).advance();

        run(Options.allDays(), script().at("segments", () -> {
            finish(world.inserts.get(0));
            dies(script().at("prepare", KILL), command -> command.run(Options.allDays()));
        }));

        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void aMergeAtAnyMomentDoesNotHideAnotherWriter() {
        Runnable load = () -> {
            loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.MONTHLY);
            world.logs = true;
            anotherWriterInserts();
            world.pass(Duration.ofHours(1));
        };
        load.run();
        run();
        for (int number = calls.size() - 1; number >= 0; number--) {
            load.run();
            DayResult result = day(run(Options.allDays(), script().at(number, () -> world.mergeAll(World.REPORT))));
            assertHeld(result, Cause.Kind.OTHER_WRITER, "analyst");
        }
    }

    @Test
    void anUndoSparesWhatAnotherWriterAddedToACarriedDayBeforeTheReplacementWasVerified() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.MONTHLY, FIRST_DAY);
        run(
                Options.day(DAY).method(RepairMethod.REPLACE_PARTITION),
                script().after("replace", () -> world.insertIntoReport("r0", World.rows(FIRST_DAY, 900, 1, 1))));

        assertThatThrownBy(() -> quietly().undo(DAY)).hasMessageContaining("has been written since");
        assertThat(world.reported(FIRST_DAY)).isEqualTo(7);
    }

    @Test
    void aRunThatSeesAnothersUpdateHalfwayRecordsNoUnexplainedValues() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        world.schema.columns = Columns.COMPARED_STATE;
        world.mergeAll(World.DETAIL);

        run(
                Options.allDays().attempts(1),
                script().at(
                                "keepAlive",
                                () -> dies(
                                        script().at("start CLEAR", KILL), command -> command.run(Options.allDays()))));

        assertThat(world.state.segments.values())
                .noneMatch(last -> last.origin() != null && last.origin().forbidsRepair());
        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void anUpdateThatMissedItsRowStaysUnverifiedWhileAnEarlierOnesStateIsHalfChanged() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        world.schema.columns = Columns.COMPARED_STATE;
        dies(script().at("start CLEAR", KILL), command -> command.run(Options.allDays()));
        world.replicatedTables().forEach(table -> table.mergeAll("r0"));

        run(
                Options.allDays(),
                script().at("start SET", () -> {
                            world.insert("r0", World.rows(DAY, 100, 2, 1));
                            world.mergeAll(World.REPORT);
                        })
                        .at(
                                "stage",
                                () -> assertThatThrownBy(() -> quietly().freeze(DAY))
                                        .hasMessageContaining("not confirmed")));

        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void anUndoWhileARunPlansIsNoOtherWriter() {
        loadDrifted(Schema.Partitions.YEARLY, Schema.Partitions.MONTHLY, FIRST_DAY);
        Options replacing = Options.allDays().method(RepairMethod.REPLACE_PARTITION);
        replay(FIRST_DAY);
        run(Options.day(DAY).method(RepairMethod.REPLACE_PARTITION));
        lateRow(World.TODAY, 0);

        run(replacing, script().at("repairs", () -> quietly().undo(DAY)));

        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void aDayThatExpiredWithAHalfChangedStateIsRewrittenWholeWhenItsLossIsAccepted() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        dies(script().at("start CLEAR", KILL), command -> command.run(Options.allDays()));
        world.deleteFromDetail(0, DAY, row -> row.id() == 2, true);
        world.replicate();
        assertThat(night().reason()).contains("has expired");

        assertRebuilt(day(run(Options.day(DAY).with(RunOptions.Flag.ACCEPT_DELETES))), Cause.Kind.DELETION);
    }

    @Test
    void anUpdateThatMissesItsRowsUnnoticedIsNoOtherWriter() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        world.mergeAll(World.REPORT);
        // The mutation finds no edits, and so passes over every part without changing it.
        Script emptyingTheEdits = script().at(
                        "start SET",
                        () -> world.editTables.replaceAll((name, edits) ->
                                new MemoryTable<>(world.replicas, World.AGGREGATING, () -> world.now)));

        assertRebuilt(day(run(Options.allDays(), emptyingTheEdits)), Cause.Kind.COPIES);
    }

    @Test
    void anUndoSparesALateRowThatCameBetweenTheLastListingAndItsChecksum() {
        loadDrifted(Schema.Partitions.YEARLY, Schema.Partitions.DAILY);
        run(
                Options.allDays(),
                script().at("cancel", () -> world.mergeAll(World.DETAIL))
                        .at("checksums detail", () -> lateRow(DAY, 100)));

        assertThatThrownBy(() -> quietly().undo(DAY)).hasMessageContaining("has been written since");
        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void aHalfChangedKeyThatTheNextUpdateMissesForALateRowIsUpdatedAgain() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        dies(script().at("start CLEAR", KILL), command -> command.run(Options.allDays()));
        world.mergeAll(World.REPORT);

        Script late = script().at("start SET", () -> {
            lateRow(DAY, 100);
            world.mergeAll(World.REPORT);
        });
        watchedRun(Options.allDays(), late);

        assertThat(late.isPlayed()).isTrue();
        assertAQuietRunLeavesAllRight("");
    }

    @Test
    void aMergeWithAPartThatAnUndoHasEmptiedIsNoOtherWriter() {
        loadDrifted(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
        world.insertPastTheView("r0", World.rows(DAY, 103, 1, 1));
        run();
        quietly().undo(DAY);
        run();

        world.mergeAll(World.DETAIL);
        world.mergeAll(World.REPORT);

        assertAQuietRunLeavesAllRight("");
    }
}
