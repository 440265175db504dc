package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.recon.cli.Main;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** In a JVM of its own, since the log goes to the process's standard error. */
class ProgressTest extends OnOneNode {

    @Test
    void aLongScanShowsProgressOnStandardErrorAlone(@TempDir Path directory) throws IOException, InterruptedException {
        TestServer.assumeNoFront("query ids");
        Events.create(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, 0, 120);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_1);
        db.query("""
                ALTER TABLE {db}.mv MODIFY QUERY SELECT toDate(ts) AS day, tenant, count() AS n, sum(amount) AS amount
                FROM {db}.events WHERE sleepEachRow(0.024) + sleepEachRow(0.0241) + sleepEachRow(0.0242) + sleepEachRow(0.0243) = 0 GROUP BY day, tenant""");
        Path out = directory.resolve("out");
        Path err = directory.resolve("err");
        ProcessBuilder run = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "--add-opens=java.base/java.util=ALL-UNNAMED",
                        "-Dorg.slf4j.simpleLogger.log.dev.dayclose=info",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Main.class.getName(),
                        "run",
                        "--settle",
                        "0s",
                        "--format",
                        "json",
                        "--table",
                        dayclose.table(),
                        "--url",
                        dayclose.url(),
                        "--user",
                        dayclose.user())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        run.environment().put("CLICKHOUSE_PASSWORD", dayclose.password());

        int exitCode = run.start().waitFor();

        assertThat(Files.readString(err))
                .containsPattern("Still comparing \\S+ for 2026-03-07: \\d+ of about \\d+ rows after \\d+ s");
        assertThat(new ObjectMapper().readTree(out.toFile()).findValuesAsText("outcome"))
                .containsExactly("clean");
        assertThat(exitCode).isZero();
    }
}
