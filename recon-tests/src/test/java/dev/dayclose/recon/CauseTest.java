package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.IncidentStore;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.start.PipelineStart;
import dev.dayclose.core.start.StartStore;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Span;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test drifts the second day in one way. The demo's tests show the cause of a real Flink restart. */
class CauseTest extends OnOneNode {
    private static final String HOURLY = Events.BY_DAY
            .replace("day Date", "day DateTime('UTC')")
            .replace("toDate(ts)", "toStartOfHour(ts)")
            .replace("PARTITION BY day", "PARTITION BY toDate(day)");
    private static final Instant NOON = Instant.parse("2026-03-08T12:00:00Z");
    private static final long ROW_AT_NOON = Events.PER_DAY + 144;

    private Dayclose dayclose;

    @BeforeEach
    void load() {
        dayclose = Events.load(db, Events.DAILY, HOURLY);
    }

    private Cause cause(Cause.Kind expected, String... options) {
        TableResult result = dayclose.run(Stream.concat(Stream.of("--day", "2026-03-08"), Stream.of(options))
                .toArray(String[]::new));
        List<Cause> causes = result.results().stream()
                .map(DayResult::cause)
                .filter(Objects::nonNull)
                .toList();
        assertThat(causes)
                .singleElement()
                .extracting(Cause::kind)
                .as("%s", causes)
                .isEqualTo(expected);
        return causes.get(0);
    }

    private void write(Consumer<StateStore> rows) {
        try (ClickHouse server = new ClickHouse(
                new Endpoint(dayclose.url(), dayclose.user(), dayclose.password(), Map.of()), Duration.ofSeconds(30))) {
            rows.accept(new StateStore(server, new TableName(db.name(), "events"), db.name()));
        }
    }

    /** An attempt that wrote until 13:30, and one that was restored at noon. */
    private void restart(String pipeline, PipelineStart.End firstEnd) {
        Instant at = Instant.now().truncatedTo(ChronoUnit.SECONDS).minusSeconds(60);
        write(state -> {
            StartStore starts = new StartStore(state);
            starts.record(
                    new PipelineStart(
                            pipeline,
                            0,
                            at,
                            false,
                            NOON.minusSeconds(90_000),
                            NOON.minusSeconds(80_000),
                            NOON.plusSeconds(5400),
                            firstEnd),
                    1);
            starts.record(
                    new PipelineStart(
                            pipeline,
                            0,
                            at.plusSeconds(5),
                            true,
                            NOON,
                            NOON.plusSeconds(6000),
                            NOON.plusSeconds(6000),
                            PipelineStart.End.UNKNOWN),
                    1);
        });
    }

    @Test
    void aRestartIsNamedOnlyIfItWroteTheDriftedHoursTwice() throws IOException {
        Events.insert(db, ROW_AT_NOON, 18);
        assertThat(cause(Cause.Kind.COPIES, "--dry-run").sentence())
                .contains("18 detail rows are stored more than once");
        restart("upgraded", PipelineStart.End.AT_CHECKPOINT);
        cause(Cause.Kind.COPIES, "--dry-run");

        restart("settlements", PipelineStart.End.INTERRUPTED);
        db.query("OPTIMIZE TABLE {db}.events FINAL");
        Cause cause = cause(Cause.Kind.REPLAY);
        assertThat(cause.span()).isEqualTo(new Span(NOON, NOON.plusSeconds(7200)));
        assertThat(cause.sentence())
                .contains("Pipeline settlements", "from 2026-03-08 12:00:00 to 2026-03-08 13:30:00")
                .doesNotContain("upgraded");
        assertThat(dayclose.command("status", "--format", "json")
                        .json()
                        .at("/results/0/cause")
                        .asText())
                .isEqualTo(cause.sentence());

        // That restart has been repaired, so it cannot explain the same drift again.
        Events.insert(db, ROW_AT_NOON, 18);
        cause(Cause.Kind.COPIES);
    }

    @Test
    void aRestartDoesNotExplainOtherHours() {
        restart("killed", PipelineStart.End.UNKNOWN);
        Events.insert(db, ROW_AT_NOON, 3);
        cause(Cause.Kind.REPLAY, "--dry-run");
        Events.insert(db, ROW_AT_NOON + 60, 3);
        db.query("OPTIMIZE TABLE {db}.events FINAL");
        cause(Cause.Kind.COPIES, "--dry-run");
    }

