package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.ShardedShop;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.Workload;
import java.time.LocalDate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Two shards of two replicas. Nodes 0 and 2 are shard 1, and the URL leads to node 0 alone unless a test says otherwise. */
@ResourceLock("shards")
abstract class OnShards {
    static final String KEY = "cityHash64(id)";

    @RegisterExtension
    static final SharedDatabase SHARED = new SharedDatabase(() -> {
        TestDatabase created = ShardedShop.inReplicatedDatabase(Workload.schema(), KEY);
        Dayclose.on(created).closeThrough(SharedDatabase.LAST_DAY);
        return created;
    });

    TestDatabase db;
    LocalDate day = Dayclose.DAY_2;
    private boolean shared;
    Dayclose dayclose;

    /** A closed day of 400 rows in the shared database, to which runs are confined. The test must leave no repair unfinished, and the schema as it is. */
    void loadDay() {
        db = SHARED.get();
        day = SHARED.unusedDay();
        shared = true;
        insert(0, 400, 1, "number");
        dayclose = Dayclose.on(db).table("events_all").onlyOn(day);
    }

    /** One closed day of 400 rows, in a database of the test's own. */
    void load(TestDatabase created) {
        db = created;
        insert(0, 400, 1, "number");
        dayclose = Dayclose.on(db).table("events_all").closeThrough(day);
    }

    /** Row n is n seconds into the day. */
    void insert(long from, long count, int foreground, String user) {
        db.query("""
                INSERT INTO {db}.events_all SETTINGS distributed_foreground_insert = %s, insert_deduplicate = 0, deduplicate_insert = 'disable', prefer_localhost_replica = 0
                SELECT toString(number), %s + number * 1000, 1, number %% 3, %s, 1, 0 FROM numbers(%s, %s)""".formatted(foreground, day.toEpochDay() * 86_400_000, user, from, count));
        db.sync();
    }

    void replay() {
        insert(0, 20, 1, "number");
    }

    String rowsOn(int node) {
        return db.query(node, "SELECT sum(rows) FROM {db}.rpt WHERE toDate(bucket) = '" + day + "'");
    }

    long reportedRows() {
        return Long.parseLong(db.query("SELECT sum(rows) FROM {db}.rpt_all WHERE toDate(bucket) = '" + day + "'"));
    }

    /** The day's detail rows, as a subquery on a local or a Distributed table. */
    String rowsOf(String table) {
        return "(SELECT * FROM {db}." + table + " WHERE intDiv(settle_ms, 86400000) = " + day.toEpochDay() + ")";
    }

    FaultProxy balancer() {
        return FaultProxy.start(db.server().urls()).routeByConnection(1);
    }

    void assertRight() {
        assertThat(Truth.driftedDaysNow(db)).doesNotContain(day);
        assertThat(reportedRows()).isEqualTo(400);
    }

    @AfterEach
    void dropDatabase() {
        if (db != null && !shared) {
            db.close();
        }
    }
}
