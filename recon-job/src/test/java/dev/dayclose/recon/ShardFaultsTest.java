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
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Faults during the repair of shard 1, in a Replicated database, where each ALTER and DELETE also runs on shard 2. */
class ShardFaultsTest extends OnShards {
    private static final String MONTHLY = Workload.schema().replace("toYYYYMMDD(bucket)", "toYYYYMM(bucket)");
    private static final String REPORT_ROWS =
            "SELECT bucket, tenant_id, sum(rows), sum(amount), uniqExactMerge(users) FROM {db}.rpt GROUP BY ALL ORDER BY ALL";

    private String otherShard;
    private int users = 1000;

    private void loadFor(RepairMethod method) {
        load(ShardedShop.inReplicatedDatabase(
                method == RepairMethod.REPLACE_PARTITION ? Workload.schema() : MONTHLY, KEY));
        otherShard = db.query(1, REPORT_ROWS);
    }

    /** New versions with other users leave members in the report's sets that only a refill can take out. */
    private void driftFirstShard(RepairMethod method) {
        db.query(
                0,
                "INSERT INTO {db}.events SETTINGS insert_deduplication_token = '%s' SELECT * REPLACE (%s AS user_id) FROM {db}.events FINAL ORDER BY id LIMIT 3"
                        .formatted(UUID.randomUUID(), method == RepairMethod.DELETE_AND_REFILL ? users++ : "user_id"));
        db.sync();
    }

    private static boolean changesTheReport(FaultProxy.Statement statement) {
        return statement.sql().matches("(?s)(ALTER TABLE \\S+`rpt` (REPLACE|ATTACH)|DELETE FROM).*")
                && statement.node() % 2 == 0;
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
    @EnumSource(RepairMethod.class)
    void theNextRunFinishesARunKilledAfterAnyWriteFromTheIntentOn(RepairMethod method) throws InterruptedException {
        loadFor(method);
        dayclose.expect("clean");
        try (FaultProxy balancer = balancer()) {
            MortalRun mortal = new MortalRun(balancer);
            int kills = 0;
            for (boolean killed = true; killed; kills++) {
                driftFirstShard(method);
                mortal.killAfterWriteFromTheIntentOn(kills);
                Optional<TableResult> result =
                        mortal.run(() -> dayclose.via(balancer.url()).run("--allow-gap", "--stale-after", "1m"));
                killed = result.isEmpty();
                result.ifPresent(done -> assertOnlyFirstShardWasRepaired(done, method));
                assertOtherShardIsUnchanged();

                TableResult next = dayclose.run("--allow-gap");

                assertThat(next.exitCode())
                        .as("kill %d: %s", kills, next.results())
                        .isZero();
                assertRight();
            }
            assertThat(kills).isGreaterThan(3);
        }
    }

    @ParameterizedTest
    @EnumSource(RepairMethod.class)
    void aLostReplyAppliesNothingTwice(RepairMethod method) {
        loadFor(method);
        driftFirstShard(method);
        Set<String> lost = ConcurrentHashMap.newKeySet();
        try (FaultProxy balancer = balancer()) {
            balancer.plant(ShardFaultsTest::changesTheReport, FaultProxy.Interceptor.onReply(statement -> {
                assertOtherShardIsUnchanged();
                assertThat(Long.parseLong(db.query("SELECT sum(rows) FROM {db}.rpt_all")))
                        .isLessThanOrEqualTo(403);
                return lost.add(statement.node() + statement.sql().substring(0, 5))
                        ? FaultProxy.Action.drop()
                        : FaultProxy.Action.pass();
            }));

            assertOnlyFirstShardWasRepaired(dayclose.via(balancer.url()).run("--allow-gap"), method);
        }
        assertRight();
    }

    @Test
    void lateRowsThatTheSwappingNodeHasNotFetchedAreErasedAndRestored() {
        loadFor(RepairMethod.REPLACE_PARTITION);
        driftFirstShard(RepairMethod.REPLACE_PARTITION);
        try (FaultProxy balancer = balancer()) {
            balancer.plantOnce(
                    OnReplicas::isSwap,
                    FaultProxy.Interceptor.of(
                            OnReplicas.passing(swap -> {
                                db.query(swap.node(), "SYSTEM STOP FETCHES {db}.events");
                                db.query(swap.node(), "SYSTEM STOP FETCHES {db}.rpt");
                                db.query(
                                        2 - swap.node(),
                                        "INSERT INTO {db}.events SELECT * REPLACE (settle_ms + 1 AS settle_ms) FROM {db}.events FINAL ORDER BY id LIMIT 7");
                            }),
                            OnReplicas.passing(swap -> {
                                db.query(swap.node(), "SYSTEM START FETCHES {db}.events");
                                db.query(swap.node(), "SYSTEM START FETCHES {db}.rpt");
                            })));

            dayclose.via(balancer.url()).expect("rebuilt");
        }
        assertThat(Truth.driftedDaysNow(db)).isEmpty();
        assertThat(db.query("SELECT sum(rows) FROM {db}.rpt_all")).isEqualTo("407");
        assertOtherShardIsUnchanged();
    }

    @ParameterizedTest
    @CsvSource({"3, Replica r3", "1 3, No replica"})
    void nodesThatAreDownHoldTheirShardAndTheOtherIsRepaired(String nodes, String reason) {
        loadFor(RepairMethod.REPLACE_PARTITION);
        replay();
        List<Integer> down =
                Pattern.compile(" ").splitAsStream(nodes).map(Integer::valueOf).toList();
        down.forEach(db.server()::crash);

        DayResult day = dayclose.expect("held").results().get(0);

        assertThat(day.reason()).startsWith("Shard 2: " + reason);
        assertThat(day.shards().get(1).outcome()).isEqualTo(Outcome.REBUILT);
        if (down.size() == 2) {
            assertThat(dayclose.command("undo", "--day", DAY.toString()).err())
                    .contains("Nothing was changed", "Shard 2");
        }
        down.forEach(db.server()::restart);
        // The tables that were created meanwhile start read-only.
        Awaitility.await().atMost(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(db::sync);
        dayclose.expect("rebuilt");
        assertRight();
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
