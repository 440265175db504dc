package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestServer;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A repair needs evidence: a right report stays as it is, and ordinary drift needs no flag. */
class OriginTest extends OnOneNode {
    private static final String[] SECOND_DAY = {"--to", "2026-03-08"};
    private static final String CONTENT = "SELECT day, sum(n), sum(amount) FROM {db}.rpt GROUP BY day ORDER BY day";
    private static final String MERGING =
            "ALTER TABLE {db}.events RESET SETTING max_bytes_to_merge_at_max_space_in_pool";
    private static final String TWO_VIEWS = Events.BY_DAY + """
                CREATE MATERIALIZED VIEW {db}.refunds TO {db}.rpt AS SELECT toDate(ts) AS day, toUInt8(9) AS tenant, count() AS n, sum(amount) AS amount
                FROM {db}.events WHERE id % 50 = 0 GROUP BY day;""";

    /** Parts and views carry times in whole seconds. */
    private void awaitNextSecond() {
        String second = db.query("SELECT now()");
        Awaitility.await()
                .atMost(Duration.ofSeconds(10))
                .until(() -> !db.query("SELECT now()").equals(second));
    }

    private void assertKept(Dayclose dayclose, String outcomes, int index, String why) {
        String before = db.query(CONTENT);
        assertThat(reason(dayclose.expect(outcomes, SECOND_DAY), index)).contains(why);
        assertThat(db.query(CONTENT)).isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            DELETE FROM {db}.events WHERE id = 300; OPTIMIZE TABLE {db}.events FINAL
            ALTER TABLE {db}.events UPDATE amount = 0 WHERE ts = '2026-03-08 01:00:00' SETTINGS mutations_sync = 1
            """)
    void oneLostRowBesideAReplayIsHeldUntilItIsAccepted(String statements) {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, Events.PER_DAY + 130, 4);
        db.execute(MERGING + ";\n" + statements.replace("; ", ";\n"));

        assertKept(dayclose, "clean held", 1, "--accept-deletes");
        dayclose.expect("rebuilt", "--day", "2026-03-08", "--accept-deletes");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void aSmallPartThatWasDroppedIsNoReplay() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.query("INSERT INTO {db}.events (ts, id, amount) VALUES ('2026-03-08 12:00:01', 9999, 5)");
        dayclose.expect("clean clean", SECOND_DAY);
        db.query("ALTER TABLE {db}.events DROP PART '" + db.query("SELECT _part FROM {db}.events WHERE id = 9999")
                + "'");

        assertKept(dayclose, "unchanged held", 1, "--accept-deletes");
    }

    @Test
    void retentionExpiresTheDaysThatItReachesAndHoldsNoLaterDrift() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, 2 * Events.PER_DAY, 4);
        db.execute(MERGING + """
                ;
                OPTIMIZE TABLE {db}.events FINAL;
                ALTER TABLE {db}.events DELETE WHERE ts < '2026-03-08 02:00:00' AND id != 7 SETTINGS mutations_sync = 1;""");

        assertThat(dayclose.expect("expired expired rebuilt").exitCode()).isZero();
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("864");
    }

    @Test
    void anExpiredDayWhoseRowsComeBackIsLookedAtAgain() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260307");
        dayclose.expect("expired clean", SECOND_DAY);
        Events.insert(db, 0, Events.PER_DAY);

        assertThat(dayclose.expect("held unchanged", SECOND_DAY)
                        .results()
                        .get(0)
                        .drift()
                        .excess()
                        .get("n"))
                .isEqualByComparingTo("288");
    }

    @Test
    void aViewThatChangedBeforeTheFirstRunRestatesNothing() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        awaitNextSecond();
        db.query(
                "ALTER TABLE {db}.mv MODIFY QUERY SELECT toDate(ts) AS day, tenant, count() AS n, sum(amount + 1) AS amount FROM {db}.events GROUP BY day, tenant");

        assertKept(dayclose, "held held", 1, "--accept-view-change");
        dayclose.expect("rebuilt", "--day", "2026-03-08", "--accept-view-change");
    }

    @Test
    void theRowsOfASecondViewThatWasDroppedBeforeTheFirstRunAreKept() {
        TestServer.assumeNoFront("query_log");
        Dayclose dayclose = Events.load(db, Events.DAILY, TWO_VIEWS);
        db.execute("DROP TABLE {db}.refunds SYNC;\nSYSTEM FLUSH LOGS");

        assertKept(dayclose, "held held", 1, "--accept-view-change");
    }

    @Test
    void theDroppedViewOfAnotherReportHoldsNoRepair() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY.replace(".mv", ".`all`") + """
                CREATE TABLE {db}.ids (id UInt64) ENGINE = MergeTree ORDER BY id;
                CREATE MATERIALIZED VIEW {db}.ids_mv TO {db}.ids AS SELECT id FROM {db}.events;""");
        Events.insert(db, Events.PER_DAY, 4);
        db.execute("OPTIMIZE TABLE {db}.events FINAL;\nDROP TABLE {db}.ids_mv SYNC;\nSYSTEM FLUSH LOGS");

        dayclose.expect("clean rebuilt", SECOND_DAY);
    }

    @Test
    void anAliasColumnThatChangedBeforeTheFirstRunRestatesNothing() {
        Events.create(
                db,
                Events.DAILY,
                "ALTER TABLE {db}.events ADD COLUMN counts UInt8 ALIAS 1;\n"
                        + Events.BY_DAY.replace("GROUP BY day", "WHERE counts GROUP BY day"));
        Events.insert(db, 0, 2 * Events.PER_DAY);
        awaitNextSecond();
        db.query("ALTER TABLE {db}.events MODIFY COLUMN counts UInt8 ALIAS id % 50 != 0");

        assertKept(Dayclose.on(db).closeThrough(Dayclose.DAY_3), "held held", 1, "--accept-view-change");
    }

    @Test
    void withoutALogAnotherDaysRecordShowsThatASecondViewWasDropped() {
        Events.create(db, Events.DAILY, TWO_VIEWS);
        db.query(
                "INSERT INTO {db}.events (ts, id, amount) SETTINGS log_queries = 0 SELECT toDateTime('2026-03-07', 'UTC') + number * 300, number, 1 FROM numbers(576)");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        dayclose.expect("clean", "--day", "2026-03-07");
        db.query("DROP TABLE {db}.refunds SYNC");

        assertKept(dayclose, "held held", 1, "Other days were verified under other views");
        dayclose.expect("rebuilt", "--day", "2026-03-08", "--accept-view-change");
    }

    @Test
    void olderDaysAreComparedOnTheColumnsThatTheyHad() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        dayclose.expect("clean clean", SECOND_DAY);
        Events.insert(db, Events.PER_DAY, 4);
        db.execute("""
                ALTER TABLE {db}.rpt ADD COLUMN users UInt64;
                ALTER TABLE {db}.mv MODIFY QUERY SELECT toDate(ts) AS day, tenant, count() AS n, sum(amount) AS amount, sum(user) AS users FROM {db}.events GROUP BY day, tenant;""");

        assertThat(dayclose.expect("clean rebuilt", SECOND_DAY).results().get(0).notCompared())
                .containsExactly("users");
        assertThat(db.query("SELECT sum(n), sum(users) FROM {db}.rpt")).isEqualTo("864\t0");
        dayclose.expect("rebuilt", "--to", "2026-03-07", "--accept-view-change");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CREATE TABLE {db}.side AS {db}.rpt; INSERT INTO {db}.side VALUES ('2026-03-08', 1, 1, 5); ALTER TABLE {db}.side MOVE PARTITION '2026-03-08' TO TABLE {db}.rpt
            RENAME TABLE {db}.rpt TO {db}.old; INSERT INTO {db}.old VALUES ('2026-03-08', 1, 1, 5); RENAME TABLE {db}.old TO {db}.rpt
            """)
    void anotherWritersRowThatLooksLikeACopyIsKeptWhateverItsRoute(String statements) {
        TestServer.assumeNoFront("part_log");
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.execute(statements.replace("; ", ";\n") + ";\nSYSTEM FLUSH LOGS");

        assertKept(dayclose, "clean held", 1, "--accept-other-writers");
    }

