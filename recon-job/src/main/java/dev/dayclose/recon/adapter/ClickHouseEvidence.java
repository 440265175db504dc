package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.TimeColumn;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.IncidentStore;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.start.PipelineStart;
import dev.dayclose.core.start.StartStore;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.port.ReplicaSet;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Span;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.compare.KeyComparison;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.TableModel;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.SystemParts;
import dev.dayclose.recon.store.StateTables;
import dev.dayclose.recon.store.StoredRows;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads the traces that the origin of a drift leaves on the server. */
final class ClickHouseEvidence implements Evidence {
    private static final int NEWEST_STARTS = 10_000;

    private final EvidenceQueries server;
    private final WriterLogs writers;
    private final DetailLosses losses;
    private final Replicas replicas;
    private final TableModel model;
    private final Function<TableName, ReportSql> reports;
    private final StoredRows stored;
    private final Map<List<Object>, ViewAge> viewAges = new HashMap<>();

    ClickHouseEvidence(
            JobClient session,
            Replicas replicas,
            ReplicaSet parts,
            Target target,
            Function<TableName, ReportSql> reports,
            StoredRows stored) {
        this.server = new EvidenceQueries(session, replicas);
        this.writers = new WriterLogs(session, server, target);
        this.losses = new DetailLosses(server, parts, target);
        this.replicas = replicas;
        this.model = target.model();
        this.reports = reports;
        this.stored = stored;
    }

    @Override
    public Optional<Reason> otherWriter(TableName report, Segment segment, Instant endedAfter, Instant beganBefore) {
        return writers.otherWriter(reports.apply(report), segment, endedAfter, beganBefore);
    }

    @Override
    public Optional<Reason> editOfReport(TableName report, Segment segment, Instant since) {
        return writers.edit(reports.apply(report).report(), segment, since);
    }

    @Override
    public Set<String> emptyColumns(TableName report, Segment segment) {
        ReportSql sql = reports.apply(report);
        List<Column> columns = sql.report().addableColumns();
        String empty = columns.stream()
                .map(column -> "if(max(" + KeyComparison.isSet(column) + "), '', " + Sql.literal(column.name()) + ")")
                .collect(joining(", ", "SELECT arrayFilter(name -> name != '', [", "]) AS names FROM "));
        return columns.isEmpty()
                ? Set.of()
                : server.onAnyReplica(Query.of(empty + sql.rowsIn(report, List.of(segment)))).stream()
                        .flatMap(row -> row.texts("names").stream())
                        .collect(toSet());
    }

    @Override
    public boolean retried(TableName report, Segment segment, Instant since) {
        return writers.retried(reports.apply(report), segment, since);
    }

    @Override
    public Optional<Loss> loss(DetailDays days, Instant since, List<Version.Blocks> before, List<Version.Blocks> now) {
        return losses.find(days, since, before, now);
    }

    @Override
    public boolean spansPartitions(TableName table, LocalDate day) {
        DetailTable detail = model.detail(table);
        String key = "toString(tuple(0" + Sql.more(detail.partitionElementsOfTime(), element -> element) + "))";
        TimeColumn time = detail.axis().time();
        return server
                .onAnyReplica(Query.of("SELECT "
                        + time.evaluate(
                                key, Long.toString(detail.days().start(day).getEpochSecond())) + " != "
                        + time.evaluate(
                                key, Long.toString(detail.days().end(day).getEpochSecond() - 1)) + " AS spans"))
                .stream()
                .anyMatch(row -> row.flag("spans"));
    }

    @Override
    public long rowsBefore(TableName table, LocalDate day, long limit) {
        return losses.rowsBefore(model.detail(table), day, limit);
    }

    @Override
    public ViewAge viewAge(TableName report, Instant since, Map<TableName, List<Version.Blocks>> detailParts) {
        return viewAges.computeIfAbsent(List.of(report, since, detailParts), any -> {
            ViewAge present = readViewAge(report, detailParts);
            return writers.lastUseOfADroppedView(report, since)
                    .filter(present.definedAt()::isBefore)
                    .map(at -> new ViewAge(at, true, true))
                    .orElse(present);
        });
    }

