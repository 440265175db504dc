package dev.dayclose.recon;

import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.util.List;
import org.junit.jupiter.api.parallel.ResourceLock;

@ResourceLock("replicas")
class ReportKindsOnReplicasTest extends ReportKinds {
    @Override
    TestDatabase createDatabase() {
        return TestServer.replicas().createDatabase();
    }

    @Override
    List<Integer> writtenNodes() {
        return List.of(0);
    }
}
