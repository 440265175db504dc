package dev.dayclose.core.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.commit.CommitLog;
import dev.dayclose.core.commit.Origin;
import dev.dayclose.core.commit.Position;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.watermark.Pipeline;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.ShardedShop;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On two shards of two replicas, the state reads the same from every node. */
class ShardedStateTest {
    private static final Instant END = Instant.parse("2024-03-02T00:00:00Z");
    private final TestServer server = TestServer.shards();
    private final List<ClickHouse> nodes = server.urls().stream()
            .map(url -> new ClickHouse(
                    new Endpoint(url, server.user(), server.password(), Map.of()), Duration.ofSeconds(60)))
            .toList();

    @AfterEach
    void close() {
        nodes.forEach(ClickHouse::close);
    }

    private StateStore state(TestDatabase database, int node) {
        return new StateStore(nodes.get(node), new TableName(database.name(), "events"), database.name());
    }

    private void assertEveryNodeReads(TestDatabase database, String... pipelines) {
        database.sync();
        for (int node : server.liveNodes()) {
            StateStore state = state(database, node);
            assertThat(new WatermarkStore(state).read(state).pipelines())
                    .extracting(Pipeline::name)
                    .containsExactlyInAnyOrder(pipelines);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatOneNodeWritesEveryNodeReads(boolean replicatedDatabase) {
        try (TestDatabase database = replicatedDatabase
                ? ShardedShop.inReplicatedDatabase(Workload.schema(), "cityHash64(id)")
                : ShardedShop.inAtomicDatabase(Workload.schema(), "cityHash64(id)")) {
            for (int node : List.of(3, 0, 1, 2)) {
                new WatermarkStore(state(database, node)).close("through " + node, END);
            }
            CommitLog log = new CommitLog(state(database, 0), "live");
            log.write(
                    log.committed(new Origin("writer", "run", 0, 0, nodes.get(0).now()), 7), Map.of());

            assertEveryNodeReads(database, "through 0", "through 1", "through 2", "through 3");
            assertThat(new CommitLog(state(database, 1), "live").position("writer", 8, Duration.ofSeconds(30)))
                    .isEqualTo(new Position(7, Optional.empty(), true));
        }
    }

    @Test
    void theOtherShardsJoinATableThatTheFirstReleaseMadeOnOne() {
        try (TestDatabase database = ShardedShop.inAtomicDatabase(Workload.schema(), "cityHash64(id)")) {
            StateTable table = WatermarkStore.TABLES.get(0);
            String path = state(database, 1).keeperPath(table.name()).orElseThrow();
            database.query(1, table.ddl(database.name(), Sql.literal(path) + ", '{replica}', "));
            new WatermarkStore(state(database, 1)).close("old", END);

            List.of(0, 2, 3).forEach(node -> new WatermarkStore(state(database, node)).close("new", END));

            assertEveryNodeReads(database, "old", "new");
        }
    }

    @Test
    void aDistributedTableShowsItsShardsAndWhetherItsKeyIsDeterministic() {
        try (TestDatabase database = ShardedShop.inReplicatedDatabase(Workload.schema(), "rand()")) {
            database.execute("""
                    CREATE TABLE {db}.by_default (id String, salt UInt64 DEFAULT rand64(), slot UInt64 MATERIALIZED salt % 7)
                    ENGINE = Distributed(default, {db}, events, cityHash64(id, slot))""");
            ClickHouse node = nodes.get(1);
            Catalog catalog = Catalog.read(node);
            TableName local = new TableName(database.name(), "events");

            List<Distribution> found = Distribution.over(node, local);

            List<Distribution.Shard> shards =
                    List.of(new Distribution.Shard(1, 1, 2, true, false), new Distribution.Shard(2, 1, 2, true, true));
            assertThat(found)
                    .containsExactly(
                            new Distribution(
                                    local.sibling("by_default"), "default", local, "cityHash64(id, slot)", shards),
                            new Distribution(local.sibling("events_all"), "default", local, "rand()", shards));
            Table byDefault = catalog.require(found.get(0).table());
            assertThat(found.get(0).firstVolatileFunction(node, byDefault, column -> true))
                    .isEmpty();
            assertThat(found.get(0).firstVolatileFunction(node, byDefault, column -> false))
                    .contains("rand64");
            assertThat(found.get(1)
                            .firstVolatileFunction(
                                    node, catalog.require(found.get(1).table()), column -> true))
                    .contains("rand");
            assertThat(Distribution.of(node, catalog.require(local))).isEmpty();
        }
    }

    @Test
    void aShardThatRefusesAWriteFailsItUnlessTheCallerAcceptsThat() {
        try (TestDatabase database = ShardedShop.inReplicatedDatabase(Workload.schema(), "cityHash64(id)");
                FaultProxy proxy = FaultProxy.start(List.of(server.url()));
                ClickHouse client = new ClickHouse(
                        new Endpoint(proxy.url(), server.user(), server.password(), Map.of()),
                        Duration.ofSeconds(60))) {
            StateStore state = new StateStore(client, new TableName(database.name(), "events"), database.name());
            StateTable table = WatermarkStore.TABLES.get(0);
            Query row = Query.of("(detail) SELECT {detail:String}");
            proxy.plant(
                    statement -> "1".equals(statement.parameters().get("insert_shard_id")),
                    FaultProxy.Interceptor.onRequest(
                            statement -> FaultProxy.Action.error(279, "All connection tries failed")));

            state.insertWhereAvailable(table, row);
            assertThatThrownBy(() -> state.insert(table, row)).hasMessageContaining("All connection tries failed");

            database.sync();
            assertThat(state.copies())
                    .extracting(copy -> copy.query(Query.of("SELECT DISTINCT detail FROM "
                                    + state.nameOf(table).sql()))
                            .size())
                    .containsExactly(0, 1);
        }
    }
}
