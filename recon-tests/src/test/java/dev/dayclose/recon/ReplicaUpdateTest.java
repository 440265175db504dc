package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

/** What {@code --method update} promises, on replicas. */
class ReplicaUpdateTest extends OnReplicas {

    /** A new row in each drifted key. */
    private void writeLateIntoTheDriftedKeys(int node) {
        db.query(
                node,
                "INSERT INTO {db}.events SELECT * REPLACE (concat(id, ' late') AS id) FROM ("
                        + Workload.rows(day, 0, 20) + ")");
    }

    @Test
    void aLateRowThatMergesIntoADriftedRowOnAnotherReplicaNeverLeavesTheReport() {
        loadDay();
        before(Sent::isMutation, mutation -> {
            writeLateIntoTheDriftedKeys(1);
            db.query(1, "OPTIMIZE TABLE {db}.rpt PARTITION " + partition() + " FINAL SETTINGS alter_sync = 2");
        });
        DayResult result = runDay();
        assertRebuilt(result);
        assertThat(result.drift().method()).isEqualTo(RepairMethod.UPDATE);
        assertThat(result.drift().excess().get("rows")).isEqualByComparingTo("20");
        assertThat(reportedRows()).isEqualTo(ROWS + 20);
        assertThat(count(Sent::isAttach)).as("rows that had to be put back").isZero();
        assertThat(proxy.statements())
                .noneMatch(statement -> statement.sql().matches("(?s).*(ON CLUSTER|SYSTEM |OPTIMIZE ).*"));
    }

    @Test
    void aLateRowThatTheMutatingReplicaHasNotFetchedStaysAlthoughTheRunIsKilled() throws InterruptedException {
        loadDay();
        MortalRun mortal = new MortalRun(proxy);
        around(
                Sent::isMutation,
                passing(mutation -> {
                    db.query(0, "SYSTEM STOP FETCHES {db}.rpt");
                    writeLateIntoTheDriftedKeys(1);
                }),
                mutation -> mortal.kill());
        assertThat(mortal.run(this::run)).isEmpty();
        resumeFetches();
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .until(() -> unfinishedMutations().equals("0"));
        assertThat(reportedRows()).isBetween(ROWS + 20L, ROWS + 40L);
        assertRebuilt(runDay());
    }

    @Test
    void aRetryAfterTheRepairIsStillDroppedAlsoWhereEveryTableIsReplicated() {
        loadDay();
        replicateStaging();
        writePastTheView();
        String insert =
                "INSERT INTO {db}.events SETTINGS insert_deduplication_token = 'batch', deduplicate_blocks_in_dependent_materialized_views = 1 "
                        + Workload.rows(day, ROWS, 30);
        db.query(insert);
        assertRebuilt(runDay());
        db.query(1, insert);
        assertThat(reportedRows()).isEqualTo(ROWS + 35);
    }

    /** The count of each key that a replica shows. */
    private Map<String, Long> counts(int node, String select) {
        return db.query(node, select.formatted(day))
                .lines()
                .map(line -> line.split("\t", 2))
                .collect(Collectors.toMap(cells -> cells[0], cells -> Long.valueOf(cells[1])));
    }

    @Test
    void aReaderMissesNoKeyAndSeesEachCountBetweenItsOldAndNewValue() {
        loadOwnDatabase(Workload.schema()
                .replace("PARTITION BY toYYYYMMDD(bucket)", "")
                .replace("{window}", "SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1"));
        // Keys with rows in three parts, keys that have lost their rows to new versions, and keys that are missing.
        replay();
        db.query("INSERT INTO {db}.events SELECT * REPLACE (888 AS tenant_id, create_time + 1 AS create_time) FROM ("
                + Workload.rows(day, 100, 3) + ")");
        writePastTheView();
        String reported = "SELECT (bucket, tenant_id), sum(rows) FROM {db}.rpt WHERE toDate(bucket) = '%s' GROUP BY 1";
        Map<String, Long> before = counts(0, reported);
        List<Map<String, Long>> seen = new CopyOnWriteArrayList<>();
        // The job asks for the progress of each mutation while the parts change.
        proxy.plant(
                statement -> Sent.changesReport(statement)
                        || (count(Sent::isMutation) > 0 && statement.sql().contains("system.mutations")),
                FaultProxy.Interceptor.onReply(passing(statement -> seen.add(counts(seen.size() % 3, reported)))));

        assertRebuilt(runDay());
        assertThat(count(Sent::isScan))
                .as("a second scan follows an update that went wrong")
                .isEqualTo(1);
        Map<String, Long> after = counts(0, reported);
        assertThat(after).doesNotContainValue(0L);
        assertThat(before.keySet()).anyMatch(key -> !after.containsKey(key));
        assertThat(seen).isNotEmpty().allSatisfy(counts -> {
            assertThat(counts.keySet())
                    .containsAll(
                            before.keySet().stream().filter(after::containsKey).toList());
            counts.forEach((key, rows) -> {
                long old = before.getOrDefault(key, 0L);
                long now = after.getOrDefault(key, 0L);
                assertThat(rows).as(key).isBetween(Math.min(old, now), Math.max(old, now));
            });
        });
    }

    @Test
    void aDroppedPartWhoseNeighboursHaveMergedOverItIsNoReplay() {
        loadDay();
        String parts = "FROM system.parts WHERE database = '{db}' AND table = 'events' AND active AND partition_id = '"
                + partition() + "'";
        onEachNode("SYSTEM STOP MERGES {db}.events");
        try {
            Workload.insert(db, day, ROWS, 2);
            db.query("ALTER TABLE {db}.events DROP PART '" + db.query("SELECT argMax(name, min_block_number) " + parts)
                    + "'");
            Workload.insert(db, day, ROWS + 2, 2);
            db.sync();
        } finally {
            onEachNode("SYSTEM START MERGES {db}.events");
        }
        db.query("OPTIMIZE TABLE {db}.events PARTITION " + partition() + " FINAL SETTINGS alter_sync = 2");
        assertThat(db.query("SELECT count() " + parts)).isEqualTo("1");
        onEachNode("SYSTEM FLUSH LOGS");

        assertThat(runDay().reason()).contains("was dropped", "--accept-deletes");
    }
}
