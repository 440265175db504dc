package dev.dayclose.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dayclose.demo.pipeline.Settlement;
import dev.dayclose.recon.cli.Main;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.FaultProxy.Action;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The packaged jars on separate JobManager and TaskManager processes. */
class FlinkClusterIT {
    private static final Path JOB =
            Launched.ROOT.resolve("recon-job/target/recon-job-" + Launched.VERSION + "-flink.jar");
    private static final Path PIPELINE = Launched.ROOT.resolve("demo/target/demo-" + Launched.VERSION + "-flink.jar");

    private final LocalDate day = LocalDate.now(ZoneOffset.UTC).minusDays(2);
    private final TestServer server = TestServer.replicas();
    private final TestServer user = server.assumeUser("v25_3");
    private final TestDatabase db = server.createDatabase();
    private final FaultProxy proxy = FaultProxy.start(server.urls());
    private final String table = db.name() + ".events";
    private final Map<String, String> connection = Map.of(
            "CLICKHOUSE_URL", proxy.url(), "CLICKHOUSE_USER", user.user(), "CLICKHOUSE_PASSWORD", user.password());

    @TempDir
    Path directory;

    @BeforeEach
    void createTables() {
        Workload.create(db);
    }

    @AfterEach
    void close() {
        try (db) {
            proxy.close();
        }
    }

    @Test
    void theGuardedPipelineClosesDaysAndHasTheMetricsThatTheAlertsUse() throws Exception {
        try (FlinkCluster cluster = new FlinkCluster("pipeline", directory)) {
            cluster.startSession();
            cluster.startTaskManager();
            cluster.run(connection, "--detached", "--parallelism", "2", PIPELINE.toString(), table)
                    .exitsWith(0);

            String[] status = {"status", "--table", table, "--settle", "0s", "--format", "json"};
            String yesterday = day.plusDays(1).toString();
            await().atMost(FlinkCluster.PATIENCE)
                    .pollInterval(Duration.ofSeconds(2))
                    .until(() -> new ObjectMapper()
                            .readTree(dayclose(status))
                            .path("days")
                            .valueStream()
                            .anyMatch(state -> state.get("day").asText().equals(yesterday)
                                    && state.get("closed").asBoolean()));

            db.sync();
            assertThat(db.query("SELECT sum(rows) FROM {db}.rpt WHERE toDate(bucket) = '" + yesterday + "'"))
                    .isEqualTo(Long.toString(Duration.ofDays(1).dividedBy(Settlement.STEP)));
            String rules = Files.readString(Launched.ROOT.resolve("deploy/prometheus/alerts.yml"));
            List<String> used = Pattern.compile("flink_\\w+")
                    .matcher(rules)
                    .results()
                    .map(MatchResult::group)
                    // Only a sink that writes the rows itself has that one.
                    .filter(name -> !name.endsWith("singleReplica"))
                    .toList();
            assertThat(cluster.metrics()
                            .lines()
                            .map(line -> line.split("\\{", 2)[0])
                            .toList())
                    .containsAll(used);
            assertNoPassword(cluster, cluster.rest("/jobs/overview").at("/jobs/0"));
        }
    }