    @Test
    void aBatchInDoubtExplainsOnlyItsDays() {
        Events.insert(db, ROW_AT_NOON, 3);
        write(state -> new IncidentStore(state)
                .record(new Incident(
                        "a", Incident.Kind.BATCH_IN_DOUBT, "1", Instant.now(), List.of(Dayclose.DAY_1), "Late.")));
        cause(Cause.Kind.COPIES, "--dry-run");
        write(state -> new IncidentStore(state)
                .record(new Incident(
                        "b", Incident.Kind.BATCH_IN_DOUBT, "2", Instant.now(), List.of(Dayclose.DAY_2), "Late.")));
        assertThat(cause(Cause.Kind.BATCH_IN_DOUBT).sentence()).contains("Pipeline b ");
    }

    @Test
    void newVersionsAreKnownUntilTheyMergeAndAHeldDayKeepsItsCause() {
        Events.insert(db, ROW_AT_NOON, 3, 2, 0);
        assertThat(cause(Cause.Kind.NEW_VERSIONS, "--max-change", "0%").sentence())
                .contains("3 detail rows");
        db.query("OPTIMIZE TABLE {db}.events FINAL");
        cause(Cause.Kind.NEW_VERSIONS);

        Events.insert(db, ROW_AT_NOON, 3, 3, 0);
        db.query("OPTIMIZE TABLE {db}.events FINAL");
        cause(Cause.Kind.COPIES);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM {db}.events WHERE id = 432",
                "ALTER TABLE {db}.events DELETE WHERE id = 432 SETTINGS mutations_sync = 1"
            })
    void aDeletionIsKnownInEachForm(String statement) {
        db.query("ALTER TABLE {db}.events RESET SETTING max_bytes_to_merge_at_max_space_in_pool");

        db.query(statement);
        cause(Cause.Kind.DELETION, "--dry-run");
    }

    @Test
    void aRowThatIsMarkedAsDeletedIsANewVersion() {
        Events.insert(db, ROW_AT_NOON, 1, 2, 1);
        cause(Cause.Kind.NEW_VERSIONS, "--dry-run");
    }

    @Test
    void aDeletionInAnotherDayExplainsNothing() {
        db.query("ALTER TABLE {db}.events DELETE WHERE id = 1 SETTINGS mutations_sync = 1");
        Events.insert(db, ROW_AT_NOON, 1);
        cause(Cause.Kind.COPIES, "--dry-run");
    }

    @Test
    void rowsThatTheViewMissedAreToldFromRowsThatTheReportLost() {
        db.query("DETACH TABLE {db}.mv");
        db.query("INSERT INTO {db}.events (ts, id) VALUES ('2026-03-08 12:00:01', 9999)");
        db.query("ATTACH TABLE {db}.mv");
        cause(Cause.Kind.MISSED_ROWS);

        db.query("ALTER TABLE {db}.rpt DROP PARTITION '2026-03-08'");
        assertThat(cause(Cause.Kind.UNKNOWN).sentence()).contains("The report has lost rows");
    }

    @Test
    void anInsertIntoTheReportIsAnotherWriters() {
        dayclose.expect("clean", "--day", "2026-03-08");
        db.query("INSERT INTO {db}.rpt VALUES ('2026-03-08 12:00:00', 9, 1, 1)");
        cause(Cause.Kind.OTHER_WRITER);
        cause(Cause.Kind.OTHER_WRITER, "--accept-other-writers");
    }

    @Test
    void storedStartsAndCausesOfFormat1StayReadable() throws IOException {
        try (InputStream sample = CauseTest.class.getResourceAsStream("causes-format-1.sql")) {
            db.execute(new String(sample.readAllBytes(), StandardCharsets.UTF_8));
        }
        Events.insert(db, ROW_AT_NOON, 1);
        assertThat(cause(Cause.Kind.REPLAY, "--dry-run").sentence())
                .isEqualTo(
                        "Pipeline stored restarted at 2026-03-08 12:11:00 and replayed event times from 2026-03-08 12:00:00 to 2026-03-08 12:10:00.");

        // Status shows the stored cause once history has the drift that it was found for.
        Events.insert(db, ROW_AT_NOON, 1);
        String stored = db.query("SELECT * FROM {db}.dayclose_causes FORMAT Values");
        cause(Cause.Kind.REPLAY, "--max-change", "0%");
        db.execute("TRUNCATE TABLE {db}.dayclose_causes;\nINSERT INTO {db}.dayclose_causes VALUES " + stored);
        assertThat(dayclose.command("status", "--format", "json")
                        .json()
                        .at("/results/0/cause")
                        .asText())
                .isEqualTo("As stored.");
    }
}
