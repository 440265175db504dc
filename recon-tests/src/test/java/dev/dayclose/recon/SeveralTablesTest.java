package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SeveralTablesTest extends OnOneNode {
    /** Besides events: clicks, which a Null table feeds and whose report has an inner table, and a table without days. */
    private static final String MORE = """
            CREATE TABLE {db}.rpt2 (day Date, n UInt64) ENGINE = SummingMergeTree PARTITION BY day ORDER BY day;
            CREATE MATERIALIZED VIEW {db}.cascade TO {db}.rpt2 AS SELECT day, sum(n) AS n FROM {db}.rpt GROUP BY day;
            CREATE TABLE {db}.intake (ms UInt64, id UInt32, page String) ENGINE = Null;
            CREATE TABLE {db}.clicks (ms UInt64, id UInt32, page String) ENGINE = MergeTree PARTITION BY toDate(ms / 1000, 'UTC') ORDER BY ms;
            CREATE MATERIALIZED VIEW {db}.loader TO {db}.clicks AS SELECT * FROM {db}.intake;
            CREATE MATERIALIZED VIEW {db}.per_page ENGINE = SummingMergeTree PARTITION BY toDate(hour_ms / 1000, 'UTC') ORDER BY (hour_ms, page)
            AS SELECT intDiv(ms, 3600000) * 3600000 AS hour_ms, page, count() AS n FROM {db}.clicks GROUP BY hour_ms, page;
            INSERT INTO {db}.intake SELECT 1772928000000 + number * 900000, number, 'home' FROM numbers(96);
            INSERT INTO {db}.intake SELECT 1772928000000 + number * 900000, number, 'home' FROM numbers(37, 2);
            CREATE TABLE {db}.broken (id UInt32) ENGINE = MergeTree ORDER BY id;
            CREATE MATERIALIZED VIEW {db}.ids ENGINE = SummingMergeTree ORDER BY id AS SELECT id, count() AS n FROM {db}.broken GROUP BY id;
            CREATE TABLE {db}.alone (id UInt32) ENGINE = MergeTree ORDER BY id;""";

    @Test
    void everyTableGetsItsOwnOptionsAndOneFailureStopsNoOther(@TempDir Path folder) throws IOException {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY.replace("{db}.mv", "{db}.z_mv") + MORE);
        Events.driftSecondDay(db);
        String config = Files.writeString(
                        folder.resolve("dayclose.yaml"),
                        """
                url: %s
                database: {db}
                html: page.html
                metrics-file: metrics.prom
                skip-report: {db}.cascade
                tables:
                  {db}.clicks:
                    row-id: id
                  {db}.events:
                    dry-run: true
                """.formatted(dayclose.url().replace("http://", "")).replace("{db}", db.name()))
                .toString();

        Dayclose.Output closed =
                dayclose.command("close", "--config", config, "--pipeline", "p", "--through", "yesterday");
        assertThat(closed.out()).hasLineCount(2).contains(".clicks through", ".events through");
        assertThat(closed.err()).hasLineCount(1).contains(db.name() + ".broken: ");
        assertThat(closed.exitCode()).isEqualTo(2);

        Dayclose.Output run = dayclose.command("run", "--config", config, "--format", "json");
        JsonNode results = run.json().get("results");
        assertThat(results.findValuesAsText("outcome"))
                .as(run.out())
                .containsExactly("rebuilt", "clean", "drifted", "clean");
        assertThat(results.at("/0/report").asText()).contains(".inner");
        assertThat(results.at("/0/view").asText()).isEqualTo(db.name() + ".per_page");
        assertThat(results.at("/0/span").toString())
                .isEqualTo("{\"from\":\"2026-03-08T09:00:00Z\",\"to\":\"2026-03-08T10:00:00Z\"}");
        assertThat(run.json().at("/problems/0").asText())
                .startsWith(db.name() + ".broken: ")
                .contains("--time-column");
        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(folder.resolve("metrics.prom"))
                .content()
                .contains("dayclose_exit_code{table=\"" + db.name() + ".broken\"} 2");
        assertThat(folder.resolve("page.html"))
                .content()
                .contains(
                        ".broken</h2>",
                        ".clicks</h2>",
                        ".events</h2>",
                        ".per_page</h3>",
                        "<th>hour_ms</th><th>page</th>",
                        "<td>1772960400000</td><td>home</td>",
                        "<title>09:00 +2</title>")
                .doesNotContain(".inner");

        assertThat(dayclose.succeed(
                        "run",
                        "--config",
                        config,
                        "--table",
                        db.name() + ".clicks",
                        "--skip-report",
                        db.name() + ".rpt"))
                .contains(".per_page  2026-03-08  unchanged")
                .doesNotContain(".inner", ".events");
    }

    @Test
    void aWrongNameOnTheCommandLineChangesNothing() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        assertThat(dayclose.command("run", "--table", dayclose.table(), "--table", "no.such")
                        .err())
                .contains("no.such does not exist");
        assertThat(dayclose.command("run", "--table", dayclose.table(), "--database", "nowhere")
                        .err())
                .contains("nowhere has no table");
        assertThat(Truth.wrongReports(db)).containsExactly("rpt");
    }

    @Test
    void aWrongOptionOrUnreadableStateOfOneTableStopsNoOther(@TempDir Path folder) throws IOException {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY + MORE);
        Events.driftSecondDay(db);
        try (TestDatabase newer = db.server().createDatabase()) {
            newer.query("CREATE TABLE {db}.dayclose_runs (x UInt8) ENGINE = Memory COMMENT 'dayclose format 99'");
            String config = Files.writeString(folder.resolve("dayclose.yaml"), """
        tables:
          {db}.broken:
            view-sql: {db}.ids=missing.sql
          {db}.clicks:
            state-database: %s
          {db}.events:
        """.formatted(newer.name())
                            .replace("{db}", db.name()))
                    .toString();
            dayclose.command("close", "--config", config, "--pipeline", "p", "--through", "yesterday");

            Dayclose.Output run = dayclose.command("run", "--config", config);

            assertThat(run.out())
                    .contains(
                            "missing.sql",
                            "is marked 'dayclose format 99'",
                            ".clicks: 1 failed.",
                            "Repaired by update");
            assertThat(run.exitCode()).isEqualTo(3);
        }
    }

    @Test
    void undoGoesByATablesOwnSettings(@TempDir Path folder) throws IOException {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Path config = Files.writeString(
                folder.resolve("dayclose.yaml"),
                "tables:\n  " + dayclose.table() + ":\n    view-sql: " + db.name() + ".mv=missing.sql\n");

        assertThat(dayclose.command("undo", "--config", config.toString(), "--day", "2026-03-08")
                        .err())
                .contains("missing.sql cannot be read");
    }
}
