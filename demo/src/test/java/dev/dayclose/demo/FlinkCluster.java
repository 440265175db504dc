package dev.dayclose.demo;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dayclose.testkit.Scratch;
import dev.dayclose.testkit.TestServer;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;

/** A standalone Flink cluster of separate processes on loopback, set up by a directory of flink-conf/. */
final class FlinkCluster implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(3);

    private static final HttpClient HTTP =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    private final Path home;
    private final Path directory;
    private final Configuration configuration;
    private final int restPort = Scratch.freePort();
    private final int metricsPort = Scratch.freePort();
    private final List<Launched> processes = new ArrayList<>();

    FlinkCluster(String settings, Path directory) throws IOException {
        this.home = Optional.ofNullable(System.getenv("DAYCLOSE_TEST_FLINK_HOME"))
                .map(Path::of)
                .orElseThrow(() -> TestServer.unavailable(
                        "this test needs a Flink 2.2 distribution in DAYCLOSE_TEST_FLINK_HOME."));
        this.directory = directory;
        configuration = GlobalConfiguration.loadConfiguration(
                Launched.ROOT.resolve("flink-conf").resolve(settings).toString());
        Stream.of(
                        "jobmanager.rpc.address",
                        "jobmanager.bind-host",
                        "taskmanager.host",
                        "taskmanager.bind-host",
                        "rest.address",
                        "rest.bind-address")
                .forEach(key -> configuration.setString(key, "127.0.0.1"));
        Map.of(
                        "rest.port",
                        restPort,
                        "jobmanager.rpc.port",
                        Scratch.freePort(),
                        "io.tmp.dirs",
                        directory,
                        "web.tmpdir",
                        directory,
                        "heartbeat.interval",
                        "1s",
                        "execution.checkpointing.dir",
                        directory.resolve("checkpoints").toUri(),
                        "execution.shutdown-on-application-finish",
                        false,
                        "metrics.reporter.prometheus.port",
                        metricsPort)
                .forEach((key, value) -> configuration.setString(key, value.toString()));
        Files.write(
                directory.resolve("config.yaml"), ConfigurationUtils.convertConfigToWritableLines(configuration, true));
        Files.writeString(directory.resolve("log4j2.properties"), """
                rootLogger.level = INFO
                rootLogger.appenderRef.console.ref = console
                appender.console.name = console
                appender.console.type = Console
                appender.console.target = SYSTEM_ERR
                """);
    }

    void startSession() throws IOException {
        java(
                "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint",
                Map.of(),
                List.of("--configDir", directory.toString()));
    }

    /** Application mode, in which the JobManager runs the jar's main method. */
    void startApplication(Path jar, String mainClass, Map<String, String> variables, String... arguments)
            throws IOException {
        Files.copy(jar, Files.createDirectory(directory.resolve("usrlib")).resolve("job.jar"));
        List<String> all = new ArrayList<>(List.of("--configDir", directory.toString(), "--job-classname", mainClass));
        all.addAll(List.of(arguments));
        java("org.apache.flink.container.entrypoint.StandaloneApplicationClusterEntryPoint", variables, all);
    }

    /** Only TaskManagers get the plugins, so that the one port for metrics is theirs. */
    Launched startTaskManager() throws IOException {
        List<String> arguments = new ArrayList<>(List.of("--configDir", directory.toString()));
        String memory = TaskExecutorProcessUtils.generateDynamicConfigsStr(
                TaskExecutorProcessUtils.processSpecFromConfig(configuration));
        arguments.addAll(List.of(memory.split(" ")));
        return java(
                "org.apache.flink.runtime.taskexecutor.TaskManagerRunner",
                Map.of("FLINK_PLUGINS_DIR", home.resolve("plugins").toString()),
                arguments);
    }

    /** What {@code flink run} does. */
    Launched run(Map<String, String> variables, String... arguments) throws IOException {
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> rest("/overview").has("jobs-running"));
        return java(
                "org.apache.flink.client.cli.CliFrontend",
                variables,
                Stream.concat(Stream.of("run"), Stream.of(arguments)).toList());
    }

    /** Waits until this many jobs have ended, and returns the last one's entry in the web UI. */
    JsonNode awaitJob(int number) {
        Callable<List<JsonNode>> ended = () -> rest("/jobs/overview")
                .get("jobs")
                .valueStream()
                .filter(job -> job.get("state").asText().matches("FINISHED|FAILED|CANCELED"))
                .sorted(Comparator.comparingLong(job -> job.get("start-time").asLong()))
                .toList();
        return await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(ended, jobs -> jobs.size() >= number)
                .get(number - 1);
    }

    /** Everything that the web UI shows of a job and its cluster, with the logs of every process. */
    String everythingShown(JsonNode job) throws IOException, InterruptedException {
        String path = "/jobs/" + job.get("jid").asText();
        StringBuilder shown = new StringBuilder();
        for (String page : List.of(
                path,
                path + "/config",
                path + "/plan",
                path + "/exceptions",
                path + "/accumulators",
                path + "/jobmanager/config",
                "/jobmanager/config",
                "/jobmanager/environment")) {
            shown.append(get(restPort, page)).append('\n');
        }
        for (Launched process : processes) {
            shown.append(process.all());
        }
        return shown.toString();
    }

    JsonNode rest(String path) throws IOException, InterruptedException {
        return new ObjectMapper().readTree(get(restPort, path));
    }

    String metrics() throws IOException, InterruptedException {
        return get(metricsPort, "/metrics");
    }

    private static String get(int port, String path) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(PATIENCE)
                .build();
        return HTTP.send(request, HttpResponse.BodyHandlers.ofString()).body();
    }

    private Launched java(String mainClass, Map<String, String> variables, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(Launched.JAVA.toString(), "-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        command.addAll(List.of(configuration.get(CoreOptions.FLINK_JVM_OPTIONS).split(" ")));
        command.addAll(List.of(
                "-Djava.io.tmpdir=" + directory,
                "-Dlog4j.configurationFile=" + directory.resolve("log4j2.properties"),
                "-cp",
                home.resolve("lib") + File.separator + "*",
                mainClass));
        command.addAll(arguments);
        Map<String, String> all = new HashMap<>(variables);
        all.put("FLINK_CONF_DIR", directory.toString());
        Launched launched = Launched.start(directory, all, command);
        processes.add(launched);
        return launched;
    }

    @Override
    public void close() {
        processes.forEach(Launched::close);
    }
}
