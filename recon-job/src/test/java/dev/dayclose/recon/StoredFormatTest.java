package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.engine.port.RunHistory;
import dev.dayclose.engine.port.StoredState;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.recon.server.Access;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Limits;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.ServerTime;
import dev.dayclose.recon.server.Topology;
import dev.dayclose.recon.store.ClickHouseHistory;
import dev.dayclose.recon.store.ClickHouseState;
import dev.dayclose.recon.store.StateTables;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a release stored must open whole in every later one. The sample is never edited; a new format adds another. */
class StoredFormatTest extends OnOneNode {

    private void restoreSample() throws IOException {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        try (InputStream sample = StoredFormatTest.class.getResourceAsStream("state-format-1.sql")) {
            db.execute(new String(sample.readAllBytes(), StandardCharsets.UTF_8));
        }
    }

    @Test
    void opensFormat1() throws IOException {
        restoreSample();
        Events.insert(db, 0, 3 * Events.PER_DAY);
        Events.driftSecondDay(db);
        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("clean rebuilt frozen", "--accept-view-change");
    }

    @Test
    void refusesALaterFormat() throws IOException {
        restoreSample();
        db.query("ALTER TABLE {db}.dayclose_swaps MODIFY COMMENT 'dayclose format 2'");
        Dayclose.Output output = Dayclose.on(db).command("run");
        assertThat(output.exitCode()).isEqualTo(2);
        assertThat(output.err()).contains("dayclose format 2", "Upgrade Dayclose");
    }
}
