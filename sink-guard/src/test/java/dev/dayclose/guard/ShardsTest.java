package dev.dayclose.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.core.check.DeduplicationWindows;
import dev.dayclose.core.check.Finding;
import dev.dayclose.core.check.HostCheck;
import dev.dayclose.core.check.InsertSetting;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.BatchSender;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.batch.TestRows;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.ShardedShop;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The sinks through a Distributed table over two shards of two replicas. Even nodes are the first shard. */
class ShardsTest {
    private static final String BY_ID = "cityHash64(id)";
    private static final int ROWS = 40;

    private static Shop sharded(TestDatabase database) {
        database.sync();
        return new Shop(database, "").through("events_all");
    }

    private static Shop sharded(String key) {
        return sharded(ShardedShop.inReplicatedDatabase(Shop.plainSchema(), key));
    }

    private static Event[] rows(String prefix) {
        return IntStream.range(0, ROWS)
                .mapToObj(i -> new Event(
                        prefix + i, Instant.parse("2024-03-02T12:00:00Z").toEpochMilli() + i))
                .toArray(Event[]::new);
    }

    /** The rows of all shards, their distinct ids, and the rows of the report. */
    private static List<Long> counts(Shop shop) {
        shop.database.sync();
        return Stream.of(shop.database
                        .query(
                                "SELECT count(), uniqExact(id), (SELECT sum(rows) FROM {db}.rpt_all) FROM {db}.events_all")
                        .split("\t"))
                .map(Long::valueOf)
                .toList();
    }

    /** The next insert of rows goes through the first shard, its reply is lost, and all else goes through the second. */
    private static void retryThroughTheOtherShard(Shop shop) {
        shop.proxy.pinTo(0).plantOnce(Shop::isRows, FaultProxy.Interceptor.onReply(statement -> {
            shop.proxy.pinTo(3);
            return FaultProxy.Action.drop();
        }));
    }

    private static List<String> failures(Shop shop) {
        return shop.check().stream()
                .filter(Finding::fails)
                .map(Finding::toString)
                .toList();
    }

