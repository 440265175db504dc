package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.task.PlannedSegment;
import dev.dayclose.recon.compare.Backups;
import dev.dayclose.recon.compare.ComparisonQuery;
import dev.dayclose.recon.compare.ComparisonScan;
import dev.dayclose.recon.compare.DayChecksums;
import dev.dayclose.recon.compare.KeyComparison;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.compare.SameDetail;
import dev.dayclose.recon.compare.Slices;
import dev.dayclose.recon.compare.StagedRows;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.RowId;
import dev.dayclose.recon.schema.RowPolicies;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Replicas;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;

/** Runs the scans that compute and compare report rows. Only totals leave the server. */
final class ClickHouseScanner implements ReportScanner {
    private final JobClient session;
    private final Replicas replicas;
    private final ClickHouseScratch scratch;
    private final Function<TableName, ReportSql> reports;
    private final Function<TableName, DayChecksums> checksums;
    private final Map<List<Object>, Slices> slices = new HashMap<>();
    private final Map<TableName, String> stagingColumns = new HashMap<>();
    private final AtomicInteger lastPass = new AtomicInteger();

    ClickHouseScanner(
            JobClient session,
            Replicas replicas,
            ClickHouseScratch scratch,
            Function<TableName, ReportSql> reports,
            Function<TableName, DayChecksums> checksums) {
        this.checksums = checksums;
        this.session = session;
        this.replicas = replicas;
        this.scratch = scratch;
        this.reports = reports;
    }

    @Override
    public Map<Segment, Comparison> compare(Request request) {
        return each(
                run(request, scan -> scan.compare(reportSide(request), wantedSide(scan, request))),
                ComparisonQuery.Summary::comparison);
    }

    @Override
    public Staged stage(Request request, Keys keys, TableName into) {
        String found = reportSide(request);
        List<Integer> passes = new ArrayList<>();
        Map<Segment, ComparisonQuery.Summary> summaries = run(request, scan -> {
            passes.clear();
            passes.addAll(scan.stage(found, wantedSide(scan, request), keys, into, lastPass));
            return scan.summarize(into, passes)
                    .orElseGet(() -> requireNoKeys(scan.compare(found, wantedSide(scan, request))));
        });
        return new Staged(
                request,
                keys,
                into,
                List.copyOf(passes),
                each(summaries, ComparisonQuery.Summary::comparison),
                each(summaries, ComparisonQuery.Summary::unstagedDigest));
    }

    /** A staging table that a crash has emptied must not pass for a day without keys. */
    private static Map<Segment, ComparisonQuery.Summary> requireNoKeys(
            Map<Segment, ComparisonQuery.Summary> summaries) {
        if (summaries.values().stream()
                .anyMatch(summary -> summary.comparison().report().keys()
                                + summary.comparison().truth().keys()
                        > 0)) {
            throw new AttemptAbortedException("the staging table lost its rows");
        }
        return summaries;
    }

    /** What looks like a tie of argMin or argMax is rare, and only then are the detail rows read a second time. */
    private Map<Segment, ComparisonQuery.Summary> run(
            Request request, Function<ComparisonScan, Map<Segment, ComparisonQuery.Summary>> work) {
        ReportSql direct = reports.apply(request.report());
        try (ExtractTables extracts = new ExtractTables(session, scratch, replicas.node(request.replica()))) {
            ReportSql sql = truth(request).mayStage()
                    ? extracts.fill(direct, request.segments(), sameDetail(direct, request))
                    : direct;
            Map<Segment, ComparisonQuery.Summary> found = work.apply(scan(
                    sql,
                    request,
                    request.wanted() instanceof Wanted.Backup
                            ? KeyComparison.Sides.STORED
                            : KeyComparison.Sides.TRUTH));
            return request.wanted() instanceof Wanted.Truth
                            && found.values().stream().anyMatch(ComparisonQuery.Summary::hasUncheckedTies)
                    ? work.apply(scan(sql, request, KeyComparison.Sides.TRUTH_WITH_TIES_CHECKED))
                    : found;
        } catch (ClickHouseException e) {
            throw e.wasThrownWith(RowId.CONFLICT) ? conflict(request).orElse(e) : e;
        }
    }

    private ComparisonScan scan(ReportSql sql, Request request, KeyComparison.Sides sides) {
        return new ComparisonScan(
                session,
                replicas.node(request.replica()),
                new KeyComparison(sql, request.segments(), request.ignored(), sides),
                slices(request, request.segments()),
                sameDetail(sql, request));
    }

    /** For the tables that the statements read themselves, and not as an extract. */
    private SameDetail sameDetail(ReportSql sql, Request request) {
        Map<DetailDays, Version> seen = new LinkedHashMap<>(truth(request).seen());
        seen.keySet().removeIf(days -> sql.extracts().containsKey(days.tableName()));
        return new SameDetail(
                seen,
                sql.report().sources().stream()
                        .map(detail -> checksums.apply(detail.name()))
                        .toList());
    }

    private static Wanted.Truth truth(Request request) {
        return request.wanted() instanceof Wanted.Truth wanted ? wanted : Wanted.Truth.AS_IT_IS;
    }

    /** Slices that had to be cut smaller for one statement stay so for the next. */
    private Slices slices(Request request, List<Segment> segments) {
        // Days that are partitions are counted by their parts, and other days by their checksums.
        long rows = truth(request).detailRows()
                + truth(request).seen().values().stream()
                        .mapToLong(version -> DayChecksums.rows(version.checksum()))
                        .sum();
        return slices.computeIfAbsent(
                List.of(request.report(), segments),
                any -> new Slices(session, reports.apply(request.report()), segments, rows));
    }

