package dev.dayclose.recon;

import static dev.dayclose.recon.cli.Dayclose.DAY_2;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class CommandLineTest extends OnOneNode {

    private static void assertOneLine(Dayclose.Output output, int exitCode, String text) {
        assertThat(output.err().strip()).contains(text).doesNotContain("\n", "s3cret");
        assertThat(output.out()).isEmpty();
        assertThat(output.exitCode()).isEqualTo(exitCode);
    }

    @TestFactory
    Stream<DynamicTest> refusesBadInputInOneLineAndChangesNothing() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        String state =
                "SELECT (SELECT arraySort(groupArray(name)) FROM system.tables WHERE database = '{db}'), sum(n) FROM {db}.rpt";
        String before = db.query(state);
        return """
            run --day 2026-02-30 | is not a day
            run --day 08.03.2026 | Write 2026-03-08
            run --from 20260309 --to 20260308 | is after --to
            run --day yesterday --to today | cannot be combined
            run --force | Add --day or --from
            run --settle 10 | is not a duration
            run --max-change 0.1 | with the sign
            run --max-memory 4 | is not a size
            run --parallelism 0 | must be 1 or more
            run --table events | DATABASE.TABLE
            run --table no.such | does not exist
            run --table {db}.rpt | No materialized view reads
            run --state-database nowhere | state database nowhere
            run --skip-report a.b | but the reports are
            run --view-sql a.b=/no/file | cannot be read
            run --html /no/folder/page.html | /no/folder
            run --password s3cret | CLICKHOUSE_PASSWORD
            run --pasword=s3cret | no option --pasword
            run --url http://u:s3cret@127.0.0.1:1 | holds credentials
            run --url http://127.0.0.1:1?password=s3cret | CLICKHOUSE_PASSWORD
            run --url tcp://127.0.0.1:9000 | HTTP interface
            retire --pipeline nobody | test
            freeze --from 20260301 --to 20260302 --reason= | --reason is empty
            run --allow-gap | Remove it
            run --method correction-rows | replace-partition
            """.lines().map(line -> line.split(" \\| ", 2)).map(cells -> dynamicTest(cells[0], () -> {
            assertOneLine(dayclose.command(cells[0].replace("{db}", db.name()).split(" ")), 2, cells[1]);
            assertThat(db.query(state)).isEqualTo(before);
        }));
    }

    @Test
    void tellsAWrongPasswordFromAServerThatIsDown() throws IOException {
        Dayclose dayclose = Dayclose.on(db);
        assertOneLine(
                new Dayclose(db, dayclose.url(), dayclose.user(), "s3cret", dayclose.table()).command("run"),
                2,
                "password is wrong");
        int closed;
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            closed = socket.getLocalPort();
        }
        assertOneLine(dayclose.via("http://127.0.0.1:" + closed).command("status"), 3, "No answer from ClickHouse");
    }

    @Test
    void readsAPasswordFileAsEditorsSaveIt(@TempDir Path folder) throws IOException {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        Path file = Files.writeString(folder.resolve("password"), "\uFEFFpw\r\n");
        db.server().assumeUser("reader");
        Dayclose dayclose = new Dayclose(
                db,
                db.server().url().replace("http:", "jdbc:ch:") + "/" + db.name(),
                "reader",
                "wrong",
                db.name() + ".events");
        assertThat(dayclose.succeed("status", "--password-file", file.toString()))
                .contains("No write watermark");
    }

    @Test
    void rebuildsNothingWithoutAWatermarkAndSaysWhy() {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, 0, 3 * Events.PER_DAY);
        Events.driftSecondDay(db);

        Dayclose.Output output = Dayclose.on(db).command("run", "--max-open", "9999d");

        assertThat(output.exitCode()).isEqualTo(1);
        assertThat(output.out()).contains("No write watermark was ever published");
        assertThat(db.query("SHOW TABLES FROM {db}")).doesNotContain("dayclose");
    }

    @Test
    void aRestartReopensADayFromNowAndNotFromAnOldLateWrite() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        dayclose.expect("clean", "--day", "20260308");
        String published =
                "INSERT INTO {db}.dayclose_watermarks (detail, pipeline, kind, item, version, seen, parallelism, phase) ";
        db.query(
                "ALTER TABLE {db}.dayclose_days UPDATE at = now() - INTERVAL 20 DAY WHERE 1 SETTINGS mutations_sync = 1");
        db.query(published + "SELECT '{db}.events', 'live', 'day', " + DAY_2.toEpochDay()
                + ", 1, now() - INTERVAL 10 DAY, 1, 'running'");
        dayclose.expect("unchanged", "--day", "20260308");

        db.query(published + "SELECT '{db}.events', 'live', 'subtask', 0, 2, now(), 1, 'running'");

        assertThat(dayclose.expect("open", "--day", "20260308").exitCode()).isZero();
    }

    @Test
    void aLateWriteReopensADayWhichIsOverdueOnlyFromThen() {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, 0, 3 * Events.PER_DAY);
        Dayclose dayclose = Dayclose.on(db).closeThrough(DAY_2);
        assertThat(dayclose.expect("clean clean open").results())
                .extracting(DayResult::exitCode)
                .containsExactly(0, 0, 1);

        Events.driftSecondDay(db);
        TableResult reopened = dayclose.expect("open", "--day", "20260308", "--settle", "10m");

        assertThat(reason(reopened, 0)).contains("Rows arrived at");
        assertThat(reopened.exitCode()).isZero();
        assertThat(Truth.wrongReports(db)).containsExactly("rpt");
    }

    @Test
    void waitsForYesterdayToClose() {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        LocalDate yesterday = LocalDate.parse(db.query("SELECT toDate(now(), 'UTC') - 1"));
        Events.insert(db, yesterday, 0, 10, 1, 0);
        Dayclose.on(db).closeThrough(yesterday).expect("clean", "--settle", "2s", "--wait", "1m", "--day", "yesterday");
    }

    @Test
    void runsSeveralTablesAndWritesTheFiles(@TempDir Path folder) throws IOException {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        try (TestDatabase other = TestServer.single().createDatabase()) {
            Dayclose second = Events.load(other, Events.DAILY, Events.BY_DAY);
            String out = dayclose.succeed(
                    "run",
                    "--table",
                    dayclose.table(),
                    "--table",
                    second.table(),
                    "--metrics-file",
                    folder.resolve("m.prom").toString(),
                    "--html",
                    folder.resolve("p.html").toString());
            assertThat(out)
                    .contains(db.name() + ".rpt", other.name() + ".rpt", "rebuilt")
                    .doesNotContain("\u001b");
            assertThat(folder.resolve("m.prom")).content().contains(dayclose.table(), second.table());
            assertThat(folder.resolve("p.html")).content().contains("2026-03-08");
        }
    }

    @Test
    void keepsStateInAnotherDatabase() {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, 0, 3 * Events.PER_DAY);
        Events.driftSecondDay(db);
        try (TestDatabase state = TestServer.single().createDatabase()) {
            Dayclose.on(db)
                    .succeed("close", "--pipeline", "p", "--through", "yesterday", "--state-database", state.name());
            Dayclose.on(db).expect("clean rebuilt clean", "--state-database", state.name());
            assertThat(db.query("SHOW TABLES FROM {db}")).doesNotContain("dayclose");
        }
    }

    @Test
    void checkFailsOnAViolationAndPassesOnceItIsFixed() {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        Dayclose.Output failing = Dayclose.on(db).command("check");
        assertThat(failing.exitCode()).isEqualTo(1);
        assertThat(failing.out()).contains("non_replicated_deduplication_window");

        List.of("events", "rpt")
                .forEach(table -> db.query(
                        "ALTER TABLE {db}." + table + " MODIFY SETTING non_replicated_deduplication_window = 1000"));
        assertThat(Dayclose.on(db).succeed("check")).contains("passes");
        assertThat(Dayclose.on(db).succeed("check", "--rehearse")).contains("rebuilt, verified and undone");
    }

    @Test
    void forceRebuildsANamedDayThatComparesEqual() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
        CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY day
        AS SELECT toDate(ts) AS day, countState() AS n, anyLastSimpleState(region) AS last FROM {db}.events GROUP BY day;""");
        db.query("ALTER TABLE {db}.mv UPDATE last = 'stale' WHERE 1 SETTINGS mutations_sync = 1");
        dayclose.expect("clean clean clean");

        dayclose.expect("rebuilt", "--force", "--day", "2026-03-08");

        assertThat(db.query("SELECT DISTINCT day FROM {db}.mv WHERE last = 'stale' ORDER BY day"))
                .isEqualTo("2026-03-07\n2026-03-09");
        dayclose.expect("unchanged unchanged unchanged");
    }
}
