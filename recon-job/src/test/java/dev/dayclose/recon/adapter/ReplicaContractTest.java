package dev.dayclose.recon.adapter;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.world.PortContract;
import dev.dayclose.engine.world.World;
import dev.dayclose.recon.server.Access;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Limits;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.ServerTime;
import dev.dayclose.recon.store.ClickHouseState;
import dev.dayclose.recon.store.PartDaysStore;
import dev.dayclose.recon.store.StateTables;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.parallel.ResourceLock;

@ResourceLock("replicas")
class ReplicaContractTest extends PortContract {
    private TestDatabase db;
    private FaultProxy balancer;
    private JobClient session;

    @Override
    protected Ports open() {
        db = TestServer.replicas().createDatabase();
        db.execute("""
                CREATE TABLE {db}.events (ts DateTime('UTC'), id UInt64, version UInt32) ENGINE = ReplicatedReplacingMergeTree(version)
                PARTITION BY toYYYYMM(ts) ORDER BY (ts, id) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
                CREATE TABLE {db}.rpt (day Date, rows UInt64, versions UInt64) ENGINE = ReplicatedSummingMergeTree
                PARTITION BY day ORDER BY day SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS
                SELECT toDate(ts) AS day, count() AS rows, sum(version) AS versions FROM {db}.events GROUP BY day;""");
        balancer = FaultProxy.start(db.server().urls()).routeByConnection(1);
        session = new JobClient(Access.negotiate(
                new Endpoint(balancer.url(), db.server().user(), db.server().password(), Map.of()), Limits.DEFAULT));
        TableName events = new TableName(db.name(), "events");
        TableName report = events.sibling("rpt");
        Catalog catalog = Catalog.read(session);
        Target target = Target.discover(
                session,
                catalog,
                new Target.Address(events, TimeOptions.DERIVED, List.of(), db.name(), null, Duration.ofHours(1)));
        Replicas replicas = new Replicas(session, target.topology());
        ClickHouseCatalog reports =
                new ReportFinder(session, replicas, target).all(catalog, ReportOptions.forUndo(Map.of()));
        Segment segment = reports.layOut(report, Set.of(DAY), Set.of(), Set.of(), World.TODAY)
                .segments()
                .get(0);
        StateStore store = new StateStore(session, events, db.name());
        StateTables tables = new StateTables(session, replicas, store);
        ClickHouseWriter writer = new ClickHouseWriter(session, replicas, replicas, store, db.name(), catalog::require);
        ServerTime clock = new ServerTime(session);
        return new Ports(
                events,
                report,
                segment,
                new ClickHouseReplicaSet(session, replicas, target.written()),
                new ClickHouseDetailReader(
                        session,
                        replicas,
                        target.detail(),
                        target.viewColumns(),
                        new PartDays(session, target.detail(), new PartDaysStore(tables, clock))),
                new ClickHouseScanner(session, replicas, reports::sql),
                writer,
                new ClickHouseRowWriter(session, replicas, writer, reports::sql),
                new ClickHouseState(
                        new ClickHouseState.Places(tables, tables, tables), new WatermarkStore(store), clock));
    }

    @AfterEach
    void dropDatabase() {
        if (session != null) {
            session.close();
            balancer.close();
        }
        if (db != null) {
            db.close();
        }
    }

    @Override
    protected void insert(int replica, LocalDate day, int firstId, int count, int version) {
        db.query(
                replica,
                "INSERT INTO {db}.events SETTINGS insert_deduplication_token = '%s' SELECT toDateTime('%s', 'UTC') + number, number, %s FROM numbers(%s, %s)"
                        .formatted(UUID.randomUUID(), day, version, firstId, count));
    }

    @Override
    protected void stopFetches(int replica) {
        List.of("events", "rpt").forEach(table -> db.query(replica, "SYSTEM STOP FETCHES {db}." + table));
    }

    @Override
    protected void catchUp() {
        List.of("events", "rpt").forEach(table -> db.query(0, "SYSTEM START FETCHES {db}." + table));
        db.sync();
    }

    @Override
    protected void merge(TableName table) {
        db.query("OPTIMIZE TABLE " + table.sql() + " FINAL SETTINGS alter_sync = 2");
    }
}
