package dev.dayclose.demo.bench;

import dev.dayclose.recon.cli.Main;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One database with the reference schema, and the two ways to reconcile it. */
final class Bench implements AutoCloseable {
    static final LocalDate LAST_DAY = LocalDate.of(2026, 3, 14);
    static final int WORKLOAD_USERS = 100_000;

    static final int REPLAYED = 700;

    /** The reference schema up to its report. */
    static final String DETAIL_DDL = Workload.schema().split("CREATE TABLE \\{db}.rpt", 2)[0];

    final TestDatabase db;
    final Runbook runbook;
    private long replayedUpTo = 1000;

    Bench(TestServer server) {
        this(server, Workload.schema());
    }

    Bench(TestServer server, String schema) {
        this(created(server.createDatabase(), schema));
    }

    /** The database has its tables already. */
    Bench(TestDatabase db) {
        this.db = db;
        runbook = new Runbook(db);
        dayclose("close", "--pipeline", "bench", "--through", LAST_DAY.toString());
    }

    private static TestDatabase created(TestDatabase db, String schema) {
        db.execute(schema);
        db.query("SYSTEM STOP MERGES {db}.events");
        return db;
    }

    /** The day in inserts that each span all of it. With one, no parts overlap; with more, FINAL has to merge them. */
    void load(LocalDate day, long rows, int inserts, long users) {
        for (int first = 0; first < inserts; first++) {
            insert(day, rows, "number * " + inserts + " + " + first, rows / inserts, users);
        }
    }

    /** Row n of the day's rows is always the same. They come in the order of time, which spares the server a sort. */
    private void insert(LocalDate day, long dayRows, String n, long count, long users) {
        db.query("""
                INSERT INTO {db}.events (id, settle_ms, rev, tenant_id, user_id, amount, create_time)
                WITH %s AS n, toUInt64(%s) * 86400000 + intDiv(n * 86400000, %s) AS millis
                SELECT toString(n), millis, 1, intHash32(n) %% 50, intHash64(n) %% %s, toDecimal64(1 + n %% 99991, 2) / 100, intDiv(millis, 1000)
                FROM numbers(%s)""".formatted(n, day.toEpochDay(), dayRows, users, count));
    }

    /** Writes some rows of the last day again. Each call takes other rows, so that the server drops none as a retry. */
    void replay(long dayRows, long users, long count) {
        insert(LAST_DAY, dayRows, "(number + " + replayedUpTo + ") % " + dayRows, count, users);
        replayedUpTo += count;
    }

    /** A replay that the report has merged into the rows that it had. */
    void drift(long dayRows, long users) {
        replay(dayRows, users, REPLAYED);
        db.query("OPTIMIZE TABLE {db}.rpt FINAL SETTINGS optimize_skip_merged_partitions = 1");
    }

    /** Measures a run that must repair the last day, and checks that it ends right. */
    Cost repair() {
        Cost cost = measure(() -> run("rebuilt"));
        runbook.requireRight("rpt", LAST_DAY);
        return cost;
    }

    /** Measures the runbook on a copy of the report as it is now, and checks that the copy ends right. */
    Cost repairByHand(List<LocalDate> days) {
        runbook.copyReport(days);
        Cost cost = measure(() -> runbook.night(days));
        runbook.requireRight(Runbook.OWN_REPORT, LAST_DAY);
        return cost;
    }

    /** For the reports that are too large for the runbook, or of another shape. */
    void requireEqualSums() {
        if (!db.query("SELECT sum(rows), sum(amount) FROM {db}.rpt")
                .equals(db.query("SELECT count(), sum(amount) FROM {db}.events FINAL"))) {
            throw new IllegalStateException("The report's sums differ from the detail's after the run.");
        }
    }

    Cost measure(Runnable work) {
        return Cost.of(db.server(), work);
    }

    /** A run that must end with this outcome for the last day. */
    void run(String outcome, String... options) {
        String out = dayclose(Stream.concat(Stream.of("run", "--settle", "0s", "--format", "json"), Stream.of(options))
                .toArray(String[]::new));
        if (!Pattern.compile(LAST_DAY + "\",\\s*\"outcome\"\\s*:\\s*\"" + outcome)
                .matcher(out)
                .find()) {
            throw new IllegalStateException("The last day is not " + outcome + ": " + out);
        }
    }

    /** In a JVM of its own with the launcher's options, since its start counts. */
    private ProcessBuilder process(String logLevel, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--add-opens=java.base/java.util=ALL-UNNAMED",
                "-Dorg.slf4j.simpleLogger.log.dev.dayclose=" + logLevel,
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        command.addAll(List.of(arguments));
        command.addAll(
                List.of("--url", db.server().url(), "--user", db.server().user(), "--table", db.name() + ".events"));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("CLICKHOUSE_PASSWORD", db.server().password());
        return builder;
    }

    /** Starts a run, and ends it when it logs this text. */
    void runUntil(String logged) {
        try {
            Process process = process("info", "run", "--settle", "0s")
                    .redirectErrorStream(true)
                    .start();
            try (BufferedReader log = process.inputReader(StandardCharsets.UTF_8)) {
                if (log.lines().noneMatch(line -> line.contains(logged))) {
                    throw new IllegalStateException("The run ended without logging: " + logged);
                }
            } finally {
                process.destroyForcibly();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String dayclose(String... arguments) {
        try {
            Process process = process("warn", arguments)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            String out = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(
                        "dayclose " + arguments[0] + " exited with " + process.exitValue() + ": " + out);
            }
            return out;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        db.close();
    }
}
