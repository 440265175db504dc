package dev.dayclose.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.time.Pause;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.MemorySize;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each row counts once through a job's life: failures, savepoints, rescaling, end of input and BATCH mode. */
class ExactlyOnceTest {
    private static final String NOON = "2024-03-01T12:00:00Z";
    private static final int SYNTAX_ERROR = 62;

    private final Shop shop = Shop.plain(TestServer.single());

    @TempDir
    Path directory;

    @AfterEach
    void close() {
        shop.close();
    }

    @Test
    void theAtLeastOnceSinkCountsALostReplyOnceAndAReplayTwice() {
        Event row = Event.at(NOON);
        shop.loseOneReply();
        try (Job job = Job.of(shop.writing().setBatchSize(new MemorySize(1)).buildAtLeastOnce())
                .withoutCheckpoints()
                .start()) {
            replay(job, row);
            job.finish();
        }
        assertThat(shop.count(Shop::isRows)).isEqualTo(3);
        assertThat(shop.counts()).containsExactly(2L, 1L, 2L);
    }

    @Test
    @Tag("versions")
    void aReplayAndALostReplyCountOnceAndTheWatermarkWaitsForTheCommit() {
        try (Job job = Job.of(shop.writing().setBatchSize(new MemorySize(1)).buildExactlyOnce())
                .start()) {
            replay(job, Event.at(NOON));
            job.feed.watermark(0, "2024-03-02T00:00:00Z");
            await().until(job.feed::isDrained);
            assertThat(shop.count(Shop::isRows)).isZero();

            shop.refuse(Shop::isRows, 242);
            job.checkpoint();
            await().until(() -> shop.count(Shop::isRows) >= 3);
            assertThat(shop.pipeline().watermark()).isNull();

            shop.loseOneReply();
            shop.awaitWatermark("2024-03-02T00:00:00Z");
            assertThat(shop.counts()).containsExactly(1L, 1L, 1L);
            assertThat(job.metric("batchesInDoubt")).isZero();
            job.finish();
        }
        assertThat(shop.pipeline().state()).isEqualTo("finished");
        assertThat(shop.whyOpen("2024-03-01")).isEmpty();
    }

    private static void replay(Job job, Event row) {
        job.feed.rows(0, row);
        job.feed.fail(0);
        job.awaitAttempt(1);
        job.feed.rows(0, row);
    }

