package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.IncidentStore;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.Mistake;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.core.watermark.Subtask;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.recon.cli.Dayclose;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a sink has stored about itself reaches the operator through {@code status}. */
class SinkReportsTest extends OnOneNode {

    @Test
    void statusNamesTheDaysOfAnIncidentOnce() throws IOException {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        assertThat(dayclose.command("status", "--format", "json").json().get("incidents"))
                .isEmpty();
        try (ClickHouse server = connect()) {
            Incident incident = new Incident(
                    "live",
                    Incident.Kind.BATCH_IN_DOUBT,
                    "token",
                    server.now(),
                    List.of(Dayclose.DAY_2),
                    "It was sent again.");
            IncidentStore store = new IncidentStore(state(server));
            store.record(incident);
            store.record(incident);
        }

        assertThat(dayclose.succeed("status"))
                .containsOnlyOnce(
                        "Pipeline live [batch-in-doubt]: It was sent again. Rows of 2026-03-08 may count twice.");
        JsonNode incidents =
                dayclose.command("status", "--format", "json").json().get("incidents");
        assertThat(incidents).hasSize(1);
        assertThat(Stream.of("/0/pipeline", "/0/kind", "/0/days/0")
                        .map(path -> incidents.at(path).asText()))
                .containsExactly("live", "batch-in-doubt", "2026-03-08");
    }

    @Test
    void statusNamesAMistakeThatASinkHasFound() throws IOException {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        try (ClickHouse server = connect()) {
            new WatermarkStore(state(server))
                    .publish(
                            new Subtask("live", false, "run", 0, 1, 1),
                            Progress.started(Progress.Basis.EVENT_TIMES)
                                    .with(Mistake.Kind.EVENT_TIME_MISMATCH, Instant.ofEpochMilli(1_772_971_200)),
                            1);
        }

        assertThat(dayclose.command("status").out())
                .contains("Problem: [event-time-mismatch] Pipeline live")
                .doesNotContain("Let it catch up");
        assertThat(dayclose.command("status", "--format", "json")
                        .json()
                        .at("/problems/0")
                        .asText())
                .contains("[event-time-mismatch]", "looks like seconds");
    }

    private ClickHouse connect() {
        return new ClickHouse(
                new Endpoint(db.server().url(), db.server().user(), db.server().password(), Map.of()),
                Duration.ofSeconds(60));
    }

    private StateStore state(ClickHouse server) {
        return new StateStore(server, new TableName(db.name(), "events"), db.name());
    }
}
