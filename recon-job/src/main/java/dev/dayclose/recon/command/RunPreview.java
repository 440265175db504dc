package dev.dayclose.recon.command;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.port.ReportCatalog;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Brake;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.segment.Partitioning;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.output.TableCheck;
import dev.dayclose.recon.schema.ReportModel;
import dev.dayclose.recon.schema.TableModel;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a run would do with each report of one table, and all that is in its way. It reads no report rows.
 *
 * @param notes what a run would still need, although the schema is fine
 */
public record RunPreview(List<TableCheck.ReportCheck> reports, List<String> notes) {

    public static RunPreview of(Wiring table, Set<RunOptions.Flag> flags, RepairMethod method) {
        TableModel model = table.target().model();
        List<TableCheck.ReportCheck> reports = new ArrayList<>();
        List<String> notes = new ArrayList<>(model.notes());
        if (model.reports().isEmpty() && notes.isEmpty()) {
            notes.add("No materialized view reads " + table.name() + ", so a run has nothing to compare.");
        }
        for (ReportModel report : model.reports()) {
            if (table.session()
                    .isGranted("SELECT ON " + report.name().sql() + ", SELECT ON "
                            + table.name().sql())) {
                reports.add(check(table, report, flags, method));
            } else {
                notes.add(
                        "Report " + report.label().shown()
                                + " was not examined, because this user may not read it or its detail table. Run check as the job's user too.");
            }
        }
        if (!reports.isEmpty()) {
            notes.addAll(needs(table, method));
        }
        return new RunPreview(reports, notes);
    }

    /** How drift in a report would be repaired. */
    static String repair(ReportInfo report, RepairMethod method) {
        return report.unrepairable() != null
                ? "none, since a view writes it through a Distributed table. It is compared over all shards."
                : method.label()
                        + (method == RepairMethod.REPLACE_PARTITION
                                ? ", once all days of the partition are closed."
                                : ".");
    }

    private static TableCheck.ReportCheck check(
            Wiring table, ReportModel model, Set<RunOptions.Flag> flags, RepairMethod method) {
        LocalDate yesterday = table.today().minusDays(1);
        ReportCatalog.Entry entry = table.reports().layOut(model.name(), yesterday, table.today());
        if (entry instanceof ReportCatalog.Entry.Unaffected unaffected) {
            return new TableCheck.ReportCheck(
                    model.label(), Map.of(), "none is needed. " + model.label().words(unaffected.reason()), List.of());
        }
        Set<Reason> blockers = new LinkedHashSet<>(model.blockers());
        Map<String, String> columns = new LinkedHashMap<>();
        String repair = null;
        if (entry instanceof ReportCatalog.Entry.LaidOut comparable) {
            ReportInfo report = comparable.layout().report();
            String whyNoRepair = table.target().topology().whyNoRepair();
            model.report()
                    .orElseThrow()
                    .measures()
                    .forEach(measure -> columns.put(measure.name(), measure.description()));
            repair = whyNoRepair.isEmpty() ? repair(report, method) : "none as this user. " + whyNoRepair;
            Optional.ofNullable(report.blindToReplays())
                    .ifPresent(why -> blockers.add(Brake.WOULD_HOLD_WHEN_EQUAL.with(why)));
            if (method == RepairMethod.REPLACE_PARTITION && report.partitioning() == Partitioning.NOT_BY_TIME) {
                blockers.add(Brake.NO_PARTITION_CLOSES.with(report.name()));
            }
        } else if (blockers.isEmpty()) {
            blockers.add(((ReportCatalog.Entry.Unsupported) entry).reason());
        } else {
            behindBlockers(table, model, yesterday).ifPresent(blockers::add);
        }
        if (!flags.contains(RunOptions.Flag.ALLOW_FULL_SCAN)) {
            (model.understood() == null
                            ? List.of(table.target().detail())
                            : model.understood().sources())
                    .forEach(detail ->
                            Optional.ofNullable(detail.info().fullScan()).ifPresent(blockers::add));
        }
        return new TableCheck.ReportCheck(model.label(), columns, repair, List.copyOf(blockers));
    }

    /** What would stand in a run's way next, once the report's other blockers are gone. */
    private static Optional<Reason> behindBlockers(Wiring table, ReportModel model, LocalDate day) {
        try {
            Optional.ofNullable(model.understood())
                    .ifPresent(
                            report -> table.reports().layOut(report, Map.of(), Set.of(day), Set.of(), table.today()));
            return Optional.empty();
        } catch (BlockedException e) {
            return Optional.of(e.reason());
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            // A blocker that is listed already keeps the server from evaluating the keys.
            return Optional.empty();
        }
    }

    private static List<String> needs(Wiring table, RepairMethod method) {
        List<String> needs = new ArrayList<>();
        try {
            table.requireGrants(
                    table.target().model().reports().stream()
                            .filter(report -> report.understood() != null)
                            .map(ReportModel::name)
                            .toList(),
                    method);
        } catch (ConfigurationException e) {
            needs.add("A run as this user would stop, and say: " + e.getMessage());
        }
        table.target().model().details().stream()
                .filter(detail ->
                        table.ports().stored().watermarks(detail.name()).isEmpty())
                .forEach(
                        detail -> needs.add(
                                "No day of " + detail.name()
                                        + " is closed until a guarded sink, or dayclose close, publishes a write watermark. For any other writer, give runs --close-after TIME."));
        return needs;
    }
}
