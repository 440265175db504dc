package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.time.Pause;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.FaultProxy.Action;
import dev.dayclose.testkit.FaultProxy.Interceptor;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lost replies, refusals and dead runs, where replication makes no difference. */
class LostConnectionTest extends OnOneNode {
    private static final String SECOND_DAY = "--day=2026-03-08";

    private FaultProxy proxy;
    private Dayclose direct;
    private Dayclose dayclose;

    @BeforeEach
    void load() {
        direct = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, Events.PER_DAY, 4);
        proxy = FaultProxy.start(db.server().urls());
        dayclose = direct.via(proxy.url());
    }

    @AfterEach
    void closeProxy() {
        proxy.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aScanWhoseReplyIsLostOrIsA503NeverFillsTheSameStagingTwice(boolean lost) {
        proxy.plantOnce(Sent::isScan, Interceptor.onReply(scan -> lost ? Action.drop() : Action.unavailable()));
        dayclose.expect("rebuilt", SECOND_DAY);
        assertThat(proxy.statements().stream().filter(Sent::isScan).map(FaultProxy.Statement::sql))
                .hasSize(2)
                .doesNotHaveDuplicates();
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void backsOffWhileTheServerHasTooManyQueries() {
        AtomicInteger sent = new AtomicInteger();
        proxy.plant(
                statement -> sent.incrementAndGet() % 3 == 0,
                Interceptor.onRequest(statement -> Action.error(202, "Too many simultaneous queries")));
        dayclose.expect("rebuilt", SECOND_DAY, "--attempts", "1");
    }

    @Test
    void anErrorFailsOneDayAndTheOthersStillRun() {
        proxy.plantOnce(Sent::isScan, Interceptor.onRequest(scan -> Action.error(243, "No space left")));
        TableResult result = dayclose.expect("clean rebuilt failed");
        assertThat(reason(result, 2)).contains("No space left");
        assertThat(result.exitCode()).isEqualTo(3);
    }

    @Test
    void flinkRetriesAWorkerThatLostItsServerAndKeepsWhatItHadDone() throws IOException {
        proxy.plantOnce(
                scan -> Sent.isScan(scan) && scan.sql().contains("'20260307'"),
                Interceptor.onRequest(scan -> Action.drop()));
        Dayclose.Output output = dayclose.command("run", "--attempts", "1", "--format", "json");
        assertThat(output.json().findValuesAsText("outcome"))
                .as(output.out())
                .containsExactly("clean", "rebuilt", "clean");
        assertThat(output.json().at("/results/1/excess/n").asText()).isEqualTo("4");
    }

    @Test
    void onlyTheStagingOfSilentRunsIsRemoved() throws InterruptedException {
        MortalRun mortal = new MortalRun(proxy);
        mortal.killAfter(Sent::isScan, () -> dayclose.run("--stale-after", "1h"));
        db.query("CREATE TABLE {db}.dayclose_staging_mine (x UInt8) ENGINE = Log");
        Set<String> others = direct.scratch("staging");
        mortal.killAfter(Sent::isScan, () -> dayclose.run("--stale-after", "1s"));
        assertThat(others).hasSize(2);
        assertThat(direct.scratch("staging")).hasSize(3);

        Awaitility.await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
            direct.run("--day=2026-03-07");
            assertThat(direct.scratch("staging")).isEqualTo(others);
        });
    }

    @Test
    void aRunThatOutlastsItsPromiseKeepsItsStagingByHeartbeats() {
        proxy.plantOnce(Sent::isScan, Interceptor.onReply(DriftedDay.passing(scan -> {
            Pause.sleep(Duration.ofSeconds(7));
            direct.expect("clean", "--day=2026-03-07");
        })));
        dayclose.expect("rebuilt", SECOND_DAY, "--stale-after", "6s", "--attempts", "1");
    }
}
