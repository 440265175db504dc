package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import java.time.Duration;
import java.time.LocalDate;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Retention eats a table from its old end. The days that it has reached are expired, and any other loss is held. */
class ExpiryTest extends ScriptedTest {
    /** The first day has 40 rows, so that one of them is few. */
    private void load(Schema.Partitions detail) {
        Schema schema = new Schema(detail, Schema.Partitions.DAILY);
        schema.hourly = true;
        load(schema);
        world.insert("r0", World.rows(FIRST_DAY, 6, 34, 1));
    }

    private void delete(LocalDate day, Predicate<DetailRow> doomed) {
        world.deleteFromDetail(0, day, doomed, false);
        world.replicate();
    }

    @Test
    void aDayThatATtlHasReachedIsNotCompared() {
        load(Schema.Partitions.DAILY);
        replay(FIRST_DAY);
        world.schema.detailTtl = Duration.ofDays(3);

        TableResult result = run();

        assertThat(outcomes(result)).isEqualTo("expired clean clean");
        assertThat(result.results().get(0).reason()).contains("The TTL of shop.events");
        assertThat(result.exitCode()).isZero();

        world.schema.detailTtl = null;
        assertThat(outcomes(run())).as("no row was removed").isEqualTo("rebuilt unchanged unchanged");
    }

    @Test
    void rowsThatATtlHasRemovedDoNotPassForAReplayOnceTheTtlIsGone() {
        load(Schema.Partitions.DAILY);
        world.schema.detailTtl = Duration.ofDays(3);
        run();
        delete(FIRST_DAY, row -> row.id() < 3);
        world.losses.clear();
        world.schema.detailTtl = null;

        assertThat(outcomes(run())).isEqualTo("expired unchanged unchanged");
        assertThat(world.reported(FIRST_DAY)).isEqualTo(40);
    }

    @Test
    void aTtlThatIsReachedDuringTheRunStopsTheRepair() {
        load(Schema.Partitions.DAILY);
        replay(FIRST_DAY);
        world.schema.detailTtl = Duration.ofDays(3).plusHours(3);

        TableResult result = run(Options.day(FIRST_DAY), script().at("stage", () -> world.pass(Duration.ofHours(2))));

        assertThat(outcomes(result)).isEqualTo("expired");
        assertThat(world.reported(FIRST_DAY)).isEqualTo(42);
    }

    @Test
    void aTtlWithAConditionExpiresOnlyADayFromWhichItHasTakenRows() {
        load(Schema.Partitions.DAILY);
        world.schema.detailTtl = Duration.ofDays(2);
        world.schema.ttlHasCondition = true;
        replay(DAY);
        delete(FIRST_DAY, row -> row.id() == 4);
        world.losses.clear();

        assertThat(outcomes(run())).isEqualTo("expired rebuilt clean");
    }

    @ParameterizedTest
    @CsvSource({"DAILY, true", "DAILY, false", "YEARLY, true", "YEARLY, false"})
    void theOldestDayExpiresWhenItsRowsAreGoneAndIsLookedAtAgainWhenTheyComeBack(
            Schema.Partitions detail, boolean verified) {
        load(detail);
        if (verified) {
            run();
        }
        delete(FIRST_DAY, row -> true);

        assertThat(run().results().get(0).outcome()).isEqualTo(Outcome.EXPIRED);
        assertThat(run().exitCode()).isZero();

        world.insertPastTheView("r0", World.rows(FIRST_DAY, 0, 1, 1));
        assertThat(outcomes(run())).as("a stray row").isEqualTo("expired unchanged unchanged");
        assertThat(world.reported(FIRST_DAY)).isEqualTo(40);

        world.insertPastTheView("r0", World.rows(FIRST_DAY, 1, 39, 1));
        assertThat(outcomes(run())).isEqualTo("clean unchanged unchanged");
    }

    @ParameterizedTest
    @CsvSource({"DAILY, true", "YEARLY, true", "DAILY, false"})
    void aDayWhoseFirstHoursAreGoneExpires(Schema.Partitions detail, boolean hourly) {
        load(detail);
        world.schema.hourly = hourly;
        run();
        delete(FIRST_DAY, row -> true);
        // Without hours in the report's key, only the server can tell that these were the day's first rows.
        world.deleteFromDetail(0, DAY, row -> row.key().number() == 0, !hourly);

        assertThat(outcomes(run())).startsWith("expired expired");
        assertThat(run().exitCode()).isZero();
        assertThat(world.reported(DAY)).isEqualTo(6);
    }

    @Test
    void daysExpireEvenIfAFewOlderRowsRemain() {
        load(Schema.Partitions.DAILY);
        world.insert("r0", World.rows(DAY, 6, 34, 1));
        run();
        delete(FIRST_DAY, row -> row.id() > 0);
        delete(DAY, row -> true);

        assertThat(outcomes(run())).isEqualTo("expired expired unchanged");
        assertThat(outcomes(run())).isEqualTo("expired expired unchanged");
    }

    @Test
    void aLossThatIsNotAtTheOldEndIsHeld() {
        load(Schema.Partitions.DAILY);
        run();
        delete(FIRST_DAY, row -> row.key().number() == 1);
        delete(DAY, row -> true);

        TableResult result = run();

        assertThat(outcomes(result)).isEqualTo("held held unchanged");
        assertHeld(day(result), Cause.Kind.DELETION, "--accept-deletes");
    }

    @Test
    void theOldestDayLeftMayHaveLostAPartitionWithTheDayBefore() {
        load(Schema.Partitions.YEARLY);
        world.records.daysSpanPartitions = true;
        delete(FIRST_DAY, row -> true);
        delete(DAY, row -> row.id() == 0);
        world.losses.clear();

        assertThat(outcomes(run())).isEqualTo("expired expired clean");
        assertThat(world.reported(DAY)).isEqualTo(6);
    }

    @Test
    void anInterruptedRepairOfADayThatHasExpiredSinceIsReportedOnce() {
        load(Schema.Partitions.DAILY);
        replay(FIRST_DAY);
        dies(script().at("start SET", KILL), command -> command.run(Options.day(FIRST_DAY)));
        world.schema.detailTtl = Duration.ofDays(3);

        assertThat(run().results().get(0).reason()).contains("the day has expired", "reported once");
        assertThat(outcomes(run())).isEqualTo("expired unchanged unchanged");
    }
}
