package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.recon.schema.Discovery;
import dev.dayclose.recon.schema.ViewFile;
import dev.dayclose.recon.schema.ViewGraph;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The options of {@code run} that say which reports there are and how they are compared.
 *
 * @param viewSql definitions given in place of the server's, by the view's name
 * @param only the reports to work on; empty for all
 * @param skipped reports to leave out
 * @param outsideInput null to leave the views unread
 */
public record ReportOptions(
        Map<TableName, String> viewSql,
        Set<TableName> only,
        Set<TableName> skipped,
        Discovery.@Nullable OutsideInput outsideInput,
        double floatTolerance) {
    /** For a command that compares nothing. */
    public static final ReportOptions NAMES_ONLY = new ReportOptions(Map.of(), Set.of(), Set.of(), null, 0);
    /** An undo reads the views only to find a day's rows, so one that reads a dictionary or another table is no obstacle. */
    public static ReportOptions forUndo(Map<TableName, String> viewSql) {
        return new ReportOptions(viewSql, Set.of(), Set.of(), Discovery.OutsideInput.ACCEPT, 1e-9);
    }

    /** The catalog with the definitions that the user gave. */
    public Catalog catalog(Statements server) {
        Catalog catalog = Catalog.read(server);
        viewSql.forEach((name, text) -> ViewFile.define(
                server,
                catalog,
                catalog.view(name)
                        .orElseThrow(() -> new ConfigurationException("--view-sql names " + name
                                + ", but no table that this user sees feeds such a view. Correct the name.")),
                text));
        return catalog;
    }

    /** Each name may be a view's, and may belong to another detail table. */
    public Predicate<TableName> wanted(Catalog catalog, TableName detail) {
        Set<TableName> chosen = reports("--report", only, new ViewGraph(catalog), detail);
        Set<TableName> leftOut = reports("--skip-report", skipped, new ViewGraph(catalog), detail);
        return report -> (chosen.isEmpty() || chosen.contains(report)) && !leftOut.contains(report);
    }

    private static Set<TableName> reports(String option, Set<TableName> names, ViewGraph graph, TableName detail) {
        return names.stream()
                .map(name -> graph.catalog()
                        .view(name)
                        .map(graph::storedTarget)
                        .or(() -> Optional.of(graph.catalog().storedIn(name))
                                .filter(table -> !graph.viewsWriting(table).isEmpty()))
                        .orElseThrow(() -> new ConfigurationException(option + " names " + name
                                + ", but the reports are " + graph.below(detail) + ". Correct the name.")))
                .collect(toSet());
    }
}
