package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.time.Duration;
import java.time.LocalDate;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever interrupts a run on one server, the report ends up right. */
class InterruptionTest extends DriftedDay {
    @RegisterExtension
    static final SharedDatabase SHARED = sharedOn(TestServer::single);

    @Override
    TestServer server() {
        return TestServer.single();
    }

    @Override
    SharedDatabase shared() {
        return SHARED;
    }

    /** The simulation kills runs at every statement. Here, one real kill follows each step that leaves something behind. */
    static Stream<Arguments> steps() {
        return Stream.of(
                step("update", "the intent", Sent::recordsRepair),
                step("update", "the mutation", Sent::isMutation),
                step("update", "the missing keys", Sent::isAttach),
                step("replace-partition", "the backup", Sent::createsBackup),
                step("replace-partition", "the intent", Sent::recordsRepair),
                step("replace-partition", "the replacement", Sent::isReplacement));
    }

    private static Arguments step(String method, String name, Predicate<FaultProxy.Statement> kind) {
        return Arguments.of(method, Named.of(name, kind));
    }

    @ParameterizedTest
    @MethodSource("steps")
    void theNextRunFinishesARunThatWasKilledAfter(String method, Predicate<FaultProxy.Statement> step)
            throws InterruptedException {
        loadDay();
        writePastTheView();
        new MortalRun(proxy).killAfter(step, () -> run("--method", method));
        assertRebuilt(runDay("--method", method));
        assertThat(reportedRows()).isEqualTo(ROWS + 5);
        assertThat(unfinishedMutations()).isEqualTo("0");
    }

    @Test
    void cancellingARunCancelsItsScan() {
        TestServer.assumeNoFront("query ids");
        loadOwnDatabase(Workload.schema());
        db.query(
                "ALTER TABLE {db}.rpt_mv MODIFY QUERY SELECT toStartOfHour(toDateTime(intDiv(settle_ms, 1000), 'UTC')) AS bucket, count() AS rows"
                        + " FROM {db}.events WHERE sleepEachRow(0.25) = 0 GROUP BY bucket SETTINGS max_block_size = 10");
        Supplier<String> running = () -> db.query(
                "SELECT count() FROM system.processes WHERE query_kind = 'Insert' AND position(query, '`{db}`.`events` FINAL') > 0");
        FutureTask<DayResult> result = new FutureTask<>(this::runDay);
        Thread run = new Thread(result);
        run.start();
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .until(() -> running.get().equals("1"));

        run.interrupt();

        assertThatThrownBy(result::get).hasRootCauseInstanceOf(InterruptedException.class);
        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .until(() -> running.get().equals("0"));
    }

    @ParameterizedTest
    @CsvSource({"update, false", "update, true", "replace-partition, false", "replace-partition, true"})
    void neverRepairsFromStagingThatLostItsRows(String method, boolean atTheLastMoment) {
        loadDay();
        Consumer<FaultProxy.Statement> empty =
                statement -> direct.scratch("staging").forEach(table -> db.query("TRUNCATE TABLE {db}." + table));
        if (atTheLastMoment) {
            before(method.equals("update") ? Sent::createsBackup : Sent::isReplacement, empty);
        } else {
            after(Sent::isScan, empty);
        }
        assertRebuilt(runDay("--method", method, "--max-change", "100%"));
        assertThat(count(Sent::isScan)).isGreaterThan(1);
    }

    @Test
    void whileMergesAreStoppedTheReportStaysAsItIsAndNoMutationIsLeft() {
        loadDay();
        db.query("SYSTEM STOP MERGES {db}.rpt");
        DayResult stuck = runDay("--replica-timeout", "2s");
        assertThat(stuck.outcome()).isEqualTo(Outcome.HELD);
        assertThat(stuck.reason())
                .contains("made no progress", "SYSTEM START MERGES")
                .doesNotContain("not verified");
        assertThat(unfinishedMutations()).isEqualTo("0");

        db.query("SYSTEM START MERGES {db}.rpt");
        assertThat(reportedRows()).isEqualTo(ROWS + 20);
        assertRebuilt(runDay());
    }

    private static boolean isLastCopy(FaultProxy.Statement statement) {
        return statement.sql().matches("(?s)INSERT INTO \\S+dayclose_staging.*`rpt` WHERE.*1774915200.*")
                && !statement.sql().contains("1774828800")
                && Sent.isOnItsNode(statement);
    }

    @Test
    void neverPutsInAMonthThatLostItsRows() {
        loadOwnDatabase(Workload.schema().replace("toYYYYMMDD(bucket)", "toYYYYMM(bucket)"));
        direct.closeThrough(LocalDate.of(2026, 3, 31));
        after(
                InterruptionTest::isLastCopy,
                copy -> db.query(copy.node(), "TRUNCATE TABLE " + copy.sql().split(" ", -1)[2]));

        dayclose.expect("clean rebuilt clean", REPLACE);

        assertThat(count(InterruptionTest::isLastCopy)).isEqualTo(2);
        assertThat(Truth.driftedDaysNow(db)).isEmpty();
    }

    private String unfinishedMutations() {
        return db.query("SELECT count() FROM system.mutations WHERE database = '{db}' AND NOT is_done");
    }
}
