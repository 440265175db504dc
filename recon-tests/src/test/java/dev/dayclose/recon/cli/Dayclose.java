package dev.dayclose.recon.cli;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.command.TableRun;
import dev.dayclose.recon.job.ReconJob;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine.ParseResult;

/** Dayclose as a test's user has it: pointed at one database's {@code events}, with no settling time. Every run gets the {@code runOptions}. */
public record Dayclose(
        TestDatabase db, String url, String user, String password, String table, List<String> runOptions) {
    public static final LocalDate DAY_1 = LocalDate.of(2026, 3, 7);
    public static final LocalDate DAY_2 = DAY_1.plusDays(1);
    public static final LocalDate DAY_3 = DAY_1.plusDays(2);

    static {
        SharedFlink.install();
    }

    public Dayclose(TestDatabase db, String url, String user, String password, String table) {
        this(db, url, user, password, table, List.of());
    }

    public record Output(int exitCode, String out, String err) {
        public JsonNode json() throws IOException {
            return new ObjectMapper().readTree(out);
        }
    }

    public static Dayclose on(TestDatabase db) {
        return new Dayclose(
                db, db.server().url(), db.server().user(), db.server().password(), db.name() + ".events");
    }

    /** The reference schema with three closed days. */
    public static Dayclose withWorkload(TestDatabase db, int rowsPerDay) {
        return withWorkload(db, Workload.schema(), rowsPerDay);
    }

    public static Dayclose withWorkload(TestDatabase db, String schema, int rowsPerDay) {
        db.execute(schema);
        List.of(DAY_1, DAY_2, DAY_3).forEach(day -> Workload.insert(db, day, 0, rowsPerDay));
        db.sync();
        return on(db).closeThrough(DAY_3);
    }

    public Dayclose via(String otherUrl) {
        return new Dayclose(db, otherUrl, user, password, table, runOptions);
    }

    public Dayclose as(String otherUser) {
        db.server().assumeUser(otherUser);
        return new Dayclose(db, url, otherUser, TestServer.PASSWORD, table, runOptions);
    }

    public Dayclose table(String name) {
        return new Dayclose(
                db, url, user, password, Sql.identifier(db.name()) + "." + Sql.identifier(name), runOptions);
    }

    /** Gives every run this {@code --day}, for a database that has other tests' days too. */
    public Dayclose onlyOn(LocalDate day) {
        return new Dayclose(db, url, user, password, table, List.of("--day", day.toString()));
    }

    public Dayclose closeThrough(LocalDate day) {
        succeed("close", "--pipeline", "test", "--through", day.toString());
        return this;
    }

    public String succeed(String... arguments) {
        Output output = command(arguments);
        assertThat(output.exitCode).as(output.out + output.err).isZero();
        return output.out;
    }

    /** Through the command line, and for {@code run} through Flink. */
    public Output command(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode =
                Main.execute(complete(List.of(arguments)), environment(), new PrintWriter(out), new PrintWriter(err));
        return new Output(exitCode, out.toString(), err.toString());
    }

    /** The same plan and Flink job as the command's, with the first table's results as objects instead of text. */
    public TableResult run(String... options) {
        ParseResult parsed = parseRun(options);
        return ReconJob.run(plan(parsed), parsed.matchedOptionValue("--parallelism", 1), unattended -> {})
                .orElseThrow()
                .get(0);
    }

    /** What a run would work on. */
    public Target target() {
        return plan(parseRun("--dry-run")).get(0).work().target();
    }

    private ParseResult parseRun(String... options) {
        return Main.parser(environment())
                .parseArgs(complete(
                        Stream.concat(Stream.of("run"), Stream.of(options)).toList()))
                .subcommand();
    }

    private static List<TableRun> plan(ParseResult run) {
        return ((RunCommand) run.commandSpec().userObject()).plan();
    }

    /** Each result's outcome, in order. */
    public String outcomes(String... options) {
        return outcomes(run(options));
    }

    public static String outcomes(TableResult result) {
        return result.results().stream().map(each -> each.outcome().label()).collect(joining(" "));
    }

    /** Asserts the outcomes, and shows the reasons if they differ. */
    public TableResult expect(String outcomes, String... options) {
        TableResult result = run(options);
        assertThat(outcomes(result))
                .as(
                        "%s",
                        result.results().stream()
                                .map(each -> each.day() + " " + each.reason())
                                .toList())
                .isEqualTo(outcomes);
        return result;
    }

    private String[] complete(List<String> arguments) {
        List<String> all = new ArrayList<>(arguments);
        if (Collections.disjoint(all, List.of("--table", "--database", "--config"))) {
            all.addAll(List.of("--table", table));
        }
        if (List.of("run", "status").contains(all.get(0)) && !all.contains("--settle")) {
            all.addAll(List.of("--settle", "0s"));
        }
        if (all.get(0).equals("run")) {
            all.addAll(runOptions);
        }
        return all.toArray(String[]::new);
    }

    private Map<String, String> environment() {
        return Map.of("CLICKHOUSE_URL", url, "CLICKHOUSE_USER", user, "CLICKHOUSE_PASSWORD", password);
    }

    /** The scratch tables of one kind on any node. */
    public Set<String> scratch(String kind) {
        return db.server().liveNodes().stream()
                .flatMap(node -> db.query(
                                node,
                                "SELECT name FROM system.tables WHERE database = '{db}' AND name LIKE 'dayclose_" + kind
                                        + "%'")
                        .lines())
                .collect(toSet());
    }
}
