package dev.dayclose.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Main;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsTest {
    @TempDir
    Path directory;

    @Test
    void trustsAServerOnlyThroughItsAuthorityAndUnderItsName() throws Exception {
        TestServer server = TestServer.single();
        LocalDate day = LocalDate.now(ZoneOffset.UTC).minusDays(2);
        try (TestDatabase db = server.createDatabase();
                TlsFront front = new TlsFront(URI.create(server.url()), directory)) {
            Workload.create(db);
            Workload.insert(db, day, 0, 10_000);
            Workload.insert(db, day, 0, 700);
            String url = "--url=https://127.0.0.1:" + front.port();
            String authority = "--ca-file=" + directory.resolve("ca.pem");

            assertThat(dayclose(db, 2, "status", url)).hasLineCount(1).contains("is not trusted", "--ca-file");
            assertThat(dayclose(db, 2, "status", url, "--ca-file=" + directory.resolve("other.pem")))
                    .hasLineCount(1)
                    .contains("is not trusted", "--ca-file");
            assertThat(dayclose(db, 2, "status", url.replace("127.0.0.1", "localhost"), authority))
                    .hasLineCount(1)
                    .contains("is not trusted", "--ca-file");

            dayclose(db, 0, "close", url, authority, "--pipeline=manual", "--through=" + day);
            dayclose(db, 0, "run", url, authority, "--settle=0s");
            assertThat(db.query("SELECT sum(rows) FROM {db}.rpt")).isEqualTo("10000");
        }
    }

    @Test
    void reachesEveryReplicaThroughOneNameWithSeveralAddresses() throws Exception {
        TestServer replicas = TestServer.replicas();
        replicas.assumeUser("dayclose_job_local");
        LocalDate day = LocalDate.now(ZoneOffset.UTC).minusDays(2);
        try (TestDatabase db = replicas.createDatabase("least_job");
                TlsFront front = new TlsFront(URI.create(replicas.url()), directory)) {
            front.add("127.0.0.11", URI.create(replicas.urls().get(1)));
            front.add("127.0.0.12", URI.create(replicas.urls().get(2)));
            Workload.create(db);
            Workload.insert(db, day, 0, 1000);
            Workload.insert(db, day, 0, 70);
            dayclose(db, 0, "close", "--url=" + replicas.url(), "--pipeline=manual", "--through=" + day);
            // Nothing listens on the first address. The JVM also looks up its own machine.
            Path hosts = Files.writeString(directory.resolve("hosts"), """
                    127.0.0.10 %1$s
                    127.0.0.1 %1$s localhost %2$s
                    127.0.0.11 %1$s
                    127.0.0.12 %1$s
                    """.formatted(
                            TlsFront.NAME, InetAddress.getLocalHost().getHostName()));

            // This user may not ask other replicas through the cluster.
            Launched.start(
                            directory,
                            Map.of("CLICKHOUSE_USER", "dayclose_job_local", "CLICKHOUSE_PASSWORD", TestServer.PASSWORD),
                            List.of(
                                    Launched.JAVA.toString(),
                                    "-Djdk.net.hosts.file=" + hosts,
                                    "-XX:TieredStopAtLevel=1",
                                    "--add-opens=java.base/java.util=ALL-UNNAMED",
                                    "-cp",
                                    System.getProperty("java.class.path"),
                                    Main.class.getName(),
                                    "run",
                                    "--url=https://" + TlsFront.NAME + ":" + front.port(),
                                    "--ca-file=ca.pem",
                                    "--table=least_job.events",
                                    "--settle=0s"))
                    .exitsWith(0);

            assertThat(replicas.liveNodes())
                    .extracting(node -> db.query(node, "SELECT sum(rows) FROM {db}.rpt"))
                    .containsExactly("1000", "1000", "1000");
        }
    }

    /** Returns what went to standard error. */
    private static String dayclose(TestDatabase db, int exitCode, String... arguments) {
        StringWriter err = new StringWriter();
        int actual = Main.execute(
                Stream.concat(Stream.of(arguments), Stream.of("--table=" + db.name() + ".events"))
                        .toArray(String[]::new),
                Map.of(
                        "CLICKHOUSE_USER",
                        db.server().user(),
                        "CLICKHOUSE_PASSWORD",
                        db.server().password()),
                new PrintWriter(new StringWriter()),
                new PrintWriter(err, true));
        assertThat(actual).as(err.toString()).isEqualTo(exitCode);
        return err.toString();
    }
}
