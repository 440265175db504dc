package dev.dayclose.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A backlog waits in files beside the checkpoints, with no option of the sink set. */
@Tag("versions")
class SpillTest {
    /** With random ids of 1 kB, they are more than a checkpoint in memory takes. */
    private static final int ROWS = 6000;

    private final Shop shop = Shop.plain(TestServer.single());

    @TempDir
    Path directory;

    @AfterEach
    void close() {
        shop.close();
    }

    private static Event[] backlog() {
        Random random = new Random(1);
        byte[] id = new byte[750];
        return Stream.generate(() -> {
                    random.nextBytes(id);
                    return new Event(
                            Base64.getEncoder().encodeToString(id),
                            Instant.parse("2024-03-01T12:00:00Z").toEpochMilli());
                })
                .limit(ROWS)
                .toArray(Event[]::new);
    }

    private long spilled() throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> file.toString().endsWith(".batch")).count();
        }
    }

    @Test
    void filesAreWrittenBesideTheCheckpointsAndNoneIsLeft() throws IOException {
        try (Job job = Job.of(shop.writing().buildExactlyOnce())
                .setting(
                        "execution.checkpointing.dir",
                        directory.resolve("checkpoints").toUri().toString())
                .setting("execution.checkpointing.storage", "jobmanager")
                .start()) {
            job.feed.rows(0, backlog());
            // No commit follows a savepoint, so the failover leaves its file behind.
            job.savepoint(directory.resolve("savepoints"));
            assertThat(spilled()).isEqualTo(1);
            job.feed.fail(0);
            job.awaitAttempt(1);
            job.feed.rows(0, backlog());
            job.checkpoint();
            shop.awaitEachOnce(ROWS);
            job.finish();
        }
        assertThat(spilled()).isZero();
    }

    @Test
    void withoutACheckpointDirectoryTheJobStopsOnceAndNamesIt() {
        try (Job job = Job.of(shop.writing().buildExactlyOnce()).start()) {
            job.feed.rows(0, backlog());
            job.feed.end(0);
            assertThat(job.failure()).contains("checkpoint storage in memory", "Set execution.checkpointing.dir");
        }
    }
}
