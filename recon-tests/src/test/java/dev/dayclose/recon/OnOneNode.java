package dev.dayclose.recon;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A fresh database on a single server for each test. */
abstract class OnOneNode {
    TestDatabase db;

    @BeforeEach
    void createDatabase() {
        db = TestServer.single().createDatabase();
    }

    @AfterEach
    void dropDatabase() {
        db.close();
    }

    static String reason(TableResult result, int index) {
        return result.results().get(index).reason();
    }
}
