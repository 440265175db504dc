package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.core.time.Pause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever interrupts a run, the next run leaves the report right. */
class CrashTest extends OnReplicas {

    /**
     * A read changes nothing on a server, so the kills after each write leave every state that a kill can leave.
     * {@code -Ddayclose.killEverywhere=true} kills before and after every statement.
     */
    private static final boolean EVERYWHERE = Boolean.getBoolean("dayclose.killEverywhere");

    private static boolean counts(FaultProxy.Statement statement) {
        return EVERYWHERE || statement.sql().matches("(?s)(INSERT|CREATE|ALTER|DROP).*");
    }

    static Stream<Boolean> sides() {
        return EVERYWHERE ? Stream.of(true, false) : Stream.of(false);
    }

    @ParameterizedTest
    @MethodSource("sides")
    void theNextRunFinishesARunKilledAtAnyStatement(boolean beforeIt) throws InterruptedException {
        proxy.pinTo(1);
        assertRebuilt(runDay());
        MortalRun mortal = new MortalRun(proxy);
        int kills = 0;
        for (boolean killed = true; killed; kills++) {
            replay();
            AtomicInteger left = new AtomicInteger(kills);
            proxy.intercept(new FaultProxy.Interceptor() {
                @Override
                public FaultProxy.Action before(FaultProxy.Statement statement) {
                    if (beforeIt && counts(statement) && left.getAndDecrement() == 0) {
                        return mortal.kill();
                    }
                    if (isSwap(statement) && left.get() < 3) {
                        writeLateBehindTheBackOf(1, 3);
                    }
                    return FaultProxy.Action.pass();
                }

                @Override
                public FaultProxy.Action after(FaultProxy.Statement statement) {
                    if (isSwap(statement)) {
                        resumeFetches();
                    }
                    return !beforeIt && counts(statement) && left.getAndDecrement() == 0
                            ? mortal.kill()
                            : FaultProxy.Action.pass();
                }
            });
            killed = mortal.run(() -> dayclose.run("--day", DAY.toString(), "--stale-after", "1m"))
                    .isEmpty();

            TableResult next = direct.run("--day", DAY.toString());

            assertThat(next.exitCode()).as("kill %d: %s", kills, next.results()).isZero();
            assertThat(Truth.driftedDaysNow(db)).as("kill %d", kills).isEmpty();
        }
        assertThat(kills).isGreaterThan(10);
    }

    @Test
    void anUnverifiedSwapIsMendedThoughTheLateWriteReopenedTheDay() throws InterruptedException {
        MortalRun mortal = new MortalRun(proxy);
        around(OnReplicas::isSwap, passing(swap -> writeLateBehindTheBackOf(swap.node(), 50)), swap -> mortal.kill());
        assertThat(mortal.run(() -> dayclose.run("--day", DAY.toString()))).isEmpty();
        resumeFetches();
        Awaitility.await().until(() -> reportedRows() == ROWS);

        assertThat(direct.succeed("status")).contains("is not verified");
        assertThat(direct.expect("drifted", "--dry-run", "--settle", "1h", "--day", DAY.toString())
                        .exitCode())
                .isEqualTo(1);
        direct.expect("open rebuilt", "--settle", "1h", "--day", Dayclose.DAY_1.toString());

        assertThat(reportedRows()).isEqualTo(ROWS + 50);
        direct.expect("open open open", "--settle", "1h");
    }

    @Test
    void aLostReplyToTheSwapIsLookedIntoAndNotRepeated() {
        around(OnReplicas::isSwap, swap -> FaultProxy.Action.pass(), swap -> FaultProxy.Action.drop());
        assertRebuilt(runDay());
        assertThat(count(OnReplicas::isSwap)).isEqualTo(1);
    }

    @Test
    void aLostReplyToTheScanNeverFillsTheSameStagingTwice() {
        around(OnReplicas::isScan, scan -> FaultProxy.Action.pass(), scan -> FaultProxy.Action.drop());
        assertRebuilt(runDay());
        assertThat(proxy.statements().stream().filter(OnReplicas::isScan).map(FaultProxy.Statement::sql))
                .hasSize(2)
                .doesNotHaveDuplicates();
    }

    @Test
    void aScanThatAProxyAnswersWith503IsNotRepeated() {
        proxy.pinTo(0);
        around(OnReplicas::isScan, scan -> FaultProxy.Action.pass(), scan -> FaultProxy.Action.unavailable());

        assertRebuilt(runDay());

        assertThat(proxy.statements().stream().filter(OnReplicas::isScan).map(FaultProxy.Statement::sql))
                .hasSize(2)
                .doesNotHaveDuplicates();
    }

