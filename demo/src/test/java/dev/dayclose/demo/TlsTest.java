package dev.dayclose.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Main;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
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
