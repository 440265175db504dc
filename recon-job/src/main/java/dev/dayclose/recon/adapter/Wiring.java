package dev.dayclose.recon.adapter;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.engine.close.TableStateReader;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.plan.Planner;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReplicaSet;
import dev.dayclose.engine.port.ShardFacts;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.repair.Freeze;
import dev.dayclose.engine.repair.Undo;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.run.ScratchCleanup;
import dev.dayclose.engine.task.Plan;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.schema.ReportModel;
import dev.dayclose.recon.server.Cluster;
import dev.dayclose.recon.server.Grants;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.ServerTime;
import dev.dayclose.recon.server.ShardGuard;
import dev.dayclose.recon.server.Topology;
import dev.dayclose.recon.store.ClickHouseHistory;
import dev.dayclose.recon.store.ClickHouseState;
import dev.dayclose.recon.store.PartDaysStore;
import dev.dayclose.recon.store.StateTables;
import dev.dayclose.recon.store.StoredRows;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the adapters for one shard of a detail table. It is for one thread. Only commands and Flink's operators hold one; neither the engine nor an adapter is given it. */
public final class Wiring implements AutoCloseable {
    private final Target target;
    private final JobClient session;
    private final JobClient anyNode;
    private final JobClient heartbeats;
    private final Replicas replicas;
    private final Replicas allNodes;
    private final StoredRows rows;
    private final ClickHouseCatalog reports;
    private final ClickHouseDetailReader detailReader;
    private final ClickHouseHistory history;
    private final Map<TableName, PartDays> partDays = new HashMap<>();
    private final Ports ports;
    private final Gate gate;
    private @Nullable Catalog catalog;

    public Wiring(Target target) {
        this(target, Map.of());
    }

    /** Sends nothing yet. {@code laidOut} are the reports that a plan has tasks for. */
    public Wiring(Target target, Map<TableName, ReportSql> laidOut) {
        Cluster cluster = target.cluster();
        this.target = target;
        this.session = new JobClient(target.access());
        this.heartbeats = new JobClient(target.access());
        this.anyNode = cluster.isSharded() ? new JobClient(cluster.allNodes().access()) : session;
        this.replicas = new Replicas(session, target.topology());
        this.allNodes =
                cluster.isSharded() ? new Replicas(anyNode, cluster.allNodes().topology()) : replicas;
        this.rows = new StoredRows(
                target.model().details().stream()
                        .map(detail -> places(detail.name()))
                        .toList(),
                target.model().reportNames());
        this.reports = new ClickHouseCatalog(session, replicas, target, laidOut);
        ServerTime clock = new ServerTime(session);
        rows.tables()
                .forEach(places -> partDays.put(
                        places.detail(),
                        new PartDays(
                                session,
                                target.model().detail(places.detail()),
                                new PartDaysStore(places.own(), clock))));
        Function<TableName, PartDays> days = table -> Objects.requireNonNull(partDays.get(table));
        this.detailReader = new ClickHouseDetailReader(session, replicas, target, days);
        this.history = new ClickHouseHistory(
                rows,
                new StateTables(
                        heartbeats,
                        new Replicas(heartbeats, target.topology()),
                        store(heartbeats, name()),
                        target.stateSuffix()),
                clock,
                target.access(),
                target.address().staleAfter());
        ClickHouseScratch scratch = new ClickHouseScratch(
                session,
                replicas,
                allNodes,
                rows.named().own().store(),
                target.stateDatabase(),
                "dayclose scratch for " + name()
                        + (cluster.isSharded() ? "/" + target.shard().shardNumber() : ""));
        ReplicaSet replicaSet = new ClickHouseReplicaSet(session, replicas, target.written());
        this.ports = new Ports(
                replicaSet,
                detailReader,
                new ClickHouseSliceReader(session, replicas, target, days, reports::sql),
                new ClickHouseScanner(session, replicas, scratch, reports::sql, target::checksums),
                new ClickHouseEvidence(session, replicas, replicaSet, target, reports::sql, rows),
                new ClickHouseRowWriter(
                        session, replicas, scratch, reports::sql, target.model().reportNames()),
                new ClickHousePartitionWriter(session, replicas, allNodes, scratch, reports::sql, this::definition),
                scratch,
                new ClickHouseState(rows, clock, scratch::exists),
                history,
                this::shardFacts,
                clock);
        this.gate = new Gate(ports, target.access().limits().replicaTimeout());
    }

