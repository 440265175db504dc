package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class CheckReportsTest extends OnOneNode {

    @Test
    void listsEachReportWithEverythingInItsWay() throws IOException {
        db.execute("""
                CREATE TABLE {db}.events (ts DateTime('UTC'), id UInt64, amount UInt32) ENGINE = ReplacingMergeTree PARTITION BY toDate(ts) ORDER BY id
                SETTINGS non_replicated_deduplication_window = 100;
                CREATE TABLE {db}.names (id UInt64, name String) ENGINE = MergeTree ORDER BY id;
                CREATE MATERIALIZED VIEW {db}.good ENGINE = SummingMergeTree PARTITION BY day ORDER BY day SETTINGS non_replicated_deduplication_window = 100
                AS SELECT toDate(ts) AS day, count() AS n FROM {db}.events GROUP BY day;
                CREATE MATERIALIZED VIEW {db}.bad ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY (day, name) SETTINGS non_replicated_deduplication_window = 100
                AS SELECT toDate(ts) AS day, name, sum(amount) AS total, count() AS n FROM {db}.events LEFT JOIN {db}.names USING id
                WHERE ts < now() GROUP BY day, name;""");
        Dayclose dayclose = Dayclose.on(db);

        Dayclose.Output output = dayclose.command("check", "--format", "json");

        assertThat(output.exitCode()).isEqualTo(1);
        assertThat(output.json().findValuesAsText("fails")).doesNotContain("true");
        assertThat(output.json().at("/reports/0/blockers").toString())
                .contains("now()", "Column total", "Column n", "--accept-history-rewrite", "--allow-full-scan");
        assertThat(output.json().at("/reports/1/blockers"))
                .singleElement()
                .asString()
                .contains("--allow-full-scan");
        assertThat(dayclose.succeed("check", "--allow-full-scan", "--skip-report", db.name() + ".bad"))
                .contains(
                        "Report " + db.name() + ".good\n  Column n: a sum, compared exactly\n  Repair: ",
                        "is closed until",
                        "passes.")
                .doesNotContain("Blocked");
    }

    @Test
    void aReportWithoutPartitionsCanBeUpdatedButNotReplaced() {
        Events.create(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree ORDER BY day
                AS SELECT toDate(ts) AS day, countState() AS n, quantileExactState(id) AS median FROM {db}.events GROUP BY day;""");
        Dayclose dayclose = Dayclose.on(db);
        assertThat(dayclose.command("check", "--waive", "window-zero", "--method", "replace-partition")
                        .out())
                .contains("Use --method update", "1 report that a run would hold");
        assertThat(dayclose.succeed("check", "--waive", "window-zero"))
                .contains("Repair: update.")
                .doesNotContain("Blocked");
    }

    @Test
    void aBlockerInTheViewDoesNotHideOneInTheKeys() {
        Events.create(db, Events.DAILY, """
        CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree ORDER BY tenant
        AS SELECT tenant, sum(id) AS total FROM {db}.events GROUP BY tenant;""");

        assertThat(Dayclose.on(db).command("check").out()).contains("Column total", "cannot be told by day");
    }
}
