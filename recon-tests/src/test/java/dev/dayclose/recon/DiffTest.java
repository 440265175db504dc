package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.recon.output.HtmlOutput;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiffTest extends OnOneNode {
    private static final String DAY = "2026-03-08";

    @Test
    void listsEveryDriftedKeyWithNamedColumnsAsAReader() throws IOException {
        Dayclose owner = Events.load(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, region Nullable(String), n SimpleAggregateFunction(sum, UInt64), amount SimpleAggregateFunction(sum, Decimal(38, 2)),
                    users AggregateFunction(uniqExact, UInt64), top AggregateFunction(argMax, UInt64, UInt64), median AggregateFunction(quantileExact, UInt64),
                    spread AggregateFunction(varPop, Float64), label String)
                ENGINE = SummingMergeTree PARTITION BY day ORDER BY region SETTINGS allow_nullable_key = 1;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, region, count() AS n, sum(amount) AS amount, uniqExactState(user) AS users,
                    argMaxState(id, id) AS top, quantileExactState(id) AS median, varPopState(price) AS spread, concat('r', ifNull(region, '')) AS label FROM {db}.events GROUP BY day, region;""");
        Dayclose reader = owner.as("reader");
        assertThat(reader.succeed("diff", "--day", DAY)).isEqualTo("No key drifted.\n");
        Events.insert(db, Events.PER_DAY, 2);
        Events.insert(db, 0, 4);
        String tables = db.query("SHOW TABLES FROM {db}");

        Dayclose.Output output = reader.command("diff", "--day", DAY, "--format", "json");

        assertThat(output.exitCode()).as(output.err()).isEqualTo(1);
        JsonNode keys = output.json().get("keys");
        assertThat(keys.findValues("key").toString())
                .isEqualTo("[{\"region\":\"1\",\"day\":\"2026-03-08\"}, {\"region\":null,\"day\":\"2026-03-08\"}]");
        assertThat(keys.findValuesAsText("n")).containsExactly("73", "72", "73", "72");
        assertThat(keys.at("/0/truth/amount").asText())
                .isEqualTo(db.query(
                        "SELECT sum(amount) FROM {db}.events FINAL WHERE region = '1' AND toDate(ts) = '" + DAY + "'"));
        assertThat(keys.at("/0/found/top").asText()).isEqualTo("573");
        assertThat(keys.at("/0/found/label").asText()).isEqualTo("r1");
        assertThat(reader.command("diff", "--day", DAY).out())
                .contains("region  day", "FOUND n  TRUTH n", "NULL", "2 keys drifted.");
        assertThat(db.query("SHOW TABLES FROM {db}")).isEqualTo(tables);
    }

    @Test
    void aSpreadsheetGetsNoFormulaAndAMonthlyReportGivesOneDay() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY + """
                CREATE MATERIALIZED VIEW {db}.regions ENGINE = SummingMergeTree PARTITION BY toYYYYMM(day) ORDER BY (day, name)
                AS SELECT toDate(ts) AS day, ifNull(region, '') AS name, -sum(amount) AS refund FROM {db}.events GROUP BY day, name;
                CREATE MATERIALIZED VIEW {db}.held ENGINE = MergeTree ORDER BY id AS SELECT id FROM {db}.events;""");
        String rows =
                "INSERT INTO {db}.events (ts, id, amount, region) SELECT toDateTime('2026-03-08 12:00:01', 'UTC') + 86400 * (number % 2), number, 1.5,"
                        + " ['=1+1', '-2+3', ' @a;=b', 'x,\"y\"\\nz', unhex('FF')][1 + intDiv(number, 2)] FROM numbers(10)";
        db.query(rows);
        db.query(rows);

        Dayclose.Output output = dayclose.command("diff", "--day", DAY, "--format", "csv");

        assertThat(output.out().replace(db.name(), "db")).as(output.err()).isEqualTo("""
                "report","day","tenant","name","found.n","truth.n","found.amount","truth.amount","found.refund","truth.refund"
                "db.rpt","2026-03-08","0","","106","101","1358","1350.5","",""
                "db.regions","2026-03-08","","' @a;=b","","","","","-3","-1.5"
                "db.regions","2026-03-08","","'-2+3","","","","","-3","-1.5"
                "db.regions","2026-03-08","","'=1+1","","","","","-3","-1.5"
                "db.regions","2026-03-08","","x,""y""
                z","","","","","-3","-1.5"
                "db.regions","2026-03-08","","0xFF","","","","","-3","-1.5"
                """);
        assertThat(output.err())
                .contains(db.name() + ".held cannot be compared.")
                .doesNotContain(".inner");
    }

    @Test
    void listsAsManyKeysAsARunCounts() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.mv ENGINE = SummingMergeTree PARTITION BY day ORDER BY (day, id)
                AS SELECT toDate(ts) AS day, id, count() AS n FROM {db}.events GROUP BY day, id;""");
        String rows =
                "INSERT INTO {db}.events (ts, id) SELECT toDateTime('2026-03-08 12:00:01', 'UTC'), 1000 + number FROM numbers(20000)";
        db.query(rows);
        db.query(rows);

        assertThat(dayclose.command("diff", "--day", DAY, "--format", "csv").out())
                .hasLineCount(20_001);
        assertThat(dayclose.expect("drifted", "--dry-run", "--day", DAY)
                        .results()
                        .get(0)
                        .drift()
                        .keys())
                .isEqualTo(20_000);
    }

    @Test
    void aReportThatIsPartitionedByTenantOrNotAtAllGivesOneDay() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.a ENGINE = SummingMergeTree PARTITION BY (tenant, day) ORDER BY day
                AS SELECT toDate(ts) AS day, tenant, count() AS n FROM {db}.events GROUP BY day, tenant;
                CREATE MATERIALIZED VIEW {db}.b ENGINE = SummingMergeTree ORDER BY (tenant, day)
                AS SELECT toDate(ts) AS day, tenant, count() AS n FROM {db}.events GROUP BY day, tenant;""");
        Events.insert(db, Events.PER_DAY - 1, 2);

        assertThat(dayclose.command("diff", "--day", DAY, "--format", "csv")
                        .out()
                        .replace(db.name(), "db")
                        .replace("\"", ""))
                .isEqualTo("""
                report,day,tenant,found.n,truth.n
                db.a,2026-03-08,0,97,96
                db.b,2026-03-08,0,97,96
                """);
        assertThat(HtmlOutput.page(List.of(dayclose.run("--dry-run", "--day", DAY))))
                .contains("<th>day</th><th>tenant</th>", "<th>tenant</th><th>day</th>");
    }

    @Test
    void findingNoKeyIsNoSuccessWhereAReplayWouldNotShow() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
        CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY day
        AS SELECT toDate(ts) AS day, topKState(user) AS top FROM {db}.events GROUP BY day;""");
        Events.insert(db, Events.PER_DAY, 20);

        Dayclose.Output diff = dayclose.command("diff", "--day", DAY);

        assertThat(diff.err()).contains("may have drifted in keys that are not listed", "not compared: top");
        assertThat(diff.out()).doesNotContain("No key drifted.");
        assertThat(diff.exitCode()).isEqualTo(1);
    }
}
