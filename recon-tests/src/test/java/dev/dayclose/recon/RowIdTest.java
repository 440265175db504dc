package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.recon.cli.Dayclose;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Copies in a plain MergeTree count once when the user says what identifies a row. */
class RowIdTest extends OnOneNode {
    private static final String PLAIN = "MergeTree PARTITION BY toYYYYMM(ts) ORDER BY (tenant, ts)";
    private static final String TOTALS = "SELECT sum(n) FROM {db}.rpt GROUP BY day ORDER BY day";

    private Dayclose withReplay(String engine) {
        Dayclose dayclose = Events.load(db, engine, Events.BY_DAY);
        Events.insert(db, Events.PER_DAY + 130, 4);
        return dayclose;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MergeTree PARTITION BY toDate(ts) ORDER BY tenant            | id
            MergeTree PARTITION BY toYYYYMM(ts) ORDER BY (tenant, ts)    | `id` , ts
            MergeTree ORDER BY ts                                        | *
            """)
    void copiesCountOnceAndStayInTheDetailTable(String engine, String id) {
        Dayclose dayclose = withReplay(engine);

        assertThat(dayclose.expect("rebuilt", "--row-id", id, "--verify-final", "--day", "2026-03-08")
                        .results()
                        .get(0)
                        .drift()
                        .excess()
                        .get("n"))
                .isEqualByComparingTo("4");

        assertThat(db.query(TOTALS)).isEqualTo("288\n288\n288");
        assertThat(db.query("SELECT count() FROM {db}.events")).isEqualTo("868");
        dayclose.expect("unchanged", "--row-id", id, "--day", "2026-03-08");
    }

    @Test
    void aRunThatForgetsTheRowIdDoesNotPutTheCopiesBack() {
        Dayclose dayclose = withReplay(PLAIN);
        dayclose.expect("clean rebuilt clean", "--row-id", "id,ts");

        assertThat(reason(dayclose.expect("clean held clean"), 1)).contains("--row-id");
        assertThat(reason(dayclose.expect("unchanged held unchanged"), 1)).contains("--row-id");

        assertThat(db.query(TOTALS)).isEqualTo("288\n288\n288");
        dayclose.expect("clean clean clean", "--row-id", "ts,id");
    }

    @Test
    void copiesHoldTheirDayOnlyIfTheyDifferInAColumnThatTheViewReads() {
        Dayclose dayclose = Events.load(
                db,
                PLAIN,
                Events.BY_DAY
                        .replace("PARTITION BY day", "PARTITION BY toYYYYMM(day)")
                        .replace("{db}.events GROUP", "{db}.events WHERE 100.0 * tenant >= 0 GROUP"));
        db.execute("""
                INSERT INTO {db}.events SELECT * REPLACE (price + 1 AS price) FROM {db}.events WHERE id = 5;
                INSERT INTO {db}.events SELECT * REPLACE (amount + 1 AS amount) FROM {db}.events WHERE id = 300;""");

        assertThat(reason(dayclose.expect("rebuilt held clean", "--row-id", "id"), 1))
                .contains("differ in amount,", "--row-id");
        assertThat(reason(dayclose.expect("unchanged held unchanged", "--row-id", "id", "--dry-run"), 1))
                .contains("differ in amount,");

        assertThat(db.query(TOTALS)).isEqualTo("288\n289\n288");
    }

    @Test
    void rowsOfTwoDaysAndRowsWithoutAnIdAreNoCopies() {
        Events.create(db, PLAIN, Events.BY_DAY);
        db.query("""
                INSERT INTO {db}.events (ts, region, amount) VALUES ('2026-03-07 23:59:59', 'a', 1), ('2026-03-08 00:00:00', 'a', 1),
                ('2026-03-08 10:00:00', NULL, 1), ('2026-03-08 10:00:00', NULL, 1), ('2026-03-08 10:00:00', '', 1)""");
        Dayclose dayclose = Dayclose.on(db).closeThrough(LocalDate.of(2026, 3, 31));

        dayclose.expect("clean clean", "--row-id", "region", "--dry-run");

        assertThat(dayclose.expect("clean drifted", "--row-id", "*", "--dry-run")
                        .results()
                        .get(1)
                        .drift()
                        .excess()
                        .get("n"))
                .isEqualByComparingTo("1");
    }

    @Test
    void foldsMoreIdsThanFitInMemory() {
        db.execute("""
                CREATE TABLE {db}.events (ts DateTime('UTC'), id UInt64) ENGINE = MergeTree PARTITION BY toDate(ts) ORDER BY tuple();
                CREATE MATERIALIZED VIEW {db}.rpt ENGINE = SummingMergeTree PARTITION BY day ORDER BY day AS SELECT toDate(ts) AS day, count() AS n FROM {db}.events GROUP BY day;
                INSERT INTO {db}.events SELECT 1772928000 + number % 86400, number FROM numbers(3000000);
                INSERT INTO {db}.events SELECT 1772928000 + number % 86400, number FROM numbers(10);""");
        assertThatThrownBy(
                        () -> db.query(
                                "SELECT count() FROM (SELECT DISTINCT ts, id FROM {db}.events) SETTINGS max_memory_usage = '128Mi'"))
                .hasMessageContaining("MEMORY_LIMIT");

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("rebuilt", "--row-id", "id", "--max-memory", "128MiB");

        assertThat(db.query(TOTALS)).isEqualTo("3000000");
    }

    @Test
    void checkSaysThatNothingFoldsCopiesAndAWrongIdIsRefused() {
        Dayclose dayclose = withReplay(PLAIN);
        assertThat(dayclose.command("check").out())
                .containsOnlyOnce("nothing folds")
                .contains("--row-id A,B", "--row-id none");
        assertThat(dayclose.command("check", "--row-id", "id").out()).doesNotContain("nothing folds");
        for (String command : List.of("run", "check")) {
            assertThat(dayclose.command(command, "--row-id", "id,nope").err())
                    .contains("--row-id names nope", "ts, id, tenant");
        }
        assertThat(dayclose.command("run", "--row-id", "id,,ts").err()).contains("leaves a name empty");
    }
}
