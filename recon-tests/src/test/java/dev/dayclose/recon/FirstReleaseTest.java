package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.recon.cli.Main;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Pins what release 0.1.0 printed and stored. The files in {@code release-0.1.0} are that release's own output for these
 * scenarios, and are never edited. Names, table ids and rows are fixed, since digests depend on them.
 */
class FirstReleaseTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String TOTALS =
            "SELECT sum(rows) FROM {db}.rpt GROUP BY toDate(bucket) ORDER BY toDate(bucket)";
    private static final String NO_MERGES = "SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0";

    private TestDatabase db;
    private Dayclose dayclose;

    /** Three closed days of 200 rows. The second and third have a replay of 10. */
    private void load() {
        TestServer.assumeDropRemovesFiles();
        db = TestServer.single().createDatabase("first_release");
        db.execute(Workload.schema()
                .replace("{db}.events (", "{db}.events UUID '00000000-0000-4000-8000-000000000001' (")
                .replace("{db}.rpt (", "{db}.rpt UUID '00000000-0000-4000-8000-000000000002' (")
                .replace("{window}", NO_MERGES));
        List.of(Dayclose.DAY_1, Dayclose.DAY_2, Dayclose.DAY_3).forEach(day -> Workload.insert(db, day, 0, 200));
        List.of(Dayclose.DAY_2, Dayclose.DAY_3).forEach(day -> Workload.insert(db, day, 0, 10));
        dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
    }

    @AfterEach
    void dropDatabase() {
        if (db != null) {
            db.close();
        }
    }

    private static String released(String file) throws IOException {
        try (InputStream in = FirstReleaseTest.class.getResourceAsStream("release-0.1.0/" + file)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).strip();
        }
    }

    /** Blanks what differs between two runs: times, ids, and the checksums of parts, which follow the server's version. */
    private static String steady(String text) {
        return text.replaceAll("(\"(?:run|id|content|table|lastSeen)\" ?: ?\")(?!rpt|first_release)[^\"]*", "$1")
                .replaceAll("(\"(?:at|verifiedAt|keptUntil)\":)\\d+", "$10")
                .replaceAll("(?m)^(dayclose_(?:last_\\w+|rebuilt_timestamp_seconds)\\{.*}) \\d+$", "$1 0")
                .strip();
    }

    /** A later release may add fields and nothing else. */
    private static void assertKeeps(JsonNode released, JsonNode now, String path) {
        if (released.isObject()) {
            released.properties()
                    .forEach(field ->
                            assertKeeps(field.getValue(), now.path(field.getKey()), path + "." + field.getKey()));
        } else if (released.isArray()) {
            assertThat(now.size()).as(path).isEqualTo(released.size());
            IntStream.range(0, released.size())
                    .forEach(i -> assertKeeps(released.get(i), now.get(i), path + "[" + i + "]"));
        } else {
            assertThat(now).as(path).isEqualTo(released);
        }
    }

    private static void assertKeepsJson(String file, String actual) throws IOException {
        assertKeeps(JSON.readTree(released(file)), JSON.readTree(steady(actual)), file);
    }

    @Test
    void aNightPrintsTheSame(@TempDir Path folder) throws IOException {
        load();
        dayclose.succeed("freeze", "--from", "2026-03-09", "--to", "2026-03-09", "--reason", "audited");
        Path metricsFile = folder.resolve("metrics.prom");

        assertKeepsJson(
                "run.json", dayclose.succeed("run", "--format", "json", "--metrics-file", metricsFile.toString()));
        assertKeepsJson("status.json", dayclose.succeed("status", "--format", "json"));
        // The later findings depend on what the query log holds by now.
        assertKeeps(
                JSON.readTree(released("check.json")).at("/findings/0"),
                dayclose.command("check", "--format", "json").json().at("/findings/0"),
                "check.json");
        String metrics = steady(Files.readString(metricsFile));
        assertThat(metrics.lines()).containsAll(released("metrics.prom").lines().toList());
    }

    @Test
    void everyOptionKeepsItsNameAndDefaultAndNoneBecomesRequired() throws IOException {
        List<String> options = new ArrayList<>();
        Main.parser()
                .getSubcommands()
                .forEach((name, command) -> command.getCommandSpec()
                        .options()
                        .forEach(option -> options.add("%s %s values=%s repeatable=%s default=%s%s"
                                .formatted(
                                        name,
                                        option.longestName(),
                                        option.arity(),
                                        option.isMultiValue(),
                                        option.defaultValue(),
                                        option.required() ? " required" : ""))));

        List<String> released = released("options.txt").lines().toList();

        // --database and --config can stand in for --table.
        assertThat(options)
                .containsAll(released.stream()
                        .map(option -> option.replaceFirst("( --table .*) required", "$1"))
                        .toList());
        assertThat(options)
                .filteredOn(option -> option.endsWith(" required") && !option.matches("(diff|purge) .*"))
                .isSubsetOf(released);
    }

    /** The tables as the release left them. Its last swap has erased five late rows. */
    private void restoreInterruptedRun() throws IOException {
        load();
        StoredFormatTest.executeAsTheJob(db, released("interrupted-run.sql"));
        StoredFormatTest.executeAsTheJob(db, """
                CREATE TABLE {db}.truth AS {db}.rpt;
                INSERT INTO {db}.truth SETTINGS optimize_on_insert = 0, max_insert_threads = 1, max_threads = 2
                SELECT toStartOfInterval(toDateTime(intDiv(settle_ms, 1000), 'UTC'), INTERVAL 30 MINUTE) AS bucket,
                       tenant_id, count(), sum(amount), uniqExactState(user_id)
                FROM {db}.events FINAL GROUP BY bucket, tenant_id;
                ALTER TABLE {db}.rpt REPLACE PARTITION 20260308 FROM {db}.truth;""");
        Workload.insert(db, Dayclose.DAY_3, 1000, 5);
        StoredFormatTest.executeAsTheJob(db, "ALTER TABLE {db}.rpt REPLACE PARTITION 20260309 FROM {db}.truth");
        assertThat(db.query(TOTALS)).isEqualTo("200\n200\n200");
    }

    @Test
    void itsUnverifiedSwapIsFinishedThoughTheDayIsOpenAndNotAskedFor() throws IOException {
        restoreInterruptedRun();
        assertThat(dayclose.succeed("status")).contains("2026-03-09", "is not verified");

        dayclose.expect("open rebuilt", "--day", "2026-03-07", "--settle", "1h");

        assertThat(db.query(TOTALS)).isEqualTo("200\n200\n205");
        assertThat(dayclose.succeed("status")).doesNotContain("is not verified");
    }

    @Test
    void itsDaysAreComparedOnceMoreAndItsBackupCanBePutBack() throws IOException {
        restoreInterruptedRun();
        Assumptions.assumeTrue(
                db.query("SELECT version()").startsWith("26.7."), "The stored checksums are of parts that 26.7 wrote.");

        dayclose.expect("clean clean rebuilt");
        dayclose.succeed("undo", "--day", "2026-03-08");

        assertThat(db.query(TOTALS)).isEqualTo("200\n210\n205");
    }
}
