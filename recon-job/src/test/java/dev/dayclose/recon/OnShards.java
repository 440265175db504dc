package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestDatabase;
import java.time.LocalDate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Two shards of two replicas. Nodes 0 and 2 are shard 1, and the URL leads to node 0 alone unless a test says otherwise. */
@ResourceLock("replicas")
abstract class OnShards {
    static final LocalDate DAY = Dayclose.DAY_2;
    static final String KEY = "cityHash64(id)";

    TestDatabase db;
    Dayclose dayclose;

    /** One closed day of 400 rows. */
    void load(TestDatabase created) {
        db = created;
        insert(0, 400, 1, "number");
        dayclose = Dayclose.on(db).table("events_all").closeThrough(DAY);
    }

    /** Row n is n seconds into the day. */
    void insert(long from, long count, int foreground, String user) {
        db.query("""
                INSERT INTO {db}.events_all SETTINGS distributed_foreground_insert = %s, insert_deduplicate = 0, deduplicate_insert = 'disable', prefer_localhost_replica = 0
                SELECT toString(number), %s + number * 1000, 1, number %% 3, %s, 1, 0 FROM numbers(%s, %s)""".formatted(foreground, DAY.toEpochDay() * 86_400_000, user, from, count));
        db.sync();
    }

    void replay() {
        insert(0, 20, 1, "number");
    }

    String rowsOn(int node) {
        return db.query(node, "SELECT sum(rows) FROM {db}.rpt");
    }

    FaultProxy balancer() {
        return FaultProxy.start(db.server().urls()).routeByConnection(1);
    }

    void assertRight() {
        assertThat(Truth.driftedDaysNow(db)).isEmpty();
        assertThat(db.query("SELECT sum(rows) FROM {db}.rpt_all")).isEqualTo("400");
    }

    @AfterEach
    void dropDatabase() {
        if (db != null) {
            db.close();
        }
    }
}