    @Test
    void detachedTheJobFailsWhileDriftRemainsAndSurvivesTheLossOfItsTaskManager() throws Exception {
        drift();
        try (FlinkCluster cluster = new FlinkCluster("job", directory)) {
            cluster.startSession();
            Launched taskManager = cluster.startTaskManager();

            cluster.run(
                            connection,
                            "--detached",
                            JOB.toString(),
                            "run",
                            "--table",
                            table,
                            "--settle",
                            "0s",
                            "--dry-run")
                    .exitsWith(0);
            JsonNode dryRun = cluster.awaitJob(1);
            assertThat(dryRun.get("state").asText()).isEqualTo("FAILED");
            assertThat(cluster.rest("/jobs/" + dryRun.get("jid").asText() + "/exceptions")
                            .toString())
                    .contains("drifted");
            assertRows(10_700);

            // Late rows that the swap erases, while the process that would notice dies. Only the replica that the
            // statement names runs it.
            AtomicLong afterTheKill = new AtomicLong();
            proxy.plantOnce(
                    statement -> statement
                            .sql()
                            .matches("(?s)ALTER TABLE \\S+`rpt` REPLACE PARTITION.*= 'r" + statement.node() + "'.*"),
                    FaultProxy.Interceptor.of(
                            swap -> {
                                Stream.of("events", "rpt")
                                        .forEach(name -> db.query(swap.node(), "SYSTEM STOP FETCHES {db}." + name));
                                Workload.insert(
                                        db, (swap.node() + 1) % server.urls().size(), day, 10_000, 50);
                                return Action.pass();
                            },
                            swap -> {
                                taskManager.close();
                                afterTheKill.set(
                                        Long.parseLong(db.query(swap.node(), "SELECT sum(rows) FROM {db}.rpt")));
                                Stream.of("events", "rpt")
                                        .forEach(name -> db.query(swap.node(), "SYSTEM START FETCHES {db}." + name));
                                return Action.pass();
                            }));
            cluster.run(
                            connection,
                            "--detached",
                            JOB.toString(),
                            "run",
                            "--table",
                            table,
                            "--settle",
                            "0s",
                            "--method=replace-partition")
                    .exitsWith(0);
            await().atMost(FlinkCluster.PATIENCE)
                    .until(() -> !taskManager.process().isAlive());
            cluster.startTaskManager();

            JsonNode run = cluster.awaitJob(2);
            assertThat(run.get("state").asText())
                    .as(cluster.everythingShown(run))
                    .isEqualTo("FINISHED");
            assertThat(afterTheKill).hasValue(10_000);
            assertRows(10_050);
            assertNoPassword(cluster, run);

            Launched attached = cluster.run(connection, JOB.toString(), "run", "--table", table, "--settle", "0s");
            assertThat(attached.exitsWith(0).out()).containsPattern(day + " +(unchanged|clean)");
        }
    }

    @ParameterizedTest
    @CsvSource({"--dry-run, FAILED, 10700", "--max-threads=2, FINISHED, 10000"})
    void inApplicationModeTheFinalStateShowsWhetherDriftRemains(String option, String state, long rows)
            throws Exception {
        drift();
        Path passwordFile = Files.writeString(directory.resolve("password"), user.password());
        try (FlinkCluster cluster = new FlinkCluster("job", directory)) {
            cluster.startApplication(
                    JOB,
                    Main.class.getName(),
                    Map.of("CLICKHOUSE_URL", proxy.url(), "CLICKHOUSE_USER", user.user()),
                    "run",
                    "--table=" + table,
                    "--settle=0s",
                    "--password-file=" + passwordFile,
                    option);
            cluster.startTaskManager();

            JsonNode job = cluster.awaitJob(1);
            assertThat(job.get("state").asText())
                    .as(cluster.everythingShown(job))
                    .isEqualTo(state);
            assertRows(rows);
            assertNoPassword(cluster, job);
        }
    }

    private void drift() {
        Workload.insert(db, day, 0, 10_000);
        Workload.insert(db, day, 0, 700);
        db.sync();
        dayclose("close", "--table", table, "--pipeline", "manual", "--through", day.toString());
        db.sync();
    }

    private String dayclose(String... arguments) {
        StringWriter out = new StringWriter();
        Main.execute(
                arguments,
                connection,
                new PrintWriter(out, true),
                new PrintWriter(System.err, true, StandardCharsets.UTF_8));
        return out.toString();
    }

    private void assertRows(long expected) {
        db.sync();
        assertThat(server.liveNodes())
                .map(node -> db.query(node, "SELECT sum(rows) FROM {db}.rpt"))
                .containsOnly(Long.toString(expected));
    }

    private void assertNoPassword(FlinkCluster cluster, JsonNode job) throws Exception {
        assertThat(cluster.everythingShown(job).lines().toList())
                .anyMatch(line -> line.contains("execution-config"))
                .noneMatch(Pattern.compile("\\b" + Pattern.quote(user.password()) + "\\b")
                        .asPredicate());
    }
}
