package dev.dayclose.demo.guardbench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.time.Pause;
import dev.dayclose.guard.GuardedSink;
import dev.dayclose.guard.GuardedSinkBuilder;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.File;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * The exactly-once sink against its SQL connector and the bare JdbcSink in the driver's RowBinary mode, with a checkpoint each second. The
 * sinks take turns in a rotating order. A job is timed from its first row until its task closes. Arguments: rounds, rows,
 * and {@code delay} to measure as well how soon a row is visible.
 */
public final class ExactlyOnceCost {
    private static final int WARM_UP_ROUNDS = 1;
    private static final int PACED_ROWS_A_SECOND = 10_000;
    private static final int PACED_ROWS = 15 * PACED_ROWS_A_SECOND;

    private static final List<Long> CHECKPOINT_BYTES = new CopyOnWriteArrayList<>();
    private static final long[] EMITTED = new long[PACED_ROWS];
    private static volatile Reading first;
    private static volatile Reading last;
    private static volatile File checkpoints;

    private ExactlyOnceCost() {}

    private record Contender(String name, Consumer<DataStream<Long>> writer) {
        static Contender of(String name, Sink<Long> sink) {
            return new Contender(name, rows -> rows.sinkTo(sink));
        }
    }

    /** In seconds. The server is a child process of this JVM, unless it runs in a container. */
    private record Reading(double wall, double flinkCpu, double serverCpu) {
        static Reading now() {
            return new Reading(
                    System.nanoTime() / 1e9,
                    cpu(Stream.of(ProcessHandle.current())),
                    cpu(ProcessHandle.current().descendants()));
        }

        private static double cpu(Stream<ProcessHandle> processes) {
            return processes
                            .mapToLong(process -> process.info()
                                    .totalCpuDuration()
                                    .orElse(Duration.ZERO)
                                    .toMillis())
                            .sum()
                    / 1e3;
        }

        Reading since(Reading earlier) {
            return new Reading(wall - earlier.wall, flinkCpu - earlier.flinkCpu, serverCpu - earlier.serverCpu);
        }
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 6;
        long rows = arguments.length > 1 ? Long.parseLong(arguments[1]) : 2_000_000;
        Path directory = Files.createTempDirectory("dayclose-bench-");
        checkpoints = directory.toFile();
        try (TestServer server = TestServer.start(ZoneId.of("UTC"));
                TestDatabase database = server.createDatabase()) {
            Workload.create(database);
            // Merges would land on whichever job came next.
            database.execute("SYSTEM STOP MERGES {db}.events;\nSYSTEM STOP MERGES {db}.rpt");
            String url = Throughput.url(server.url(), database);
            List<Contender> contenders = List.of(
                    Contender.of("exactly once", exactlyOnce(database).buildExactlyOnce()),
                    Contender.of(
                            "exactly once, 1 MiB in memory",
                            exactlyOnce(database)
                                    .setMemoryLimit(MemorySize.ofMebiBytes(1))
                                    .buildExactlyOnce()),
                    new Contender("exactly once, Flink SQL", input -> insertBySql(input, database)),
                    Contender.of("JdbcSink, 100,000 rows a batch", Throughput.bare(url, server, 100_000)));
            compareThroughput(contenders, database, rounds, rows);
            if (List.of(arguments).contains("delay")) {
                for (Contender contender : contenders) {
                    measureDelay(contender, database);
                }
            }
        } finally {
            FileUtils.deleteQuietly(checkpoints);
        }
    }

    private static GuardedSinkBuilder<Long> exactlyOnce(TestDatabase database) {
        return GuardedSink.<Long>builder()
                .setUrl(database.server().url())
                .setUsername(database.server().user())
                .setPassword(database.server().password())
                .setTable(database.name() + ".events")
                .setPipelineName("benchmark")
                .setEventTime(Throughput::millis)
                .setColumns("id", "settle_ms", "rev", "tenant_id", "user_id", "amount", "create_time")
                .setRowMapper(row -> new Object[] {
                    Long.toString(row),
                    Throughput.millis(row),
                    (byte) 1,
                    row % 50,
                    row % 100_000,
                    BigDecimal.valueOf(row % 1000, 2),
                    Instant.ofEpochSecond(Throughput.millis(row) / 1000)
                });
    }

    /** The query computes the values that the row mapper does. */
    private static void insertBySql(DataStream<Long> rows, TestDatabase database) {
        TestServer server = database.server();
        StreamTableEnvironment sql = StreamTableEnvironment.create(rows.getExecutionEnvironment());
        sql.createTemporaryView("numbers", sql.fromDataStream(rows).as("n"));
        sql.executeSql("""
                CREATE TABLE events (id STRING, settle_ms BIGINT, rev TINYINT, tenant_id BIGINT, user_id BIGINT,
                    amount DECIMAL(12, 2), create_time TIMESTAMP_LTZ(3))
                WITH ('connector' = 'dayclose', 'url' = '%s', 'username' = '%s', 'password' = '%s',
                    'table-name' = '%s.events', 'pipeline-name' = 'benchmark', 'event-time-column' = 'settle_ms')""".formatted(server.url(), server.user(), server.password(), database.name()));
        sql.createStatementSet()
                .addInsertSql("""
                        INSERT INTO events
                        SELECT CAST(n AS STRING), ms, CAST(1 AS TINYINT), MOD(n, 50), MOD(n, 100000),
                               CAST(MOD(n, 1000) AS DECIMAL(9, 0)) * 0.01, TO_TIMESTAMP_LTZ(ms / 1000 * 1000, 3)
                        FROM (SELECT n, %d + n * 10 AS ms FROM numbers)""".formatted(Throughput.millis(0)))
                .attachAsDataStream();
    }

