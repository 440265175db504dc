package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The users here have the grants of deploy/sql/job-grants.sql and nothing more. */
@ResourceLock("replicas")
class PrivilegesTest {
    private TestDatabase db;
    private Dayclose admin;

    @BeforeEach
    void loadDays() {
        TestServer.replicas().assumeUser("dayclose_job");
        db = TestServer.replicas().createDatabase("least_job");
        Workload.create(db);
        Workload.insert(db, Dayclose.DAY_2, 0, 1000);
        Workload.insert(db, Dayclose.DAY_2, 0, 10);
        admin = Dayclose.on(db);
        admin.as("dayclose_job").closeThrough(Dayclose.DAY_2);
    }

    @AfterEach
    void dropDatabase() {
        if (db != null) {
            db.close();
        }
    }

    @Test
    void theJobsGrantsSufficeForEveryCommand() {
        Dayclose job = admin.as("dayclose_job");
        job.expect("rebuilt", "--settle", "1s", "--wait", "2s");
        assertThat(Truth.driftedDays(db)).isEmpty();
        job.succeed("status");
        job.succeed("undo", "--day", "20260308");
        job.succeed("release", "--from", "20260308", "--to", "20260308");
        job.expect("rebuilt", DriftedDay.REPLACE);
        job.succeed("purge", "--from", "20260308", "--to", "20260308");
        job.succeed("retire", "--pipeline", "test");
        assertThat(job.succeed("check", "--rehearse")).contains("3 replica(s)");
        assertThat(job.scratch("rehearsal")).isEmpty();
    }

    @Test
    void withoutRemoteABalancedUrlIsEnoughAndOtherwiseTheGrantIsNamed() {
        Dayclose local = admin.as("dayclose_job_local");
        Dayclose.Output refusal = local.command("run");
        assertThat(refusal.exitCode()).isEqualTo(2);
        assertThat(refusal.err()).contains("GRANT REMOTE ON *.* TO dayclose_job_local");
        assertThat(db.query("SHOW TABLES FROM {db} LIKE 'dayclose%'")).isEqualTo("dayclose_watermarks");

        try (FaultProxy proxy = FaultProxy.start(db.server().urls()).routeByConnection(2)) {
            local.via(proxy.url()).expect("rebuilt");
        }
        assertThat(Truth.driftedDaysNow(db)).isEmpty();

        Workload.insert(db, Dayclose.DAY_2, 0, 10);
        local.via(String.join(",", db.server().urls())).expect("rebuilt");
        assertThat(Truth.driftedDaysNow(db)).isEmpty();

        Dayclose.Output freeze =
                local.command("freeze", "--from", "2026-03-08", "--to", "2026-03-08", "--reason", "audited");
        assertThat(freeze.exitCode()).isNotZero();
        assertThat(freeze.err()).contains("the freeze is not confirmed", "GRANT REMOTE");
    }

    @Test
    void aClusterWhoseLoginIsRefusedIsPassedOverAndNamedIfThereIsNoOtherWay() {
        String wrongLogin = "SELECT * FROM remote('127.0.0.1:" + db.query(1, "SELECT tcpPort()")
                + "', system.one, 'reader', 'wrong')";
        if (System.getenv("DAYCLOSE_TEST_REPLICAS") == null) {
            throw TestServer.unavailable("Containers do not share a loopback address.");
        }
        try (FaultProxy proxy = FaultProxy.start(db.server().urls()).pinTo(0)) {
            Dayclose job = admin.via(proxy.url());
            proxy.rewriteAll(sql -> sql.contains("clusterAllReplicas(") ? wrongLogin : sql);
            assertThat(job.command("run").err())
                    .contains("refused the login", "collection_name")
                    .doesNotContain("password is wrong", "GRANT REMOTE");
            db.query("SYSTEM FLUSH LOGS");
            assertThat(job.succeed("check")).contains("on 1 of 3 replicas", "refused the login");

            proxy.rewriteAll(sql -> sql.contains("clusterAllReplicas('least_job'") ? wrongLogin : sql);
            job.expect("rebuilt");
        }
    }

    @Test
    void aReaderCanLookButIsToldWhatARebuildNeeds() {
        try (FaultProxy proxy = FaultProxy.start(db.server().urls()).routeByConnection(2)) {
            Dayclose reader = admin.as("reader").via(proxy.url());
            reader.expect("drifted", "--dry-run");
            assertThat(reader.command("run").err())
                    .contains(
                            "nothing was changed",
                            "GRANT SELECT, INSERT, ALTER DELETE ON least_job.rpt TO reader;",
                            "GRANT ALTER UPDATE ON least_job.rpt TO reader;");
            assertThat(proxy.statements())
                    .noneMatch(statement -> statement.sql().matches("(?s)(INSERT|CREATE|ALTER|DROP|SYSTEM).*"));
        }
    }

    @Test
    void aHiddenViewIsHeldUntilItsSqlIsGiven(@TempDir Path folder) throws IOException {
        try (TestDatabase hidden = db.server().createDatabase()) {
            String create = db.query("SHOW CREATE {db}.rpt_mv FORMAT TSVRaw")
                    .replace("least_job.rpt_mv", hidden.name() + ".mv");
            db.query("DROP VIEW {db}.rpt_mv");
            db.query(create);
            Dayclose job = admin.as("dayclose_job");
            assertThat(job.expect("held").results().get(0).reason()).contains("hides the definition", "--view-sql");

            Path file = Files.writeString(
                    folder.resolve("view.sql"), "\uFEFF-- as deployed\r\n" + create.replace("\n", "\r\n") + ";\r\n");
            job.expect("rebuilt", "--view-sql", hidden.name() + ".mv=" + file);
            assertThat(Truth.driftedDays(db)).isEmpty();
            Files.writeString(file, "SELECT FROM WHERE (");
            assertThat(job.command("run", "--view-sql", hidden.name() + ".mv=" + file)
                            .err())
                    .contains("cannot be used", "Syntax error");
        }
    }
}
