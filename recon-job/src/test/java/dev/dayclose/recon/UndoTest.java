package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.cli.Dayclose;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UndoTest extends OnReplicas {
    private static final String CONTENT =
            "SELECT sum(cityHash64(bucket, tenant_id, rows, amount, finalizeAggregation(users))) FROM {db}.rpt FINAL";

    private Dayclose.Output undo() {
        return dayclose.command("undo", "--day", DAY.toString());
    }

    @Test
    void putsBackTheReplacedPartitionOnEveryReplicaAndFreezesTheDayUntilItIsReleased() {
        String drifted = db.query(CONTENT);
        assertRebuilt(runDay());
        db.query("OPTIMIZE TABLE {db}.rpt FINAL SETTINGS alter_sync = 2");

        assertThat(undo().out()).contains("froze 2026-03-08");

        assertThat(IntStream.range(0, 3).mapToObj(node -> db.query(node, CONTENT)))
                .containsOnly(drifted);
        DayResult frozen = runDay();
        assertThat(frozen.outcome()).isEqualTo(Outcome.FROZEN);
        assertThat(frozen.drift().excess().get("rows")).isEqualByComparingTo("20");
        assertThat(undo().err()).contains("No rebuild of 2026-03-08 is left");
        dayclose.succeed("release", "--from", DAY.toString(), "--to", DAY.toString());
        assertRebuilt(runDay());
    }

    @Test
    void refusesIfRowsWereWrittenSince() {
        assertRebuilt(runDay());
        writeLate(2, 5);
        Dayclose.Output refusal = undo();
        assertThat(refusal.exitCode()).isEqualTo(1);
        assertThat(refusal.err()).contains("would erase those rows");
        assertThat(reportedRows()).isEqualTo(ROWS + 5);
    }

    @Test
    void rowsThatAnUndoErasesInARaceAreRestoredByTheNextRun() {
        assertRebuilt(runDay());
        around(
                OnReplicas::isSwap,
                passing(swap -> writeLateBehindTheBackOf(swap.node(), 5)),
                passing(swap -> resumeFetches()));
        assertThat(undo().err()).contains("did not go through", "dayclose run");
        assertRebuilt(runDay("--settle", "1h"));
        assertThat(undo().err()).contains("would erase those rows");
        assertThat(reportedRows()).isEqualTo(ROWS + 5);
    }

    @Test
    void aBackupIsKeptForItsTimeAndNoLonger() {
        assertRebuilt(runDay());
        Set<String> kept = dayclose.scratch("backup");
        replay();
        assertRebuilt(runDay("--keep-undo", "0s"));

        assertThat(dayclose.scratch("backup")).hasSize(1).isEqualTo(kept);
        assertThat(undo().err()).contains("--keep-undo");
        assertThat(
                        db.query(
                                "SELECT countIf(engine_full LIKE '%TTL at + toIntervalDay(400)%' AND engine LIKE 'Replicated%') FROM system.tables"
                                        + " WHERE database = '{db}' AND name IN ('dayclose_history', 'dayclose_runs', 'dayclose_swaps')"))
                .isEqualTo("3");
    }
}
