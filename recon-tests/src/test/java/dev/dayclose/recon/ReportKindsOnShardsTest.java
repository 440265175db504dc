package dev.dayclose.recon;

import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.util.List;
import org.junit.jupiter.api.parallel.ResourceLock;

@ResourceLock("shards")
class ReportKindsOnShardsTest extends ReportKinds {
    @Override
    TestDatabase createDatabase() {
        return TestServer.shards().createDatabase();
    }

    @Override
    List<Integer> writtenNodes() {
        return List.of(0, 1);
    }
}
