package dev.dayclose.engine.world;

import dev.dayclose.core.check.Subject;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.segment.ReportLayout;
import java.time.LocalDate;
import java.util.Map;
import java.util.Set;

class InMemoryContractTest extends PortContract {
    private final World world = new World(3, new Schema(Schema.Partitions.MONTHLY, Schema.Partitions.DAILY));

    @Override
    protected Subject open() {
        Command command = new Command(world, Network.quiet(world));
        ReportLayout layout = command.catalog
                .layOut(World.REPORT, Map.of(), Set.of(), Set.of(), World.TODAY)
                .layout();
        return new Subject(command.ports, layout.report(), layout.segments().get(0));
    }

    @Override
    protected void insert(int replica, LocalDate day, int firstId, int count, int version) {
        world.insert("r" + replica, World.rows(day, firstId, count, version));
    }

    @Override
    protected void stopFetches(int replica) {
        world.notFetching.add("r" + replica);
    }

    @Override
    protected void catchUp() {
        world.heal();
        world.replicate();
    }

    @Override
    protected void merge(TableName table) {
        world.mergeAll(table);
    }
}
