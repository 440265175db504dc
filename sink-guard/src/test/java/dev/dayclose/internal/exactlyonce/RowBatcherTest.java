package dev.dayclose.internal.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.encode.MappedFormat;
import dev.dayclose.internal.progress.WatermarkPolicy;
import dev.dayclose.internal.sink.GuardOptions;
import dev.dayclose.internal.types.EncodedText;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.junit.jupiter.api.Test;

class RowBatcherTest {
    private static final String DETAIL =
            "CREATE TABLE {db}.events (ts DateTime('UTC'), n Nested(a UInt8, b String), `m.a` Array(UInt8)) ENGINE = {R}MergeTree ORDER BY ts {window}";
    private static final String LETTERS =
            "CREATE TABLE {db}.letters (at DateTime, pipeline String, detail String, bad_column String, reason String, row Map(String, Nullable(String))) ENGINE = MergeTree ORDER BY at SETTINGS non_replicated_deduplication_window = 100";
    private static final Object[] GOOD = {Instant.EPOCH, new int[] {1}, List.of("x"), List.of()};
    private static final Object[] UNEVEN = {
        Instant.EPOCH, List.of(1, 2), List.of(new EncodedText(new byte[] {'x'})), List.of()
    };

    @Test
    void nestedArraysOfDifferentLengthsAreABadRow() throws IOException {
        try (TestDatabase database = TestServer.single().createDatabase()) {
            database.execute(DETAIL);
            assertThatThrownBy(() -> database.query(
                            "INSERT INTO {db}.events SETTINGS async_insert = 0 VALUES (0, [1, 2], ['x'], [])"))
                    .hasMessageContaining("SIZES_OF_ARRAYS_DONT_MATCH");
            RowBatcher<Object[]> batcher = batcher(database, null, OutputDigest.none());
            List<Batch> batches = new ArrayList<>();

            batcher.add(GOOD, batches::add);
            assertThatThrownBy(() -> batcher.add(UNEVEN, batches::add))
                    .hasMessageContainingAll("Column `n.b`", "its length is 1, but that of `n.a` is 2");
            batcher.flush(batches::add);

            assertThat(batches).extracting(Batch::rows).containsExactly(1);
        }
    }

    @Test
    void aValueThatAWidenedColumnTakesIsNoBadRow() throws IOException {
        try (TestDatabase database = TestServer.single().createDatabase()) {
            database.execute(DETAIL);
            RowBatcher<Object[]> batcher = batcher(database, null, OutputDigest.none());
            List<Batch> batches = new ArrayList<>();
            Object[] large = {Instant.EPOCH, List.of(), List.of(), List.of(300)};
            batcher.add(GOOD, batches::add);
            assertThatThrownBy(() -> batcher.add(large, batches::add)).hasMessageContaining("300 is outside");

            database.execute("ALTER TABLE {db}.events MODIFY COLUMN `m.a` Array(UInt16)");
            batcher.add(large, batches::add);
            batcher.flush(batches::add);

            assertThat(batches)
                    .as("one batch for each type")
                    .extracting(Batch::rows)
                    .containsExactly(1, 1);
        }
    }

    @Test
    void aDefaultThatIsAlteredIsTakenUpAtTheNextCheck() throws IOException {
        try (TestDatabase database = TestServer.single().createDatabase()) {
            database.execute(DETAIL.replace("`m.a` Array(UInt8)", "`m.a` Array(UInt8) DEFAULT [1]"));
            RowBatcher<Object[]> batcher = batcher(database, null, OutputDigest.none());
            List<Batch> batches = new ArrayList<>();
            database.execute("ALTER TABLE {db}.events MODIFY COLUMN `m.a` DEFAULT [2]");
            batcher.flush(batches::add);

            for (List<Integer> value : Arrays.asList(null, List.of(2))) {
                batcher.add(new Object[] {Instant.EPOCH, List.of(), List.of(), value}, batches::add);
                batcher.flush(batches::add);
            }

            assertThat(((Payload.InMemory) batches.get(0).payload()).bytes())
                    .isEqualTo(((Payload.InMemory) batches.get(1).payload()).bytes());
        }
    }

    @Test
    void theDigestFollowsADeadLettersRowButNotItsTime() throws IOException {
        try (TestDatabase database = TestServer.single().createDatabase()) {
            database.execute(DETAIL);
            database.execute(LETTERS);
            byte[] first = digestOf(database, GOOD, UNEVEN);
            long second = Instant.now().getEpochSecond();
            await().until(() -> Instant.now().getEpochSecond() > second);

            assertThat(digestOf(database, GOOD, UNEVEN)).isEqualTo(first);
            assertThat(digestOf(database, GOOD, UNEVEN, UNEVEN)).isNotEqualTo(first);
            assertThat(digestOf(database, GOOD, GOOD, UNEVEN)).isNotEqualTo(first);
        }
    }

    @Test
    void besideAReplicatedTableTheDeadLetterTableMustBeReplicated() {
        try (TestDatabase database = TestServer.replicas().createDatabase()) {
            database.execute(DETAIL);
            database.execute(LETTERS);

            assertThatThrownBy(() -> digestOf(database))
                    .hasMessageContainingAll("dead-letter table", "Make it a ReplicatedMergeTree table");
        }
    }

    private static byte[] digestOf(TestDatabase database, Object[]... rows) throws IOException {
        OutputDigest digest = OutputDigest.started();
        RowBatcher<Object[]> batcher = batcher(database, new TableName(database.name(), "letters"), digest);
        for (Object[] row : rows) {
            batcher.add(row, batch -> {});
        }
        batcher.flush(batch -> {});
        return digest.finish().orElseThrow();
    }

    private static RowBatcher<Object[]> batcher(TestDatabase database, TableName letters, OutputDigest digest) {
        TestServer server = database.server();
        Endpoint endpoint = new Endpoint(server.url(), server.user(), server.password(), Map.of());
        Duration minute = Duration.ofMinutes(1);
        Subject subject = new Subject(
                endpoint,
                new TableName(database.name(), "events"),
                TimeOptions.DERIVED,
                database.name(),
                minute,
                Set.of());
        GuardOptions guard = new GuardOptions(
                subject, "live", false, "build", new WatermarkPolicy(null, null), minute, Duration.ZERO, minute);
        RowOptions<Object[]> options = new RowOptions<>(
                guard,
                row -> 0,
                new MappedFormat<Object[]>(List.of("ts", "n.a", "n.b", "m.a"), row -> row),
                letters,
                1 << 20,
                1 << 20,
                null,
                minute);
        try (ClickHouse client = new ClickHouse(endpoint, minute)) {
            return new RowBatcher<>(options, client, new UnregisteredMetricsGroup(), digest);
        }
    }
}
