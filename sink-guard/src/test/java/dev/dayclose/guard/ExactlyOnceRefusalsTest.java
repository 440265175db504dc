package dev.dayclose.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.stream.Stream;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.MemorySize;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the exactly-once sink does with a wrong configuration, a bad row, and more rows than memory. */
class ExactlyOnceRefusalsTest {
    private static final String NOON = "2024-03-01T12:00:00Z";

    private final Shop shop = Shop.plain(TestServer.single());

    @AfterEach
    void close() {
        shop.close();
    }

    @Test
    @Tag("versions")
    void streamingWithoutExactlyOnceCheckpointsIsRefusedBeforeSubmission() {
        Sink<Event> sink = shop.writing().buildExactlyOnce();
        assertThatThrownBy(Job.of(sink).withoutCheckpoints()::submit)
                .hasMessageContaining("checkpoints are off")
                .hasMessageContaining("execution.checkpointing.interval");
        assertThatThrownBy(Job.of(sink).withoutCheckpoints().setting("execution.runtime-mode", "AUTOMATIC")::submit)
                .hasMessageContaining("checkpoints are off");
        assertThatThrownBy(Job.of(sink).setting("execution.checkpointing.mode", "AT_LEAST_ONCE")::submit)
                .hasMessageContaining("Set execution.checkpointing.mode to EXACTLY_ONCE");
        assertThatThrownBy(
                        Job.of(sink).setting("execution.checkpointing.checkpoints-after-tasks-finish", "false")::submit)
                .hasMessageContaining("the last rows would be lost");
        assertThat(shop.proxy.statements()).isEmpty();
    }

    @Test
    void theBuilderNamesAWrongOption() {
        assertThatIllegalArgumentException()
                .isThrownBy(shop.guarded()::buildExactlyOnce)
                .withMessageContaining("Remove setSink");
        assertThatIllegalArgumentException()
                .isThrownBy(shop.guarded().setColumns("id")::build)
                .withMessageContaining("buildExactlyOnce()");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> shop.writing().setColumns("id", "id"))
                .withMessageContaining("each once");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> shop.writing().setBatchSize(MemorySize.parse("1 gb")))
                .withMessageContaining("setBatchSize");
        assertThatIllegalArgumentException()
                .isThrownBy(shop.writing().waive("insert-deduplicate")::buildExactlyOnce)
                .withMessageContaining("Remove that waiver");
    }

    @Test
    void aWrongColumnOrAFailedCheckEndsTheJobWithoutRestarts() {
        assertThat(Job.of(shop.writing()
                                .setColumns("id", "settle_ms", "tenant", "amount")
                                .buildExactlyOnce())
                        .failure())
                .contains("It has no column tenant. Its columns are: id, settle_ms");
        shop.database.execute("ALTER TABLE {db}.rpt MODIFY SETTING non_replicated_deduplication_window = 0");
        assertThat(Job.of(shop.writing().buildExactlyOnce()).failure()).contains("[window-zero]");
        assertThat(shop.count(Shop::isRows)).isZero();
    }

    private GuardedSinkBuilder<Event> withBadTenants() {
        return shop.writing()
                .setRowMapper(event -> new Object[] {event.id, event.millis, event.id.startsWith("bad") ? -1 : 3, 1});
    }

    @Test
    void aBadRowFailsTheTaskBeforeItEntersACheckpoint() {
        try (Job job = Job.of(withBadTenants().buildExactlyOnce()).start()) {
            job.feed.rows(0, Event.at(NOON));
            job.checkpoint();
            job.feed.rows(0, new Event("bad", 0));
            job.awaitAttempt(1);
            assertThat(job.lastRestartCause())
                    .contains("Column tenant_id of", "is UInt32: -1 is outside the range 0 to 4294967295");
            job.finish();
        }
        assertThat(shop.counts()).containsExactly(1L, 1L, 1L);
    }

    private String createDeadLetterTable() throws IOException {
        shop.database.execute(Files.readString(Path.of("../deploy/sql/dead-letter-table.sql"))
                .replace("shop.", "{db}.")
                .replace("Replicated", ""));
        return shop.database.name() + ".dead_letters";
    }

    @Test
    void aDeadLetterDoesNotMoveTheWriteWatermarkOfTheAtLeastOnceSink() throws IOException {
        String table = createDeadLetterTable();
        shop.database.execute("ALTER TABLE " + table + " MODIFY SETTING non_replicated_deduplication_window = 100");

        Job.of(withBadTenants().setDeadLetterTable(table).buildAtLeastOnce())
                .run(
                        Event.at(NOON),
                        new Event("bad", Instant.parse("2024-03-09T12:00:00Z").toEpochMilli()));

        assertThat(shop.database.query("SELECT count() FROM " + table)).isEqualTo("1");
        assertThat(shop.pipeline().watermark()).isBefore(Instant.parse("2024-03-02T00:00:00Z"));
        assertThat(shop.whyOpen("2024-02-29")).isEmpty();
    }

    @Test
    void theDeadLetterTableTakesEachBadRowOnce() throws IOException {
        String table = createDeadLetterTable();
        Sink<Event> sink = withBadTenants().setDeadLetterTable(table).buildExactlyOnce();
        assertThat(Job.of(sink).failure()).contains("dead-letter table", "[window-zero]");

        shop.database.execute("ALTER TABLE " + table + " MODIFY SETTING non_replicated_deduplication_window = 100");
        Event[] rows = {Event.at(NOON), new Event("bad'", 5)};
        try (Job job = Job.of(sink).start()) {
            job.feed.rows(0, rows);
            job.feed.fail(0);
            job.awaitAttempt(1);
            job.feed.rows(0, rows);
            job.checkpoint();
            assertThat(job.metric("deadLetterRows")).isEqualTo(1);
            job.feed.fail(0);
            job.awaitAttempt(2);
            job.finish();
        }
        assertThat(shop.counts()).containsExactly(1L, 1L, 1L);
        assertThat(shop.database.query("SELECT pipeline, bad_column, row['id'], row['tenant_id'] FROM " + table))
                .isEqualTo("live\ttenant_id\tbad\\'\t-1");
    }

    @Test
    void committedBatchesFreeTheirMemoryAndUncommittedOnesStopAJobThatCannotSpill(@TempDir Path directory) {
        Sink<Event> sink =
                shop.writing().setMemoryLimit(MemorySize.parse("6 kb")).buildExactlyOnce();
        try (Job job = Job.of(sink).start()) {
            for (int round = 1; round <= 3; round++) {
                job.feed.rows(0, hundredRows());
                job.checkpoint();
                shop.awaitEachOnce(round * 100L);
            }
            job.feed.rows(0, hundredRows());
            job.savepoint(directory);
            job.feed.rows(0, hundredRows());
            job.feed.end(0);
            assertThat(job.failure()).contains("waiting for a checkpoint", "execution.checkpointing.dir");
        }
    }

    /** About 4 kB when compressed, as their ids are random. */
    private static Event[] hundredRows() {
        return Stream.generate(() -> Event.at(NOON)).limit(100).toArray(Event[]::new);
    }
}
