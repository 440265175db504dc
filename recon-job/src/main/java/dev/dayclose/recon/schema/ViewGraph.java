package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.result.ReportLabel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ways from detail tables through materialized views to reports. It goes by names alone, and reads no view's query. */
public record ViewGraph(Catalog catalog) {
    /** The views by which inserts into one table reach a report, in the order in which rows pass them. */
    record Path(@Nullable TableName source, List<View> views) {
        Path then(View view) {
            return new Path(
                    source, Stream.concat(views.stream(), Stream.of(view)).toList());
        }
    }

    /** Every table that an insert into this one reaches, each after those that feed it. */
    public List<TableName> below(TableName source) {
        List<TableName> names = new ArrayList<>(List.of(source));
        for (int i = 0; i < names.size(); i++) {
            catalog.viewsOn(names.get(i)).stream()
                    .map(this::storedTarget)
                    .distinct()
                    .filter(target -> !names.contains(target))
                    .toList()
                    .forEach(names::add);
        }
        return names.stream()
                .skip(1)
                .sorted(Comparator.comparing(name -> paths(name, source).stream()
                        .mapToInt(path -> path.views.size())
                        .max()
                        .orElse(0)))
                .toList();
    }

    /** The table that stores what a view writes, also through a Distributed table. A view whose target is hidden stands for it. */
    public TableName storedTarget(View view) {
        TableName target = view.target();
        return target == null ? view.name() : catalog.storedIn(target);
    }

    /** The views that write the table, directly or through a Distributed table. */
    public List<View> viewsWriting(TableName table) {
        List<View> writing = catalog.views().stream()
                .filter(view -> view.target() != null && storedTarget(view).equals(table))
                .toList();
        return writing.isEmpty()
                ? catalog.view(table).filter(view -> view.target() == null).stream()
                        .toList()
                : writing;
    }

    /**
     * Every way into the report, by the name of its source and then of its views. A way starts at the named table, or else at the
     * topmost table that keeps its rows. A table that only a queue or a Null table feeds is such a start too.
     */
    List<Path> paths(TableName report, TableName named) {
        return paths(report, named, Set.of()).stream()
                .sorted(Comparator.comparing(path ->
                        path.source + "/" + path.views.stream().map(View::name).toList()))
                .toList();
    }

    private List<Path> paths(TableName table, TableName named, Set<TableName> passed) {
        Set<TableName> further =
                Stream.concat(passed.stream(), Stream.of(table)).collect(toSet());
        List<Path> paths = new ArrayList<>();
        for (View view : viewsWriting(table)) {
            TableName source = catalog.isRefreshable(view)
                    ? null
                    : catalog.sourcesOf(view).stream().findFirst().orElse(null);
            List<Path> above = source == null || source.equals(named) || further.contains(source)
                    ? List.of()
                    : paths(source, named, further);
            boolean startsAbove = above.stream().anyMatch(path -> named.equals(path.source) || keepsRows(path.source));
            (startsAbove ? above : List.of(new Path(source, List.of()))).forEach(path -> paths.add(path.then(view)));
        }
        return paths;
    }

    /** The tables at which the ways into this table's reports start. */
    public List<Table> feedingTables(TableName named) {
        return Stream.concat(
                        Stream.of(named),
                        below(named).stream()
                                .flatMap(report -> paths(report, named).stream())
                                .flatMap(path -> Stream.ofNullable(path.source)))
                .distinct()
                .flatMap(name -> catalog.table(name).stream())
                .toList();
    }

    boolean keepsRows(@Nullable TableName table) {
        return table != null
                && catalog.table(table)
                        .filter(found -> DetailTable.unhandled(found).isEmpty())
                        .isPresent();
    }

    /** The reports below a table that keeps no rows, unless a detail table in between lets them be compared. */
    public List<TableName> withoutDetail(TableName source) {
        List<TableName> below = below(source);
        List<TableName> details = below.stream()
                .filter(name -> keepsRows(name) && !catalog.viewsOn(name).isEmpty())
                .toList();
        return below.stream()
                .filter(name -> !details.contains(name)
                        && details.stream().noneMatch(detail -> below(detail).contains(name))
                        && catalog.table(name)
                                .filter(table -> table.family().equals("Null"))
                                .isEmpty())
                .toList();
    }

    /** The refreshable views whose query names the table. */
    public List<View> refreshableOver(TableName table) {
        return catalog.views().stream()
                .filter(view -> catalog.isRefreshable(view)
                        && !ViewText.placesOf(Tokens.of(view.select()), table).isEmpty())
                .toList();
    }

    public ReportLabel label(TableName report) {
        List<View> views = viewsWriting(report).stream()
                .filter(view -> view.target() != null)
                .toList();
        List<String> keys = catalog.table(report).stream()
                .flatMap(table ->
                        Stream.concat(table.sortingKeyElements().stream(), table.partitionKeyElements().stream()))
                .map(Tokens::shown)
                .distinct()
                .toList();
        return new ReportLabel(report, views.size() == 1 ? views.get(0).name() : null, keys);
    }
}
