package dev.dayclose.demo;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the build ships, tried outside the checkout. */
class PackagesIT {
    @TempDir
    Path directory;

    @Test
    void theGuardsJarHoldsOnlyTheGuard() throws IOException {
        assertThat(classesOf("sink-guard/target/sink-guard-" + Launched.VERSION + ".jar"))
                .contains("dev/dayclose/guard/GuardedSink.class")
                .allMatch(name -> name.matches("dev/dayclose/(guard|internal)/.*"))
                .noneMatch(name -> name.endsWith("Test.class"));
    }

    @Test
    void theJobsJarLeavesFlinkAndLoggingToTheCluster() throws IOException {
        assertThat(classesOf("recon-job/target/recon-job-" + Launched.VERSION + "-flink.jar"))
                .contains("dev/dayclose/recon/cli/Main.class", "com/clickhouse/jdbc/Driver.class")
                .noneMatch(name -> name.matches("(org/apache/flink|org/slf4j|com/sun/jna|dev/dayclose/testkit)/.*"));
    }

    @Test
    void theArchiveRebuildsADayThroughALinkFromADirectoryWithASpace() throws Exception {
        Path unpacked = Files.createDirectory(directory.resolve("my tools"));
        Path archive = Launched.ROOT.resolve("recon-job/target/dayclose-" + Launched.VERSION + ".tar.gz");
        Launched.start(directory, Map.of(), List.of("tar", "-xzf", archive.toString(), "-C", unpacked.toString()))
                .exitsWith(0);
        Path home = unpacked.resolve("dayclose-" + Launched.VERSION);
        String dayclose = Files.createSymbolicLink(directory.resolve("dayclose"), home.resolve("bin/dayclose"))
                .toString();
        TestServer server = TestServer.single();
        List<String> pushed = new CopyOnWriteArrayList<>();
        HttpServer gateway = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        gateway.createContext("/", exchange -> {
            pushed.add(new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8));
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        gateway.start();
        Map<String, String> variables = Map.of(
                "JAVA_HOME", System.getProperty("java.home"),
                "PATH", directory + ":" + System.getenv("PATH"),
                "PUSHGATEWAY_URL", "http://127.0.0.1:" + gateway.getAddress().getPort() + "/metrics/job/dayclose",
                "CLICKHOUSE_URL", server.url(),
                "CLICKHOUSE_USER", server.user(),
                "CLICKHOUSE_PASSWORD", server.password());

        try (TestDatabase db = server.createDatabase()) {
            LocalDate day = LocalDate.now(ZoneOffset.UTC).minusDays(2);
            Workload.create(db);
            Workload.insert(db, day, 0, 10_000);
            Workload.insert(db, day, 0, 700);
            String table = "--table=" + db.name() + ".events";

            assertThat(Launched.start(directory, variables, List.of(dayclose, "--version"))
                            .exitsWith(0)
                            .out())
                    .contains(Launched.VERSION);
            Launched.start(
                            directory,
                            variables,
                            List.of(dayclose, "close", table, "--pipeline=manual", "--through=" + day))
                    .exitsWith(0);

            String wrapper = home.resolve("deploy/run-and-push").toString();
            Launched.start(directory, variables, List.of("sh", wrapper, "run", table, "--settle=0s", "--dry-run"))
                    .exitsWith(1);
            assertThat(pushed).singleElement().asString().contains("outcome=\"drifted\",column=\"rows\"} 700\n");

            String json = Launched.start(
                            directory, variables, List.of(dayclose, "run", table, "--settle=0s", "--format=json"))
                    .exitsWith(0)
                    .out();
            assertThat(new ObjectMapper()
                            .readTree(json)
                            .at("/results/0/outcome")
                            .asText())
                    .isEqualTo("rebuilt");
            assertThat(db.query("SELECT sum(rows) FROM {db}.rpt")).isEqualTo("10000");
        } finally {
            gateway.stop(0);
        }
    }

    private static List<String> classesOf(String jar) throws IOException {
        try (ZipFile zip = new ZipFile(Launched.ROOT.resolve(jar).toFile())) {
            return zip.stream()
                    .map(ZipEntry::getName)
                    .filter(name -> name.endsWith(".class"))
                    .toList();
        }
    }
}