    /** A replica that was added later has newer times for everything, so the earliest count. */
    private ViewAge readViewAge(TableName name, Map<TableName, List<Version.Blocks>> detailParts) {
        // A part that was merged away before it could be listed has no partition and no time.
        Map<TableName, List<Version.Blocks>> listed = new HashMap<>(detailParts);
        listed.replaceAll((table, parts) ->
                parts.stream().filter(part -> !part.partition().isEmpty()).toList());
        Report report = reports.apply(name).report();
        // A view that reads an ALIAS column changes with that column's table.
        List<TableName> views = Stream.concat(
                        report.steps().stream().map(step -> step.view().name()),
                        report.feeds().stream()
                                .filter(feed -> !feed.readColumns().stream().allMatch(Column::isStored))
                                .map(feed -> feed.source().name()))
                .distinct()
                .toList();
        Instant definedAt = replicas
                .rowsOfAvailable(Query.of(
                        "SELECT toInt64(max(metadata_modification_time)) * 1000 AS defined FROM system.tables WHERE "
                                + Replicas.isAmong("name", views)))
                .stream()
                .map(row -> row.instant("defined"))
                .min(Comparator.naturalOrder())
                .orElse(Instant.EPOCH);
        boolean dayHadRows = listed.entrySet().stream()
                        .anyMatch(table -> table.getValue().stream()
                                .anyMatch(part -> part.modified().isBefore(definedAt)))
                || listed.entrySet().stream()
                        .anyMatch(table -> model.detail(table.getKey()).axis().isPartitionedByDay()
                                && !table.getValue().isEmpty()
                                && hadParts(
                                        new Scope(
                                                table.getKey(),
                                                table.getValue().stream()
                                                        .map(Version.Blocks::partition)
                                                        .distinct()
                                                        .toList()),
                                        definedAt));
        return new ViewAge(definedAt, hadParts(Scope.whole(name), definedAt), dayHadRows);
    }

    /** Parts that have merged since stay listed for some minutes, and for longer in the part log. */
    private boolean hadParts(Scope scope, Instant before) {
        String rows = SystemParts.in(scope) + " AND rows > 0 AND ";
        return !server.onEveryReplica(Query.of("SELECT name FROM system.parts WHERE " + rows + "modification_time < "
                                + before.getEpochSecond() + " LIMIT 1"))
                        .isEmpty()
                || !server.logged(
                                "part_log",
                                Query.of("SELECT part_name FROM $table WHERE " + rows
                                                + "event_type = 'NewPart' AND event_date <= toDate(toDateTime({before:UInt32})) AND event_time < {before:UInt32}"
                                                + " AND table_uuid IN (SELECT uuid FROM system.tables WHERE "
                                                + Replicas.is("name", scope.table()) + ") LIMIT 1")
                                        .bind("before", before.getEpochSecond()))
                        .isEmpty();
    }

    @Override
    public Optional<StoredCopies> storedCopies(TableName report, Span span, Span worst, List<Span> replayed) {
        return new StoredCopyCount(server, reports.apply(report).report().firstFeed()).count(span, worst, replayed);
    }

    @Override
    public List<PipelineStart> starts() {
        return stored.tables().stream()
                .flatMap(places -> StateTables.newest(
                        places.common()
                                .read(
                                        StartStore.TABLE,
                                        StartStore.COLUMNS,
                                        "ORDER BY at DESC, version DESC LIMIT " + NEWEST_STARTS),
                        "pipeline",
                        "subtask",
                        "at_ms")
                        .stream())
                .map(StartStore::read)
                .toList();
    }

    @Override
    public List<Incident> incidents() {
        return stored.tables().stream()
                .flatMap(places -> IncidentStore.read(places.common()).stream())
                .toList();
    }
}
