package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.engine.port.ShardFacts;
import dev.dayclose.recon.compare.DayChecksums;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Discovery;
import dev.dayclose.recon.schema.ReadColumns;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportModel;
import dev.dayclose.recon.schema.TableModel;
import dev.dayclose.recon.schema.ViewGraph;
import dev.dayclose.recon.server.Access;
import dev.dayclose.recon.server.Cluster;
import dev.dayclose.recon.server.ClusterDiscovery;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Topology;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * All that any JVM needs to work on one shard of a detail table.
 *
 * @param details what the model leaves out about each detail table
 * @param tolerance how far two float sums may differ, relative to their size
 * @param written every table through which a statement can reach a detail table or a report
 * @param survey what was found over all shards, for each detail table
 */
public record Target(
        Address address,
        TableModel model,
        Map<TableName, Source> details,
        double tolerance,
        Set<TableName> written,
        Cluster cluster,
        Cluster.Nodes shard,
        Extent extent,
        Map<TableName, ShardFacts.OfTable> survey)
        implements Serializable {

    /** {@code readColumns} are those that some view may read, and those of the row id. */
    public record Source(String stateDatabase, List<Column> readColumns) implements Serializable {}

    /** Which rows the statements on this shard read. */
    public enum Extent {
        OWN_SHARD,
        /** For the reports that a view writes through a Distributed table. */
        ALL_SHARDS
    }

    public static Target discover(Access access, Address address, ReportOptions options) {
        try (JobClient session = new JobClient(access)) {
            return discover(session, options.catalog(session), address, options);
        }
    }

    /** Reads only. Of a table with several shards, it gives the first that can be reached. */
    public static Target discover(JobClient session, Catalog catalog, Address address, ReportOptions options) {
        Table table = catalog.requireLocal(address.table());
        ViewGraph graph = new ViewGraph(catalog);
        List<Table> feeding = graph.feedingTables(table.name());
        TableModel model = new Discovery(
                        session,
                        catalog,
                        detail -> address.of(detail.name(), catalog).fitting(detail, feeding))
                .model(table, options.wanted(catalog, table.name()), options.outsideInput());
        Map<TableName, Source> details = model.details().stream()
                .collect(toMap(
                        DetailTable::name,
                        detail -> new Source(
                                address.of(detail.name(), catalog).stateDatabase(detail.name()),
                                Stream.concat(
                                                catalog.viewsOn(detail.name()).stream()
                                                        .flatMap(view ->
                                                                new ReadColumns(detail).of(view.executed()).stream()),
                                                detail.folding().rowId().stream()
                                                        .flatMap(id -> id.columns().stream()))
                                        .distinct()
                                        .toList())));
        new StateStore(session, table.name(), address.stateDatabase()).inReplicatedDatabase();
        List<TableName> others = Stream.concat(
                        graph.below(table.name()).stream(),
                        model.details().stream().skip(1).map(DetailTable::name))
                .toList();
        Cluster cluster = ClusterDiscovery.find(session, table, others, address.table(), address.cluster());
        return new Target(
                address,
                model,
                details,
                options.floatTolerance(),
                written(session, catalog, table.name(), others),
                cluster,
                cluster.reachable().get(0),
                Extent.OWN_SHARD,
                Map.of());
    }

    public DetailTable detail() {
        return model.detail();
    }

    public Source source(TableName detail) {
        return Objects.requireNonNull(details.get(detail));
    }

    DayChecksums checksums(TableName detail) {
        return new DayChecksums(model.detail(detail), source(detail).readColumns);
    }

    public String stateDatabase() {
        return source(detail().name()).stateDatabase;
    }

    public Access access() {
        return shard.access();
    }

    public Topology topology() {
        return shard.topology();
    }

    /** The same table on each shard that can be reached. */
    public List<Target> shards() {
        return cluster.reachable().stream()
                .map(each -> with(model, each, Extent.OWN_SHARD, survey))
                .toList();
    }

    /** For the reports that are compared over all shards together. This shard's nodes run the statements. */
    public Target overAllShards() {
        return with(model, shard, Extent.ALL_SHARDS, survey);
    }

    public Target knowing(Map<TableName, ShardFacts.OfTable> found) {
        return with(model, shard, extent, found);
    }

    public Target withOnly(Predicate<ReportModel> wanted) {
        return with(model.withOnly(wanted), shard, extent, survey);
    }

    /** Where a report is compared. */
    public Extent extentOf(ReportModel report) {
        return cluster.isSharded() && report.report().filter(Report::isSpread).isPresent()
                ? Extent.ALL_SHARDS
                : Extent.OWN_SHARD;
    }

    /** What follows a detail table's name in the keys of this shard's stored rows. */
    public String stateSuffix() {
        return !cluster.isSharded() ? "" : extent == Extent.ALL_SHARDS ? "/0" : "/" + shard.shardNumber();
    }

    private Target with(
            TableModel newModel,
            Cluster.Nodes newShard,
            Extent newExtent,
            Map<TableName, ShardFacts.OfTable> newSurvey) {
        return new Target(address, newModel, details, tolerance, written, cluster, newShard, newExtent, newSurvey);
    }

    private static Set<TableName> written(
            JobClient session, Catalog catalog, TableName detail, List<TableName> others) {
        Set<TableName> tables = new HashSet<>();
        Deque<TableName> upstream = new ArrayDeque<>(others);
        upstream.add(detail);
        while (!upstream.isEmpty()) {
            TableName next = upstream.pop();
            if (tables.add(next)) {
                for (View view : catalog.viewsInto(next)) {
                    tables.add(view.name());
                    upstream.addAll(catalog.sourcesOf(view));
                }
            }
        }
        Fronts fronts = Fronts.read(session);
        tables.addAll(fronts.of(tables));
        tables.addAll(fronts.hidden());
        return tables;
    }
}
