package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.start.PipelineStart;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.TableResult;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a drift comes from, and what a run does about each origin. */
class OriginTest extends ScriptedTest {
    private void load(Schema.DetailEngine engine) {
        Schema schema = daily();
        schema.detailEngine = engine;
        load(schema);
    }

    private void redefineView() {
        world.schema.viewAge = new Evidence.ViewAge(world.now, true, true);
    }

    @ParameterizedTest
    @CsvSource({
        "REPLACING, false, stored more than once",
        "REPLACING, true, may have folded them",
        "PLAIN, true, stored more than once"
    })
    void copiesAreRepairedOnTheFirstRunWithoutLogs(Schema.DetailEngine engine, boolean merged, String cause) {
        load(engine);
        replay(DAY);
        if (merged) {
            world.mergeAll(World.DETAIL);
        }

        DayResult result = night();

        assertRebuilt(result, Cause.Kind.COPIES);
        assertThat(result.cause().sentence()).contains(cause);
        replay(DAY);
        assertRebuilt(night(), Cause.Kind.COPIES);
    }

    @Test
    void aRestartOrAnIncidentOnRecordIsNamedAsTheCause() {
        load(daily());
        Instant noon = World.DAYS.start(DAY).plus(Duration.ofHours(12));
        for (int start = 0; start < 2; start++) {
            world.records.starts.add(new PipelineStart(
                    "loader",
                    0,
                    noon.plusSeconds(60L * start),
                    start > 0,
                    noon,
                    noon.plusSeconds(30),
                    noon.plusSeconds(50),
                    PipelineStart.End.INTERRUPTED));
        }
        replay(DAY);

        DayResult restarted = night();

        assertRebuilt(restarted, Cause.Kind.REPLAY);
        assertThat(restarted.cause().sentence()).contains("loader restarted at 2026-03-30 12:01:00");

        world.records.incidents.add(new Incident(
                "loader", Incident.Kind.BATCH_IN_DOUBT, "batch", world.now, List.of(DAY), "The window had passed."));
        replay(DAY);
        assertRebuilt(night(), Cause.Kind.BATCH_IN_DOUBT);
    }

    @ParameterizedTest
    @CsvSource({"false, false, NEW_VERSIONS", "true, false, NEW_VERSIONS", "false, true, COPIES", "true, true, COPIES"})
    void aNewVersionIsRepairedEvenIfItMarksTheLastRowOfAKeyAsDeleted(
            boolean deleted, boolean merged, Cause.Kind cause) {
        load(Schema.DetailEngine.REPLACING_WITH_DELETE_MARKS);
        lateRow(DAY, 104);
        run();
        world.insert("r0", List.of(new DetailRow(DAY, 104, 2, deleted)));
        if (merged) {
            world.mergeAll(World.DETAIL);
        }

        assertRebuilt(night(), deleted ? Cause.Kind.NEW_VERSIONS : cause);
    }

    @Test
    void insertsThatTheViewMissedAreAdded() {
        load(daily());
        world.insertPastTheView("r0", World.rows(DAY, 100, 5, 1));

        assertRebuilt(night(), Cause.Kind.MISSED_ROWS);
    }

    @Test
    void aNewViewOfAnEmptyReportHasMissedInsertsAndHasNotChanged() {
        world = new World(3, daily());
        world.insertPastTheView("r0", World.rows(DAY, 0, 6, 1));
        world.schema.viewAge = new Evidence.ViewAge(world.now, false, true);

        assertRebuilt(night(), Cause.Kind.MISSED_ROWS);
    }

    @ParameterizedTest
    @CsvSource({"REPLACING, true", "REPLACING, false", "REPLACING_WITH_DELETE_MARKS, false", "PLAIN, false"})
    void aDeletedRowHoldsTheDayUntilItIsAccepted(Schema.DetailEngine engine, boolean verified) {
        load(engine);
        if (verified) {
            run();
        }
        deleteFromDetail(DAY, 4);

        assertHeld(night(), Cause.Kind.DELETION, "Mutation delete ran on shop.events", "--accept-deletes");

        // The server forgets the mutation.
        world.losses.clear();
        replay(DAY);
        assertHeld(night(), Cause.Kind.DELETION, "--accept-deletes");
        assertHeld(day(run(Options.day(DAY))), Cause.Kind.DELETION, "--accept-deletes");
        assertThat(world.reported(DAY)).isEqualTo(8);
        assertRebuilt(night(RunOptions.Flag.ACCEPT_DELETES), Cause.Kind.DELETION);

        replay(DAY);
        assertRebuilt(night(), Cause.Kind.COPIES);
    }

