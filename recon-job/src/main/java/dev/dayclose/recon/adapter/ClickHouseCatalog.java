package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.port.ReportCatalog;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.ReportLayout;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Ttl;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.layout.FurtherFeeds;
import dev.dayclose.recon.layout.Layout;
import dev.dayclose.recon.schema.Definition;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Lifetime;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportModel;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Replicas;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/** Lays the model's reports out in days. It keeps the SQL of each for the workers. */
public final class ClickHouseCatalog implements ReportCatalog {

    private final Statements grid;
    private final Replicas replicas;
    private final Target target;
    private final Map<TableName, ReportSql> laidOut;

    /** {@code known} are the reports that another JVM has laid out. */
    ClickHouseCatalog(JobClient session, Replicas replicas, Target target, Map<TableName, ReportSql> known) {

        this.grid = session.remembering();
        this.replicas = replicas;
        this.target = target;
        this.laidOut = new HashMap<>(known);
    }

    @Override
    public List<DetailInfo> details() {
        return target.model().details().stream().map(DetailTable::info).toList();
    }

    @Override
    public List<TableName> reports() {
        return target.model().reportNames();
    }

    /** The reports that have been laid out. */
    public Map<TableName, ReportSql> sql() {
        return Map.copyOf(laidOut);
    }

    /** For a report that has been laid out. */
    public ReportSql sql(TableName report) {
        return Objects.requireNonNull(laidOut.get(report));
    }

    @Override
    public Entry layOut(
            TableName name,
            Map<TableName, ? extends Set<LocalDate>> daysWithRows,
            Set<LocalDate> furtherDays,
            Set<String> partitions,
            LocalDate today) {
        ReportModel model = target.model().report(name);
        List<Reason> reasons = new ArrayList<>(model.blockers());
        try {
            if (reasons.isEmpty()) {
                return new Entry.LaidOut(
                        layOut(model.report().orElseThrow(), daysWithRows, furtherDays, partitions, today));
            }
        } catch (BlockedException e) {
            reasons.add(e.reason());
        }
        return model.isUnaffectedDespite(reasons)
                ? new Entry.Unaffected(SchemaLimit.UNAFFECTED.with(name))
                : new Entry.Unsupported(reasons.stream().reduce(Reason::and).orElseThrow());
    }

    /** One day of a report, for the commands that only look. */
    public Entry layOut(TableName name, LocalDate day, LocalDate today) {
        return layOut(name, Map.of(), Set.of(day), Set.of(), today);
    }

    /** Fails with {@link BlockedException} if the report's rows cannot be told by day. */
    public ReportLayout layOut(
            Report report,
            Map<TableName, ? extends Set<LocalDate>> daysWithRows,
            Set<LocalDate> furtherDays,
            Set<String> partitions,
            LocalDate today) {
        TableName name = report.name();
        if (report.isSpread() && !target.cluster().isSharded()) {
            throw new BlockedException(SchemaLimit.WRITTEN_THROUGH_DISTRIBUTED, name);
        }
        Function<TableName, Set<LocalDate>> withRows =
                table -> Objects.requireNonNullElse(daysWithRows.get(table), Set.of());
        Set<LocalDate> days = new HashSet<>(furtherDays);
        for (DetailTable source : report.sources()) {
            boolean otherZone =
                    !source.days().equals(report.firstFeed().source().days());
            withRows.apply(source.name())
                    .forEach(day ->
                            days.addAll(otherZone ? List.of(day.minusDays(1), day, day.plusDays(1)) : List.of(day)));
        }
        days.removeIf(Days.FIRST::isAfter);
        Layout layout = new FurtherFeeds(grid, report)
                .addTo(Layout.of(grid, replicas::askOne, report, days, partitions, today), daysWithRows);
        ReportSql sql = new ReportSql(
                report,
                layout.axis(),
                Definition.read(replicas, report),
                target.tolerance(),
                report.isSpread() ? target.cluster().name() : null,
                Map.of());
        laidOut.put(name, sql);
        List<Segment> unfed = layout.segments().stream()
                .filter(segment -> segment.sources().stream()
                        .allMatch(source -> Collections.disjoint(source.days(), withRows.apply(source.tableName()))))
                .toList();
        Set<LocalDate> firstDays = layout.segments().stream()
                .flatMap(segment -> segment.sources().stream())
                .map(source -> source.days().first())
                .collect(toSet());
        Map<TableName, Ttl> ttls =
                new HashMap<>(Map.of(name, Lifetime.ofReport(report).ttl(grid, firstDays)));
        report.sources()
                .forEach(source -> ttls.put(
                        source.name(), Lifetime.ofDetail(grid, source, report).ttl(grid, firstDays)));
        return new ReportLayout(
                sql.info(layout.undatedRows()),
                layout.groups(),
                layout.withRows(replicas::askOne, report, unfed, partitions),
                ttls);
    }
}
