package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dayclose.core.time.Pause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.ShardedShop;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each shard is compared and repaired on its own, and the commands cover them all. */
// It is the longest, and its tests cannot run side by side, so it starts first.
@Order(1)
class ShardsTest extends OnShards {

    private void loadDay(boolean replicatedDatabase) {
        if (replicatedDatabase) {
            loadDay();
        } else {
            load(ShardedShop.inAtomicDatabase(Workload.schema(), KEY));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eachShardIsRepairedAndEveryNodeTellsTheSameAfterwards(boolean replicatedDatabase) throws IOException {
        loadDay(replicatedDatabase);
        replay();
        assertThat(dayclose.command("diff", "--day", day.toString(), "--format", "json")
                        .json()
                        .findValuesAsText("_shard_num"))
                .containsOnly("1", "2");

        JsonNode result = dayclose.command("run", "--parallelism", "2", "--format", "json")
                .json()
                .at("/results/0");

        assertThat(result.findValuesAsText("outcome"))
                .as(result.toString())
                .containsExactly("rebuilt", "rebuilt", "rebuilt");
        assertThat(result.at("/excess/rows").asInt())
                .isEqualTo(20)
                .isEqualTo(result.at("/shards/0/excess/rows").asInt()
                        + result.at("/shards/1/excess/rows").asInt());
        assertRight();
        Dayclose elsewhere = dayclose.via(db.server().urls().get(3)).table("events");
        elsewhere.expect("unchanged");
        assertThat(elsewhere.command("status", "--format", "json").json().get("results"))
                .filteredOn(each -> each.get("day").asText().equals(day.toString()))
                .singleElement()
                .satisfies(each -> assertThat(each.at("/excess/rows").asInt()).isEqualTo(20));

        elsewhere.succeed("undo", "--day", day.toString());
        assertThat(reportedRows()).isEqualTo(420);
        assertThat(dayclose.run().results().get(0).shards().values())
                .extracting(DayResult::outcome)
                .containsExactly(Outcome.FROZEN, Outcome.FROZEN);
    }

    @Test
    void aPlainReplaceEmptiesTheOtherShardAndARepairLeavesItAlone() {
        loadDay();
        String other = rowsOn(1);
        String partition = day.format(DateTimeFormatter.BASIC_ISO_DATE);
        db.execute("""
                CREATE TABLE {db}.by_hand AS {db}.rpt;
                CREATE TABLE {db}.victim AS {db}.rpt;
                ALTER TABLE {db}.victim ATTACH PARTITION %s FROM {db}.rpt;
                INSERT INTO {db}.by_hand SELECT * FROM {db}.rpt""".formatted(partition));
        assertThat(db.query(1, "SELECT sum(rows) FROM {db}.victim")).isEqualTo(other);
        db.query("ALTER TABLE {db}.victim REPLACE PARTITION " + partition
                + " FROM {db}.by_hand SETTINGS allow_replace_partition_from_empty_source = 1, alter_sync = 2");
        assertThat(db.query(1, "SELECT sum(rows) FROM {db}.victim")).isEqualTo("0");

        db.query("INSERT INTO {db}.events SELECT * FROM " + rowsOf("events") + " ORDER BY id LIMIT 5");
        String parts =
                "SELECT name FROM system.parts WHERE active AND database = '{db}' AND table = 'rpt' AND partition_id = '"
                        + partition + "'";
        String otherParts = db.query(1, parts);
        try (FaultProxy balancer = balancer()) {
            DayResult result = dayclose.via(balancer.url())
                    .expect("rebuilt", DriftedDay.REPLACE)
                    .results()
                    .get(0);

            assertThat(result.shards().values())
                    .extracting(DayResult::outcome)
                    .containsExactly(Outcome.REBUILT, Outcome.CLEAN);
        }
        assertThat(db.query(1, parts)).isEqualTo(otherParts);
        assertRight();
    }

    @Test
    void copiesOnDifferentShardsAndQueuedRowsHoldTheDay() {
        load(ShardedShop.inReplicatedDatabase(Workload.schema(), KEY));
        dayclose.expect("clean");
        // As after a change of the weights.
        db.query(1, "INSERT INTO {db}.events SELECT * FROM {db}.events_all WHERE _shard_num = 1 ORDER BY id LIMIT 3");
        assertThat(Truth.driftedDays(db)).as("each shard equals its own truth").isEmpty();

        assertThat(dayclose.expect("held").results().get(0).reason()).startsWith("3 rows of this day have a copy");

        db.query(
                "DELETE FROM {db}.events WHERE getMacro('shard') = '2' AND cityHash64(id) % 2 = 0 SETTINGS allow_nondeterministic_mutations = 1");
        db.query("SYSTEM STOP DISTRIBUTED SENDS {db}.events_all");
        insert(0, 20, 0, "number");
        assertThat(dayclose.expect("held", "--max-change", "50%", "--accept-deletes")
                        .results()
                        .get(0)
                        .shards()
                        .values())
                .extracting(DayResult::reason)
                .allMatch(reason -> reason == null || reason.contains("still queued in"));

        db.query("SYSTEM START DISTRIBUTED SENDS {db}.events_all");
        db.query("SYSTEM FLUSH DISTRIBUTED {db}.events_all");
        dayclose.expect("drifted", "--dry-run");
    }

    @Test
    void aReportThatIsWrittenThroughADistributedTableIsComparedOverAllShards() {
        db = ShardedShop.inReplicatedDatabase(Workload.schema(), KEY);
        db.execute("""
                CREATE TABLE {db}.tenants (day Date, tenant_id UInt32, n UInt64) ENGINE = ReplicatedSummingMergeTree PARTITION BY day ORDER BY (day, tenant_id);
                CREATE TABLE {db}.tenants_all AS {db}.tenants ENGINE = Distributed(default, {db}, tenants, tenant_id);
                CREATE MATERIALIZED VIEW {db}.tenants_mv TO {db}.tenants_all AS
                SELECT toDate(intDiv(settle_ms, 86400000)) AS day, tenant_id, count() AS n FROM {db}.events GROUP BY day, tenant_id""");
        load(db);
        dayclose.expect("clean", "--skip-report", db.name() + ".rpt");
        replay();

        DayResult tenants = dayclose.expect("held", "--skip-report", db.name() + ".rpt")
                .results()
                .get(0);

        assertThat(tenants.reason()).contains("through a Distributed table");
        assertThat(tenants.drift().excess().get("n")).isEqualByComparingTo("20");
        assertThat(db.query("SELECT sum(n) FROM {db}.tenants_all")).isEqualTo("420");
        for (String name : List.of("tenants", "tenants_all", "tenants_mv")) {
            assertThat(dayclose.run("--time-budget", "0s", "--skip-report", db.name() + "." + name)
                            .results())
                    .extracting(each -> each.report().table())
                    .containsExactly("rpt");
        }
    }

    @Test
    void oneShardIsNeverTakenForTheWholeTable() {
        db = ShardedShop.inAtomicDatabase(Workload.schema(), KEY);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.plant(
                    statement -> statement.sql().contains("clusterAllReplicas"),
                    FaultProxy.Interceptor.onRequest(
                            statement -> FaultProxy.Action.error(497, "Not enough privileges")));
            assertThat(Dayclose.on(db)
                            .via(proxy.url())
                            .command("run", "--dry-run")
                            .err())
                    .contains("one shard must not be taken", "GRANT REMOTE");
        }
        db.server().liveNodes().forEach(node -> db.query(node, "DROP TABLE {db}.events_all"));

        assertThat(Dayclose.on(db).command("run", "--dry-run").err())
                .contains("has several shards", "sees no Distributed table");
    }

    @Test
    void aDayThatClosesAfterTheSearchForCopiesIsNotCalledClean() {
        load(ShardedShop.inReplicatedDatabase(Workload.schema(), KEY));
        insert(86_400, 40, 1, "number");
        db.query(
                1,
                "INSERT INTO {db}.events SELECT * FROM {db}.events_all WHERE _shard_num = 1 ORDER BY settle_ms DESC LIMIT 3");

        try (FaultProxy balancer = balancer()) {
            balancer.plantOnce(
                    statement -> statement.sql().matches("(?s)" + "INSERT INTO [^\\n]*dayclose_days.*"),
                    FaultProxy.Interceptor.onReply(
                            DriftedDay.passing(searched -> dayclose.closeThrough(day.plusDays(1)))));
            assertThat(dayclose.via(balancer.url())
                            .expect("clean held")
                            .results()
                            .get(1)
                            .reason())
                    .contains("closed during this run");
        }
        assertThat(dayclose.expect("unchanged held").results().get(1).reason())
                .startsWith("3 rows of this day have a copy");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFreezeThroughAnyNodeHoldsEveryShard(boolean replicatedDatabase) {
        loadDay(replicatedDatabase);
        replay();

        dayclose.via(db.server().urls().get(3))
                .succeed("freeze", "--from", day.toString(), "--to", day.toString(), "--reason", "audit");

        assertThat(dayclose.run().results().get(0).shards().values())
                .extracting(DayResult::outcome)
                .containsExactly(Outcome.FROZEN, Outcome.FROZEN);
        assertThat(reportedRows()).isEqualTo(420);
        dayclose.via(db.server().urls().get(2)).succeed("release", "--from", day.toString(), "--to", day.toString());
        dayclose.via(db.server().urls().get(1)).expect("drifted", "--dry-run");
    }

    @Test
    void shardsAreScannedSideBySideButEachByOneStatementWithinTheLimits() {
        load(ShardedShop.inReplicatedDatabase(Workload.schema(), KEY));
        insert(86_400, 40, 1, "number");
        dayclose.closeThrough(day.plusDays(1));
        AtomicIntegerArray running = new AtomicIntegerArray(2);
        Set<List<Integer>> seen = ConcurrentHashMap.newKeySet();

        try (FaultProxy balancer = balancer()) {
            balancer.plant(
                    Sent::isScan,
                    FaultProxy.Interceptor.of(
                            DriftedDay.passing(scan -> {
                                running.incrementAndGet(scan.node() % 2);
                                seen.add(List.of(running.get(0), running.get(1)));
                                // Time enough for any other worker to begin a scan too.
                                Pause.sleep(Duration.ofSeconds(2));
                            }),
                            DriftedDay.passing(scan -> running.decrementAndGet(scan.node() % 2))));
            dayclose.via(balancer.url())
                    .succeed("run", "--parallelism", "4", "--max-threads", "1", "--max-memory", "512MiB");

            assertThat(balancer.statements())
                    .filteredOn(Sent::isScan)
                    .hasSize(4)
                    .allSatisfy(scan -> assertThat(scan.parameters())
                            .containsEntry("max_threads", "1")
                            .containsEntry("max_memory_usage", Long.toString(512L << 20)));
            assertThat(balancer.statements())
                    .as("a shard's parts are asked of its own nodes alone")
                    .filteredOn(each -> each.sql().contains("hash_of_all_files"))
                    .isNotEmpty()
                    .allSatisfy(
                            each -> assertThat(each.parameters()).containsEntry("optimize_skip_unused_shards", "1"));
        }
        assertThat(seen)
                .as("scans at once on each shard")
                .contains(List.of(1, 1))
                .allMatch(scans -> Collections.max(scans) == 1);
    }

    @Test
    void theJobsGrantsSufficeOnShards() {
        TestServer.shards().assumeUser("dayclose_job");
        load(ShardedShop.fill(
                TestServer.shards().createDatabase("least_job"),
                Workload.schema().replace("toYYYYMMDD(bucket)", "toYYYYMM(bucket)"),
                KEY));
        Dayclose job = dayclose.as("dayclose_job");
        db.query("INSERT INTO {db}.events SELECT * REPLACE (1000 AS user_id) FROM {db}.events ORDER BY id LIMIT 5");

        assertThat(job.command("check").out()).contains("Repair: ").doesNotContain("would stop");
        job.expect("rebuilt");
        assertRight();
        job.succeed("status");
        job.succeed("undo", "--day", day.toString());
        job.succeed("release", "--from", day.toString(), "--to", day.toString());
        job.closeThrough(LocalDate.of(2026, 3, 31)).expect("rebuilt", DriftedDay.REPLACE);
        assertRight();
        job.succeed("purge", "--from", day.toString(), "--to", day.toString());
    }

    @Test
    void rowsQueuedForOneShardDoNotHoldTheOther() {
        load(ShardedShop.inReplicatedDatabase(Workload.schema(), KEY));
        replay();
        db.query("SYSTEM STOP DISTRIBUTED SENDS {db}.events_all");
        db.query(
                "INSERT INTO {db}.events_all SETTINGS distributed_foreground_insert = 0, parallel_distributed_insert_select = 0 SELECT * FROM {db}.events_all WHERE _shard_num = 2 LIMIT 1");

        DayResult result = dayclose.expect("held").results().get(0);

        assertThat(result.reason()).startsWith("Shard 2: Rows are still queued");
        assertThat(result.shards().get(1).outcome()).isEqualTo(Outcome.REBUILT);
    }

    /** The limit of 100% lets any rise pass, so only the emptied day can hold the second case. */
    @ParameterizedTest
    @CsvSource({"id < '3', 20%", "1, 100%"})
    void detailRowsThatWereMovedBetweenShardsAreNotCountedTwice(String moved, String maxChange) {
        load(ShardedShop.inAtomicDatabase(Workload.schema(), KEY));
        dayclose.expect("clean");
        db.query(1, "CREATE TABLE {db}.moved AS {db}.events ENGINE = ReplacingMergeTree(create_time)");
        db.query(1, "INSERT INTO {db}.moved SELECT * FROM {db}.events_all WHERE _shard_num = 1 AND " + moved);
        db.query(1, "ALTER TABLE {db}.events ATTACH PARTITION 20260308 FROM {db}.moved");
        db.query(0, "ALTER TABLE {db}.events DELETE WHERE " + moved + " SETTINGS mutations_sync = 2");
        db.sync();

        DayResult result =
                dayclose.expect("held", "--max-change", maxChange).results().get(0);

        assertThat(result.shards().get(2).reason()).contains("would rise", "moved here from another shard");
        assertThat(reportedRows()).isEqualTo(400);
    }

    @Test
    void undoTakesBackTheLastRunAloneAlthoughAnEarlierOneRepairedAnotherShard() {
        loadDay();
        for (int node : List.of(0, 1)) {
            db.query(
                    node,
                    "INSERT INTO {db}.events SELECT * FROM " + rowsOf("events") + " ORDER BY id LIMIT " + (3 + node));
            dayclose.expect("rebuilt");
        }

        assertThat(dayclose.succeed("undo", "--day", day.toString()))
                .contains("Shard 1: An earlier run", "Shard 2: Put back");
        assertThat(reportedRows()).isEqualTo(404);
    }

    @Test
    void everyDayOfARowWithVersionsOnSeveralShardsIsHeld() {
        load(ShardedShop.inReplicatedDatabase(
                Workload.schema().replaceFirst("ORDER BY \\([^)]*\\)", "ORDER BY id"), KEY));
        for (int later = 0; later < 3; later++) {
            db.query(
                    later % 2,
                    "INSERT INTO {db}.events (id, settle_ms) VALUES ('moving', "
                            + day.plusDays(later).toEpochDay() * 86_400_000 + ")");
        }

        assertThat(dayclose.closeThrough(day.plusDays(2))
                        .expect("held held held", "--allow-full-scan")
                        .results())
                .allMatch(result -> result.reason().contains("on a different shard"));
    }

    @Test
    void settingsUnderEitherNameOfATableApplyToIt(@TempDir Path folder) throws IOException {
        loadDay();
        replay();
        for (List<String> names :
                List.of(List.of("database: {db}", "events_all"), List.of("table: {db}.events_all", "events"))) {
            String settings = "%s\ntables:\n  {db}.%s:\n    dry-run: true\n"
                    .formatted(names.toArray())
                    .replace("{db}", db.name());
            String config =
                    Files.writeString(folder.resolve("dayclose.yaml"), settings).toString();

            assertThat(dayclose.command("run", "--config", config).out()).contains("1 drifted.");
            assertThat(reportedRows()).isEqualTo(420);
        }
    }

    /** The lab's cluster {@code sharded} has the same nodes as four shards. */
    @Test
    void theNamedDistributedTableDecidesTheCluster() {
        loadDay();
        db.query(
                "CREATE TABLE {db}.events_new AS {db}.events ENGINE = Distributed(sharded, {db}, events, " + KEY + ")");

        assertThat(dayclose.expect("clean", "--dry-run").results().get(0).shards())
                .containsOnlyKeys(1, 2);
        db.query("DROP TABLE {db}.events_new");
    }

    @Test
    void aRunThatCannotCompareAViewOnTheDistributedTableIsNoSuccess() {
        load(ShardedShop.inReplicatedDatabase(Workload.schema(), KEY));
        db.query("CREATE MATERIALIZED VIEW {db}.front_mv ENGINE = Null AS SELECT id FROM {db}.events_all");

        TableResult result = dayclose.expect("clean");

        assertThat(result.problems()).singleElement().asString().contains("front_mv", "is not compared");
        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.lastSuccess()).isNull();
    }

    @Test
    void stateOutsideADatabaseThatRunsStatementsOnAllShardsIsRefused() {
        loadDay();
        try (TestDatabase state = db.server().createAtomicDatabase()) {
            Dayclose.Output refusal = dayclose.command("run", "--state-database", state.name());

            assertThat(refusal.err()).contains("runs each ALTER on all its shards", "Nothing was changed");
            assertThat(state.query("SHOW TABLES FROM {db}")).isEmpty();
        }
    }
}
