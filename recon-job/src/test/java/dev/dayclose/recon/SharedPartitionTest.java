package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.Workload;
import java.time.LocalDate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A monthly partition on three replicas, whose other days a swap carries over. */
class SharedPartitionTest extends OnReplicas {
    private static final LocalDate CARRIED = Dayclose.DAY_3;

    @Override
    String schema() {
        return Workload.schema().replace("toYYYYMMDD(bucket)", "toYYYYMM(bucket)");
    }

    @BeforeEach
    void closeTheMonth() {
        direct.closeThrough(LocalDate.of(2026, 3, 31));
    }

    private static boolean isLastCopy(FaultProxy.Statement statement) {
        return statement.sql().matches("(?s)INSERT INTO \\S+dayclose_staging.*`rpt` WHERE.*1774915200.*")
                && !statement.sql().contains("1774828800")
                && isOnItsNode(statement);
    }

    /** Late rows for a day that the swap only carries over, on a replica that the swapping one does not hear from. */
    private void writeCarriedDayBehindTheBackOf(int node) {
        db.query(node, "SYSTEM STOP FETCHES {db}.events");
        db.query(node, "SYSTEM STOP FETCHES {db}.rpt");
        Workload.insert(db, (node + 1) % 3, CARRIED, 1_000_000, 50);
    }

    private void killAfterASwapThatErasesRowsOfTheCarriedDay() throws InterruptedException {
        MortalRun mortal = new MortalRun(proxy);
        around(OnReplicas::isSwap, passing(swap -> writeCarriedDayBehindTheBackOf(swap.node())), swap -> mortal.kill());
        assertThat(mortal.run(() -> dayclose.run())).isEmpty();
        resumeFetches();
        assertThat(Truth.driftedDays(db)).contains(CARRIED);
    }

    @Test
    void neverSwapsInAMonthThatLostItsRows() {
        after(
                SharedPartitionTest::isLastCopy,
                copy -> db.query(copy.node(), "TRUNCATE TABLE " + copy.sql().split(" ", -1)[2]));

        dayclose.expect("clean rebuilt clean");

        assertThat(count(SharedPartitionTest::isLastCopy)).isEqualTo(2);
        assertThat(Truth.driftedDaysNow(db)).isEmpty();
    }

    @Test
    void theNextRunMendsADayThatWasOnlyCarriedOver() throws InterruptedException {
        killAfterASwapThatErasesRowsOfTheCarriedDay();

        direct.run("--settle", "1h");

        assertThat(Truth.driftedDaysNow(db)).isEmpty();
    }

    @Test
    void mendingDoesNotRestateACarriedDayUnderANewView() throws InterruptedException {
        direct.expect("clean", "--day", CARRIED.toString());
        db.query("""
                ALTER TABLE {db}.rpt_mv MODIFY QUERY
                SELECT toStartOfInterval(toDateTime(intDiv(settle_ms, 1000), 'UTC'), INTERVAL 30 MINUTE) AS bucket, tenant_id,
                       count() AS rows, sum(amount) AS amount, uniqExactState(user_id) AS users
                FROM {db}.events WHERE id != '2026-03-09/1' GROUP BY bucket, tenant_id""");
        killAfterASwapThatErasesRowsOfTheCarriedDay();

        DayResult carried = direct.run().results().get(2);

        assertThat(carried.outcome()).isEqualTo(Outcome.HELD);
        assertThat(carried.reason()).contains("--accept-view-change");
        assertThat(direct.run("--accept-view-change").exitCode()).isZero();
    }
}
