package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.recon.schema.RowPolicies;
import dev.dayclose.recon.server.Node;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestServer;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is held is left exactly as it was, with a reason. */
class HoldsTest extends OnOneNode {
    private static final String CONTENT = "SELECT day, sum(n), sum(amount) FROM {db}.rpt GROUP BY day ORDER BY day";

    private void assertHeld(Dayclose dayclose, String outcomes, String why, String... options) {
        String before = db.query(CONTENT);
        TableResult result = dayclose.expect(outcomes, options);
        assertThat(result.results())
                .filteredOn(each -> each.outcome() == Outcome.HELD)
                .extracting(DayResult::reason)
                .first()
                .asString()
                .contains(why);
        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(db.query(CONTENT)).isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            GROUP BY day, tenant | LEFT JOIN {db}.names ON names.t = tenant GROUP BY day, tenant | a JOIN
            GROUP BY day, tenant | WHERE tenant NOT IN (SELECT t FROM {db}.names) GROUP BY day, tenant | another table
            GROUP BY day, tenant | WHERE tenant NOT IN {db}.names GROUP BY day, tenant | another table
            GROUP BY day, tenant | WHERE NOT dictHas('{db}.dict', tenant) GROUP BY day, tenant | a dictionary
            GROUP BY day, tenant | , (SELECT 1 AS one) AS other GROUP BY day, tenant | a JOIN
            GROUP BY day, tenant | GROUP BY day, tenant HAVING n > 1 | HAVING
            toDate(ts) AS day | toDate(ts) + tenant AS day | cannot be told by day
            SummingMergeTree | ReplacingMergeTree | keeps one block's value
            """)
    void holdsAReportThatCannotBeRebuiltExactly(String from, String to, String why) {
        db.execute("""
                CREATE TABLE {db}.names (t UInt64) ENGINE = MergeTree ORDER BY t;
                CREATE DICTIONARY {db}.dict (t UInt64, v UInt8) PRIMARY KEY t SOURCE(NULL()) LAYOUT(FLAT()) LIFETIME(0);
                """);
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY.replace(from, to));
        Events.driftSecondDay(db);
        db.query("SYSTEM STOP MERGES {db}.rpt");
        assertHeld(dayclose, "held held held", why);
        if (why.matches("a JOIN|another table|a dictionary")) {
            db.query("SYSTEM START MERGES {db}.rpt");
            dayclose.expect("rebuilt", "--accept-history-rewrite", "--day", "2026-03-08");
            dayclose.expect("clean", "--accept-history-rewrite", "--day", "2026-03-08");
            assertThat(Truth.wrongReports(db)).isEmpty();
        }
    }

    @Test
    void holdsAReportThatAnotherTableFeedsAndAllBelowIt() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY + """
                CREATE TABLE {db}.refunds (day Date, n UInt64) ENGINE = Null;
                CREATE MATERIALIZED VIEW {db}.refunds_mv TO {db}.rpt AS SELECT day, n FROM {db}.refunds;
                CREATE TABLE {db}.rpt2 (day Date, n UInt64) ENGINE = SummingMergeTree PARTITION BY day ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv2 TO {db}.rpt2 AS SELECT day, n FROM {db}.rpt;
                """);
        assertHeld(dayclose, "held held held held held held", "nothing to compare with");
        assertThat(dayclose.expect("", "--skip-report", db.name() + ".rpt", "--skip-report", db.name() + ".rpt2")
                        .exitCode())
                .isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rpt VALUES ('2026-03-08', 9, 1, 5)",
                "mv VALUES ('2026-03-08', 9, 1, 5)",
                "rpt SELECT toDate(ts), tenant, 0, -amount FROM {db}.events WHERE id = 300"
            })
    void holdsRowsThatWereInsertedStraightIntoTheReport(String insert) {
        TestServer.assumeNoFront("query_log");
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.query("INSERT INTO {db}." + insert);
        // A statement is logged just after its reply.
        Awaitility.await().atMost(Duration.ofMinutes(1)).until(() -> {
            db.query("SYSTEM FLUSH LOGS");
            return db.query(
                            "SELECT count() FROM system.query_log WHERE type = 'QueryFinish' AND match(query, '^INSERT INTO {db}.(rpt|mv) ')")
                    .equals("1");
        });
        assertHeld(dayclose, "clean held clean", "without passing");
        dayclose.expect("unchanged rebuilt unchanged", "--accept-other-writers");
        Events.driftSecondDay(db);
        dayclose.expect("unchanged rebuilt unchanged");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UInt64", "Int64 DEFAULT 0", "SimpleAggregateFunction(max, UInt8) DEFAULT 1"})
    void holdsValuesInAColumnThatTheViewDoesNotFill(String type) {
        Dayclose dayclose =
                Events.load(db, Events.DAILY, Events.BY_DAY.replace("n UInt64,", "n UInt64, refund " + type + ","));
        db.query("ALTER TABLE {db}.rpt UPDATE refund = 4 WHERE day = '2026-03-08' SETTINGS mutations_sync = 1");
        Events.driftSecondDay(db);
        assertHeld(dayclose, "clean held clean", "columns that the view does not fill");
    }

    @Test
    void holdsWhatARowPolicyShowsOnlyInPart() {
        db.server().assumeUser("one_tenant");
        db.close();
        db = TestServer.single().createDatabase("dayclose_test_policy");
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        assertHeld(dayclose.as("one_tenant"), "held held held", "row policy");
    }

    @Test
    void theSearchForARowPolicyRefusesToRunOnAnotherNode() {
        Events.load(db, Events.DAILY, Events.BY_DAY);
        Node elsewhere = new Node("other", "hostName() = 'other'");

        assertThatThrownBy(() ->
                        RowPolicies.requireNone(new TableName(db.name(), "events"), elsewhere.guard(), explain -> {
                            db.query(explain.text());
                            return List.of();
                        }))
                .hasMessageContaining("Code: 395");
    }

    @Test
    void holdsAnOldDayUnlessItIsNamed() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        Events.insert(db, Dayclose.DAY_2.plusDays(36), 0, 1, 1, 0);
        assertHeld(dayclose, "clean held clean clean", "--day 2026-03-08");
        assertHeld(dayclose, "unchanged held", "--rebuild-within", "--to", "2026-03-08");
        dayclose.expect("drifted", "--dry-run", "--day", "2026-03-08", "--rebuild-within", "36d");
        dayclose.expect("rebuilt unchanged unchanged", "--from", "2026-03-08");
    }

    @Test
    void holdsADayWhoseDetailWasDroppedAndTheReportsBelowIt() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260308");
        assertHeld(dayclose, "clean held clean", "--accept-deletes", "--max-change", "100%");
        assertHeld(dayclose, "unchanged held unchanged", "--max-change 100%", "--accept-deletes");
        dayclose.expect("unchanged rebuilt unchanged", "--max-change", "100%", "--accept-deletes");
        assertThat(Truth.wrongReports(db)).isEmpty();
        dayclose.succeed("undo", "--day", "2026-03-08");
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("864");
    }

    @Test
    void aBrakeUpstreamHoldsTheCascade() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY + """
                CREATE TABLE {db}.rpt2 (day Date, n UInt64) ENGINE = SummingMergeTree PARTITION BY toYYYYMM(day) ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv2 TO {db}.rpt2 AS SELECT day, n FROM {db}.rpt;
                """);
        Events.driftSecondDay(db);
        db.query(
                "ALTER TABLE {db}.events UPDATE amount = 0 WHERE toDate(ts) = '2026-03-08' SETTINGS mutations_sync = 1");
        assertThat(reason(dayclose.expect("clean held clean clean held clean"), 4))
                .contains("which is held for 2026-03-08");
        dayclose.expect("unchanged held unchanged unchanged held unchanged");
    }

    @Test
    void holdsADayThatWasVerifiedUnderAnotherView() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        dayclose.expect("clean clean clean");
        db.query(
                "ALTER TABLE {db}.mv MODIFY QUERY SELECT toDate(ts) AS day, tenant, count() AS n, sum(amount) AS amount FROM {db}.events WHERE id != 300 GROUP BY day, tenant");
        assertHeld(dayclose, "clean held clean", "--accept-view-change");
        assertHeld(dayclose, "unchanged held unchanged", "--accept-view-change");
        dayclose.expect("unchanged rebuilt unchanged", "--accept-view-change");
    }

    @Test
    void aRedefinedAliasIsAChangeOfTheView() {
        db.execute("CREATE TABLE {db}.events (" + Events.COLUMNS + ", net Decimal(18, 2) ALIAS amount) ENGINE = "
                + Events.DAILY + ";\n" + Events.BY_DAY.replace("sum(amount)", "sum(net)"));
        Events.insert(db, 0, 10);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        dayclose.expect("clean");
        db.query("ALTER TABLE {db}.events MODIFY COLUMN net Decimal(18, 2) ALIAS amount * 2");
        assertHeld(dayclose, "held", "--accept-view-change");
    }

    @Test
    void holdsRowsThatAlsoCountADroppedDay() {
        Dayclose dayclose =
                Events.load(db, Events.DAILY, Events.BY_DAY.replace("toDate(ts)", "toDate(ts, 'Europe/Berlin')"));
        dayclose.expect("clean clean clean clean");
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260308");
        assertHeld(dayclose, "unchanged held held unchanged", "--accept-deletes", "--max-change", "100%");
    }

    @Test
    void holdsOtherEnginesOfTheDetailTable() {
        Dayclose dayclose =
                Events.load(db, "SummingMergeTree PARTITION BY toDate(ts) ORDER BY (ts, id)", Events.BY_DAY);
        assertHeld(dayclose, "held held held", "is a SummingMergeTree table");
    }

    @Test
    void undoGoesOnToTheReportsThatAnEarlierRunRebuilt() {
        Dayclose dayclose = Events.load(
                db,
                Events.DAILY,
                Events.BY_DAY + Events.BY_DAY.replace(".rpt", ".rpt2").replace(".mv", ".mv2"));
        Events.driftSecondDay(db);
        String drifted = db.query(CONTENT);
        dayclose.expect("clean rebuilt clean", "--skip-report", db.name() + ".rpt2");
        dayclose.expect("unchanged unchanged unchanged clean rebuilt clean");

        assertThat(dayclose.succeed("undo", "--day", "2026-03-08"))
                .contains("Put back " + db.name() + ".rpt2", "run undo again");
        assertThat(dayclose.succeed("undo", "--day", "2026-03-08"))
                .contains("Put back " + db.name() + ".rpt ")
                .doesNotContain("again");
        assertThat(db.query(CONTENT)).isEqualTo(drifted);
        assertThat(dayclose.command("undo", "--day", "2026-03-08").err()).contains("No rebuild");
    }

    @Test
    void anUndoLeavesRowsAloneThatAlsoCountAFrozenDay() {
        Dayclose dayclose =
                Events.load(db, Events.DAILY, Events.BY_DAY.replace("toDate(ts)", "toDate(ts, 'Europe/Berlin')"));
        Events.driftSecondDay(db);
        dayclose.expect("rebuilt", "--day", "2026-03-08");
        dayclose.succeed("freeze", "--from", "2026-03-07", "--to", "2026-03-07", "--reason", "audited");

        assertThat(dayclose.command("undo", "--day", "2026-03-08").err()).contains("a freeze forbids that");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void holdsUnderARowPolicyThatAnOlderServerShowsAsAPlainFilter() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.plant(
                    statement -> statement.sql().startsWith("EXPLAIN actions"),
                    FaultProxy.Interceptor.onRequest(
                            statement -> FaultProxy.Action.rewrite("SELECT '    Prewhere filter' AS explain")));

            assertHeld(dayclose.via(proxy.url()), "held held held", "row policy");
        }
    }

    @Test
    void holdsUnderARowPolicyThatOnlyTheScanningNodeHas() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.plant(
                    statement -> statement.sql().startsWith("EXPLAIN actions")
                            && proxy.statements().stream().anyMatch(Sent::isScan),
                    FaultProxy.Interceptor.onRequest(
                            statement -> FaultProxy.Action.rewrite("SELECT 'Row level filter' AS explain")));

            assertHeld(dayclose.via(proxy.url()), "held held held", "row policy");
        }
    }

    @Test
    void aMutationOfAnotherDayDoesNotHideAnotherWriter() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        dayclose.expect("clean clean clean");
        db.query("ALTER TABLE {db}.events UPDATE price = 0 WHERE id = 2 SETTINGS mutations_sync = 1");
        dayclose.expect("clean unchanged unchanged");

        db.query("INSERT INTO {db}.rpt VALUES ('2026-03-08', 1, 1, 1)");

        assertThat(reason(dayclose.expect("unchanged held unchanged"), 1)).contains("gained rows");
    }
}