    private static void compareThroughput(List<Contender> contenders, TestDatabase database, int rounds, long rows)
            throws Exception {
        Reading[][] costs = new Reading[contenders.size()][rounds];
        long largest = 0;
        for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
            for (int turn = 0; turn < contenders.size(); turn++) {
                int side = Math.floorMod(round + turn, contenders.size());
                start(contenders.get(side), database, rows, Probe.Pace.FLAT_OUT)
                        .getJobExecutionResult()
                        .get();
                assertThat(database.query("SELECT sum(rows) FROM {db}.rpt")).isEqualTo(Long.toString(rows));
                if (round >= 0) {
                    costs[side][round] = last.since(first);
                }
                largest = Math.max(largest, largestCheckpoint());
            }
        }
        for (int side = 0; side < contenders.size(); side++) {
            List<Reading> own = List.of(costs[side]);
            double millions = rounds * rows / 1e6;
            System.out.printf(
                    Locale.ROOT,
                    "%s: %.0f rows a second; CPU seconds for a million rows: Flink %.2f, server %.2f%n",
                    contenders.get(side).name(),
                    rounds * rows / own.stream().mapToDouble(Reading::wall).sum(),
                    own.stream().mapToDouble(Reading::flinkCpu).sum() / millions,
                    own.stream().mapToDouble(Reading::serverCpu).sum() / millions);
            if (side > 0) {
                double[] logRatios = new double[rounds];
                Arrays.setAll(logRatios, round -> Math.log(own.get(round).wall() / costs[0][round].wall()));
                Throughput.printRatio("  throughput, exactly once / this", logRatios);
                Arrays.setAll(
                        logRatios,
                        round -> Math.log(
                                costs[0][round].flinkCpu() / own.get(round).flinkCpu()));
                Throughput.printRatio("  Flink's CPU, exactly once / this", logRatios);
            }
        }
        System.out.println("largest checkpoint at full speed: " + largest + " bytes");
    }

    /** Rows become visible in order, so a count tells which of them are. */
    private static void measureDelay(Contender contender, TestDatabase database) throws Exception {
        var result = start(contender, database, PACED_ROWS, Probe.Pace.STEADY).getJobExecutionResult();
        List<Long> delays = new ArrayList<>();
        while (delays.size() < PACED_ROWS && !result.isCompletedExceptionally()) {
            int visible = Integer.parseInt(database.query("SELECT count() FROM {db}.events"));
            long now = System.nanoTime();
            while (delays.size() < visible) {
                delays.add((now - EMITTED[delays.size()]) / 1_000_000);
            }
            Pause.sleep(Duration.ofMillis(20));
        }
        result.get();
        delays.sort(null);
        System.out.printf(
                "%s, at %d rows a second: visible after %d ms (median), %d ms (99th percentile); median checkpoint %d bytes%n",
                contender.name(),
                PACED_ROWS_A_SECOND,
                delays.get(PACED_ROWS / 2),
                delays.get(PACED_ROWS * 99 / 100),
                CHECKPOINT_BYTES.stream().sorted().toList().get(CHECKPOINT_BYTES.size() / 2));
    }

    private static long largestCheckpoint() {
        return CHECKPOINT_BYTES.stream().mapToLong(Long::longValue).max().orElse(0);
    }

    private static JobClient start(Contender contender, TestDatabase database, long rows, Probe.Pace pace)
            throws Exception {
        database.execute("TRUNCATE TABLE {db}.events;\nTRUNCATE TABLE {db}.rpt;");
        CHECKPOINT_BYTES.clear();
        StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(
                1,
                Configuration.fromMap(Map.of(
                        "execution.checkpointing.interval", "1 s",
                        "execution.checkpointing.dir", checkpoints.toURI().toString(),
                        "restart-strategy.type", "none",
                        "rest.bind-address", "127.0.0.1",
                        "jobmanager.bind-host", "127.0.0.1",
                        "taskmanager.bind-host", "127.0.0.1")));
        contender.writer().accept(flink.fromSequence(0, rows - 1).map(new Probe(pace)));
        return flink.executeAsync();
    }

    /** It shares the sink's task, so it opens after the sink has started and closes after the last commit. */
    private static final class Probe extends RichMapFunction<Long, Long> implements CheckpointListener {
        private static final long serialVersionUID = 1;

        enum Pace {
            FLAT_OUT,
            STEADY
        }

        private final Pace pace;
        private long started;

        Probe(Pace pace) {
            this.pace = pace;
        }

        @Override
        public void open(OpenContext context) {
            first = Reading.now();
            started = System.nanoTime();
        }

        /** A paced row's delay counts from when it was due, so time for which the sink blocks the task is included. */
        @Override
        public Long map(Long row) throws InterruptedException {
            if (pace == Pace.STEADY) {
                long due = started + row * 1_000_000_000 / PACED_ROWS_A_SECOND;
                EMITTED[row.intValue()] = due;
                Thread.sleep(Math.max(0, (due - System.nanoTime()) / 1_000_000));
            }
            return row;
        }

        @Override
        public void notifyCheckpointComplete(long id) {
            File checkpoint =
                    new File(checkpoints, getRuntimeContext().getJobInfo().getJobId() + "/chk-" + id);
            File[] files = checkpoint.listFiles();
            if (files != null) {
                CHECKPOINT_BYTES.add(Stream.of(files).mapToLong(File::length).sum());
            }
        }

        @Override
        public void close() {
            last = Reading.now();
        }
    }
}
