package dev.dayclose.demo.guardbench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.guard.GuardedSink;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * This build's exactly-once sink against an earlier release's, on three replicas. Each has a JVM of its own, and they take
 * turns. Arguments: the class path of that release's sink-guard and core, rounds, rows.
 */
public final class AgainstRelease {
    private static final int WARM_UP_ROUNDS = 2;

    private AgainstRelease() {}

    public static void main(String[] arguments) throws Exception {
        int rounds = Integer.parseInt(arguments[1]);
        String own = System.getProperty("java.class.path");
        try (TestDatabase database = TestServer.replicas().createDatabase()) {
            Workload.create(database);
            database.sync();
            // Merges would land on whichever job came next.
            database.server()
                    .liveNodes()
                    .forEach(node -> Stream.of("events", "rpt")
                            .forEach(table -> database.query(node, "SYSTEM STOP MERGES {db}." + table)));
            List<Process> sides = List.of(
                    start(own, database, arguments[2]),
                    start(arguments[0] + File.pathSeparator + own, database, arguments[2]));
            double[] logRatios = new double[rounds];
            for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
                double[] seconds = new double[2];
                for (int turn = 0; turn < 2; turn++) {
                    int side = Math.floorMod(round + turn, 2);
                    seconds[side] = runOnce(sides.get(side));
                    database.sync();
                    assertThat(database.query("SELECT sum(rows) FROM {db}.rpt")).isEqualTo(arguments[2]);
                    database.execute("TRUNCATE TABLE {db}.events;\nTRUNCATE TABLE {db}.rpt;");
                }
                if (round >= 0) {
                    logRatios[round] = Math.log(seconds[1] / seconds[0]);
                    System.out.printf(Locale.ROOT, "this build %.2f s, the release %.2f s%n", seconds[0], seconds[1]);
                }
            }
            sides.forEach(Process::destroy);
            Throughput.printRatio("throughput of this build / the release", logRatios);
        }
    }

    private static Process start(String classPath, TestDatabase database, String rows) throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--add-opens=java.base/java.util=ALL-UNNAMED",
                        "-cp",
                        classPath,
                        Side.class.getName(),
                        database.name(),
                        rows)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static double runOnce(Process side) throws IOException {
        side.getOutputStream().write('\n');
        side.getOutputStream().flush();
        return Double.parseDouble(side.inputReader(StandardCharsets.UTF_8).readLine());
    }

    /** Runs one job for each line of its input, and prints its seconds. */
    static final class Side {
        private static final long FIRST_MILLIS =
                Instant.parse("2024-03-01T12:00:00Z").toEpochMilli();

        private Side() {}

        public static void main(String[] arguments) throws Exception {
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            while (input.readLine() != null) {
                System.out.println(time(arguments[0], Long.parseLong(arguments[1])));
            }
        }

        private static double time(String database, long rows) throws Exception {
            File checkpoints = Files.createTempDirectory("dayclose-bench-").toFile();
            StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(
                    1,
                    Configuration.fromMap(Map.of(
                            "execution.checkpointing.interval",
                            "1 s",
                            "execution.checkpointing.dir",
                            checkpoints.toURI().toString(),
                            "restart-strategy.type",
                            "none",
                            "rest.bind-address",
                            "127.0.0.1")));
            flink.fromSequence(0, rows - 1).sinkTo(sink(database));
            try {
                return flink.execute().getNetRuntime() / 1e3;
            } finally {
                FileUtils.deleteQuietly(checkpoints);
            }
        }

        private static Sink<Long> sink(String database) {
            TestServer server = TestServer.replicas();
            return GuardedSink.<Long>builder()
                    .setUrl(server.url())
                    .setUsername(server.user())
                    .setPassword(server.password())
                    .setTable(database + ".events")
                    .setPipelineName("benchmark")
                    .setEventTime(row -> FIRST_MILLIS + row)
                    .setColumns("id", "settle_ms", "tenant_id", "user_id", "amount")
                    .setRowMapper(row -> new Object[] {
                        Long.toString(row),
                        FIRST_MILLIS + row,
                        row % 50,
                        row % 100_000,
                        BigDecimal.valueOf(row % 1000, 2)
                    })
                    .buildExactlyOnce();
        }
    }
}
