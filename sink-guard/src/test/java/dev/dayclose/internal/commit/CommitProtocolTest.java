package dev.dayclose.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.testkit.FaultProxy.Action;
import dev.dayclose.testkit.FaultProxy.Interceptor;
import dev.dayclose.testkit.FaultProxy.Statement;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.LocalDate;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommitProtocolTest {
    private static final Duration NO_RETRIES = Duration.ZERO;

    /**
     * Two batches take five inserts: record, rows, record, rows, record. The process dies after the given number of
     * them has run, and is restored when the window has passed. Only the batch that was in flight can be in doubt.
     */
    @ParameterizedTest
    @CsvSource({"0, 20,", "1, 20, 2024-03-01", "2, 30, 2024-03-01", "3, 20, 2024-03-02", "4, 30, 2024-03-02", "5, 20,"})
    void aLateRestoreLosesNothingAndNamesTheOnlyBatchThatMayCountTwice(int inserts, long rows, LocalDate inDoubt)
            throws IOException {
        try (Rig rig = new Rig(TestServer.single().createDatabase())) {
            Committable committable = rig.committable(2, 10);
            dieAfter(inserts, rig, committable);
            rig.passTheWindow();
            rig.committer().commitRestored(committable);

            assertThat(rig.counts()).containsExactly(20L, rows, rows);
            assertThat(rig.incidents().stream().flatMap(incident -> incident.days().stream()))
                    .containsExactly(inDoubt == null ? new LocalDate[0] : new LocalDate[] {inDoubt});
        }
    }

    @ParameterizedTest
    @CsvSource({"1", "2", "4"})
    void aRestoreInsideTheWindowCountsEachRowOnceAndDoubtsNothing(int inserts) throws IOException {
        try (Rig rig = new Rig(TestServer.single().createDatabase())) {
            Committable committable = rig.committable(2, 10);
            dieAfter(inserts, rig, committable);
            rig.committer().commitRestored(committable);

            assertThat(rig.counts()).containsExactly(20L, 20L, 20L);
            assertThat(rig.incidents()).isEmpty();
        }
    }

    /** The last insert that runs loses its reply. */
    static void dieAfter(int inserts, Rig rig, Committable committable) {
        CommitProtocol committer = rig.committer(NO_RETRIES);
        AtomicInteger done = new AtomicInteger();
        rig.proxy.intercept(new Interceptor() {
            @Override
            public Action before(Statement statement) {
                return done.get() == inserts ? Action.drop() : Action.pass();
            }

            @Override
            public Action after(Statement statement) {
                return statement.sql().matches("(?s)INSERT INTO \\S*(events|commits).*")
                                && done.incrementAndGet() == inserts
                        ? Action.drop()
                        : Action.pass();
            }
        });
        assertThatThrownBy(() -> committer.commitNew(committable)).isInstanceOf(ClickHouseException.class);
        assertThat(done).hasValue(inserts);
        rig.heal();
    }

    @Test
    void anAttemptThatTimedOutAndArrivesAfterItsRetryCountsOnce() throws IOException {
        try (Rig rig = new Rig(TestServer.single().createDatabase(), "?socket_timeout=500", "")) {
            AtomicBoolean first = new AtomicBoolean(true);
            AtomicInteger answered = new AtomicInteger();
            rig.proxy.intercept(new Interceptor() {
                @Override
                public Action before(Statement statement) {
                    if (Rig.isRows(statement) && first.getAndSet(false)) {
                        await().until(() -> answered.get() > 0);
                    }
                    return Action.pass();
                }

                @Override
                public Action after(Statement statement) {
                    answered.addAndGet(Rig.isRows(statement) ? 1 : 0);
                    return Action.pass();
                }
            });
            rig.committer().commitNew(rig.committable(1, 10));
            await().until(() -> answered.get() >= 2);
            assertThat(rig.incidents())
                    .singleElement()
                    .satisfies(incident ->
                            assertThat(incident.sentence()).contains("may still reach the server", "2024-03-01"));
            assertThat(rig.counts()).containsExactly(10L, 10L, 10L);
        }
    }

    @Test
    void everyInsertThatTheDriverRepeatsAfterAStatus503CountsOnce() throws IOException {
        try (Rig rig = new Rig(TestServer.single().createDatabase())) {
            AtomicInteger replies = new AtomicInteger();
            rig.proxy.plant(
                    statement -> statement.sql().startsWith("INSERT"),
                    Interceptor.onReply(
                            statement -> replies.incrementAndGet() % 2 == 1 ? Action.unavailable() : Action.pass()));
            Committable committable = rig.committable(1, 10);

            rig.committer().commitNew(committable);
            rig.committer().commitRestored(committable);

            assertThat(replies).hasValue(2 * 3);
            assertThat(rig.counts()).containsExactly(10L, 10L, 10L);
            assertThat(rig.incidents()).isEmpty();
        }
    }

    @Test
    void aRetryCutsTheSameBlocksWhateverTheUrlAsksFor() throws IOException {
        String smallBlocks =
                "?clickhouse_setting_max_insert_block_size=3&clickhouse_setting_min_insert_block_size_rows=3";
        try (Rig rig = new Rig(TestServer.single().createDatabase(), smallBlocks, "")) {
            rig.database.execute("SYSTEM STOP MERGES {db}.events");
            rig.committer().commitNew(rig.committable(1, 100));
            assertThat(rig.database.query("SELECT uniqExact(_part) FROM {db}.events"))
                    .isEqualTo("1");
        }
    }

    /** Half a batch under the whole batch's token would make the server drop the retry, and lose the other half. */
    @Test
    void anUploadThatEndsEarlyStoresNoRow() throws Exception {
        TestServer.assumeNoFront("an HTTP server of its own");
        try (Rig rig = new Rig(TestServer.single().createDatabase())) {
            Committable committable = rig.committable(1, 200_000);
            byte[] bytes = ((Payload.InMemory) committable.batches().get(0).payload()).bytes();
            assertThat(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(17))
                    .as("the first block's size, which leaves out its checksum")
                    .isGreaterThan(bytes.length / 2);

            TestServer server = rig.database.server();
            String insert = "INSERT INTO " + rig.database.name() + ".events FORMAT RowBinaryWithNamesAndTypes";
            HttpRequest request = HttpRequest.newBuilder(URI.create(server.url() + "/?decompress=1&async_insert=0"
                            + "&insert_deduplication_token=" + committable.token(1) + "&query="
                            + URLEncoder.encode(insert, StandardCharsets.UTF_8)))
                    .headers("X-ClickHouse-User", server.user(), "X-ClickHouse-Key", server.password())
                    .version(HttpClient.Version.HTTP_1_1)
                    .POST(HttpRequest.BodyPublishers.ofByteArray(bytes, 0, bytes.length / 2))
                    .build();
            assertThat(HttpClient.newHttpClient()
                            .send(request, HttpResponse.BodyHandlers.ofString())
                            .body())
                    .contains("CANNOT_READ_ALL_DATA");

            rig.committer().commitNew(committable);
            assertThat(rig.counts()).containsExactly(200_000L, 200_000L, 200_000L);
        }
    }

    @Test
    void aRecomputedOutputIsSkippedIfEqualAndReportedIfNot() throws IOException {
        try (Rig rig = new Rig(TestServer.single().createDatabase())) {
            byte[] digest = new byte[16];
            Committable output = rig.committable(WriterNames.ofWholeInput("task", digest), 1, 10);
            rig.committer().commitNew(output);
            rig.committer().commitNew(output);
            assertThat(rig.inserts()).isEqualTo(1);
            assertThat(rig.incidents()).isEmpty();

            digest[0]++;
            rig.committer().commitNew(rig.committable(WriterNames.ofWholeInput("task", digest), 2, 5));
            assertThat(rig.inserts()).isEqualTo(3);
            assertThat(rig.incidents()).singleElement().satisfies(incident -> {
                assertThat(incident.kind()).isEqualTo(Incident.Kind.RECOMPUTED);
                assertThat(incident.days()).containsExactly(LocalDate.parse("2024-03-01"));
            });
        }
    }
}
