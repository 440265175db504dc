package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import java.time.LocalDate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The truth is plain FINAL, whatever the keys and the user's profile. */
class FinalTest extends OnOneNode {

    /** A row of 1000 moves to the next day as 2000, beside rows that stay. */
    private Dayclose movedRow(String partitionKey) {
        Events.create(
                db,
                "ReplacingMergeTree(version) PARTITION BY toDate(ts) ORDER BY id",
                Events.BY_DAY
                        .replace("PARTITION BY day", "PARTITION BY " + partitionKey)
                        .replace("GROUP BY", "WHERE ts < '2026-03-10' GROUP BY"));
        db.execute("""
                INSERT INTO {db}.events (ts, id, amount, version) VALUES ('2026-03-07 10:00:00', 1, 1000, 1), ('2026-03-07 10:00:00', 2, 7, 1);
                INSERT INTO {db}.events (ts, id, amount, version) VALUES ('2026-03-08 10:00:00', 1, 2000, 2), ('2026-03-08 10:00:00', 3, 50, 1);
                INSERT INTO {db}.events (ts, id, amount, version) VALUES ('2026-03-11 10:00:00', 3, 60, 2), ('2026-03-09 10:00:00', 4, 1, 1);
                """);
        return Dayclose.on(db).closeThrough(LocalDate.of(2026, 3, 31));
    }

    @Test
    void holdsWhereARowCanMoveBetweenDays() {
        Dayclose dayclose = movedRow("day");
        assertThat(db.query("SELECT sum(amount) FROM {db}.events FINAL WHERE _partition_id = '20260307'"))
                .isEqualTo("1007");
        assertThat(reason(dayclose.expect("held held held held"), 0))
                .contains("can move a row to another day", "--allow-full-scan");
        assertThat(dayclose.succeed("run", "--explain")).contains("Reading one day is not safe");
    }

    @ParameterizedTest
    @CsvSource({"default, day", "v25_3, toYYYYMM(day)", "unsafe_final, day"})
    void everyUserGetsPlainFinalFromOneScan(String user, String partitionKey) {
        Dayclose direct = movedRow(partitionKey);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            Dayclose dayclose = (user.equals("default") ? direct : direct.as(user)).via(proxy.url());
            dayclose.expect("drifted drifted clean clean", "--allow-full-scan", "--dry-run");
            dayclose.expect("rebuilt rebuilt clean clean", "--allow-full-scan", "--max-change", "100%");
            dayclose.expect("unchanged unchanged unchanged unchanged", "--allow-full-scan");

            assertThat(proxy.statements())
                    .filteredOn(statement -> statement.sql().contains("FINAL LIMIT"))
                    .hasSize(2);
        }
        assertThat(db.query("SELECT sum(amount) FROM {db}.rpt GROUP BY day ORDER BY day"))
                .isEqualTo("7\n2000\n1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"v25_3", "unsafe_final"})
    void aFilterOnAnotherColumnNeverBringsAReplacedRowBack(String user) {
        db.execute("CREATE TABLE {db}.events (" + Events.COLUMNS.replace("DateTime('UTC')", "DateTime")
                + ", INDEX v version TYPE minmax) ENGINE = " + Events.DAILY + ";\nSYSTEM STOP MERGES {db}.events;\n"
                + Events.BY_DAY.replace("GROUP BY", "WHERE version = 1 GROUP BY"));
        Events.insert(db, Events.PER_DAY + 100, 40);
        Events.insert(db, Events.PER_DAY + 110, 3, 2, 0);

        TableResult result =
                Dayclose.on(db).closeThrough(Dayclose.DAY_3).as(user).expect("rebuilt", "--verify-final");

        assertThat(result.results().get(0).drift().excess().get("n")).isEqualByComparingTo("3");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void verifyFinalFailsWhenTheShortcutIsWrong() {
        // The day is declared to follow from the key, but one row is forced into another partition.
        db.execute("CREATE TABLE {db}.events (" + Events.COLUMNS
                + ", d Date MATERIALIZED toDate(ts)) ENGINE = ReplacingMergeTree(version)"
                + " PARTITION BY d ORDER BY (ts, id);\n" + Events.BY_DAY);
        Events.insert(db, 0, 2 * Events.PER_DAY);
        db.query(
                "INSERT INTO {db}.events (ts, id, version, d) SETTINGS insert_allow_materialized_columns = 1 VALUES (toDateTime('2026-03-07', 'UTC'), 0, 2, '2026-03-08')");

        TableResult result = Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("failed clean", "--verify-final");

        assertThat(reason(result, 0)).contains("differs from plain FINAL");
        assertThat(result.exitCode()).isEqualTo(3);
    }

    @Test
    void explainPrintsSqlThatRunsAndChangesNothing() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        String text = dayclose.succeed("run", "--explain", "--day", "2026-03-08");
        assertThat(text).contains("Reading one day is safe", "amount: a sum, compared exactly");
        String truth = text.lines()
                .filter(line -> line.startsWith("SELECT `day`"))
                .findFirst()
                .orElseThrow()
                .replace(";", "");
        assertThat(db.query("SELECT sum(n) FROM (" + truth + ")")).isEqualTo("287");
        assertThat(Truth.wrongReports(db)).containsExactly("rpt");
    }
}