    @Test
    void aSwapThatAProxyAnswersWith503IsNotRepeatedAndStillVerified() {
        proxy.pinTo(0);
        around(
                OnReplicas::isSwap,
                passing(swap -> writeLateBehindTheBackOf(0, 50)),
                swap -> FaultProxy.Action.unavailable());

        assertThat(runDay("--attempts", "1", "--replica-timeout", "1s").reason())
                .contains("A swap is not verified yet");

        resumeFetches();
        assertThat(count(OnReplicas::isSwap)).isEqualTo(1);
        assertRebuilt(runDay("--settle", "1h"));
        assertThat(reportedRows()).isEqualTo(ROWS + 50);
    }

    @Test
    void backsOffWhileTheServerHasTooManyQueries() {
        AtomicInteger sent = new AtomicInteger();
        proxy.plant(
                statement -> sent.incrementAndGet() % 3 == 0,
                FaultProxy.Interceptor.onRequest(
                        statement -> FaultProxy.Action.error(202, "Too many simultaneous queries")));
        assertRebuilt(runDay("--attempts", "1"));
    }

    @Test
    void anErrorFailsOneDayAndTheOthersStillRun() {
        around(
                OnReplicas::isScan,
                scan -> FaultProxy.Action.error(243, "No space left"),
                scan -> FaultProxy.Action.pass());
        TableResult result = dayclose.expect("clean rebuilt failed");
        assertThat(result.results().get(2).reason()).contains("No space left");
        assertThat(result.exitCode()).isEqualTo(3);
    }

    @Test
    void flinkRetriesAWorkerThatLostItsServerAndKeepsWhatItHadDone() throws IOException {
        around(
                scan -> isScan(scan) && scan.sql().contains("'20260307'"),
                scan -> FaultProxy.Action.drop(),
                scan -> FaultProxy.Action.pass());
        Dayclose.Output output = dayclose.command("run", "--attempts", "1", "--format", "json");
        assertThat(output.json().findValuesAsText("outcome"))
                .as(output.out())
                .containsExactly("clean", "rebuilt", "clean");
        assertThat(output.json().at("/results/1/excess/rows").asText()).isEqualTo("20");
    }

    @Test
    void onlyTheStagingOfSilentRunsIsRemoved() throws InterruptedException {
        MortalRun mortal = new MortalRun(proxy);
        around(OnReplicas::isScan, scan -> mortal.kill(), scan -> FaultProxy.Action.pass());
        mortal.run(() -> dayclose.run("--stale-after", "1h"));
        db.query("CREATE TABLE {db}.dayclose_staging_mine (x UInt8) ENGINE = Log");
        Set<String> others = direct.scratch("staging");
        around(OnReplicas::isScan, scan -> mortal.kill(), scan -> FaultProxy.Action.pass());
        mortal.run(() -> dayclose.run("--stale-after", "1s"));
        assertThat(others).hasSize(2);
        assertThat(direct.scratch("staging")).hasSize(3);

        Awaitility.await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
            direct.run();
            assertThat(direct.scratch("staging")).isEqualTo(others);
        });
    }

    @Test
    void aRunThatOutlastsItsPromiseKeepsItsStagingByHeartbeats() {
        after(OnReplicas::isScan, scan -> {
            Pause.sleep(Duration.ofSeconds(12));
            direct.expect("clean", "--day", Dayclose.DAY_1.toString());
        });
        assertRebuilt(runDay("--stale-after", "10s", "--attempts", "1"));
    }

    @Test
    void cancellingARunCancelsItsScan() {
        db.query(
                "ALTER TABLE {db}.rpt_mv MODIFY QUERY SELECT toStartOfHour(toDateTime(intDiv(settle_ms, 1000), 'UTC')) AS bucket, count() AS rows"
                        + " FROM {db}.events WHERE sleepEachRow(0.05) = 0 GROUP BY bucket SETTINGS max_block_size = 10");
        Supplier<String> running = () -> db.query(
                "SELECT count() FROM clusterAllReplicas('{db}', system.processes) WHERE query_kind = 'Insert' AND position(query, '`{db}`.`events` FINAL') > 0");
        FutureTask<DayResult> result = new FutureTask<>(this::runDay);
        Thread run = new Thread(result);
        run.start();
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .until(() -> running.get().equals("1"));

        run.interrupt();

        assertThatThrownBy(result::get).hasMessageContaining("Interrupted");
        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .until(() -> running.get().equals("0"));
    }
}
