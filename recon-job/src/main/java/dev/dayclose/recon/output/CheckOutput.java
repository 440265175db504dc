package dev.dayclose.recon.output;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.result.ReportLabel;
import java.util.ArrayList;
import java.util.List;

/** The results of {@code check}, for each table. */
public final class CheckOutput {
    private CheckOutput() {}

    public static String text(List<TableCheck> tables) {
        return tables.stream()
                .map(table -> lines(table).stream().map(Words::harmless).collect(joining("\n")))
                .collect(joining("\n\n"));
    }

    private static List<String> lines(TableCheck table) {
        List<String> lines = new ArrayList<>();
        for (TableCheck.ReportCheck report : table.reports()) {
            ReportLabel label = report.label();
            lines.add("Report " + label.shown()
                    + (label.view() == null || label.view().equals(label.shown()) ? "" : ", fed by " + label.view()));
            report.columns().forEach((column, how) -> lines.add("  Column " + Sql.display(column) + ": " + how));
            if (report.repair() != null) {
                lines.add("  Repair: " + report.repair());
            }
            report.blockers().forEach(blocker -> lines.add("  Blocked: " + label.words(blocker)));
            lines.add("");
        }
        table.findings()
                .forEach(finding ->
                        lines.add(finding.severity().label() + " " + finding.code() + ": " + finding.message()));
        table.notes().forEach(note -> lines.add((table.failureCode() == 0 ? "Note: " : "Problem: ") + note));
        List<String> verdict = new ArrayList<>();
        if (table.failureCode() != 0) {
            verdict.add("could not be checked");
        }
        if (table.failing() > 0) {
            verdict.add("fails " + table.failing() + " check(s)");
        }
        if (table.blocked() > 0) {
            verdict.add("has " + Words.count(table.blocked(), "report") + " that a run would hold");
        }
        lines.add(table.table() + " " + (verdict.isEmpty() ? "passes" : String.join(", and ", verdict)) + ".");
        return lines;
    }

    public static String json(List<TableCheck> tables) {
        ObjectNode document = JsonOutput.JSON.createObjectNode();
        ArrayNode findings = document.putArray("findings");
        ArrayNode reports = document.putArray("reports");
        ArrayNode notes = document.putArray("notes");
        ArrayNode problems = document.putArray("problems");
        for (TableCheck table : tables) {
            table.findings()
                    .forEach(finding -> JsonOutput.add(findings, table.table())
                            .put("code", finding.code())
                            .put("severity", finding.severity().label())
                            .put("fails", finding.fails())
                            .put("message", finding.message()));
            for (TableCheck.ReportCheck report : table.reports()) {
                JsonOutput.named(JsonOutput.add(reports, table.table()), report.label())
                        .put("repair", report.repair())
                        .putPOJO("columns", report.columns())
                        .putPOJO(
                                "blockers",
                                report.blockers().stream().map(Wording::of).toList());
            }
            table.notes().forEach((table.failureCode() == 0 ? notes : problems)::add);
        }
        return JsonOutput.text(document).stripTrailing();
    }
}
