package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.Workload;
import java.time.LocalDate;
import org.junit.jupiter.api.Test;

/** {@code --method replace-partition} on replicas, where it can erase a late row and must then put it back. */
class ReplacePartitionTest extends OnReplicas {
    private static final LocalDate CARRIED = Dayclose.DAY_3;

    /** A monthly partition, whose other days a replacement carries over. */
    private void loadClosedMonth() {
        loadOwnDatabase(Workload.schema().replace("toYYYYMMDD(bucket)", "toYYYYMM(bucket)"));
        direct.closeThrough(LocalDate.of(2026, 3, 31));
    }

    /** Late rows for a day that the replacement only carries over, on a replica that the replacing one does not hear from. */
    private void writeCarriedDayBehindTheBackOf(int node) {
        db.query(node, "SYSTEM STOP FETCHES {db}.events");
        db.query(node, "SYSTEM STOP FETCHES {db}.rpt");
        Workload.insert(db, (node + 1) % 3, CARRIED, 1_000_000, 50);
    }

    private void killAfterAReplacementThatErasesRowsOfTheCarriedDay() throws InterruptedException {
        MortalRun mortal = new MortalRun(proxy);
        around(
                Sent::changesReport,
                passing(replace -> writeCarriedDayBehindTheBackOf(replace.node())),
                replace -> mortal.kill());
        assertThat(mortal.run(() -> dayclose.run(REPLACE))).isEmpty();
        resumeFetches();
        assertThat(Truth.driftedDays(db)).contains(CARRIED);
    }

    @Test
    void theNextRunMendsACarriedDayButDoesNotRestateItUnderANewView() throws InterruptedException {
        loadClosedMonth();
        direct.expect("clean", "--day", CARRIED.toString());
        db.query("""
                ALTER TABLE {db}.rpt_mv MODIFY QUERY
                SELECT toStartOfInterval(toDateTime(intDiv(settle_ms, 1000), 'UTC'), INTERVAL 30 MINUTE) AS bucket, tenant_id,
                       count() AS rows, sum(amount) AS amount, uniqExactState(user_id) AS users
                FROM {db}.events WHERE id != '2026-03-09/1' GROUP BY bucket, tenant_id""");
        killAfterAReplacementThatErasesRowsOfTheCarriedDay();

        DayResult carried = direct.run(REPLACE).results().get(2);

        assertThat(carried.outcome()).isEqualTo(Outcome.HELD);
        assertThat(carried.reason()).contains("--accept-view-change");
        assertThat(direct.run(REPLACE, "--accept-view-change").exitCode()).isZero();
        assertThat(db.query("SELECT sum(rows) FROM {db}.rpt WHERE toDate(bucket) = '" + CARRIED + "'"))
                .isEqualTo(Integer.toString(ROWS + 50 - 1));
    }

    @Test
    void rowsThatTheReplacingNodeHasNotFetchedAreErasedAndRestored() {
        loadDay();
        around(Sent::isReplacement, passing(replace -> writeLateBehindTheBackOf(0, 50)), passing(replace -> {
            assertThat(db.query(0, "SELECT sum(rows) FROM {db}.rpt WHERE toDate(bucket) = '" + day + "'"))
                    .isEqualTo(Integer.toString(ROWS));
            resumeFetches();
        }));
        assertRebuilt(runDay(REPLACE));
        assertThat(reportedRows()).isEqualTo(ROWS + 50);
        assertThat(count(Sent::isMutation)).isZero();
        assertThat(direct.command("undo", "--day", day.toString()).err()).contains("would erase those rows");
    }

    @Test
    void aRetryThatTheReplacementLetsThroughIsRepairedByTheNextRun() {
        loadDay();
        String insert =
                "INSERT INTO {db}.events SETTINGS insert_deduplication_token = 'batch', deduplicate_blocks_in_dependent_materialized_views = 1 "
                        + Workload.rows(day, ROWS, 30);
        db.query(insert);
        assertRebuilt(runDay(REPLACE));
        db.query(insert);
        assertThat(reportedRows()).isEqualTo(ROWS + 60);
        assertRebuilt(runDay(REPLACE));
    }

    @Test
    void rowsThatAnUndoErasesInARaceAreRestoredByTheNextRun() {
        loadDay();
        assertRebuilt(runDay(REPLACE));
        around(
                Sent::changesReport,
                passing(replace -> writeLateBehindTheBackOf(replace.node(), 5)),
                passing(replace -> resumeFetches()));
        assertThat(dayclose.command("undo", "--day", day.toString()).err())
                .contains("did not go through", "dayclose run");
        assertRebuilt(runDay("--settle", "1h"));
        assertThat(dayclose.command("undo", "--day", day.toString()).err()).contains("would erase those rows");
        assertThat(reportedRows()).isEqualTo(ROWS + 5);
    }
}
