package dev.dayclose.internal.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.BatchSender;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.batch.TestRows;
import dev.dayclose.internal.progress.WatermarkPolicy;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The packaged guard, in class loaders that hold other ClickHouse clients or none. */
class ClassPathIT {
    private static final String CONNECTORS_CLIENT = "client-v2-0.9.5-all.jar";

    /** The first jar goes in front of the class path. The second column says whether the usual driver follows. */
    @ParameterizedTest
    @CsvSource({
        CONNECTORS_CLIENT + ", true, NoSuch",
        "clickhouse-jdbc-0.8.6-all.jar, false, The job has clickhouse-jdbc 0.8.6",
        ", false, com.clickhouse.jdbc.Driver cannot be loaded",
        "clickhouse-jdbc-0.9.1-all.jar, false,"
    })
    void theGuardWorksBesideAnyClientAndRefusesADriverThatCannot(String first, boolean usualDriver, String refusal)
            throws Exception {
        List<URL> jars = new ArrayList<>();
        if (first != null) {
            jars.add(Path.of("target/other-clients", first).toRealPath().toUri().toURL());
        }
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (usualDriver
                    || !entry.replace('\\', '/').matches(".*/(com/clickhouse|com/google/guava|httpcomponents)/.*")) {
                jars.add(Path.of(entry).toUri().toURL());
            }
        }
        TestServer server = TestServer.single();
        ClassLoader before = Thread.currentThread().getContextClassLoader();
        try (TestDatabase database = server.createDatabase();
                URLClassLoader job =
                        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            database.execute("CREATE TABLE {db}.events (ts DateTime, ip IPv4) ENGINE = MergeTree ORDER BY ts {window}");
            Thread.currentThread().setContextClassLoader(job);

            Object findings = ((Callable<?>) job.loadClass(InJob.class.getName())
                            .getConstructor(String.class, String.class, String.class, String.class)
                            .newInstance(server.url(), server.user(), server.password(), database.name()))
                    .call();

            assertThat(database.query("SELECT ip FROM {db}.events")).isEqualTo("192.0.2.1");
            if (refusal == null) {
                assertThat(findings).hasToString("[]");
            } else {
                assertThat(findings.toString())
                        .startsWith("[[driver-version] violation")
                        .contains(refusal);
            }
        } finally {
            Thread.currentThread().setContextClassLoader(before);
        }
    }

    /** Checks and writes as the exactly-once sink does, and then returns what the checks find for a JdbcSink. */
    public record InJob(String url, String user, String password, String database) implements Callable<Object> {
        @Override
        public Object call() throws IOException {
            Duration minute = Duration.ofMinutes(1);
            Endpoint endpoint = new Endpoint(url, user, password, Map.of());
            Subject subject = new Subject(
                    endpoint, new TableName(database, "events"), TimeOptions.DERIVED, database, minute, Set.of());
            GuardOptions options = new GuardOptions(
                    subject, "live", false, "build", new WatermarkPolicy(null, null), minute, minute, minute);
            try (Session session = new Session(options, new SinkConnection(subject), SinkShape.OWN_INSERTS, "job", 0)) {
                session.requireChecksToPass();
                Statements server = session.server();
                TestRows rows = new TestRows(server, subject.table(), List.of("ts", "ip"));
                rows.add(new Object[] {Instant.EPOCH, "192.0.2.1"});
                Batch batch = rows.seal();
                try (BatchSender sender = BatchSender.open(server, endpoint, session.insertSettings())) {
                    sender.send(batch, ((Payload.InMemory) batch.payload()).bytes(), "token", Map.of());
                }
            }
            assertThat(DriverManager.drivers())
                    .noneMatch(driver -> driver.getClass().getName().startsWith("dev.dayclose"));
            SinkShape jdbc = new SinkShape("JdbcSink", SinkShape.Flush.AT_CHECKPOINT, false, List.of());
            try (Session session = new Session(options, new SinkConnection(subject), jdbc, "job", 0)) {
                return session.checkAtStart();
            }
        }
    }
}
