package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.catalog.View;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.result.ReportLabel;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A detail table and its reports, as every command knows them.
 *
 * @param details that table, and then the others that feed its reports
 * @param reports each after those that feed it
 * @param refreshable the views that read the table on a schedule
 */
public record TableModel(List<DetailTable> details, List<ReportModel> reports, List<TableName> refreshable)
        implements Serializable {
    public DetailTable detail() {
        return details.get(0);
    }

    public DetailTable detail(TableName name) {
        return details.stream()
                .filter(detail -> detail.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    public ReportModel report(TableName name) {
        return reports.stream()
                .filter(report -> report.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    public List<TableName> reportNames() {
        return reports.stream().map(ReportModel::name).toList();
    }

    /** The reports whose views allow a comparison. */
    public List<Report> comparable() {
        return reports.stream().flatMap(report -> report.report().stream()).toList();
    }

    public Map<TableName, ReportLabel> labels() {
        return reports.stream().collect(toMap(ReportModel::name, ReportModel::label));
    }

    public TableModel withOnly(Predicate<ReportModel> wanted) {
        return new TableModel(details, reports.stream().filter(wanted).toList(), refreshable);
    }

    /** What the user should know, although it prevents no comparison. */
    public List<String> notes() {
        Stream<String> unions = comparable().stream()
                .flatMap(report -> report.steps().stream())
                .map(ViewStep::view)
                .filter(View::isUnion)
                .distinct()
                .map(
                        view -> "View " + view.name() + " is a UNION, of which ClickHouse runs only the first SELECT."
                                + " The report is compared with that one. If it should get the others' rows, make a view of each.");
        return Stream.concat(
                        refreshable.stream()
                                .map(view -> "View " + view
                                        + " is refreshable. The server recomputes it, so it is not compared."),
                        unions)
                .toList();
    }
}
