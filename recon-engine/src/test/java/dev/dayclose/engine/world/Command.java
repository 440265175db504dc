package dev.dayclose.engine.world;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.plan.Planner;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.repair.Freeze;
import dev.dayclose.engine.repair.Undo;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.run.BatchRunner;
import dev.dayclose.engine.run.RunEnd;
import dev.dayclose.engine.run.ScratchCleanup;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.HistoryEntry;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.task.Batch;
import dev.dayclose.engine.task.Plan;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One start of the command line on the in-memory world: the real engine, wired as recon-job wires it. */
final class Command {
    static final Duration STALE_AFTER = Duration.ofMinutes(10);
    private static final Duration REPLICA_TIMEOUT = Duration.ofSeconds(3);

    final Ports ports;
    final MemoryCatalog catalog;
    private final Connection connection;

    /** No scan starts after it. */
    Instant deadline = Instant.MAX;

    Command(World world, Network network) {
        this(world, network, "run", null);
    }

    Command(World world, Network network, String kind, Protection removed) {
        this.connection = new Connection(world, network, kind + ++world.lastId, removed);
        MemoryReplicas replicas = new MemoryReplicas(world, connection);
        MemoryPartitions partitions = new MemoryPartitions(world, connection);
        MemoryState state = new MemoryState(world, connection);
        this.ports = new Ports(
                replicas,
                replicas,
                replicas,
                new MemoryScanner(world, connection),
                new MemoryEvidence(world, connection),
                new MemoryRows(world, connection),
                partitions,
                partitions,
                state,
                state,
                () -> world.shards,
                state);
        this.catalog = new MemoryCatalog(world);
    }

    /** The planner and each worker have their own. */
    private Gate gate() {
        return new Gate(ports, REPLICA_TIMEOUT) {
            @Override
            protected void require(boolean unchanged, Slice slice) {
                super.require(unchanged || !connection.has(Protection.GATE), slice);
            }
        };
    }

    /** As Flink does, it runs a batch again that threw. */
    TableResult run(Options options) {
        Plan plan = new Planner(catalog, ports, gate()).plan(options.build());
        List<HistoryEntry> entries = new ArrayList<>();
        for (Batch batch : plan.batches()) {
            Iterator<BatchRunner.Try> tries = List.of(
                            BatchRunner.Try.FIRST, BatchRunner.Try.AGAIN, BatchRunner.Try.LAST)
                    .iterator();
            entries.addAll(RetryPolicy.times(3)
                    .call(
                            ports.clock(),
                            () -> new BatchRunner(ports, gate()).run(plan, batch, deadline, tries.next()),
                            ClickHouseException::mayPass));
        }
        return new RunEnd(ports.history(), new ScratchCleanup(ports, STALE_AFTER)).conclude(plan, entries);
    }

    void freeze(LocalDate day) {
        new Freeze(ports, World.DETAIL, REPLICA_TIMEOUT, null).freeze(List.of(day), "audited");
    }

    void release() {
        new Freeze(ports, World.DETAIL, REPLICA_TIMEOUT, null)
                .release(Set.of(DayMark.Kind.FROZEN, DayMark.Kind.UNDONE), World.CLOSED);
    }

    List<String> undo(LocalDate day) {
        Undo undo = new Undo(
                catalog.details().get(0),
                (report, days, partitions) -> catalog.layOut(
                                report, Map.of(World.DETAIL, days), days, partitions, World.TODAY)
                        .layout(),
                ports,
                gate());
        return undo.prepare(
                        day,
                        undo.lastRebuild(day)
                                .map(RepairRecord.Verification::run)
                                .orElse(""),
                        repairs -> {})
                .get();
    }
}
