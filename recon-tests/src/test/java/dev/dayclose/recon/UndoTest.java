package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestServer;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UndoTest extends DriftedDay {
    @RegisterExtension
    static final SharedDatabase SHARED = sharedOn(TestServer::single);

    @Override
    TestServer server() {
        return TestServer.single();
    }

    @Override
    SharedDatabase shared() {
        return SHARED;
    }

    private static final String CONTENT =
            "SELECT sum(cityHash64(bucket, tenant_id, rows, amount, finalizeAggregation(users))) FROM {db}.rpt FINAL";

    private Dayclose.Output undo() {
        return dayclose.command("undo", "--day", day.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"update", "replace-partition"})
    void putsBackTheOldRowsAndFreezesTheDayUntilItIsReleased(String method) {
        loadDay();
        String drifted = db.query(CONTENT);
        assertRebuilt(runDay("--method", method));
        db.query("OPTIMIZE TABLE {db}.rpt PARTITION " + partition() + " FINAL SETTINGS alter_sync = 2");

        assertThat(undo().out()).contains("froze " + day);

        assertThat(db.query(CONTENT)).isEqualTo(drifted);
        DayResult frozen = runDay();
        assertThat(frozen.outcome()).isEqualTo(Outcome.FROZEN);
        assertThat(frozen.drift().excess().get("rows")).isEqualByComparingTo("20");
        assertThat(undo().err()).contains("is left to undo for " + day);
        dayclose.succeed("release", "--from", day.toString(), "--to", day.toString());
        assertThat(runDay("--dry-run").outcome()).isEqualTo(Outcome.DRIFTED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"update", "replace-partition"})
    void refusesIfRowsWereWrittenSince(String method) {
        loadDay();
        assertRebuilt(runDay("--method", method));
        writeLate(0, 5);
        Dayclose.Output refusal = undo();
        assertThat(refusal.exitCode()).isEqualTo(1);
        assertThat(refusal.err()).contains("would erase those rows");
        assertThat(reportedRows()).isEqualTo(ROWS + 5);
    }

    @Test
    void aBackupIsKeptForItsTimeAndNoLonger() {
        loadDay();
        Set<String> others = dayclose.scratch("backup");
        assertRebuilt(runDay());
        Set<String> kept = dayclose.scratch("backup");
        assertThat(kept).hasSize(others.size() + 1);
        replay();
        assertRebuilt(runDay("--keep-undo", "0s"));

        assertThat(dayclose.scratch("backup")).isEqualTo(kept);
        assertThat(undo().err()).contains("--keep-undo");
        assertThat(
                        db.query(
                                "SELECT countIf(engine_full LIKE '%TTL at + toIntervalDay(400)%') FROM system.tables"
                                        + " WHERE database = '{db}' AND name IN ('dayclose_history', 'dayclose_runs', 'dayclose_swaps')"))
                .isEqualTo("3");
    }
}