    @Test
    void copiesThatAnEarlierRepairTookOutDoNotMakeUpForALostRow() {
        load(Schema.DetailEngine.PLAIN);
        replay(DAY);
        world.insert("r0", World.rows(DAY, 0, 2, 1));
        run();
        deleteFromDetail(DAY, 3);

        assertHeld(night(), Cause.Kind.DELETION, "--accept-deletes");
    }

    @Test
    void aMutationOfAnotherDayDoesNotHoldCopiesThatAreStillStored() {
        load(Schema.Partitions.YEARLY, Schema.Partitions.DAILY);
        deleteFromDetail(LAST_DAY, 4);
        replay(DAY);

        assertThat(outcomes(run())).isEqualTo("clean rebuilt held");
    }

    @Test
    void aLostNewVersionIsALossWhetherTheOldOneIsHigherOrLower() {
        for (int id = 0; id < 6; id++) {
            load(daily());
            world.logs = true;
            world.insert("r0", World.rows(DAY, id, 1, 2));
            run();
            dropNewestPart(DAY);

            assertHeld(night(), Cause.Kind.DELETION, "was dropped");
        }
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            the part log,                      REPLACING, true,  false, false, 100, DELETION, was dropped
            the parts that were verified,      REPLACING, false, true,  false, 100, DELETION, was dropped
            fewer rows than were verified,     REPLACING, false, true,  true,  100, DELETION, fewer rows
            a key without rows,                REPLACING, false, false, true,  104, DELETION, no detail rows left
            a key without rows and no version, PLAIN,     false, false, true,  104, DELETION, no detail rows left
            an engine that folds nothing,      PLAIN,     false, false, true,  100, UNKNOWN,  neither copies nor new versions
            """)
    void aDroppedPartShowsIn(
            String evidence,
            Schema.DetailEngine engine,
            boolean logs,
            boolean verified,
            boolean merged,
            long id,
            Cause.Kind cause,
            String words) {
        loadAndDropAPart(engine, logs, verified, merged, id);

        assertHeld(night(), cause, words, "--accept-deletes");
        assertThat(world.reported(DAY)).as(evidence).isEqualTo(8);
    }

    /** The limit that the manual states: nothing tells this from a replay that has merged away. */
    @Test
    void withoutLogsAPartThatIsDroppedBeforeAnyRunSawItPassesForAReplay() {
        loadAndDropAPart(Schema.DetailEngine.REPLACING, false, false, true, 100);

        assertRebuilt(night(), Cause.Kind.COPIES);
    }

    @Test
    void aVerifiedPartThatIsGoneShowsBesideAReplayWhereDaysSharePartitions() {
        Schema schema = new Schema(Schema.Partitions.MONTHLY, Schema.Partitions.DAILY);
        schema.detailEngine = Schema.DetailEngine.REPLACING_WITH_DELETE_MARKS;
        load(schema);
        world.logs = false;
        lateRow(DAY, 100);
        List<MemoryTable.StoredPart<DetailRow>> parts =
                List.copyOf(world.details.get(0).parts("r0"));
        run();
        world.dropDetailPart(0, "r0", parts.get(parts.size() - 1));
        replay(DAY);

        assertHeld(night(), Cause.Kind.DELETION, "was dropped", "--accept-deletes");
    }

    private void loadAndDropAPart(Schema.DetailEngine engine, boolean logs, boolean verified, boolean merged, long id) {
        load(engine);
        world.logs = logs;
        lateRow(DAY, id);
        MemoryTable.StoredPart<DetailRow> part =
                world.details.get(0).parts("r0").get(2);
        lateRow(DAY, 101);
        if (verified) {
            run();
        }
        world.dropDetailPart(0, "r0", part);
        if (merged) {
            world.mergeAll(World.DETAIL);
        }
    }

    @Test
    void aLossIsFoundInItsKeyEvenIfTheDaysTotalRises() {
        load(daily());
        run();
        deleteFromDetail(DAY, 4);
        world.insertPastTheView("r0", World.rows(DAY, 102, 3, 1));

        assertHeld(night(), Cause.Kind.DELETION, "--accept-deletes");
    }

    @Test
    void anInterruptedRepairDoesNotApproveALaterLoss() {
        load(Schema.DetailEngine.PLAIN);
        replay(DAY);
        lateRow(DAY, 100);
        dies(script().at("start SET", KILL), command -> command.run(Options.day(DAY)));
        dropNewestPart(DAY);

        assertHeld(night(), Cause.Kind.UNKNOWN, "--accept-deletes");
        assertThat(world.reported(DAY)).isEqualTo(9);
    }

    @Test
    void anInterruptedRepairIsFinishedWithoutTheFlagThatItHad() {
        load(daily());
        deleteFromDetail(DAY, 4);
        dies(
                script().at("start SET", KILL),
                command -> command.run(Options.day(DAY).with(RunOptions.Flag.ACCEPT_DELETES)));

        assertRebuilt(night(), Cause.Kind.DELETION);
    }

    @ParameterizedTest
    @CsvSource({"true, verified under another definition", "false, changed or created anew"})
    void aChangedViewHoldsTheDayEvenBeforeItWasFirstVerified(boolean verified, String words) {
        load(daily());
        if (verified) {
            run();
        }
        world.schema.factor = 2;
        redefineView();

        assertHeld(night(), Cause.Kind.VIEW_CHANGE, words, "--accept-view-change");
        assertHeld(
                night(RunOptions.Flag.ACCEPT_DELETES, RunOptions.Flag.ACCEPT_OTHER_WRITERS),
                Cause.Kind.VIEW_CHANGE,
                words);
        assertRebuilt(night(RunOptions.Flag.ACCEPT_VIEW_CHANGE), Cause.Kind.VIEW_CHANGE);
    }

    @Test
    void aViewThatWasCreatedAnewUnchangedDoesNotHoldCopiesThatAreStillStored() {
        load(daily());
        replay(DAY);
        redefineView();

        assertRebuilt(night(), Cause.Kind.COPIES);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void afterAColumnIsAddedOlderDaysAreComparedOnTheColumnsThatTheyHad(boolean verified) {
        Schema schema = daily();
        schema.columns = Columns.ONLY_COUNT;
        load(schema);
        if (verified) {
            run();
        }
        schema.columns = Columns.SUMS;
        redefineView();

        DayResult result = night();

        assertThat(result.outcome()).isEqualTo(Outcome.CLEAN);
        assertThat(result.notCompared()).containsExactly(Columns.AMOUNT);
        assertThat(night().outcome()).isEqualTo(Outcome.UNCHANGED);
        assertThat(night(RunOptions.Flag.FULL).outcome()).isEqualTo(Outcome.CLEAN);
    }

    @Test
    void anotherWriterThatTheLogsShowHoldsEvenADayThatWasNeverVerified() {
        load(daily());
        world.logs = true;
        anotherWriterInserts();

        assertHeld(night(), Cause.Kind.OTHER_WRITER, "User analyst inserted", "--accept-other-writers");

        world.logs = false;
        replay(DAY);
        assertHeld(night(), Cause.Kind.OTHER_WRITER, "User analyst inserted");
    }

    @Test
    void aLoggedWriteBetweenTheListingOfPartsAndTheScanIsNotErased() {
        load(daily());
        world.logs = true;

        assertHeld(
                day(run(Options.day(DAY), script().at("stage", this::anotherWriterInserts))),
                Cause.Kind.OTHER_WRITER,
                "User analyst inserted");
    }

    @ParameterizedTest
    @CsvSource({"DAILY, DAILY", "YEARLY, MONTHLY", "YEARLY, NONE"})
    void rowsThatAnotherWriterAddsBetweenRunsAreRememberedEvenAfterALateWrite(
            Schema.Partitions detail, Schema.Partitions report) {
        load(detail, report);
        replay(DAY);
        run();
        anotherWriterInserts();

        assertThat(outcomes(run())).isEqualTo("unchanged held unchanged");

        lateRow(DAY, 50);

        assertThat(outcomes(run())).isEqualTo("unchanged held unchanged");
        assertThat(world.reported(DAY)).isEqualTo(8);
    }

    @ParameterizedTest
    @CsvSource({
        "DAILY, DAILY, UPDATE, secondSide, 5",
        "DAILY, DAILY, UPDATE, prepare, 5",
        "DAILY, DAILY, UPDATE, start SET, 1",
        "DAILY, NONE, UPDATE, cancel, 5",
        "YEARLY, YEARLY, UPDATE, start SET, 5",
        "DAILY, MONTHLY, REPLACE_PARTITION, assemble, 5",
        "YEARLY, DAILY, REPLACE_PARTITION, createBackup, 5",
        "YEARLY, MONTHLY, REPLACE_PARTITION, replace, 5",
        "DAILY, DAILY, REPLACE_PARTITION, replace, 1",
        "DAILY, DAILY, REPLACE_PARTITION, drop, 5"
    })
    void rowsThatAnotherWriterAddsDuringARunAreNeverErased(
            Schema.Partitions detail, Schema.Partitions report, RepairMethod method, String call, int attempts) {
        load(detail, report);
        replay(DAY);
        Script script = script().at(call, () -> {
            anotherWriterInserts();
            world.insert("r1", World.rows(World.TODAY, 0, 1, 1));
        });

        assertThat(day(run(Options.day(DAY).method(method).attempts(attempts), script))
                        .outcome())
                .isEqualTo(Outcome.HELD);
        assertHeld(
                night(),
                Cause.Kind.OTHER_WRITER,
                "gained rows while shop.events gained none",
                "--accept-other-writers");
        assertThat(world.reported(DAY)).isIn(7L, 9L);

        assertThat(night(RunOptions.Flag.ACCEPT_OTHER_WRITERS).outcome()).isEqualTo(Outcome.REBUILT);
        replay(DAY);
        assertRebuilt(night(), Cause.Kind.COPIES);
    }

    @ParameterizedTest
    @CsvSource({"REPLACE_PARTITION, false, REBUILT", "UPDATE, true, REBUILT", "UPDATE, false, HELD"})
    void aRetryThatOnlyTheReportCountedIsNoOtherWriterIfAReplacementOrTheLogsExplainIt(
            RepairMethod method, boolean logged, Outcome outcome) {
        load(daily());
        replay(DAY);
        run(Options.allDays().method(method));
        world.report.insert(
                "r0",
                world.schema.reportPartitions.of(DAY),
                List.copyOf(world.schema.view(World.rows(DAY, 0, 2, 1)).values()));
        world.logs = logged;
        world.records.daysWithLoggedRetry.add(DAY);

        DayResult result = night();

        assertThat(result.outcome()).isEqualTo(outcome);
        assertThat(result.cause().sentence())
                .contains(outcome == Outcome.HELD ? "gained rows" : "An insert was sent again");
    }

    @Test
    void anUnknownOriginAddsWhatTheReportLacksAndLowersNothing() {
        load(Schema.DetailEngine.PLAIN);
        anotherWriterInserts();
        world.insertPastTheView("r0", World.rows(DAY, 103, 2, 1));

        assertHeld(night(), Cause.Kind.UNKNOWN, "What the report lacked was added", "dayclose diff --day " + DAY);
        assertThat(world.reported(DAY)).isEqualTo(9);
        assertThat(quietly().ports.stored().unverifiedRepairs()).isEmpty();

        assertHeld(night(), Cause.Kind.UNKNOWN, "left as they are");
        assertRebuilt(night(RunOptions.Flag.ACCEPT_OTHER_WRITERS), Cause.Kind.UNKNOWN);
    }

    @Test
    void identicalRowsThatNothingFoldsAreNotClean() {
        load(Schema.DetailEngine.PLAIN);
        world.records.daysWithUndeclaredCopies.add(DAY);

        for (int night = 0; night < 2; night++) {
            TableResult result = run();
            assertThat(day(result).reason()).contains("--row-id '*'", "--row-id none");
            assertThat(result.exitCode()).isEqualTo(1);
        }
    }
}
