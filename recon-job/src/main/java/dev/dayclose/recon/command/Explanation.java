package dev.dayclose.recon.command;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.ReplicaSet;
import dev.dayclose.engine.port.ReportCatalog;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.ReportLabel;
import dev.dayclose.engine.segment.ReportLayout;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.compare.ComparisonQuery;
import dev.dayclose.recon.compare.KeyComparison;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportModel;
import dev.dayclose.recon.schema.TableModel;
import dev.dayclose.recon.server.Access;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/** The SQL that a run would send for the newest day, and why each shortcut is or is not safe. Reads only. */
public final class Explanation {
    private Explanation() {}

    public static String of(RunRequest asked) {
        Access access = asked.access();
        RunOptions options = asked.options();
        try (Wiring table = new Wiring(Target.discover(access, asked.address(), asked.reports()))) {
            TableModel model = table.target().model();
            StringBuilder text = new StringBuilder();
            model.details()
                    .forEach(detail -> text.append("%s: days are cut from %s in %s.\n%s\n"
                            .formatted(
                                    detail.name(),
                                    detail.axis().time().column().name(),
                                    detail.days().zone(),
                                    detail.whyIndependentOrNot())));
            text.append("""
                    Filtering on other columns before FINAL is not safe, since it brings replaced rows back. The view reads a subquery that has FINAL, and PREWHERE and skip indexes are off for it.
                    Settings sent with every statement: %s
                    And with every scan: %s
                    """.formatted(new TreeMap<>(access.pinned()), new TreeMap<>(access.heavy())));
            model.notes().forEach(note -> text.append(note).append('\n'));
            LocalDate today = table.today();
            ReplicaSet replicas = table.ports().replicas();
            LocalDate day = table
                    .ports()
                    .detail()
                    .days(
                            table.name(),
                            replicas.answering(),
                            replicas.availableParts(List.of(Scope.whole(table.name()))))
                    .descendingSet()
                    .stream()
                    .filter(each -> each.isBefore(today) && options.selection().includes(each, today))
                    .findFirst()
                    .orElse(today.minusDays(1));
            for (ReportModel report : model.reports()) {
                ReportCatalog.Entry entry = table.reports().layOut(report.name(), day, today);
                ReportLabel label = report.label();
                text.append('\n').append(label.shown()).append(": ");
                if (entry instanceof ReportCatalog.Entry.LaidOut comparable) {
                    text.append(report(table.reports().sql(report.name()), comparable.layout(), day, options.method()));
                } else if (entry instanceof ReportCatalog.Entry.Unsupported unsupported) {
                    text.append("held. " + label.words(unsupported.reason()) + "\n");
                } else if (entry instanceof ReportCatalog.Entry.Unaffected unaffected) {
                    text.append("unaffected. " + label.words(unaffected.reason()) + "\n");
                }
            }
            return text.toString();
        }
    }

    private static String report(ReportSql sql, ReportLayout layout, LocalDate day, RepairMethod method) {
        Report report = sql.report();
        return report.feeds().stream()
                        .map(feed -> feed.steps().stream()
                                .map(step -> step.view().name().toString())
                                .collect(joining(", then ")))
                        .distinct()
                        .collect(joining("; and by ", "fed by ", ".\n"))
                + report.measures().stream()
                        .map(measure -> "  " + Sql.display(measure.name()) + ": " + measure.description() + "\n")
                        .collect(joining())
                + (report.sources().size() < report.feeds().size()
                        ? "  Where several of these read one table, a run reads it once, into a staging table that takes its place below.\n"
                        : "")
                + "  Repair: " + RunPreview.repair(layout.report(), method) + "\n"
                + layout.segments().stream()
                        .filter(segment -> segment.days().contains(day))
                        .map(segment -> statements(sql, segment))
                        .collect(joining());
    }

    private static String statements(ReportSql sql, Segment segment) {
        List<Segment> one = List.of(segment);
        String truth = sql.truth(one, ReportSql.Reading.DAYS);
        ComparisonQuery query = new ComparisonQuery(new KeyComparison(sql, one, Set.of(), KeyComparison.Sides.TRUTH));
        return """
                -- The truth for %s in partition %s:
                SELECT %s FROM %s;
                -- Its comparison. A run that may repair passes the inner query through a staging table, with the truth of the drifted keys.
                %s;
                """.formatted(
                        segment.day(),
                        String.join(", ", segment.periods()),
                        sql.columns(),
                        truth,
                        query.summary("(" + query.facts(sql.rowsIn(sql.report().name(), one), truth, null) + ")"));
    }
}
