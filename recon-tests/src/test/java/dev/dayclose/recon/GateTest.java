package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Any change to a day between its scan and its repair is noticed. */
class GateTest extends DriftedDay {
    @RegisterExtension
    static final SharedDatabase SHARED = sharedOn(TestServer::single);

    @Override
    TestServer server() {
        return TestServer.single();
    }

    @Override
    SharedDatabase shared() {
        return SHARED;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE {db}.events UPDATE amount = amount + 1 IN PARTITION {partition} WHERE id = '{day}/300' SETTINGS mutations_sync = 2",
                "DELETE FROM {db}.events IN PARTITION {partition} WHERE id = '{day}/300'",
                "UPDATE {db}.events SET amount = amount + 1 WHERE id = '{day}/300'",
                "ALTER TABLE {db}.events DROP PART '{last}' SETTINGS alter_sync = 2"
            })
    void aChangeThatFiresNoViewIsMended(String change) {
        TestServer.assumeSupported(change);
        loadDay();
        db.query(
                "ALTER TABLE {db}.events MODIFY SETTING enable_block_number_column = 1, enable_block_offset_column = 1,"
                        + " max_bytes_to_merge_at_max_space_in_pool = 0");
        writeLate(0, 5);
        String last = db.query(
                "SELECT argMax(name, max_block_number) FROM system.parts WHERE database = '{db}' AND table = 'events' AND active AND partition_id = '"
                        + partition() + "'");
        after(Sent::isScan, scan -> {
            db.query(change.replace("{last}", last)
                    .replace("{partition}", partition())
                    .replace("{day}", day.toString()));
            db.query("OPTIMIZE TABLE {db}.events PARTITION " + partition() + " FINAL SETTINGS alter_sync = 2");
        });
        assertRebuilt(runDay("--accept-deletes"));
        assertThat(count(Sent::isScan)).isGreaterThan(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"toYYYYMMDD", "toYYYYMM"})
    void aPartThatIsThereOnlyDuringTheScanDoesNotReachTheReport(String partitions) {
        loadOwnDatabase(Workload.schema().replaceFirst("toYYYYMMDD", partitions));
        db.query("ALTER TABLE {db}.events MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 0");
        db.query("CREATE TABLE {db}.imported AS {db}.events");
        db.query("INSERT INTO {db}.imported " + Workload.rows(day, 500_000, 5));
        String newest =
                "SELECT argMax(%s, max_block_number) FROM system.parts WHERE database = '{db}' AND table = '%s' AND active";
        around(
                Sent::isScan,
                passing(scan -> db.query("ALTER TABLE {db}.events ATTACH PARTITION ID '"
                        + db.query(newest.formatted("partition_id", "imported")) + "' FROM {db}.imported")),
                passing(scan -> db.query(
                        "ALTER TABLE {db}.events DROP PART '" + db.query(newest.formatted("name", "events")) + "'")));

        // The dropped part is on record as a loss.
        assertRebuilt(runDay("--accept-deletes"));
        assertThat(reportedRows()).isEqualTo(ROWS);
    }

    @Test
    void rowsThatMergeIntoOlderPartsAndAreDeletedDuringTheScanDoNotReachTheReport() {
        loadOwnDatabase(Workload.schema().replaceFirst("toYYYYMMDD", "toYYYYMM"));
        db.query("CREATE TABLE {db}.imported AS {db}.events");
        db.query("INSERT INTO {db}.imported " + Workload.rows(day, 500_000, 5));
        around(
                Sent::isScan,
                passing(scan -> db.execute("""
                        ALTER TABLE {db}.events ATTACH PARTITION 202603 FROM {db}.imported;
                        OPTIMIZE TABLE {db}.events FINAL""")),
                passing(
                        scan -> db.query(
                                "ALTER TABLE {db}.events DELETE WHERE id IN (SELECT id FROM {db}.imported) SETTINGS mutations_sync = 1")));

        assertRebuilt(runDay("--accept-deletes"));
        assertThat(reportedRows()).isEqualTo(ROWS);
    }

    @Test
    void aMergeWithRowsOfAnotherDayJustBeforeTheScanCostsNoAttempt() {
        loadOwnDatabase(Workload.schema().replaceFirst("toYYYYMMDD", "toYYYYMM"));
        before(Sent::isScan, scan -> {
            Workload.insert(db, day.plusDays(10), 0, 5);
            db.query("OPTIMIZE TABLE {db}.events FINAL");
        });

        assertRebuilt(runDay());
        assertThat(count(Sent::isScan)).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"toYYYYMMDD", "toYYYYMM"})
    void aPartThatIsDetachedOnlyDuringTheScanStaysInTheReport(String partitions) {
        loadOwnDatabase(Workload.schema().replaceFirst("toYYYYMMDD", partitions));
        db.execute("""
                OPTIMIZE TABLE {db}.events FINAL;
                ALTER TABLE {db}.events MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 0""");
        writeLate(0, 5);
        String part = db.query(
                "SELECT argMax(name, max_block_number) FROM system.parts WHERE database = '{db}' AND table = 'events' AND active");
        around(
                Sent::isScan,
                passing(scan -> db.query("ALTER TABLE {db}.events DETACH PART '" + part + "'")),
                passing(scan -> db.query("ALTER TABLE {db}.events ATTACH PART '" + part + "'")));

        assertRebuilt(runDay("--accept-deletes"));
        assertThat(reportedRows()).isEqualTo(ROWS + 5);
    }

    @Test
    void anInsertWhoseViewHasNotCommittedIsWaitedFor() throws Exception {
        TestServer.assumeNoFront("statements that run side by side");
        loadOwnDatabase(Workload.schema());
        db.execute("""
                CREATE TABLE {db}.a_sink (x UInt8) ENGINE = Null;
                CREATE MATERIALIZED VIEW {db}.a_slow TO {db}.a_sink AS SELECT sleepEachRow(2.5) AS x FROM {db}.events WHERE tenant_id = 999;
                """);
        CompletableFuture<String> insert = CompletableFuture.supplyAsync(
                () -> db.query(
                        "INSERT INTO {db}.events SETTINGS parallel_view_processing = 0 VALUES ('slow', 1772971200000, 1, 999, 1, 1, 0)"));
        Awaitility.await()
                .pollInterval(Duration.ofMillis(20))
                .until(() -> !db.query(
                                "SELECT 1 FROM system.processes WHERE query_kind = 'Insert' AND position(query, '{db}') > 0")
                        .isEmpty());
        AtomicBoolean scannedEarly = new AtomicBoolean();
        before(
                Sent::isScan,
                scan -> scannedEarly.set(db.query("SELECT count() FROM {db}.rpt WHERE tenant_id = 999")
                        .equals("0")));

        DayResult result = runDay();

        insert.get();
        assertRebuilt(result);
        assertThat(scannedEarly).isFalse();
        assertThat(reportedRows()).isEqualTo(ROWS + 1);
    }

    @Test
    void aMergeCausesNoRebuild() {
        loadDay();
        after(
                Sent::isScan,
                scan -> List.of("events", "rpt")
                        .forEach(table -> db.query(
                                "OPTIMIZE TABLE {db}." + table + " PARTITION 20260307 FINAL SETTINGS alter_sync = 2")));
        Workload.insert(db, Dayclose.DAY_1, ROWS, 10);
        dayclose.expect("clean", "--day", Dayclose.DAY_1.toString());
        assertThat(count(Sent::changesReport)).isZero();
    }

    @Test
    void aDayThatNeverStaysStillIsHeldAfterItsAttempts() {
        loadDay();
        proxy.plant(Sent::isScan, FaultProxy.Interceptor.onReply(passing(scan -> writeLate(0, 1))));
        DayResult result = runDay("--attempts", "2");
        assertThat(result.outcome()).isEqualTo(Outcome.HELD);
        assertThat(result.reason()).contains("2 attempts");
        assertThat(count(Sent::changesReport)).isZero();
    }

    @Test
    void aDayThatReopensBeforeTheRepairIsNotTouched() {
        loadOwnDatabase(Workload.schema());
        after(
                Sent::isScan,
                scan -> new WatermarkStore(new StateStore(
                                new ClickHouse(
                                        new Endpoint(direct.url(), direct.user(), direct.password(), Map.of()),
                                        Duration.ofMinutes(1)),
                                new TableName(db.name(), "events"),
                                db.name()))
                        .close("test", day.atStartOfDay(ZoneOffset.UTC).toInstant()));
        assertThat(runDay().outcome()).isEqualTo(Outcome.OPEN);
        assertThat(count(Sent::changesReport)).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE {db}.rpt ADD COLUMN note String",
                "ALTER TABLE {db}.rpt_mv MODIFY QUERY SELECT toDateTime(0, 'UTC') AS bucket, tenant_id, count() AS rows FROM {db}.events GROUP BY ALL",
                "CREATE MATERIALIZED VIEW {db}.second TO {db}.rpt AS SELECT tenant_id FROM {db}.events"
            })
    void aChangeOfTheSchemaAbortsTheDay(String change) {
        loadOwnDatabase(Workload.schema());
        after(Sent::isScan, comparison -> db.query(change));
        DayResult result = runDay();
        assertThat(result.outcome()).isEqualTo(Outcome.HELD);
        assertThat(result.reason()).contains("schema changed during the run");
        assertThat(count(Sent::changesReport)).isZero();
    }

    @Test
    void twoRunsAtOnceEndWithARightReport() throws Exception {
        TestServer.assumeNoFront("query ids");
        loadDay();
        CyclicBarrier together = new CyclicBarrier(2);
        Set<String> waited = ConcurrentHashMap.newKeySet();
        proxy.intercept(new FaultProxy.Interceptor() {
            @Override
            public FaultProxy.Action before(FaultProxy.Statement statement) {
                if (Sent.recordsRepair(statement)
                        && waited.add(statement.parameters().get("query_id").substring(0, 21))) {
                    try {
                        together.await(1, TimeUnit.MINUTES);
                    } catch (Exception e) {
                        throw new IllegalStateException(e);
                    }
                }
                return FaultProxy.Action.pass();
            }
        });
        ExecutorService runs = Executors.newFixedThreadPool(2);
        for (Future<DayResult> result : runs.invokeAll(List.<Callable<DayResult>>of(this::runDay, this::runDay))) {
            assertThat(result.get().outcome()).as(result.get().reason()).isIn(Outcome.REBUILT, Outcome.CLEAN);
        }
        runs.shutdown();
        assertThat(waited).as("the runs that met at their intents").hasSize(2);
        assertThat(Truth.driftedDays(db)).doesNotContain(day);
    }

    @ParameterizedTest
    @CsvSource({"update, false", "replace-partition, true"})
    void rowsThatAnotherWriterAddsDuringTheRunHoldTheDayWithoutTheQueryLog(String method, boolean atTheLastMoment) {
        loadDay();
        before(
                atTheLastMoment ? Sent::changesReport : Sent::isScan,
                statement ->
                        db.query("INSERT INTO {db}.rpt (bucket, tenant_id, rows) SETTINGS log_queries = 0 VALUES ('"
                                + day + " 10:00:00', 777, 5)"));
        assertThat(runDay("--method", method).reason())
                .containsPattern("gained rows while|added a part")
                .contains("--accept-other-writers");
        assertThat(runDay().outcome()).isEqualTo(Outcome.HELD);
        assertThat(reportedRows()).isEqualTo(ROWS + 25);
    }

    @Test
    void aFreezeDuringTheBackupStopsTheRepair() {
        loadDay();
        before(
                Sent::createsBackup,
                backup -> direct.succeed(
                        "freeze", "--from", day.toString(), "--to", day.toString(), "--reason", "audit"));

        assertThat(runDay().outcome()).isEqualTo(Outcome.FROZEN);

        assertThat(count(Sent::changesReport)).isZero();
        assertThat(reportedRows()).isEqualTo(ROWS + 20);
    }

    @Test
    void rowsWrittenJustBeforeTheReplacementAreInTheReport() {
        loadDay();
        before(Sent::isReplacement, replace -> writeLate(0, 50));
        DayResult result = runDay(REPLACE);
        assertRebuilt(result);
        assertThat(result.drift().excess().get("rows")).isEqualByComparingTo("20");
        assertThat(reportedRows()).isEqualTo(ROWS + 50);
        assertThat(count(Sent::isMutation)).isZero();
    }
}
