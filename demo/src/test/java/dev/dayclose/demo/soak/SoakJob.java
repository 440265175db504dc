package dev.dayclose.demo.soak;

import dev.dayclose.demo.pipeline.KafkaPipeline;
import dev.dayclose.demo.pipeline.Settlement;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The Kafka example in a process of its own, which resumes from the newest checkpoint that a killed one left. */
final class SoakJob {
    /** While a file of this name exists, the next row fails its task and removes the file. */
    static final String FAIL_A_TASK = "fail-a-task";

    private SoakJob() {}

    static Process start(Path directory, Map<String, String> variables, int parallelism) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx512m",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "--add-opens=java.base/java.util=ALL-UNNAMED",
                        "-Djava.io.tmpdir=" + directory,
                        SoakJob.class.getName(),
                        Integer.toString(parallelism)))
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(new File("target/soak-job.log")));
        builder.environment().putAll(variables);
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        return builder.start();
    }

    public static void main(String[] arguments) throws Exception {
        ProcessHandle.current().parent().ifPresent(test -> {
            var unused = test.onExit().thenRun(() -> Runtime.getRuntime().halt(1));
        });
        Path checkpoints = Files.createDirectories(Path.of("checkpoints").toAbsolutePath());
        Configuration configuration = Configuration.fromMap(Map.of(
                "execution.checkpointing.interval", "300 ms",
                "execution.checkpointing.min-pause", "200 ms",
                "execution.checkpointing.dir", checkpoints.toUri().toString(),
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.attempts", "100000",
                "restart-strategy.fixed-delay.delay", "100 ms",
                "rest.bind-address", "127.0.0.1",
                "jobmanager.bind-host", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1"));
        try (Stream<Path> files = Files.walk(checkpoints)) {
            files.filter(file -> file.endsWith("_metadata"))
                    .map(Path::getParent)
                    .max(Comparator.comparingLong(checkpoint ->
                            Long.parseLong(checkpoint.getFileName().toString().replace("chk-", ""))))
                    .ifPresent(newest -> configuration.setString(
                            "execution.state-recovery.path", newest.toUri().toString()));
        }
        StreamExecutionEnvironment flink =
                StreamExecutionEnvironment.createLocalEnvironment(Integer.parseInt(arguments[0]), configuration);
        Map<String, String> variables = System.getenv();
        KafkaPipeline.lines(flink, variables.get("BROKERS"), Broker.TOPIC)
                .map(SoakJob::parseOrFail)
                .sinkTo(KafkaPipeline.sink(
                                variables.get("CLICKHOUSE_URL"),
                                variables.get("CLICKHOUSE_USER"),
                                variables.get("CLICKHOUSE_PASSWORD"),
                                variables.get("TABLE"))
                        .setProperty("socket_timeout", "2000")
                        .setBatchSize(MemorySize.parse("32 kb"))
                        .setMemoryLimit(MemorySize.parse("24 kb"))
                        .buildExactlyOnce())
                .uid("clickhouse");
        flink.execute("soak");
    }

    private static Settlement parseOrFail(String line) {
        if (new File(FAIL_A_TASK).delete()) {
            throw new IllegalStateException("The soak test fails this task.");
        }
        return Settlement.parse(line);
    }
}
