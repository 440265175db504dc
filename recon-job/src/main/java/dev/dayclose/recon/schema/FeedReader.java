package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import java.util.List;
import java.util.stream.Stream;

/** Follows one path of views from a detail table to a report, and has the server resolve what they compute. */
record FeedReader(Discovery discovery, Blockers blockers) {
    /**
     * One feed, as the server has resolved it.
     *
     * @param subject its last view, as a message should begin
     */
    record Resolved(DetailTable source, List<ViewStep> steps, Lineage lineage, String subject) {
        ViewStep last() {
            return steps.get(steps.size() - 1);
        }

        QueryTree tree() {
            return lineage.tree();
        }

        /** Whether it is one branch of a union whose rows a view groups together with those of the other branches. */
        boolean sharesItsGroups() {
            return UnionBranches.areGroupedIn(NestedSelect.of(Feed.through(steps, source.anyRows())));
        }
    }

    /** One for each combination of the views' branches. Fails with {@link BlockedException} if a view cannot be followed. */
    List<Resolved> read(ViewGraph.Path path) {
        DetailTable source = discovery.source(path);
        List<List<ViewStep>> chains = List.of(List.of());
        for (View view : path.views()) {
            Table target = target(view);
            // If a later ClickHouse runs every branch, a repair would remove the other branches' rows.
            if (view.isUnion() && !ServerVersion.isBefore(discovery.server(), 26, 12)) {
                throw new BlockedException(SchemaLimit.UNION_ON_NEW_SERVER, view.name());
            }
            chains = chains.stream()
                    .flatMap(above -> continued(above, source, view, target))
                    .toList();
        }
        String subject = "View " + path.views().get(path.views().size() - 1).name()
                + (path.views().size() > 1 ? ", or a view that feeds it," : "");
        return chains.stream()
                .map(steps -> new Resolved(
                        source,
                        steps,
                        new Lineage(discovery.server(), Feed.through(steps, source.anyRows()), source),
                        subject))
                .toList();
    }

    /** The steps so far, followed by each branch of the next view. */
    private Stream<List<ViewStep>> continued(List<ViewStep> above, DetailTable source, View view, Table target) {
        Table read =
                above.isEmpty() ? source.table() : above.get(above.size() - 1).target();
        String rows = Feed.through(above, source.anyRows());
        return ViewQuery.of(view, read, new UnionBranches(discovery.server(), read.name(), rows)).stream()
                .map(query -> Stream.concat(above.stream(), Stream.of(step(view, query, target, rows)))
                        .toList());
    }

    private Table target(View view) {
        Catalog catalog = discovery.graph().catalog();
        TableName named = view.target();
        if (view.select().isEmpty() || named == null) {
            throw new BlockedException(SchemaLimit.HIDDEN_VIEW, view.name(), catalog.grantToSee(view));
        }
        catalog.viewsWithHiddenTargets().stream().findFirst().ifPresent(hidden -> {
            throw new BlockedException(SchemaLimit.HIDDEN_TARGET, hidden.name(), named, catalog.grantToSee(hidden));
        });
        return catalog.table(discovery.graph().storedTarget(view))
                .orElseThrow(() -> new BlockedException(SchemaLimit.MISSING_TARGET, view.name(), named));
    }

    private ViewStep step(View view, ViewQuery query, Table target, String sourceRows) {
        List<String> given = discovery.server().query(Query.of("DESCRIBE (" + query.over(sourceRows) + ")")).stream()
                .map(row -> row.text("name"))
                .toList();
        List<String> filled = target.columns().stream()
                .filter(column -> column.isInsertable() && given.contains(column.name()))
                .map(Column::name)
                .toList();
        // A Null table that takes only some of the columns loses nothing, unless it also lacks a value for one of its
        // own.
        boolean takesSubset = target.engine().equals("Null")
                && filled.size() == target.columns().size();
        given.stream()
                .filter(name -> target.column(name).isEmpty() && !takesSubset)
                .forEach(name ->
                        blockers.add(SchemaLimit.DROPPED_COLUMN.with(view.name(), Sql.display(name), target.name())));
        return new ViewStep(view, query, target, filled);
    }
}
