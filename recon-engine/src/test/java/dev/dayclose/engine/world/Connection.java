package dev.dayclose.engine.world;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Part;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.ScratchTables;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.engine.result.AttemptAbortedException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * How the ports of one process reach the world.
 *
 * @param removed the protection that the ports leave out, or null
 */
record Connection(World world, Network network, String run, Protection removed) {
    boolean has(Protection protection) {
        return removed != protection;
    }

    <T> T call(String name, Supplier<T> effect) {
        network.before(name);
        T answer = effect.get();
        network.after(name);
        return answer;
    }

    <T> T callOn(String replica, String name, Supplier<T> effect) {
        return call(name, () -> {
            requireUp(replica);
            return effect.get();
        });
    }

    <T> T callOnAll(String name, Supplier<T> effect) {
        return call(name, () -> {
            if (!world.down.isEmpty()) {
                throw new BlockedException(
                        ServerState.REPLICA_DOWN, world.down.iterator().next(), World.DETAIL);
            }
            return effect.get();
        });
    }

    /** A statement that changes the report. It can be held up, repeated, or left without an answer. */
    WriteResult send(String replica, String name, Runnable effect) {
        Supplier<WriteResult> statement = () -> {
            try {
                requireUp(replica);
                effect.run();
                return new WriteResult.Applied();
            } catch (AttemptAbortedException e) {
                return new WriteResult.Refused(e);
            }
        };
        try {
            if (network.delays(statement)) {
                throw noAnswer();
            }
            WriteResult first = call(name, statement);
            return network.repeats() ? call(name, statement) : first;
        } catch (ClickHouseException e) {
            return new WriteResult.Unknown(e);
        }
    }

    static ClickHouseException noAnswer() {
        return new ClickHouseException(ClickHouseException.NO_ANSWER, "No answer.");
    }

    private void requireUp(String replica) {
        if (world.down.contains(replica)) {
            throw new AttemptAbortedException("replica " + replica + " was out of reach");
        }
    }

    World.Scratch create(String kind, String replica) {
        TableName name = World.REPORT.sibling(kind + ++world.lastId);
        World.Scratch table = new World.Scratch(
                new ScratchTables.Entry(name, run, world.now),
                replica,
                new MemoryTable<>(List.of(replica), World.AGGREGATING, () -> world.now),
                new ArrayList<>());
        world.scratch.put(name, table);
        return table;
    }

    World.Scratch scratch(TableName name) {
        World.Scratch table = world.scratch.get(name);
        if (table == null) {
            throw new AttemptAbortedException(name + " was dropped");
        }
        return table;
    }

    /** The report, or a scratch table like it. */
    MemoryTable<ReportRow> likeTheReport(TableName name) {
        return name.equals(World.REPORT) ? world.report : scratch(name).table();
    }

    /** The active parts with rows. */
    List<Part> parts(String replica, Scope scope) {
        MemoryTable<?> table = world.table(scope.table());
        List<Part> parts = new ArrayList<>();
        if (table != null) {
            for (MemoryTable.StoredPart<?> own : table.parts(replica)) {
                if (!own.rows().isEmpty()
                        && (scope.partitions() == null
                                || scope.partitions().contains(own.part().partition()))) {
                    parts.add(own.part());
                }
            }
        }
        return parts;
    }
}
