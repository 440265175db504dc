package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import org.junit.jupiter.api.Test;

class BackfillTest extends OnOneNode {
    @Test
    void aNewReportGetsItsHistoryAndTheDayOfItsCreationAndNoOtherIsTouched() {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, 0, Events.PER_DAY + 100);
        Events.insert(db, 0, 4);
        db.execute(Events.BY_DAY.replace(".rpt", ".fresh").replace(".mv", ".fresh_mv"));
        Events.insert(db, Events.PER_DAY + 100, 200);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_2);
        String fresh = db.name() + ".fresh";

        assertThat(dayclose.expect(
                                "deferred deferred open",
                                "--report",
                                fresh,
                                "--from",
                                "2026-01-01",
                                "--time-budget",
                                "0s",
                                "--rebuild-within",
                                "0d")
                        .results()
                        .get(0)
                        .exitCode())
                .isEqualTo(1);
        dayclose.expect("rebuilt", "--report", fresh, "--from", "2026-03-08", "--to", "2026-03-08");
        dayclose.expect("rebuilt unchanged open", "--report", fresh, "--from", "2026-01-01", "--rebuild-within", "0d");

        assertThat(Truth.wrongReports(db)).containsExactly("rpt");
        assertThat(dayclose.command("run", "--report", db.name() + ".typo").err())
                .contains("--report names", fresh);
    }

    @Test
    void theDayOfItsCreationIsCompletedAlsoWhereOnlyAWeightShowsWhatIsMissing() throws InterruptedException {
        Events.create(db, Events.DAILY, "");
        Events.insert(db, 0, 200);
        Thread.sleep(1100);
        db.execute("""
                CREATE MATERIALIZED VIEW {db}.a ENGINE = AggregatingMergeTree ORDER BY day AS
                    SELECT toDate(ts) AS day, avgState(price) AS mean, sumState(tenant - 1) AS net FROM {db}.events GROUP BY day;
                CREATE MATERIALIZED VIEW {db}.b ENGINE = AggregatingMergeTree ORDER BY day AS
                    SELECT toDate(ts) AS day, quantileExactState(price) AS median FROM {db}.events GROUP BY day;""");
        Events.insert(db, 200, 88);

        Dayclose.on(db).closeThrough(Dayclose.DAY_1).expect("rebuilt rebuilt", "--from", "2026-03-01");

        assertThat(Truth.wrongReports(db)).isEmpty();
    }
}