    private StateStore store(JobClient through, TableName detail) {
        return new StateStore(through, detail, target.source(detail).stateDatabase());
    }

    private StoredRows.Places places(TableName detail) {
        StateStore store = store(session, detail);
        StateTables here = new StateTables(session, replicas, store, "");
        return target.cluster().isSharded()
                ? new StoredRows.Places(
                        detail,
                        new StateTables(session, replicas, store, target.stateSuffix()),
                        new StateTables(anyNode, allNodes, store, ""),
                        here)
                : new StoredRows.Places(detail, here, here, here);
    }

    private ShardFacts shardFacts() {
        Cluster cluster = target.cluster();
        Optional<Reason> missing =
                cluster.missingShards().stream().findFirst().filter(any -> target.extent() == Target.Extent.ALL_SHARDS);
        return new ShardFacts(
                cluster.isSharded(),
                target.survey(),
                new QueuedRows(allNodes, cluster, target).find().orElse(null),
                missing.orElse(null));
    }

    public Target target() {
        return target;
    }

    public TableName name() {
        return target.detail().name();
    }

    public Ports ports() {
        return ports;
    }

    public Gate gate() {
        return gate;
    }

    public JobClient session() {
        return session;
    }

    public Replicas replicas() {
        return replicas;
    }

    public ClickHouseCatalog reports() {
        return reports;
    }

    public StoredRows storedRows() {
        return rows;
    }

    public LocalDate today() {
        return target.detail().days().dayOf(ports.clock().now());
    }

    /** To be called before a command changes anything. */
    public void prepareToWrite() {
        rows.tables()
                .forEach(places -> places.own()
                        .spread(Stream.concat(WatermarkStore.TABLES.stream(), ClickHouseState.TABLES.stream())
                                .toList()));
    }

    /** Fails with the statements to run unless the user can repair these reports. */
    public void requireGrants(List<TableName> repaired, RepairMethod method) {
        ShardGuard.requireOneDatabase(session, name(), repaired, target.stateDatabase());
        Grants.requireForRepair(
                session,
                target.topology(),
                target.stateDatabase(),
                repaired.stream().map(this::definition).toList(),
                method);
    }

    public TableStateReader states() {
        return new TableStateReader(reports.details(), ports);
    }

    /** The day of each of these partitions of a table that is partitioned by day. */
    public Map<String, LocalDate> daysOf(DetailTable detail, Set<String> partitions) {
        return detailReader.daysOf(detail, partitions);
    }

    public Plan plan(RunOptions options) {
        Plan plan = new Planner(reports, ports, gate).plan(options);
        if (plan.isRecorded()) {
            partDays.values().forEach(PartDays::save);
        }
        return plan;
    }

    public ScratchCleanup cleanup() {
        return new ScratchCleanup(ports, target.address().staleAfter());
    }

    public Undo undo() {
        return new Undo(
                target.detail().info(),
                (report, days, partitions) -> {
                    ReportModel model = target.model().report(report);
                    return reports.layOut(
                            model.report()
                                    .orElseThrow(() -> new BlockedException(
                                            model.blockers().get(0))),
                            Map.of(),
                            days,
                            partitions,
                            today());
                },
                ports,
                gate);
    }

    public Freeze freeze() {
        Topology topology = target.topology();
        return new Freeze(
                ports,
                name(),
                gate.timeout(),
                topology.route() == Topology.Route.ONE_OF_MANY ? new Reason.Quoted(topology.whyNoRepair()) : null);
    }

    public void closeThrough(String pipeline, LocalDate day) {
        new WatermarkStore(rows.named().own().store())
                .close(pipeline, target.detail().days().end(day), ports.stored().watermarks(name()));
    }

    public void retire(String pipeline) {
        new WatermarkStore(rows.named().own().store())
                .retire(pipeline, ports.stored().watermarks(name()));
    }

    private Table definition(TableName report) {
        return target.model().comparable().stream()
                .filter(each -> each.name().equals(report))
                .map(Report::table)
                .findFirst()
                .orElseGet(() -> {
                    catalog = catalog == null ? Catalog.read(session) : catalog;
                    return catalog.require(report);
                });
    }

    @Override
    public void close() {
        history.close();
        heartbeats.close();
        anyNode.close();
        session.close();
    }
}