    @Test
    void aGuardedJdbcSinkStoresItsRowsBeforeItsWatermarkAndCountsARetryOnce() {
        try (Shop shop = sharded(BY_ID)) {
            shop.database.query(0, "SYSTEM STOP DISTRIBUTED SENDS {db}.events_all");
            Job.of(shop.guarded()
                            .waive("foreground-insert")
                            .setUrl(TestServer.shards().url())
                            .build())
                    .run(rows("queued"));
            long arrived = counts(shop).get(0);
            assertThat(arrived).as("the second shard's rows are still queued").isLessThan(ROWS);
            retryThroughTheOtherShard(shop);

            Job.of(shop.as(TestServer.shards().assumeUser("v25_3")).guarded().build())
                    .run(rows("stored"));

            assertThat(counts(shop)).containsOnly(arrived + ROWS);
            assertThat(shop.whyOpen("2024-03-01")).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theExactlyOnceSinkCountsARetryOnceAndIsRestoredThroughAnotherShard(boolean replicatedDatabase) {
        try (Shop shop = replicatedDatabase
                ? sharded(BY_ID)
                : sharded(ShardedShop.inAtomicDatabase(Shop.plainSchema(), BY_ID))) {
            retryThroughTheOtherShard(shop);
            try (Job job = Job.of(shop.writing().buildExactlyOnce()).start()) {
                job.feed.rows(0, rows("row"));
                job.feed.watermark(0, "2024-03-02T12:00:00Z");
                job.checkpoint();
                shop.awaitWatermark("2024-03-02T12:00:00Z");
                shop.proxy.pinTo(2);
                job.feed.fail(0);
                job.awaitAttempt(1);
                job.finish();
            }

            assertThat(shop.count(Shop::isRows))
                    .as("the insert, its retry, and one that confirms it")
                    .isEqualTo(3);
            assertThat(counts(shop)).containsOnly((long) ROWS);
            assertThat(shop.incidents()).isEmpty();
            assertThat(shop.whyOpen("2024-03-01")).isEmpty();
        }
    }

    @Test
    void aBatchThatOneShardRefusedIsCompletedByItsRetryAndEachShardsWindowCounts() throws IOException {
        TestServer server = TestServer.shards();
        Endpoint endpoint = new Endpoint(server.url(), server.user(), server.password(), Map.of());
        try (Shop shop = sharded(ShardedShop.inAtomicDatabase(Shop.plainSchema(), BY_ID));
                ClickHouse client = new ClickHouse(endpoint, Duration.ofSeconds(60));
                BatchSender sender = BatchSender.open(client, endpoint, InsertSetting.portable(Set.of()))) {
            TableName table = new TableName(shop.database.name(), "events_all");
            TestRows buffer = new TestRows(client, table, List.of("id", "settle_ms"));
            for (Event row : rows("row")) {
                buffer.add(new Object[] {row.id, row.millis});
            }
            Batch batch = buffer.seal();
            byte[] bytes = ((Payload.InMemory) batch.payload()).bytes();
            Instant sent = client.now();
            List<Integer> secondShard = List.of(1, 3);
            secondShard.forEach(
                    node -> shop.database.query(
                            node,
                            "CREATE MATERIALIZED VIEW {db}.refuse ENGINE = Null AS SELECT throwIf(id != '') AS refused FROM {db}.events"));

            assertThat(sender.send(batch, bytes, "token", Map.of()).failure()).hasMessageContaining("throwIf");
            assertThat(counts(shop).get(0)).isPositive();
            secondShard.forEach(node -> shop.database.query(node, "DROP TABLE {db}.refuse SYNC"));
            assertThat(sender.send(batch, bytes, "token", Map.of()).failure()).isNull();

            assertThat(counts(shop)).containsOnly((long) ROWS);
            DeduplicationWindows windows = new DeduplicationWindows(client, server.user());
            assertThat(windows.whyForgotten(table, sent)).isEmpty();
            secondShard.forEach(node -> shop.database.query(
                    node, "ALTER TABLE {db}.events MODIFY SETTING replicated_deduplication_window_seconds = 1"));
            assertThat(windows.whyForgotten(table, sent)).get().asString().startsWith("on shard 2, ");
        }
    }

    @Test
    void aShardingKeyThatChangesBetweenTwoAttemptsLosesNoRow() {
        try (Shop shop = sharded(ShardedShop.inAtomicDatabase(Shop.plainSchema(), BY_ID))) {
            shop.database.query(
                    1, "ALTER TABLE {db}.events ADD CONSTRAINT broken CHECK id = '' SETTINGS alter_sync = 2");
            shop.proxy.pinTo(0).plantOnce(Shop::isRows, FaultProxy.Interceptor.onReply(statement -> {
                shop.database.query(1, "ALTER TABLE {db}.events DROP CONSTRAINT broken SETTINGS alter_sync = 2");
                TestServer.shards()
                        .liveNodes()
                        .forEach(
                                node -> shop.database.query(
                                        node,
                                        "CREATE OR REPLACE TABLE {db}.events_all AS {db}.events ENGINE = Distributed(default, {db}, events, sipHash64(id))"));
                return FaultProxy.Action.drop();
            }));

            Job.of(shop.writing().buildExactlyOnce()).withoutRestarts().run(rows("row"));

            assertThat(counts(shop).get(1)).isEqualTo(ROWS);
            assertThat(shop.incidents())
                    .singleElement()
                    .satisfies(incident -> assertThat(incident.sentence())
                            .contains("sharding key have changed", "Rows of 2024-03-02"));
        }
    }

    @Test
    void aUrlThatListsHostsOfDifferentShardsIsRefused() {
        List<String> urls = TestServer.shards().urls();
        try (Shop shop = sharded(BY_ID).through("events")) {
            assertThat(Job.of(shop.writing()
                                    .setUrl(urls.get(0) + "," + urls.get(1))
                                    .buildExactlyOnce())
                            .failure())
                    .contains("[mixed-shards]", "hold different shards");
            Endpoint oneShard = new Endpoint(urls.get(0) + "," + urls.get(2), "default", "", Map.of());
            assertThat(HostCheck.run(oneShard, new TableName(shop.database.name(), "events")))
                    .isEmpty();
        }
    }

    @Test
    void aKeyThatIsNotDeterministicDoublesARetryAndIsRefused() {
        try (Shop shop = sharded("rand()")) {
            assertThat(failures(shop))
                    .singleElement()
                    .asString()
                    .contains("[sharding-key] violation", "depends on rand()");
            assertThat(Job.of(shop.writing().buildExactlyOnce()).failure()).contains("[sharding-key]");
            assertThatThrownBy(shop.writing().waive("sharding-key")::buildExactlyOnce)
                    .hasMessageContaining("Remove that waiver");

            shop.loseOneReply();
            Job.of(shop.guarded().waive("sharding-key").build()).run(rows("row"));
            assertThat(counts(shop).get(0)).isEqualTo(2 * ROWS);
        }
    }

    @Test
    void aKeyOverADefaultThatTheSinkLeavesOutAndADeadLetterTableOfOneShardAreRefused() {
        try (Shop shop = sharded(BY_ID)) {
            assertThat(Job.of(shop.writing()
                                    .setDeadLetterTable(shop.database.name() + ".rpt")
                                    .buildExactlyOnce())
                            .failure())
                    .contains("dead-letter table", "has several shards");

            shop.database.query(
                    "CREATE TABLE {db}.events_by_user (id String, settle_ms UInt64, tenant_id UInt32, amount Decimal(20, 8), user_id UInt64 DEFAULT rand64()) ENGINE = Distributed(default, {db}, events, user_id)");
            shop.through("events_by_user");
            assertThat(shop.check())
                    .anySatisfy(found -> assertThat(found.toString()).contains("[sharding-key] warning", "rand64()"));
            assertThat(Job.of(shop.writing().buildExactlyOnce()).failure())
                    .contains("[sharding-key] With the columns that this sink writes");
        }
    }

    @Test
    void checkReadsEveryShardAndNeverPassesOneThatItCannot() {
        try (Shop shop = sharded(ShardedShop.inAtomicDatabase(Shop.plainSchema(), BY_ID))) {
            assertThat(failures(shop)).isEmpty();
            assertThat(failures(shop.as(TestServer.shards().assumeUser("reader"))))
                    .anySatisfy(found -> assertThat(found).contains("[shards-hidden] unverified", "GRANT REMOTE"));

            for (int node : List.of(1, 3)) {
                shop.database.query(node, "ALTER TABLE {db}.rpt MODIFY SETTING replicated_deduplication_window = 0");
                shop.database.query(node, WatermarkStore.TABLES.get(0).ddl(shop.database.name(), null));
            }
            shop.database.query(
                    0, "CREATE MATERIALIZED VIEW {db}.early ENGINE = Null AS SELECT id FROM {db}.events_all");

            assertThat(failures(shop.as(TestServer.shards())))
                    .satisfiesExactly(
                            found -> assertThat(found).contains("[report-engine]", "reads the Distributed table"),
                            found -> assertThat(found).contains("[window-zero] violation: On shard 2: "),
                            found -> assertThat(found).contains("[state-split]", "shard 2 has its own"));
        }
    }

    @Test
    void theShippedGrantsSuffice() {
        TestServer user = TestServer.shards().assumeUser("dayclose_sink_sharded");
        try (Shop shop = sharded(
                        ShardedShop.fill(TestServer.shards().createDatabase("least_sink"), Shop.plainSchema(), BY_ID))
                .as(user)) {
            retryThroughTheOtherShard(shop);

            Job.of(shop.writing().buildExactlyOnce()).withoutRestarts().run(rows("row"));

            assertThat(counts(shop)).containsOnly((long) ROWS);
            assertThat(shop.incidents()).isEmpty();
            assertThat(shop.whyOpen("2024-03-01")).isEmpty();
        }
    }
}
