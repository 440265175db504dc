package dev.dayclose.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.testkit.FaultProxy.Action;
import dev.dayclose.testkit.FaultProxy.Interceptor;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Batches that are too large or too slow for a limit of the server, of a proxy or of the sink. */
class LimitsTest {
    private static Rig rig(String parameters) {
        return new Rig(TestServer.single().createDatabase(), parameters, "").withWideWindow();
    }

    private static void slowTheView(Rig rig, double secondsForARow) {
        rig.database.query("ALTER TABLE {db}.mv MODIFY QUERY SELECT id + sleepEachRow(" + secondsForARow
                + ") AS id, ts FROM {db}.events");
    }

    /** Like a proxy that takes requests of up to 1,000 bytes, and after that many of them fails the task. */
    private static void limitRequests(Rig rig, int accepted) {
        AtomicInteger left = new AtomicInteger(accepted);
        rig.proxy.plant(
                Rig::isRows,
                Interceptor.of(
                        statement -> statement.bodyBytes() > 1000 ? Action.status(413) : Action.pass(),
                        statement ->
                                left.decrementAndGet() == 0 ? Action.error(49, "Fatal, by the test") : Action.pass()));
    }

    @Test
    void aBatchThatAProxyRefusesIsCutAndARestoreGoesOnWithThePieceThatWasInFlight() throws IOException {
        try (Rig rig = rig("")) {
            Committable committable = rig.committable(2, 1000);
            limitRequests(rig, 3);
            assertThatThrownBy(() -> rig.committer().commitNew(committable)).hasMessageContaining("Fatal, by the test");
            assertThat(rig.counts().get(0)).isBetween(1L, 999L);

            // Without the limit, the whole batch would go through, and double the first pieces.
            rig.heal();
            rig.committer().commitRestored(committable);

            assertThat(rig.counts()).containsOnly(2000L);
            assertThat(rig.incidents()).isEmpty();
        }
    }

    @Test
    void aSingleRowThatIsTooLargeFailsWithTheLimit() throws IOException {
        try (Rig rig = rig("")) {
            rig.proxy.plant(Rig::isRows, Interceptor.onRequest(statement -> Action.status(413)));
            Committable committable = rig.committable(1, 10);
            assertThatThrownBy(() -> rig.committer().commitNew(committable)).hasMessageContaining("HTTP 413");
        }
    }

    /** The whole batch would reach the table and time out in the view, after which no cut is exact. */
    @Test
    void underATimeLimitInsertsStartSmall() throws IOException {
        try (Rig rig = rig("?clickhouse_setting_max_execution_time=2")) {
            slowTheView(rig, 0.005);

            rig.committer().commitNew(rig.committable(1, 450));

            assertThat(rig.counts()).containsOnly(450L);
            assertThat(rig.inserts()).isGreaterThan(2);
            assertThat(rig.incidents()).isEmpty();
        }
    }

    @Test
    void underAMemoryLimitInsertsStartSmall() throws IOException {
        TestServer.assumeNoFront("the memory that an insert used");
        try (Rig rig = rig("?clickhouse_setting_max_memory_usage=50000000")) {
            rig.committer().commitNew(rig.committable(1, 900_000));

            assertThat(rig.counts()).containsOnly(900_000L);
            assertThat(rig.inserts()).isBetween(2L, 20L);
            assertThat(rig.incidents()).isEmpty();
        }
    }

    @Test
    void aBatchThatHitsALimitAfterItWasStoredIsCutUnderNewTokensAndReported() throws IOException {
        try (Rig rig = rig("")) {
            AtomicInteger replies = new AtomicInteger();
            rig.proxy.plant(
                    Rig::isRows,
                    Interceptor.onReply(statement ->
                            replies.incrementAndGet() <= 3 ? Action.error(158, "Too many rows") : Action.pass()));

            rig.committer().commitNew(rig.committable(1, 100));

            assertThat(rig.counts()).containsExactly(100L, 200L, 200L);
            assertThat(rig.sentences())
                    .singleElement()
                    .asString()
                    .contains("smaller inserts", "Too many rows", "Rows of 2024-03-01");
        }
    }

    @Test
    void anInsertThatOutlastsTheSocketAndCommitTimeOutsIsWaitedFor() throws IOException {
        TestServer.assumeNoFront("query ids");
        try (Rig rig = rig("?socket_timeout=400")) {
            slowTheView(rig, 0.15);

            rig.committer(Duration.ofMillis(500)).commitNew(rig.committable(1, 10));

            assertThat(rig.counts()).containsOnly(10L);
            assertThat(rig.incidents()).isEmpty();
        }
    }

    @Test
    void insertsGrowAgainAfterAProxysPassingTimeOuts() throws IOException {
        try (Rig rig = rig("")) {
            CommitProtocol committer = rig.committer();
            AtomicInteger requests = new AtomicInteger();
            rig.proxy.plant(
                    Rig::isRows,
                    Interceptor.onRequest(
                            statement -> requests.incrementAndGet() <= 3 ? Action.status(504) : Action.pass()));
            committer.commitNew(rig.committable(1, 10));

            committer.commitNew(rig.committable(1, 2000));

            assertThat(rig.counts()).containsOnly(2010L);
            assertThat(rig.inserts()).as("at five rows each, they would be 400").isLessThan(200);
        }
    }
}
