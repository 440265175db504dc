package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.ShardedShop;
import dev.dayclose.testkit.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Faults during the repair of shard 1, in a Replicated database, where each ALTER also runs on shard 2. */
class ShardFaultsTest extends OnShards {
    private static final String REPORT_ROWS =
            "SELECT bucket, tenant_id, sum(rows), sum(amount), uniqExactMerge(users) FROM {db}.rpt GROUP BY ALL ORDER BY ALL";

    private String otherShard;

    /** New versions of three rows, with other users. */
    private void loadAndDriftFirstShard() {
        loadDay();
        otherShard = db.query(1, REPORT_ROWS);
        db.query(
                0,
                "INSERT INTO {db}.events SELECT * REPLACE (1000 AS user_id) FROM " + rowsOf("events")
                        + " ORDER BY id LIMIT 3");
        db.sync();
    }

    private void assertOtherShardIsUnchanged() {
        assertThat(List.of(db.query(1, REPORT_ROWS), db.query(3, REPORT_ROWS))).containsOnly(otherShard);
    }

    private static void assertOnlyFirstShardWasRepaired(TableResult result, RepairMethod method) {
        Map<Integer, DayResult> shards = result.results().get(0).shards();
        assertThat(shards.get(1).outcome()).as(shards.get(1).reason()).isEqualTo(Outcome.REBUILT);
        assertThat(shards.get(1).drift().method()).isEqualTo(method);
        assertThat(shards.get(2).outcome()).isIn(Outcome.CLEAN, Outcome.UNCHANGED);
    }

    @ParameterizedTest
    @EnumSource(names = {"UPDATE", "REPLACE_PARTITION"})
    void theNextRunFinishesARunThatWasKilledAfterItsChange(RepairMethod method) throws InterruptedException {
        loadAndDriftFirstShard();
        try (FaultProxy balancer = balancer()) {
            new MortalRun(balancer)
                    .killAfter(
                            Sent::changesReport,
                            () -> dayclose.via(balancer.url()).run("--method", method.label()));
        }
        assertOtherShardIsUnchanged();
        assertOnlyFirstShardWasRepaired(dayclose.run("--method", method.label()), method);
        assertRight();
    }

    @Test
    void aLostReplyBehindARoundRobinBalancerAppliesNothingTwice() {
        loadAndDriftFirstShard();
        // A key that the first shard's report lacks.
        db.query(
                0,
                "INSERT INTO {db}.events SELECT * REPLACE (777 AS tenant_id) FROM " + rowsOf("events")
                        + " ORDER BY id DESC LIMIT 1");
        db.query("ALTER TABLE {db}.rpt DELETE WHERE tenant_id = 777 AND toDate(bucket) = '" + day
                + "' SETTINGS mutations_sync = 2");
        try (FaultProxy balancer = balancer().routeInTurn()) {
            balancer.plant(Sent::changesReport, FaultProxy.Interceptor.onReply(statement -> {
                assertOtherShardIsUnchanged();
                assertThat(reportedRows()).isLessThanOrEqualTo(405);
                return FaultProxy.Action.drop();
            }));
            assertOnlyFirstShardWasRepaired(dayclose.via(balancer.url()).run(), RepairMethod.UPDATE);
        }
        assertRight();
    }

    @Test
    void aServerThatCannotSkipTheOtherShardsNodesGivesTheSameRepair() {
        loadAndDriftFirstShard();
        try (FaultProxy balancer = balancer()) {
            balancer.plant(
                    statement -> statement.parameters().containsKey("optimize_skip_unused_shards"),
                    FaultProxy.Interceptor.of(
                            statement -> FaultProxy.Action.error(
                                    42, "Table function 'clusterAllReplicas' requires from 0 to 4 parameters"),
                            statement -> FaultProxy.Action.pass()));
            assertOnlyFirstShardWasRepaired(dayclose.via(balancer.url()).run(), RepairMethod.UPDATE);
        }
        assertOtherShardIsUnchanged();
        assertRight();
    }

    @Test
    void lateRowsThatTheReplacingNodeHasNotFetchedAreErasedAndRestored() {
        loadAndDriftFirstShard();
        try (FaultProxy balancer = balancer()) {
            balancer.plantOnce(
                    Sent::isReplacement,
                    FaultProxy.Interceptor.of(
                            DriftedDay.passing(replace -> {
                                db.query(replace.node(), "SYSTEM STOP FETCHES {db}.events");
                                db.query(replace.node(), "SYSTEM STOP FETCHES {db}.rpt");
                                db.query(
                                        2 - replace.node(),
                                        "INSERT INTO {db}.events SELECT * REPLACE (settle_ms + 1 AS settle_ms) FROM "
                                                + rowsOf("events FINAL") + " ORDER BY id LIMIT 7");
                            }),
                            DriftedDay.passing(replace -> {
                                db.query(replace.node(), "SYSTEM START FETCHES {db}.events");
                                db.query(replace.node(), "SYSTEM START FETCHES {db}.rpt");
                            })));

            dayclose.via(balancer.url()).expect("rebuilt", DriftedDay.REPLACE);
        }
        assertThat(Truth.driftedDaysNow(db)).doesNotContain(day);
        assertThat(reportedRows()).isEqualTo(407);
        assertOtherShardIsUnchanged();
    }

    @ParameterizedTest
    @CsvSource({"3, Replica r3", "1 3, No replica"})
    void nodesThatAreDownHoldTheirShardAndTheOtherIsRepaired(String nodes, String reason) {
        loadDay();
        replay();
        List<Integer> down =
                Pattern.compile(" ").splitAsStream(nodes).map(Integer::valueOf).toList();
        down.forEach(db.server()::crash);

        DayResult result = dayclose.expect("held").results().get(0);

        assertThat(result.reason()).startsWith("Shard 2: " + reason);
        assertThat(result.shards().get(1).outcome()).isEqualTo(Outcome.REBUILT);
        if (down.size() == 2) {
            assertThat(dayclose.command("undo", "--day", day.toString()).err())
                    .contains("Nothing was changed", "Shard 2");
        }
        down.forEach(db.server()::restart);
        // The tables that were created meanwhile start read-only.
        Awaitility.await().atMost(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(db::sync);
        assertThat(dayclose.run("--dry-run").results().get(0).shards().get(2).outcome())
                .isEqualTo(Outcome.DRIFTED);
    }

    @Test
    void aShardThatIsDownDoesNotLetTheOtherPassForTheWholeTable() {
        load(ShardedShop.inAtomicDatabase(Workload.schema(), KEY));
        db.server().liveNodes().forEach(node -> db.query(node, "DROP TABLE {db}.events_all"));
        List.of(1, 3).forEach(db.server()::crash);

        assertThat(dayclose.table("events").command("run", "--dry-run").err())
                .contains("does not answer, so it is unknown");
    }
}
