package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.parts.Part;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.TableResult;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a day is answered from its record, and how much is read to know that. */
class UnchangedTest extends ScriptedTest {
    private TableResult runWhileTodayIsWritten() {
        calls = new ArrayList<>();
        Network busy = call -> {
            calls.add(call);
            world.replicate();
            if (call.equals("parts")) {
                world.insert("r1", World.rows(World.TODAY, ++world.lastId, 1, 1));
            }
        };
        return new Command(world, busy).run(Options.allDays());
    }

    @Test
    void aDayInAPartitionThatIsBeingWrittenIsRepairedAndThenReadNoMore() {
        load(Schema.Partitions.YEARLY, Schema.Partitions.DAILY);
        replay(DAY);
        assertThat(outcomes(runWhileTodayIsWritten())).isEqualTo("clean rebuilt clean open");

        assertThat(outcomes(runWhileTodayIsWritten())).isEqualTo("unchanged unchanged unchanged open");
        assertThat(calls).noneMatch(call -> call.matches("(checksums|stage|compare).*"));

        world.mergeAll(World.DETAIL);
        assertThat(outcomes(runWhileTodayIsWritten())).isEqualTo("unchanged unchanged unchanged open");
        assertThat(calls).contains("checksums detail").noneMatch(call -> call.matches("(stage|compare).*"));

        world.insertPastTheView("r0", World.rows(DAY, 100, 1, 1));
        world.mergeAll(World.DETAIL);
        assertThat(outcomes(runWhileTodayIsWritten())).isEqualTo("unchanged rebuilt unchanged open");
    }

    @ParameterizedTest
    @CsvSource({"DAILY, rowCounts", "NONE, checksums report"})
    void aMergeOfTheReportIsNoChangeButALostPartIs(Schema.Partitions report, String check) {
        load(Schema.Partitions.DAILY, report);
        lateRow(DAY, 50);
        run();
        lateRow(World.TODAY, 0);
        world.mergeAll(World.REPORT);

        assertThat(outcomes(run())).isEqualTo("unchanged unchanged unchanged open");
        assertThat(calls)
                .filteredOn(call -> call.matches("(checksums|stage|compare|rowCounts).*"))
                .containsOnly(check);

        // A part in the middle is dropped, and a merge then covers its blocks.
        lateRow(DAY, 51);
        Part lost = world.report.parts(MemoryTable.EVENTUALLY).stream()
                .map(MemoryTable.StoredPart::part)
                .filter(part -> part.rows() == 1 && part.partition().equals(report.of(DAY)))
                .findFirst()
                .orElseThrow();
        lateRow(DAY, 52);
        run();
        world.report.drop("r0", lost);
        world.mergeAll(World.REPORT);

        assertThat(outcomes(run())).isEqualTo("unchanged rebuilt unchanged open");
        assertThat(world.isRight(DAY)).isTrue();
    }

    @Test
    void rowsThatGetTheBlockNumbersOfDroppedOnesAreNoMerge() {
        world = new World(1, daily());
        world.insert("r0", World.rows(DAY, 0, 6, 1));
        lateRow(DAY, 6);
        run();

        dropNewestPart(DAY);
        world.details.get(0).reload();
        world.insertPastTheView("r0", World.rows(DAY, 7, 1, 1));
        world.mergeAll(World.DETAIL);

        assertThat(night().drift().keys()).isEqualTo(2);
    }

    @Test
    void aRepairOfOneDayMakesTheNextNightReadNoOtherDay() {
        load(Schema.Partitions.DAILY, Schema.Partitions.NONE);
        run();
        replay(DAY);
        assertThat(outcomes(run())).isEqualTo("unchanged rebuilt unchanged");

        assertThat(outcomes(run())).isEqualTo("unchanged unchanged unchanged");
        assertThat(calls).noneMatch(call -> call.matches("(checksums|stage|compare|rowCounts).*"));
    }

    @Test
    void anotherDaysRowsDoNotMakeUpForADroppedPartOfTheSameSize() {
        load(Schema.Partitions.YEARLY, Schema.Partitions.DAILY);
        replay(DAY);
        run();

        MemoryTable<DetailRow> detail = world.details.get(0);
        world.dropDetailPart(0, "r0", detail.parts(MemoryTable.EVENTUALLY).get(1));
        detail.merge("r0", 1);
        world.replicate();

        assertHeld(night(), Cause.Kind.DELETION, "--accept-deletes");
    }
}