    @Test
    void whatNothingExplainsIsAddedToButNeverLowered() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.execute("""
                ALTER TABLE {db}.rpt UPDATE amount = amount + 1 WHERE day = '2026-03-08' AND tenant = 0 SETTINGS mutations_sync = 1;
                ALTER TABLE {db}.rpt DELETE WHERE day = '2026-03-08' AND tenant = 1 SETTINGS mutations_sync = 1;""");
        String unexplained = db.query("SELECT sum(amount) FROM {db}.rpt WHERE tenant = 0");

        assertThat(reason(dayclose.expect("clean held", SECOND_DAY), 1))
                .contains("What the report lacked was added", "left as they are");
        assertThat(db.query("SELECT sum(n), sumIf(amount, tenant = 0) FROM {db}.rpt"))
                .isEqualTo("864\t" + unexplained);

        Events.insert(db, Events.PER_DAY, 3);
        assertKept(dayclose, "unchanged held", 1, "left as they are");
    }

    @Test
    void aCorrectionByAMutationIsKeptAndHoldsNoOtherDay() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, amount Decimal(38, 2)) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, sum(amount) AS amount FROM {db}.events GROUP BY day;""");
        Events.insert(db, 0, 2 * Events.PER_DAY);
        Events.insert(db, 0, 2);
        db.execute(MERGING + """
                ;
                OPTIMIZE TABLE {db}.events FINAL;
                ALTER TABLE {db}.rpt UPDATE amount = amount + 50 WHERE day = '2026-03-08' SETTINGS mutations_sync = 1""");

        assertThat(Dayclose.on(db)
                        .closeThrough(Dayclose.DAY_3)
                        .expect("rebuilt held")
                        .results()
                        .get(1)
                        .cause()
                        .sentence())
                .contains("set values of");
    }

    @Test
    void aCorrectionByALightweightUpdateIsKept() {
        TestServer.assumeNoFront("query_log");
        assumeTrue(db.query("SELECT count() FROM system.settings WHERE name = 'enable_lightweight_update'")
                .equals("1"));
        Dayclose dayclose = Events.load(
                db,
                Events.DAILY,
                Events.BY_DAY
                        .replace("SummingMergeTree", "MergeTree")
                        .replace(
                                "ORDER BY (day, tenant)",
                                "ORDER BY (day, tenant) SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1"));
        db.execute("UPDATE {db}.rpt SET n = n + 1 WHERE day = '2026-03-08' AND tenant = 1;\nSYSTEM FLUSH LOGS");

        assertKept(dayclose, "clean held", 1, "--accept-other-writers");
        dayclose.expect("rebuilt", "--day", "2026-03-08", "--accept-other-writers");
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("864");
    }

    @Test
    void aReplacingReportKeepsAValueThatAMutationTookFromTheDetail() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.rpt ENGINE = ReplacingMergeTree ORDER BY (ts, id) AS SELECT ts, id, amount FROM {db}.events;""");
        db.query("ALTER TABLE {db}.events UPDATE amount = 0 WHERE id = 300 SETTINGS mutations_sync = 1");

        assertThat(reason(dayclose.expect("clean held", SECOND_DAY), 1)).contains("--accept-deletes");
    }

    @Test
    void olderDaysAreComparedWithoutAColumnThatTheKeyOrTheRowHasGained() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY + """
                CREATE TABLE {db}.copy (ts DateTime('UTC'), id UInt64) ENGINE = MergeTree ORDER BY ts;
                CREATE MATERIALIZED VIEW {db}.copy_mv TO {db}.copy AS SELECT ts, id FROM {db}.events;
                CREATE TABLE {db}.latest (ts DateTime('UTC'), id UInt64, version UInt32) ENGINE = ReplacingMergeTree(version) ORDER BY (ts, id);
                CREATE MATERIALIZED VIEW {db}.latest_mv TO {db}.latest AS SELECT ts, id, version FROM {db}.events;""");
        dayclose.expect("clean clean clean", "--day", "2026-03-07");
        awaitNextSecond();
        db.execute("""
                ALTER TABLE {db}.rpt ADD COLUMN user UInt64, MODIFY ORDER BY (day, tenant, user);
                ALTER TABLE {db}.mv MODIFY QUERY SELECT toDate(ts) AS day, tenant, user, count() AS n, sum(amount) AS amount FROM {db}.events GROUP BY day, tenant, user;
                ALTER TABLE {db}.copy ADD COLUMN user UInt64;
                ALTER TABLE {db}.copy_mv MODIFY QUERY SELECT ts, id, user FROM {db}.events;
                ALTER TABLE {db}.latest ADD COLUMN user UInt64;
                ALTER TABLE {db}.latest_mv MODIFY QUERY SELECT ts, id, version, user FROM {db}.events;""");

        assertThat(dayclose.expect("clean clean clean clean clean clean", SECOND_DAY)
                        .results())
                .allSatisfy(result -> assertThat(result.notCompared()).containsExactly("user"));

        Events.insert(db, Events.PER_DAY, 4);
        String rpt = db.name() + ".rpt";
        assertThat(reason(dayclose.expect("held", "--day", "2026-03-08", "--report", rpt), 0))
                .contains("before the report had user", "--accept-view-change");
        dayclose.expect("rebuilt", "--day", "2026-03-08", "--report", rpt, "--accept-view-change");
    }

    @Test
    void aCountThatWasAddedLaterShowsNoReplayOfAnOlderDay() {
        String view =
                " SELECT toDate(ts) AS day, max(id) AS top, quantileTDigestState(price) AS q%s FROM {db}.events GROUP BY day;\n";
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, top SimpleAggregateFunction(max, UInt64), q AggregateFunction(quantileTDigest, Float64))
                    ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS""" + view.formatted(""));
        Events.insert(db, 0, 4);
        awaitNextSecond();
        db.execute("ALTER TABLE {db}.rpt ADD COLUMN n UInt64;\nALTER TABLE {db}.mv MODIFY QUERY"
                + view.formatted(", count() AS n"));

        assertThat(reason(dayclose.expect("held", "--day", "2026-03-07"), 0)).contains("(q)", "--accept-view-change");
        dayclose.expect("rebuilt", "--day", "2026-03-07", "--accept-view-change");
    }

    @Test
    void retentionWithAnExceptionIsRecognisedWithoutACount() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.rpt ENGINE = SummingMergeTree ORDER BY day AS SELECT toDate(ts) AS day, sum(amount) AS amount FROM {db}.events GROUP BY day;""");
        db.query(
                "ALTER TABLE {db}.events DELETE WHERE ts < '2026-03-08 02:00:00' AND id != 7 SETTINGS mutations_sync = 1");

        dayclose.expect("expired expired clean");
    }

    @Test
    void aYoungerSecondFeedDoesNotMakeALossPassForRetention() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY + """
                CREATE TABLE {db}.refunds (ts DateTime('UTC'), id UInt64) ENGINE = ReplacingMergeTree PARTITION BY toDate(ts) ORDER BY (ts, id);
                CREATE MATERIALIZED VIEW {db}.refunds_mv TO {db}.rpt AS SELECT toDate(ts) AS day, 9 AS tenant, count() AS n FROM {db}.refunds GROUP BY day;
                INSERT INTO {db}.refunds VALUES ('2026-03-09 10:00:00', 1);""");
        dayclose.table("refunds").closeThrough(Dayclose.DAY_3);
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260308");

        assertKept(dayclose, "clean held", 1, "--accept-deletes");
    }
}
