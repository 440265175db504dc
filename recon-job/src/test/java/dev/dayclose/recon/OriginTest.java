package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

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
}
