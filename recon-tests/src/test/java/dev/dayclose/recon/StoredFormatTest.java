package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.Query;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a release stored must open whole in every later one. A sample is never edited; a new format adds another. */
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
        JsonNode status = Dayclose.on(db).command("status", "--format", "json").json();
        assertThat(status.get("results").findValuesAsText("outcome")).containsExactly("clean", "rebuilt", "frozen");
        assertThat(status.at("/results/1/driftedKeys").asInt()).isEqualTo(3);
        assertThat(status.toString()).contains("audited");
        assertThat(Dayclose.on(db).command("status").out()).doesNotContain("Last successful run: none");

        Events.insert(db, 0, 3 * Events.PER_DAY);
        Events.driftSecondDay(db);
        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("clean rebuilt frozen", "--accept-view-change");
    }

    @Test
    void refusesALaterFormat() throws IOException {
        restoreSample();
        db.query("ALTER TABLE {db}.dayclose_swaps MODIFY COMMENT 'dayclose format 99'");
        Dayclose.Output output = Dayclose.on(db).command("run");
        assertThat(output.exitCode()).isEqualTo(2);
        assertThat(output.err()).contains("dayclose format 99", "Upgrade Dayclose");
    }

    /** Runs the statements under query ids of the job, so that the server's logs show no other writer. */
    static void executeAsTheJob(TestDatabase db, String script) {
        Endpoint endpoint =
                new Endpoint(db.server().url(), db.server().user(), db.server().password(), Map.of());
        try (ClickHouse server = new ClickHouse(endpoint, Duration.ofMinutes(1))) {
            Pattern.compile(";$", Pattern.MULTILINE)
                    .splitAsStream(script.replace("{db}", db.name()).strip())
                    .forEach(sql -> server.execute(
                            Query.of(sql).setting("query_id", JobClient.QUERY_ID_PREFIX + UUID.randomUUID())));
        }
    }

    /** Two reports with monthly partitions, drifted by a replay on 8 March. Names and ids are fixed, since digests depend on them. */
    static Dayclose loadAsBeforeTheSampledRun(TestDatabase db) {
        String report = """
                CREATE TABLE {db}.%1$s UUID '00000000-0000-4000-8000-00000000001%3$s' (day Date, tenant UInt8, n %2$s) ENGINE = SummingMergeTree PARTITION BY toYYYYMM(day) ORDER BY (day, tenant);
                CREATE MATERIALIZED VIEW {db}.%1$s_mv TO {db}.%1$s AS SELECT toDate(ts) AS day, tenant, count() AS n FROM {db}.events GROUP BY day, tenant;
                """;
        Events.create(
                db,
                Events.DAILY,
                report.formatted("finished", "UInt64", 1) + report.formatted("interrupted", "UInt32", 2));
        Events.insert(db, 0, 2 * Events.PER_DAY);
        Events.insert(db, Events.PER_DAY, 2);
        return Dayclose.on(db).closeThrough(Dayclose.DAY_2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"release-0.2.0", "format-2"})
    void anInterruptedRepairIsFinishedAndTheBackupsCanBePutBack(String sample) throws IOException {
        TestServer.assumeDropRemovesFiles();
        try (TestDatabase named = db.server().createDatabase("sample");
                InputStream script = StoredFormatTest.class.getResourceAsStream(sample + "/interrupted-run.sql")) {
            Dayclose dayclose = loadAsBeforeTheSampledRun(named);
            executeAsTheJob(named, new String(script.readAllBytes(), StandardCharsets.UTF_8));
            String totals = "SELECT (SELECT sum(n) FROM {db}.finished), (SELECT sum(n) FROM {db}.interrupted)";
            assertThat(dayclose.succeed("status")).contains("is not verified");

            dayclose.expect("open open rebuilt", "--day", "2026-03-07", "--settle", "1h");
            assertThat(named.query(totals)).isEqualTo("576\t576");

            Assumptions.assumeTrue(
                    named.query("SELECT version()").startsWith("26.7."),
                    "The stored checksums are of parts that 26.7 wrote.");
            assertThat(dayclose.succeed("undo", "--day", "2026-03-08"))
                    .contains("Put back sample.interrupted", "An earlier run rebuilt sample.finished");
            dayclose.succeed("undo", "--day", "2026-03-08");
            assertThat(named.query(totals)).isEqualTo("578\t578");
        }
    }
}
