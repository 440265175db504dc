package dev.dayclose.recon.adapter;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.port.ReportCatalog;
import dev.dayclose.engine.segment.ReportLayout;
import dev.dayclose.engine.world.PortContract;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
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
    private Wiring wiring;

    /** A limit of one byte stops merges, and lets a mutation run. */
    @Override
    protected Subject open() {
        db = TestServer.replicas().createDatabase();
        db.execute("""
                CREATE TABLE {db}.events (ts DateTime('UTC'), id UInt64, version UInt32) ENGINE = ReplicatedReplacingMergeTree(version)
                PARTITION BY toYYYYMM(ts) ORDER BY (ts, id) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
                CREATE TABLE {db}.rpt (day Date, key UInt8, rows UInt64, versions UInt64) ENGINE = ReplicatedSummingMergeTree
                PARTITION BY day ORDER BY (day, key) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS
                SELECT toDate(ts) AS day, id % 3 AS key, count() AS rows, sum(version) AS versions FROM {db}.events GROUP BY day, key;""");
        wiring = new Wiring(
                Dayclose.on(db).via(String.join(",", db.server().urls())).target());
        ReportLayout layout = ((ReportCatalog.Entry.LaidOut) wiring.reports()
                        .layOut(new TableName(db.name(), "rpt"), Map.of(), Set.of(DAY), Set.of(), wiring.today()))
                .layout();
        return new Subject(wiring.ports(), layout.report(), layout.segments().get(0));
    }

    @AfterEach
    void dropDatabase() {
        if (wiring != null) {
            wiring.close();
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
