package dev.dayclose.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import org.junit.jupiter.api.Test;

/** The user {@code dayclose_sink} has the grants of deploy/sql/sink-grants.sql on {@code least_sink}, and no others. */
class LeastPrivilegeTest {
    private final TestServer admin = TestServer.replicas();
    private final TestServer user = admin.assumeUser("dayclose_sink");

    private void assertWritesAndPublishes(Shop shop) {
        Job.of(shop.guarded().build()).run(Event.at("2024-03-02T12:00:00Z"));

        assertThat(shop.reportRows()).isEqualTo(1);
        assertThat(shop.whyOpen("2024-03-01")).isEmpty();
        assertThat(shop.database.query("SHOW CREATE {db}.dayclose_watermarks"))
                .contains("ReplicatedReplacingMergeTree");
    }

    @Test
    void theGrantsSufficeInAReplicatedDatabase() {
        try (Shop shop = new Shop(admin.createDatabase("least_sink"), Workload.schema()).as(user)) {
            assertWritesAndPublishes(shop);
            assertThatThrownBy(() -> user.query("TRUNCATE TABLE least_sink.rpt"))
                    .hasMessageContaining("ACCESS_DENIED");
        }
    }

    @Test
    void aReportThatTheUserCannotSeeIsUnverified() {
        try (TestDatabase elsewhere = admin.createDatabase();
                Shop shop = new Shop(admin.createDatabase("least_sink"), Workload.schema()).as(user)) {
            elsewhere.execute("""
                    CREATE TABLE {db}.ids (id String) ENGINE = {R}MergeTree ORDER BY id;
                    CREATE MATERIALIZED VIEW {db}.ids_mv TO {db}.ids AS SELECT id FROM least_sink.events;""");

            assertThat(Job.of(shop.guarded().build()).failure())
                    .contains(
                            "[view-hidden] unverified",
                            "GRANT SHOW TABLES ON " + elsewhere.name() + ".ids_mv TO dayclose_sink");
        }
    }
}
