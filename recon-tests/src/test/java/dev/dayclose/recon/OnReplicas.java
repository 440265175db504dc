package dev.dayclose.recon;

import dev.dayclose.testkit.TestServer;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** A repair on three replicas costs several times as much as one on a single server, so only what needs replication is tested here. */
@ResourceLock("replicas")
abstract class OnReplicas extends DriftedDay {
    @RegisterExtension
    static final SharedDatabase SHARED = sharedOn(TestServer::replicas);

    @Override
    TestServer server() {
        return TestServer.replicas();
    }

    @Override
    SharedDatabase shared() {
        return SHARED;
    }

    /** As Aiven does with any MergeTree in a Replicated database. */
    void replicateStaging() {
        proxy.rewriteAll(sql -> sql.startsWith("CREATE TABLE IF NOT EXISTS `" + db.name())
                ? sql.replaceFirst("ENGINE = (?!Replicated)", "ENGINE = Replicated")
                : sql);
    }

    /** Late rows that the given node does not get until {@link #resumeFetches()}, so that a replacement there erases them. */
    void writeLateBehindTheBackOf(int node, int rows) {
        db.query(node, "SYSTEM STOP FETCHES {db}.events");
        db.query(node, "SYSTEM STOP FETCHES {db}.rpt");
        writeLate((node + 1) % 3, rows);
    }

    void resumeFetches() {
        for (int node : db.server().liveNodes()) {
            db.query(node, "SYSTEM START FETCHES {db}.events");
            db.query(node, "SYSTEM START FETCHES {db}.rpt");
        }
    }

    String unfinishedMutations() {
        return db.query(
                "SELECT count() FROM clusterAllReplicas(default, system.mutations) WHERE database = '{db}' AND NOT is_done");
    }

    void onEachNode(String statement) {
        db.server().liveNodes().forEach(node -> db.query(node, statement));
    }
}
