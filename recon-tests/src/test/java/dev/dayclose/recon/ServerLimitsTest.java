package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.time.LocalDate;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A limit of the server, or an operator, stops one piece of work and no other. */
class ServerLimitsTest extends OnOneNode {
    private static boolean isScanOfLastDay(FaultProxy.Statement statement) {
        return statement.sql().matches("(?s)INSERT.*`events` FINAL WHERE _partition_id IN \\['20260309'.*");
    }

    @ParameterizedTest
    @CsvSource({"159, --statement-timeout", "394, was killed"})
    void aScanThatIsStoppedFailsOnceAndGoesLastNextTime(int code, String why) {
        Dayclose direct = Events.load(db, Events.DAILY, Events.BY_DAY);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.plant(
                    ServerLimitsTest::isScanOfLastDay,
                    FaultProxy.Interceptor.onRequest(scan -> FaultProxy.Action.error(code, "Stopped")));

            Dayclose.Output first = direct.via(proxy.url()).command("run");

            assertThat(first.out()).contains("1 failed, 2 clean", why);
            assertThat(proxy.statements())
                    .filteredOn(ServerLimitsTest::isScanOfLastDay)
                    .hasSize(1);

            proxy.intercept(new FaultProxy.Interceptor() {});
            try (TestDatabase other = TestServer.single().createDatabase()) {
                Dayclose second = Events.load(other, Events.DAILY, Events.BY_DAY);
                assertThat(direct.via(proxy.url())
                                .succeed("run", "--full", "--table", direct.table(), "--table", second.table()))
                        .contains(direct.table() + ": 3 clean");
            }
            assertThat(proxy.statements())
                    .filteredOn(each -> each.sql().matches("(?s)INSERT.*`events` FINAL.*"))
                    .last()
                    .matches(scan -> isScanOfLastDay(scan) && scan.sql().contains("`" + db.name() + "`.`events`"));
        }
    }

    @Test
    void theServerStopsAScanAtTheStatementTimeout() {
        Dayclose direct = Events.load(db, Events.DAILY, Events.BY_DAY);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.plant(
                    ServerLimitsTest::isScanOfLastDay,
                    FaultProxy.Interceptor.onRequest(
                            scan -> FaultProxy.Action.rewrite("SELECT count() FROM system.numbers")));

            TableResult result =
                    direct.via(proxy.url()).expect("failed", "--day", "2026-03-09", "--statement-timeout", "1s");

            assertThat(reason(result, 0)).contains("--statement-timeout is 1s");
        }
    }

    @Test
    void aLimitOnDropsLeavesNoScratchTableAndStopsAReplacementButNoUpdate() {
        Dayclose dayclose = Events.load(
                        db, Events.DAILY, Events.BY_DAY.replace("PARTITION BY day", "PARTITION BY toYYYYMM(day)"))
                .as("small_drops");
        Events.driftSecondDay(db);

        TableResult result = dayclose.expect("clean failed clean", "--method", "replace-partition");

        assertThat(reason(result, 1)).contains("size_to_drop").doesNotContain("not verified");
        assertThat(dayclose.scratch("staging")).isEmpty();
        assertThat(dayclose.scratch("backup")).isEmpty();
        dayclose.expect("unchanged rebuilt unchanged");
    }

    @Test
    void settingsAreSentEvenWhereTheFirstNodeHasThemRight() {
        Dayclose direct = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            // The node that is asked for its settings has the safe ones, and the one that scans has not.
            proxy.plantOnce(
                    statement -> statement.sql().contains("FROM system.settings"),
                    FaultProxy.Interceptor.onRequest(statement -> FaultProxy.Action.rewrite(
                            "SELECT name, `default` AS value, min, max, readonly FROM system.settings")));

            direct.as("unsafe_final").via(proxy.url()).expect("rebuilt", "--day", "2026-03-08");

            assertThat(proxy.statements())
                    .filteredOn(each -> each.sql().contains("`events` FINAL"))
                    .isNotEmpty()
                    .allSatisfy(scan -> assertThat(scan.parameters())
                            .containsEntry("optimize_move_to_prewhere_if_final", "0")
                            .containsEntry("session_timezone", ""));
            TestServer.assumeNoFront("the query log");
            assertThat(proxy.statements())
                    .filteredOn(each -> each.sql().contains("`query_log`"))
                    .isNotEmpty()
                    .allMatch(each -> each.sql().matches("(?s).*event_date (BETWEEN|>=).*"));
        }
    }

    @Test
    void theWaitIsSharedByAllTablesAndTakesNothingFromTheTimeBudget() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        try (TestDatabase other = TestServer.single().createDatabase();
                FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            Dayclose second = Events.load(other, Events.DAILY, Events.BY_DAY);

            dayclose.via(proxy.url())
                    .expect(
                            "clean clean clean",
                            "--table",
                            dayclose.table(),
                            "--table",
                            second.table(),
                            "--wait",
                            "1s");

            // The first table uses the wait up, so the second is read once, for its plan.
            assertThat(proxy.statements())
                    .filteredOn(each -> each.sql().contains("`" + other.name() + "`.`dayclose_watermarks`"))
                    .hasSize(1);
            assertThat(proxy.statements())
                    .filteredOn(each -> each.sql().contains("`" + db.name() + "`.`dayclose_watermarks`"))
                    .hasSizeGreaterThan(2);
        }
    }

    @Test
    void aKilledStatementThatIsNoScanIsNotSentAgainEither() {
        Dayclose direct = Events.load(db, Events.DAILY, Events.BY_DAY);
        Predicate<FaultProxy.Statement> asksForInserts =
                statement -> statement.sql().startsWith("SELECT query_id");
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.plant(
                    asksForInserts,
                    FaultProxy.Interceptor.onRequest(statement -> FaultProxy.Action.error(394, "Query was cancelled")));

            direct.via(proxy.url()).expect("failed", "--day", "2026-03-08");

            assertThat(proxy.statements()).filteredOn(asksForInserts).hasSize(1);
        }
    }

    @Test
    void aStateRowThatIsWrittenAgainAfterHttp429CountsOnce() throws IOException {
        Dayclose direct = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        // A merge during the update would call for a second repair.
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            Set<String> seen = ConcurrentHashMap.newKeySet();
            proxy.plant(
                    statement -> statement.sql().matches("(?s)INSERT INTO \\S+`dayclose_[a-z]+` .*")
                            && seen.add(statement.sql()),
                    FaultProxy.Interceptor.onReply(statement -> FaultProxy.Action.tooManyRequests()));
            direct.via(proxy.url()).closeThrough(LocalDate.of(2026, 5, 1)).expect("clean rebuilt clean");
        }
        assertThat(db.query("SELECT count() FROM {db}.dayclose_history FINAL")).isEqualTo("3");
        assertThat(db.query("SELECT count() FROM {db}.dayclose_swaps FINAL")).isEqualTo("1");
        assertThat(db.query("SELECT count() FROM {db}.dayclose_runs FINAL")).isEqualTo("1");
        assertThat(direct.command("status", "--format", "json").json().get("pipelines"))
                .hasSize(1);
    }
}
