package dev.dayclose.engine.world;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.ExpectedParts;
import dev.dayclose.engine.parts.Part;
import dev.dayclose.engine.port.PartitionWriter;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.port.ScratchTables;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.segment.Segment;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Supplier;

/** The ports that replace partitions and keep track of scratch tables, on the in-memory world. */
record MemoryPartitions(World world, Connection connection) implements PartitionWriter, ScratchTables {
    @Override
    public TableName assemble(
            TableName report, String replica, List<Segment> segments, Map<Segment, ReportScanner.Staged> truths) {
        return connection.callOn(replica, "assemble", () -> {
            World.Scratch table = connection.create("partitions", replica);
            for (Segment segment : segments) {
                SortedMap<Key, ReportRow> rows = truths.containsKey(segment)
                        ? MemoryScanner.pass(connection, truths.get(segment), segment)
                                .wanted()
                        : World.read(world.report, replica, segment.day());
                List<ReportRow> present =
                        rows.values().stream().filter(row -> !row.isAbsent()).toList();
                if (!present.isEmpty()) {
                    table.table().insert(replica, world.schema.reportPartitions.of(segment.day()), present);
                }
            }
            return table.entry().name();
        });
    }

    @Override
    public TableName createBackup(TableName report, String replica) {
        return connection.callOn(
                replica,
                "createBackup",
                () -> connection.create("backup", replica).entry().name());
    }

    @Override
    public WriteResult replace(
            TableName report,
            String replica,
            String partition,
            TableName from,
            TableName into,
            List<ExpectedParts> expected) {
        Supplier<List<MemoryTable.StoredPart<ReportRow>>> source =
                () -> inPartition(connection.likeTheReport(from), replica, partition);
        if (into.equals(report)) {
            return replaceInReport(replica, partition, source, expected);
        }
        return connection.callOn(replica, "link", () -> {
            connection.likeTheReport(into).replace(replica, partition, source.get());
            return new WriteResult.Applied();
        });
    }

    @Override
    public WriteResult drop(TableName report, String replica, String partition, List<ExpectedParts> expected) {
        return replaceInReport(replica, partition, List::of, expected);
    }

    private WriteResult replaceInReport(
            String replica,
            String partition,
            Supplier<List<MemoryTable.StoredPart<ReportRow>>> source,
            List<ExpectedParts> expected) {
        return connection.send(replica, "replace", () -> {
            if (connection.has(Protection.EXPECTED_PARTS)
                    && !expected.stream()
                            .allMatch(each -> connection.parts(replica, each.scope()).stream()
                                    .map(Part::name)
                                    .sorted()
                                    .toList()
                                    .equals(each.names()))) {
                throw new AttemptAbortedException("parts changed on replica " + replica);
            }
            List<MemoryTable.StoredPart<ReportRow>> parts = source.get();
            boolean caughtUp = folded(replica, partition).equals(folded(MemoryTable.EVENTUALLY, partition));
            world.repair(null, caughtUp, () -> world.report.replace(replica, partition, parts));
        });
    }

    private Map<Key, ReportRow> folded(String replica, String partition) {
        return ReportRow.folded(inPartition(world.report, replica, partition).stream()
                .flatMap(own -> own.rows().stream())
                .toList());
    }

    private static List<MemoryTable.StoredPart<ReportRow>> inPartition(
            MemoryTable<ReportRow> table, String replica, String partition) {
        return table.parts(replica).stream()
                .filter(own ->
                        own.part().partition().equals(partition) && !own.rows().isEmpty())
                .toList();
    }

    @Override
    public List<Entry> list() {
        return connection.call(
                "scratchTables",
                () -> world.scratch.values().stream()
                        .filter(this::isReachable)
                        .map(World.Scratch::entry)
                        .toList());
    }

    @Override
    public boolean exists(TableName scratchTable) {
        return connection.call("exists", () -> isReachable(world.scratch.get(scratchTable)));
    }

    private boolean isReachable(World.Scratch table) {
        return table != null && !world.down.contains(table.replica());
    }

    @Override
    public void discard(TableName scratchTable) {
        try {
            dropEverywhere(scratchTable);
        } catch (ClickHouseException e) {
            // It stays for a later clean-up.
        }
    }

    @Override
    public boolean dropEverywhere(TableName scratchTable) {
        return connection.call("drop", () -> {
            boolean stays = !connection.has(Protection.DROP_ADDITIONS)
                    && scratchTable.table().startsWith("additions");
            if (!stays && isReachable(world.scratch.get(scratchTable))) {
                world.scratch.remove(scratchTable);
            }
            return true;
        });
    }
}
