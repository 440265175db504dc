package dev.dayclose.recon.command;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.engine.options.CloseAfter;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.options.Selection;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Refusal;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.recon.adapter.Address;
import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.adapter.TableOptions;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.update.EditsTable;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Runs the whole protocol on scratch tables, to show that it works on this server as this user. */
public final class Rehearsal {
    private static final LocalDate DAY = LocalDate.of(2020, 1, 1);
    private static final int ROWS = 1000;
    private static final int REPLAYED = 50;

    private final Target real;
    private final JobClient session;
    private final Replicas replicas;
    private final StateStore store;
    private final TableName events;
    private final TableName report;
    private final TableName view;

    private Rehearsal(Target real, JobClient session) {
        this.real = real;
        this.session = session;
        this.replicas = new Replicas(session, real.topology());
        this.store = new StateStore(session, real.detail().name(), real.stateDatabase());
        this.events = new TableName(real.stateDatabase(), "dayclose_rehearsal_events");
        this.report = events.sibling("dayclose_rehearsal_report");
        this.view = events.sibling("dayclose_rehearsal_view");
    }

    /**
     * Returns a line that says what was done.
     *
     * @param job carries out planned runs
     * @throws BlockedException if a step does not end as it should
     */
    public static String run(Wiring table, RepairMethod method, Function<List<TableRun>, List<TableResult>> job) {
        table.requireGrants(List.of(), method);
        if (table.target().cluster().isSharded()) {
            throw new ConfigurationException("--rehearse does not work on " + table.name()
                    + ", which has several shards. Run check without it, and run --dry-run.");
        }
        try (JobClient session = new JobClient(table.target().access())) {
            Rehearsal rehearsal = new Rehearsal(table.target(), session);
            List<TableName> scratch = List.of(rehearsal.view, rehearsal.report, rehearsal.events);
            scratch.forEach(table.ports().scratch()::dropEverywhere);
            try {
                return rehearsal.play(method, job);
            } finally {
                scratch.forEach(table.ports().scratch()::dropEverywhere);
                rehearsal.editsTables().forEach(table.ports().scratch()::dropEverywhere);
            }
        }
    }

    private Set<TableName> editsTables() {
        return replicas
                .rowsOfAvailable(Query.of(
                                "SELECT name FROM system.tables WHERE database = {database:String} AND startsWith(name, {prefix:String})")
                        .bind(report)
                        .bind("prefix", EditsTable.prefix(report)))
                .stream()
                .map(row -> report.sibling(row.text("name")))
                .collect(toSet());
    }

    private String play(RepairMethod method, Function<List<TableRun>, List<TableResult>> job) {
        create(
                events,
                "TABLE",
                "(time DateTime('UTC'), id UInt32, amount UInt32) ENGINE = " + engine("ReplacingMergeTree", events)
                        + " PARTITION BY toYYYYMMDD(time) ORDER BY (time, id)");
        create(
                report,
                "TABLE",
                "(day Date, amount UInt64) ENGINE = " + engine("SummingMergeTree", report)
                        + " PARTITION BY day ORDER BY day");
        create(
                view,
                "MATERIALIZED VIEW",
                "TO " + report.sql() + " AS SELECT toDate(time) AS day, sum(amount) AS amount FROM " + events.sql()
                        + " GROUP BY day");
        for (int rows : List.of(ROWS, REPLAYED)) {
            session.on(
                    replicas.answering(),
                    Query.of("INSERT INTO " + events.sql() + " SELECT toDateTime('" + DAY
                            + "', 'UTC') + number, number, 1 FROM numbers(" + rows + ")"));
        }
        String cluster = real.topology().cluster();
        Address address = new Address(
                events,
                TableOptions.NONE,
                cluster.isEmpty() ? null : cluster,
                real.address().staleAfter());
        ReportOptions reports = ReportOptions.forUndo(Map.of());
        try (Wiring table = new Wiring(Target.discover(real.access(), address, reports))) {
            table.closeThrough("rehearsal", DAY);
            table.freeze().release(EnumSet.allOf(DayMark.Kind.class), List.of(DAY));
            Duration day = Duration.ofDays(1);
            RunOptions options = new RunOptions(
                    Selection.ALL,
                    method,
                    Duration.ZERO,
                    CloseAfter.everywhere(null),
                    day,
                    day,
                    BigDecimal.ONE,
                    5,
                    Duration.ofHours(1),
                    Set.of());
            RunRequest request = new RunRequest(real.access(), address, options, reports, Duration.ZERO, day);
            TableResult result = job.apply(RunPlanner.plan(List.of(request), Failure.Policy.THROW))
                    .get(0);
            if (result.results().size() != 1 || !result.results().get(0).isRebuilt()) {
                throw new BlockedException(
                        Refusal.REHEARSAL_NOT_REBUILT,
                        Stream.concat(
                                        result.results().stream()
                                                .map(each -> each.outcome().label() + ". " + each.reason()),
                                        result.problems().stream())
                                .collect(joining(" ")));
            }
            // The scratch tables are only on the replicas that the URL leads to.
            Replicas holders = new Replicas(session, table.target().topology());
            requireTotal(holders, ROWS, "rebuild");
            EachShard.undo(table, DAY);
            requireTotal(holders, ROWS + REPLAYED, "undo");
            table.cleanup().run();
            return "Rehearsed on " + table.target().topology().replicas().size()
                    + " replica(s): drift was found, rebuilt, verified and undone.";
        }
    }

    private void requireTotal(Replicas holders, long expected, String step) {
        holders.askAll(Query.of("SELECT sum(amount) AS total FROM " + report.sql()))
                .forEach((replica, rows) -> {
                    if (rows.get(0).number("total") != expected) {
                        throw new BlockedException(
                                Refusal.REHEARSAL_WRONG_TOTAL,
                                step,
                                replica,
                                rows.get(0).text("total"),
                                expected);
                    }
                });
    }

    private String engine(String family, TableName table) {
        if (!real.detail().table().isReplicated()) {
            return family;
        }
        String path =
                store.keeperPath(table.table() + "_" + real.access().run()).orElseThrow();
        return "Replicated" + family + (store.inReplicatedDatabase() ? "" : "(" + Sql.literal(path) + ", '{replica}')");
    }

    /** Outside a Replicated database, it is repeated until every replica that the URL leads to has it. */
    private void create(TableName name, String kind, String definition) {
        session.sendUntil(
                StateStore.ddl("CREATE " + kind + " IF NOT EXISTS " + name.sql() + " " + definition),
                () -> replicas.holders(name).size()
                        >= real.topology().replicas().size());
    }
}
