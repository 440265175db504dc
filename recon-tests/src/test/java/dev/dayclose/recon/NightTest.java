package dev.dayclose.recon;

import static dev.dayclose.recon.cli.Dayclose.DAY_1;
import static dev.dayclose.recon.cli.Dayclose.DAY_2;
import static dev.dayclose.recon.cli.Dayclose.DAY_3;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** A whole night through the command line and Flink, on three replicas. */
@ResourceLock("replicas")
class NightTest {
    private static final int ROWS = 30_000;

    @Test
    void findsExactlyTheExcessAndMendsEveryReplica() throws IOException {
        try (TestDatabase db = TestServer.replicas().createDatabase()) {
            Dayclose dayclose = Dayclose.withWorkload(db, ROWS).as("v25_3");
            Workload.insert(db, 1, DAY_1, ROWS, 500);
            Workload.insert(db, 2, DAY_2, 1000, 700);
            Workload.insert(db, 1, DAY_3, 0, 120);
            db.query(
                    "INSERT INTO {db}.events SELECT * REPLACE (amount + 5 AS amount, create_time + 60 AS create_time) FROM ("
                            + Workload.rows(DAY_3, 5000, 10) + ")");
            LocalDate today = LocalDate.parse(db.query("SELECT today()"));
            Workload.insert(db, today, 0, 100);
            Workload.insert(db, today, 0, 5);
            db.sync();

            Dayclose.Output dry = dayclose.as("reader").command("run", "--dry-run", "--format", "json");
            assertThat(dry.exitCode()).as(dry.out() + dry.err()).isEqualTo(1);
            assertThat(dry.json().findValuesAsText("outcome")).containsExactly("clean", "drifted", "drifted", "open");

            JsonNode results = new ObjectMapper()
                    .readTree(dayclose.succeed("run", "--format", "json", "--parallelism", "2"))
                    .get("results");
            assertThat(results.findValuesAsText("outcome")).containsExactly("clean", "rebuilt", "rebuilt", "open");
            assertThat(results.findValuesAsText("rows")).startsWith("0", "700", "130");
            assertThat(new BigDecimal(results.at("/1/excess/amount").asText()))
                    .isEqualByComparingTo(amount(db, DAY_2, 1000, 700));
            assertThat(new BigDecimal(results.at("/2/excess/amount").asText()))
                    .isEqualByComparingTo(amount(db, DAY_3, 0, 120).add(amount(db, DAY_3, 5000, 10)));
            assertThat(Truth.driftedDaysNow(db)).containsExactly(today);

            String versions =
                    "SELECT partition, max(max_block_number) FROM system.parts WHERE database = '{db}' AND table = 'rpt' AND active GROUP BY 1 ORDER BY 1";
            String before = db.query(versions);
            dayclose.expect("unchanged unchanged unchanged open");
            assertThat(db.query(versions)).isEqualTo(before);
            assertThat(dayclose.scratch("staging")).isEmpty();
            assertThat(
                            db.query(
                                    "SELECT totals_before['rows'], totals_after['rows'], seconds > 0 FROM {db}.dayclose_history FINAL WHERE outcome = 'rebuilt' ORDER BY day"))
                    .isEqualTo("30700\t30000\t1\n30130\t30000\t1");
            assertThat(dayclose.succeed("status")).contains("test", "rebuilt", "has not ended");
        }
    }

    private static BigDecimal amount(TestDatabase db, LocalDate day, int from, int count) {
        return new BigDecimal(db.query("SELECT sum(amount) FROM (" + Workload.rows(day, from, count) + ")"));
    }
}