    private String reportSide(Request request) {
        return reportSide(request, request.report(), request.segments());
    }

    private String reportSide(Request request, TableName table, List<Segment> segments) {
        ReportSql sql = reports.apply(request.report());
        return sql.rowsIn(table, segments)
                + (request.wanted() instanceof Wanted.Backup old
                        ? " AND " + new Backups(sql).covers(old.backup())
                        : "");
    }

    private static String wantedSide(ComparisonScan scan, Request request) {
        ReportSql sql = scan.keys().sql();
        return request.wanted() instanceof Wanted.Backup old
                ? new Backups(sql).oldRows(old.backup(), request.segments())
                : sql.truth(
                        request.segments(),
                        request.wanted() instanceof Wanted.Truth
                                ? ReportSql.Reading.DAYS
                                : ReportSql.Reading.WITH_COPIES);
    }

    @Override
    public TableName createStaging(TableName report, String replica) {
        return scratch.createStaging(
                replica, "(pass UInt32" + stagingColumns.computeIfAbsent(report, this::describeFacts) + ")");
    }

    /** The types are the same for any rows and any day. */
    private String describeFacts(TableName report) {
        ReportSql sql = reports.apply(report);
        List<Segment> anyDay = List.of(
                PlannedSegment.ofDay(LocalDate.of(2020, 1, 1), sql.detail().info())
                        .segment());
        String rows = report.sql() + " WHERE 0";
        return session
                .query(Query.of("DESCRIBE ("
                        + new ComparisonQuery(new KeyComparison(sql, anyDay, Set.of(), KeyComparison.Sides.STORED))
                                .facts(rows, rows, Keys.ALL)
                        + ")"))
                .stream()
                .map(row -> ", " + row.text("name") + " "
                        + row.text("type").replaceFirst("^LowCardinality\\((.*)\\)$", "$1"))
                .collect(joining());
    }

    /** Compared with the staged rows alone, every other key looks as if it had vanished. */
    @Override
    public Optional<Comparison.Side> confirm(Staged staged, Segment segment, TableName table) {
        Request request = staged.request();
        ReportSql sql = reports.apply(request.report());
        List<Segment> one = List.of(segment);
        Comparison before = staged.comparison(segment);
        Slices all = slices(request, one);
        // Under FINAL it holds only the staged keys' sets in memory, so for few keys one slice is enough.
        boolean few = sql.readsFolded()
                && staged.keys() == Keys.DRIFTED
                && before.drift().keys() * all.size() <= before.report().keys();
        ComparisonScan scan = new ComparisonScan(
                session,
                replicas.node(request.replica()),
                new KeyComparison(sql, one, request.ignored(), KeyComparison.Sides.STAGED),
                few ? new Slices(session, sql, one, 0) : all,
                SameDetail.unchecked());
        String wanted = new StagedRows(sql.report()).asRows(staged, segment, sql.axis());
        ComparisonQuery.Summary found = Objects.requireNonNull(
                scan.compare(reportSide(request, table, one), wanted).get(segment));
        Comparison now = found.comparison();
        boolean right = now.drift().keys() == now.differences().count(Differences.Kind.VANISHED)
                && Objects.equals(
                        found.vanishedDigest(), staged.unstagedDigests().get(segment))
                && now.report().keys() == before.truth().keys();
        return right ? Optional.of(now.report()) : Optional.empty();
    }

    @Override
    public long shortcutErrors(TableName report, String replica, Segment segment) {
        ReportSql sql = reports.apply(report);
        List<Segment> one = List.of(segment);
        return scan(sql, new Request(report, replica, one, Wanted.Truth.AS_IT_IS, Set.of()), KeyComparison.Sides.STORED)
                .compare(sql.truth(one, ReportSql.Reading.DAYS), sql.truth(one, ReportSql.Reading.WHOLE_TABLE))
                .values()
                .stream()
                .mapToLong(summary -> summary.comparison().drift().keys())
                .sum();
    }

    @Override
    public void requireSameDefinition(TableName report, String replica) {
        ReportSql sql = reports.apply(report);
        Node node = replicas.node(replica);
        Stream.concat(sql.report().sources().stream().map(DetailTable::name), Stream.of(report))
                .forEach(table -> RowPolicies.requireNone(
                        table, node.guard(), explain -> session.repeatable(() -> session.on(node, explain))));
        sql.definition().requireUnchanged(replicas, sql.report());
    }

    private Optional<RuntimeException> conflict(Request request) {
        ReportSql sql = reports.apply(request.report());
        Node node = replicas.node(request.replica());
        return sql.report().feeds().stream()
                .flatMap(feed -> sql.conflicts(feed, request.segments()).stream()
                        .map(query -> session.scan(
                                        node, Query.of(query + " WHERE " + node.guard()), "finding copies that differ")
                                .get(0)
                                .texts("names"))
                        .filter(columns -> !columns.isEmpty())
                        .<RuntimeException>map(columns -> new BlockedException(
                                SchemaLimit.COPIES_DIFFER,
                                feed.source().name(),
                                columns.stream().sorted().map(Sql::display).collect(joining(", ")))))
                .findFirst();
    }

    private static <T> Map<Segment, T> each(
            Map<Segment, ComparisonQuery.Summary> summaries, Function<ComparisonQuery.Summary, T> part) {
        Map<Segment, T> parts = new LinkedHashMap<>();
        summaries.forEach((segment, summary) -> parts.put(segment, part.apply(summary)));
        return parts;
    }
}
