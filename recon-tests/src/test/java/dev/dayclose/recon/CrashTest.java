package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

/** Whatever interrupts a run on replicas, the next run leaves the report right. */
class CrashTest extends OnReplicas {

    @Test
    void theNextRunKillsADeadRunsMutationAlthoughItIsAskedForAnotherDay() throws InterruptedException {
        loadDay();
        onEachNode("SYSTEM STOP MERGES {db}.rpt");
        new MortalRun(proxy).killAfter(Sent::isMutation, this::run);
        Awaitility.await().until(() -> unfinishedMutations().equals("3"));
        after(
                statement -> statement.sql().startsWith("KILL MUTATION"),
                kill -> onEachNode("SYSTEM START MERGES {db}.rpt"));
        assertRebuilt(dayclose.run("--day", Dayclose.DAY_1.toString()).results().get(1));
        assertThat(unfinishedMutations()).isEqualTo("0");
    }

    @Test
    void rowsThatAKilledReplacementErasedAreRestoredThoughTheyReopenedTheDay() throws InterruptedException {
        loadDay();
        MortalRun mortal = new MortalRun(proxy);
        around(Sent::isReplacement, passing(replace -> writeLateBehindTheBackOf(0, 50)), replace -> mortal.kill());
        assertThat(mortal.run(() -> run(REPLACE))).isEmpty();
        resumeFetches();
        Awaitility.await().atMost(Duration.ofMinutes(1)).until(() -> reportedRows() == ROWS);

        assertThat(direct.succeed("status")).contains("is not verified");
        assertThat(direct.expect("drifted", "--dry-run", "--settle", "1h", "--day", day.toString())
                        .exitCode())
                .isEqualTo(1);
        direct.expect("open rebuilt", REPLACE, "--settle", "1h", "--day", Dayclose.DAY_1.toString());
        assertThat(reportedRows()).isEqualTo(ROWS + 50);
        direct.expect("open", "--settle", "1h", "--day", day.toString());
    }

    @Test
    void anUpdateWhoseRepliesAreLostAddsNothingTwice() {
        loadDay();
        writePastTheView();
        // As on a busy table, which has forgotten the parts by the time that a statement has timed out.
        db.query("ALTER TABLE {db}.rpt MODIFY SETTING replicated_deduplication_window = 0");
        proxy.plant(Sent::changesReport, FaultProxy.Interceptor.onReply(change -> FaultProxy.Action.drop()));
        assertRebuilt(runDay());
        assertThat(count(Sent::isAttach)).isEqualTo(1);
        assertThat(reportedRows()).isEqualTo(ROWS + 5);
        db.query("ALTER TABLE {db}.rpt RESET SETTING replicated_deduplication_window");
    }

    @Test
    void aReplacementThatAProxyAnswersWith503IsNotRepeatedAndStillVerified() {
        loadDay();
        around(
                Sent::changesReport,
                passing(swap -> writeLateBehindTheBackOf(0, 50)),
                swap -> FaultProxy.Action.unavailable());

        assertThat(runDay(REPLACE, "--attempts", "1", "--replica-timeout", "1s").reason())
                .contains("A repair is not verified yet");

        resumeFetches();
        assertThat(count(Sent::isReplacement)).isEqualTo(1);
        assertRebuilt(runDay(REPLACE, "--settle", "1h"));
        assertThat(reportedRows()).isEqualTo(ROWS + 50);
    }
}
