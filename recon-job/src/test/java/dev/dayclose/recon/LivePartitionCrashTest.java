package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Correction rows, and delete and refill, on three replicas: a month that is still open, under kills and lost replies. */
class LivePartitionCrashTest extends OnReplicas {
    private long nextOpenRow;

    @Override
    String schema() {
        return Workload.schema().replace("toYYYYMMDD(bucket)", "toYYYYMM(bucket)");
    }

    private static boolean changesRows(FaultProxy.Statement statement) {
        return statement.sql().matches("(?s)(ALTER TABLE \\S+`rpt` ATTACH|DELETE FROM).*");
    }

    /** Two new versions of a row leave a user in the report's set that the truth lacks. */
    private String[] drift(RepairMethod method) {
        replay();
        if (method == RepairMethod.DELETE_AND_REFILL) {
            for (String user : List.of("999999", "7")) {
                db.query("INSERT INTO {db}.events SETTINGS insert_deduplication_token = '" + UUID.randomUUID()
                        + "' SELECT * REPLACE (" + user + " AS user_id) FROM {db}.events FINAL WHERE id = '" + DAY
                        + "/1'");
                db.sync();
            }
        }
        Workload.insert(db, DAY.plusDays(5), nextOpenRow++, 1);
        db.sync();
        return new String[] {"--day", DAY.toString(), "--allow-gap", "--stale-after", "1m"};
    }

    @Test
    void theNextRunFinishesCorrectionsThatWereKilled() throws InterruptedException {
        killAfterEachWriteFromTheIntentOn(RepairMethod.CORRECTION_ROWS);
    }

    @Test
    void theNextRunFinishesARefillThatWasKilled() throws InterruptedException {
        killAfterEachWriteFromTheIntentOn(RepairMethod.DELETE_AND_REFILL);
    }

    /** The usual run has only the kill after the first statement that changes the report. */
    private void killAfterEachWriteFromTheIntentOn(RepairMethod method) throws InterruptedException {
        proxy.pinTo(1);
        MortalRun mortal = new MortalRun(proxy);
        int kills = 0;
        for (boolean killed = true; killed; kills++) {
            String[] options = drift(method);
            mortal.killAfterWriteFromTheIntentOn(kills);
            Optional<TableResult> result = mortal.run(() -> dayclose.run(options));
            killed = result.isEmpty();
            result.ifPresent(
                    done -> assertThat(done.results().get(0).drift().method()).isEqualTo(method));

            TableResult next = direct.run("--day", DAY.toString());

            assertThat(next.exitCode()).as("kill %d: %s", kills, next.results()).isZero();
            assertThat(Truth.driftedDaysNow(db)).as("kill %d", kills).isEmpty();
            assertThat(db.query("SELECT max(rows) < 1e9 FROM clusterAllReplicas('{db}', {db}.rpt)"))
                    .isEqualTo("1");
        }
        assertThat(kills).isGreaterThan(5);
    }

    @ParameterizedTest
    @EnumSource(names = {"CORRECTION_ROWS", "DELETE_AND_REFILL"})
    void noLostReplyAppliesAChangeTwice(RepairMethod method) {
        String[] options = drift(method);
        // As on a busy table, which has forgotten the parts by the time that a statement has timed out.
        db.query("ALTER TABLE {db}.rpt MODIFY SETTING replicated_deduplication_window = 0");
        Set<String> lost = ConcurrentHashMap.newKeySet();
        Set<Long> seen = ConcurrentHashMap.newKeySet();
        long drifted = reportedRows();
        proxy.plant(
                LivePartitionCrashTest::changesRows,
                FaultProxy.Interceptor.of(statement -> FaultProxy.Action.pass(), statement -> {
                    seen.add(reportedRows());
                    return lost.add(statement.node() + statement.sql().substring(0, 5))
                            ? FaultProxy.Action.drop()
                            : FaultProxy.Action.pass();
                }));

        assertRebuilt(dayclose.run(options).results().get(0));

        if (method == RepairMethod.CORRECTION_ROWS) {
            assertThat(seen)
                    .as("what a reader saw")
                    .isSubsetOf(drifted, (long) ROWS)
                    .contains((long) ROWS);
        }
        assertThat(seen).allMatch(rows -> rows <= drifted);
    }

    @Test
    void aLateRowThatTheDeleteErasesOnAnotherReplicaIsPutBack() {
        String[] options = drift(RepairMethod.DELETE_AND_REFILL);
        proxy.pinTo(0);
        before(LivePartitionCrashTest::changesRows, delete -> {
            db.query(0, "SYSTEM STOP FETCHES {db}.rpt");
            db.query(
                    1,
                    "INSERT INTO {db}.events SELECT * REPLACE ('late' AS id) FROM (SELECT * FROM {db}.events FINAL WHERE id = '"
                            + DAY + "/1')");
            CompletableFuture<Void> unused = CompletableFuture.runAsync(() -> {
                Awaitility.await()
                        .atMost(Duration.ofMinutes(1))
                        .until(() -> !db.query(0, "SELECT count() FROM system.mutations WHERE database = '{db}'")
                                .equals("0"));
                resumeFetches();
            });
        });

        assertRebuilt(dayclose.run(options).results().get(0));

        assertThat(
                        db.query(
                                "SELECT JSONExtractString(body, 'inPlace', 'method') FROM {db}.dayclose_swaps FINAL ORDER BY JSONExtractInt(body, 'at')"))
                .isEqualTo("DELETE_AND_REFILL\nCORRECTION_ROWS");
        assertThat(reportedRows()).isEqualTo(ROWS + 1);
    }
}
