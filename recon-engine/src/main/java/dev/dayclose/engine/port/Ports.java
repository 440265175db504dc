package dev.dayclose.engine.port;

import dev.dayclose.core.time.Clock;
import java.util.function.Supplier;

/** All that the engine can ask of the world outside it, for one shard. */
public record Ports(
        ReplicaSet replicas,
        DetailReader detail,
        SliceReader slices,
        ReportScanner scanner,
        Evidence evidence,
        RowWriter rows,
        PartitionWriter partitions,
        ScratchTables scratch,
        StoredState stored,
        RunHistory history,
        Supplier<ShardFacts> shards,
        Clock clock) {}