    @Test
    @Tag("versions")
    void rowsFlowDuringACommitAndNoLaterCheckpointCompletesWithoutItsBatch() throws Exception {
        CompletableFuture<FaultProxy.Action> answer = new CompletableFuture<>();
        shop.proxy.plantOnce(Shop::isRows, FaultProxy.Interceptor.onRequest(statement -> answer.join()));
        try (Job job = Job.of(shop.writing().buildExactlyOnce()).start()) {
            job.feed.rows(0, Event.at(NOON));
            job.checkpoint();
            await().until(() -> shop.count(Shop::isRows) == 1);
            job.feed.watermark(0, NOON);
            await().until(job.feed::isDrained);

            CompletableFuture<Void> next = CompletableFuture.runAsync(job::checkpoint);
            assertThatThrownBy(() -> next.get(500, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            answer.complete(FaultProxy.Action.error(SYNTAX_ERROR, "Refused by the test"));
            job.awaitAttempt(1);
            job.finish();
        }
        assertThat(shop.counts()).containsOnly(1L);
    }

    @Test
    void withoutChainingACommitEndsBeforeTheCommitterReturns() {
        AtomicInteger inserts = new AtomicInteger();
        shop.refuse(statement -> Shop.isRows(statement) && inserts.incrementAndGet() == 1, SYNTAX_ERROR);
        try (Job job = Job.of(shop.writing().buildExactlyOnce())
                .setting("pipeline.operator-chaining.enabled", "false")
                .start()) {
            job.feed.rows(0, Event.at(NOON));
            job.checkpoint();
            job.awaitAttempt(1);
            job.finish();
        }
        assertThat(shop.counts()).containsOnly(1L);
    }

    @Test
    void equalBatchesAndAFreshStartAreNeverTakenForARetry() {
        Event row = Event.at(NOON);
        Sink<Event> sink = shop.writing().setBatchSize(new MemorySize(1)).buildExactlyOnce();
        Job.of(sink).run(row, row);
        Job.of(sink).run(row, row);
        assertThat(shop.counts()).containsExactly(4L, 1L, 4L);
        assertThat(shop.incidents()).isEmpty();
    }

    @Test
    @Tag("versions")
    void savepointsRescaleBothWaysAndSendNothingAgainAfterTheWindowHasPassed() {
        String stopped;
        try (Job job = Job.of(shop.writing().buildExactlyOnce()).parallelism(2).start()) {
            job.feed.rows(0, Event.at(NOON));
            job.feed.rows(1, Event.at(NOON));
            // The stop must wait for a slow commit.
            shop.proxy.plantOnce(Shop::isRows, FaultProxy.Interceptor.onRequest(statement -> {
                Pause.sleep(Duration.ofMillis(500));
                return FaultProxy.Action.pass();
            }));
            stopped = job.stop(directory);
        }
        assertThat(shop.counts()).containsExactly(2L, 2L, 2L);
        assertThat(shop.pipeline().state()).isEqualTo("stopped");
        forgetTokens();

        String pending;
        try (Job job = Job.of(shop.writing().buildExactlyOnce())
                .parallelism(3)
                .from(stopped)
                .start()) {
            job.feed.rows(0, Event.at(NOON));
            job.feed.rows(2, Event.at(NOON));
            pending = job.savepoint(directory);
        }
        assertThat(shop.counts()).containsExactly(2L, 2L, 2L);

        shop.database.execute("ALTER TABLE {db}.events ADD COLUMN added String DEFAULT 'new' FIRST");
        Job.of(shop.writing().setPipelineName("renamed").buildExactlyOnce())
                .from(pending)
                .run();
        assertThat(shop.counts()).containsExactly(4L, 4L, 4L);
        assertThat(shop.count(Shop::isRows)).isEqualTo(4);
        assertThat(shop.incidents()).isEmpty();
    }

    /** Pushes every token out of the detail table's and the report's window, and leaves no row behind. */
    private void forgetTokens() {
        shop.database.execute("""
                ALTER TABLE {db}.events MODIFY SETTING non_replicated_deduplication_window = 1;
                ALTER TABLE {db}.rpt MODIFY SETTING non_replicated_deduplication_window = 1;
                INSERT INTO {db}.events (id, settle_ms) SELECT toString(generateUUIDv4()), 0 SETTINGS async_insert = 0,
                    insert_deduplication_token = 'filler', deduplicate_blocks_in_dependent_materialized_views = 1;
                ALTER TABLE {db}.events DROP PARTITION 19700101;
                ALTER TABLE {db}.rpt DROP PARTITION 19700101""");
    }

    @Test
    void aBatchWhoseReplyWasLostAndWhoseWindowPassedIsSentAgainAndReported() {
        AtomicBoolean first = new AtomicBoolean(true);
        shop.proxy.intercept(new FaultProxy.Interceptor() {
            @Override
            public FaultProxy.Action after(FaultProxy.Statement statement) {
                if (Shop.isRows(statement) && first.getAndSet(false)) {
                    forgetTokens();
                    return FaultProxy.Action.drop();
                }
                return FaultProxy.Action.pass();
            }
        });
        try (Job job = Job.of(shop.writing().buildExactlyOnce()).start()) {
            job.feed.rows(0, Event.at(NOON));
            job.checkpoint();
            await().until(() -> !shop.incidents().isEmpty());
            assertThat(job.metric("batchesInDoubt")).isEqualTo(1);
        }
        assertThat(shop.counts()).containsExactly(2L, 1L, 2L);
        assertThat(shop.incidents().get(0).sentence())
                .contains("[batch-in-doubt]", "remembers 1 blocks", "Rows of 2024-03-01 may count twice.");
    }

    @Test
    void aRestoreFromAnOlderCheckpointIsReportedOnceWithTheDaysWrittenSince() {
        String older;
        try (Job job = Job.of(shop.writing().buildExactlyOnce()).start()) {
            job.feed.rows(0, Event.at(NOON));
            older = job.savepoint(directory);
            job.feed.rows(0, Event.at("2024-03-05T12:00:00Z"));
            job.finish();
        }
        try (Job job = Job.of(shop.writing().buildExactlyOnce()).from(older).start()) {
            assertThat(job.metric("olderCheckpointRestores")).isEqualTo(1);
            job.checkpoint();
            job.feed.fail(0);
            job.awaitAttempt(1);
            assertThat(job.metric("olderCheckpointRestores")).isZero();
        }
        assertThat(shop.counts()).containsExactly(2L, 2L, 2L);
        assertThat(shop.incidents()).singleElement().satisfies(incident -> {
            assertThat(incident.kind()).isEqualTo(Incident.Kind.OLDER_CHECKPOINT);
            assertThat(incident.days()).containsExactly(LocalDate.parse("2024-03-05"));
        });
    }

    @Test
    void aSavepointFromBeforeAFailoverIsAnOlderCheckpoint() {
        String savepoint;
        Event row = Event.at(NOON);
        try (Job job = Job.of(shop.writing().buildExactlyOnce()).start()) {
            job.feed.rows(0, row);
            savepoint = job.savepoint(directory);
            job.feed.fail(0);
            job.awaitAttempt(1);
            job.feed.rows(0, row);
            job.finish();
        }

        Job.of(shop.writing().buildExactlyOnce()).from(savepoint).run();

        assertThat(shop.counts()).containsExactly(2L, 1L, 2L);
        assertThat(shop.incidents())
                .singleElement()
                .satisfies(incident ->
                        assertThat(incident.sentence()).contains("[older-checkpoint]", "Rows of 2024-03-01"));
    }

    @Test
    void twoJobsFromOneSavepointAreReported() {
        String savepoint;
        try (Job job = Job.of(shop.writing().buildExactlyOnce()).start()) {
            savepoint = job.stop(directory);
        }
        try (Job blue = Job.of(shop.writing().buildExactlyOnce())
                        .from(savepoint)
                        .start();
                Job green = Job.of(shop.writing().setPipelineName("green").buildExactlyOnce())
                        .from(savepoint)
                        .start()) {
            for (Job job : List.of(blue, green)) {
                job.feed.rows(0, Event.at(NOON));
                job.finish();
            }
        }
        assertThat(shop.incidents())
                .singleElement()
                .satisfies(incident ->
                        assertThat(incident.sentence()).contains("green [second-job]", "Rows of 2024-03-01"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDatabaseIsRenamedBetweenASavepointAndItsRestore(boolean committed) {
        String savepoint;
        try (Job job = Job.of(shop.writing().buildExactlyOnce()).start()) {
            job.feed.rows(0, Event.at(NOON));
            savepoint = committed ? job.stop(directory) : job.savepoint(directory);
        }
        try (Shop renamed = new Shop(TestServer.single().createDatabase(), "")) {
            String view = shop.database.query(
                    "SELECT name FROM system.tables WHERE database = '{db}' AND engine = 'MaterializedView'");
            shop.database.query("DROP VIEW {db}." + view + " SYNC");
            renamed.database.execute("DROP DATABASE {db} SYNC;\nRENAME DATABASE " + shop.database.name() + " TO {db}");

            Job.of(renamed.writing().buildExactlyOnce())
                    .from(savepoint)
                    .withoutRestarts()
                    .run(Event.at(NOON));

            assertThat(renamed.database.query("SELECT count() FROM {db}.events"))
                    .isEqualTo("2");
            assertThat(renamed.incidents()).isEmpty();
        }
    }

    @Test
    void aWrittenColumnIsWidenedWhileTheJobRuns() {
        try (Job job =
                Job.of(shop.writing().buildExactlyOnce()).withoutRestarts().start()) {
            job.feed.rows(0, Event.at(NOON));
            await().until(job.feed::isDrained);
            shop.database.query("ALTER TABLE {db}.events MODIFY COLUMN amount Decimal(30, 8)");
            job.checkpoint();
            shop.awaitEachOnce(1);
            job.checkpoint();
            job.feed.rows(0, Event.at(NOON));
            job.finish();
        }
        assertThat(shop.count(Shop::isRows))
                .as("only the first batch is refused and converted")
                .isEqualTo(3);
        assertThat(shop.counts()).containsOnly(2L);
        assertThat(shop.database.query("SELECT sum(amount) FROM {db}.events")).isEqualTo("2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTableWithoutATimeIsWrittenThroughAProxysPathWithAPasswordFile(boolean exactlyOnce) throws IOException {
        TestServer user = TestServer.single().assumeUser("v25_3");
        shop.database.query(
                "CREATE TABLE {db}.events_without_time (id String) ENGINE = MergeTree ORDER BY id {window}");
        shop.proxy.onlyAt("/sales/db");
        shop.loseOneReply();
        GuardedSinkBuilder<Event> builder = GuardedSink.<Event>builder()
                .setUrl(shop.proxy.url() + "/sales/db")
                .setUsername(user.user())
                .setPasswordFile(Files.writeString(directory.resolve("password"), user.password() + "\n")
                        .toString())
                .setTable(shop.database.name() + ".events_without_time")
                .setPipelineName("profiles")
                .setColumns("id")
                .setRowMapper(event -> new Object[] {event.id});

        try (Job job = Job.of(exactlyOnce ? builder.buildExactlyOnce() : builder.buildAtLeastOnce())
                .start()) {
            job.feed.rows(0, Event.at(NOON));
            job.checkpoint();
            job.feed.fail(0);
            job.awaitAttempt(1);
            job.finish();
        }

        assertThat(shop.database.query("SELECT count() FROM {db}.events_without_time"))
                .isEqualTo("1");
        assertThat(shop.database.query("SHOW TABLES FROM {db}"))
                .doesNotContain("dayclose_watermarks", "dayclose_starts");
    }

    @Test
    void moreSubtasksAskLittleMoreAndShareTheirRecords() {
        int subtasks = 8;
        try (Job job =
                Job.of(shop.writing().buildExactlyOnce()).parallelism(subtasks).start()) {
            for (int round = 1; round <= 3; round++) {
                IntStream.range(0, subtasks).forEach(subtask -> job.feed.rows(subtask, Event.at(NOON)));
                job.checkpoint();
                shop.awaitEachOnce(round * (long) subtasks);
            }
            job.finish();
        }
        assertThat(shop.count(statement -> statement.sql().matches("(?s)\\s*(SELECT|WITH).*")))
                .isLessThan(70 + 10 * subtasks);
        assertThat(shop.count(statement -> statement.sql().matches("(?s)INSERT INTO \\S*dayclose_.*")))
                .isLessThanOrEqualTo(3 * shop.count(Shop::isRows));
    }

    @Test
    void aFailureInTheLastCommitStillEndsWithEveryRowAndClosesItsDays() {
        failSecondInsert();
        try (Job job = Job.of(shop.writing().setBatchSize(new MemorySize(1)).buildExactlyOnce())
                .start()) {
            job.feed.rows(0, Event.at(NOON), Event.at("2024-03-03T12:00:00Z"));
            job.feed.end(0);
            job.awaitAttempt(1);
            assertThat(job.lastRestartCause()).contains("could not commit a batch", "Refused by the test");
            job.finish();
        }
        assertThat(shop.counts()).containsExactly(2L, 2L, 2L);
        assertThat(shop.pipeline().watermark()).isEqualTo(Instant.parse("2024-03-03T12:00:00Z"));
    }

    private void failSecondInsert() {
        AtomicInteger inserts = new AtomicInteger();
        shop.refuse(statement -> Shop.isRows(statement) && inserts.incrementAndGet() == 2, SYNTAX_ERROR);
    }

    @Test
    @Tag("versions")
    void batchModeSpillsAndSurvivesFailuresOfTheWriterAndTheCommitter() throws IOException {
        failSecondInsert();
        Sink<Event> sink = shop.writing()
                .setBatchSize(MemorySize.parse("16 kb"))
                .setMemoryLimit(MemorySize.parse("8 kb"))
                .setSpillDirectory(directory.resolve("with space").toString())
                .setCommitTimeout(Duration.ofSeconds(30))
                .buildExactlyOnce();
        try (Job job = Job.of(sink)
                .withoutCheckpoints()
                .setting("execution.runtime-mode", "BATCH")
                .submit(flink -> flink.fromSequence(1, 2000).map(new FailsOnce()))) {
            job.finish();
        }
        assertThat(shop.counts()).containsExactly(2000L, 2000L, 2000L);
        assertThat(shop.count(Shop::isRows))
                .isEqualTo(Long.parseLong(shop.database.query("SELECT max(committed) + 1 FROM {db}.dayclose_commits")));
        assertThat(shop.pipeline().state()).isEqualTo("finished");
        assertThat(shop.incidents()).isEmpty();
        try (var left = Files.list(directory.resolve("with space"))) {
            assertThat(left).isEmpty();
        }
    }

    private static final class FailsOnce extends RichMapFunction<Long, Event> {
        private static final long serialVersionUID = 1;

        @Override
        public Event map(Long number) {
            if (number == 1900 && getRuntimeContext().getTaskInfo().getAttemptNumber() == 0) {
                throw new IllegalStateException("The test fails this task.");
            }
            return new Event("row" + number, Instant.parse(NOON).toEpochMilli() + number);
        }
    }

    /** Each was taken with this table's name and one row pending. Keep the files as they are: they pin the formats. */
    @ParameterizedTest
    @CsvSource({"1, b2bc4beb-8728-4099-8bc2-b7db6b5af3d1", "2, 9bd0a5f7-86fe-47b2-b06b-ac2575e21bb6"})
    void aSavepointInEachFormatIsRestoredAndCommitted(int format, String writer) {
        try (Shop sample = new Shop(TestServer.single().createDatabase("dayclose_test_sample"), Shop.plainSchema())) {
            Job.of(sample.writing().buildExactlyOnce())
                    .from(Path.of("src/test/resources/samples/exactly-once-format-" + format)
                            .toUri()
                            .toString())
                    .run();
            assertThat(sample.database.query("SELECT id, settle_ms, amount FROM {db}.events"))
                    .isEqualTo("sample\t1709294400000\t1");
            assertThat(sample.proxy.statements())
                    .filteredOn(Shop::isRows)
                    .singleElement()
                    .satisfies(statement -> assertThat(statement.sql())
                            .contains("insert_deduplication_token = 'dayclose-" + writer + "-1'"));
        }
    }

    @Test
    void aReadOnlyReplicaIsLeftForTheNextUrl() {
        try (FaultProxy healthy = FaultProxy.start(shop.database.server().urls())) {
            shop.refuse(statement -> statement.sql().contains("INSERT INTO") || Shop.isRows(statement), 242);

            Job.of(shop.writing().setUrl(shop.proxy.url() + "," + healthy.url()).buildExactlyOnce())
                    .withoutRestarts()
                    .run(Event.at(NOON));

            assertThat(shop.counts()).containsExactly(1L, 1L, 1L);
            assertThat(shop.pipeline().state()).isEqualTo("finished");
        }
    }
}
