package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On a replicated table, a mutation of one partition leaves no mark on the parts of the others. */
@ResourceLock("replicas")
class LostRowsOnReplicasTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            id % 20 = 7           | 1   | rebuilt held | 288
            toString(id % 20 = 7) | '1' | held held    | 291
            """)
    void aDeleteThatEmptiesAPartitionHoldsTheDaysThatItMayHaveHad(
            String key, String value, String outcomes, String firstDay) {
        try (TestDatabase db = TestServer.replicas().createDatabase()) {
            db.query("""
                    CREATE TABLE {db}.events (%s) ENGINE = ReplicatedReplacingMergeTree(version, deleted)
                    PARTITION BY (toDate(ts), %s) ORDER BY (ts, id) TTL ts + INTERVAL 50 YEAR""".formatted(Events.COLUMNS, key));
            db.execute(Events.BY_DAY.replace("Summing", "ReplicatedSumming"));
            Events.insert(db, 0, 2 * Events.PER_DAY);
            Events.insert(db, 0, 3);
            db.query("OPTIMIZE TABLE {db}.events FINAL SETTINGS alter_sync = 2");
            db.query("ALTER TABLE {db}.events DELETE IN PARTITION ('2026-03-08', " + value
                    + ") WHERE 1 SETTINGS mutations_sync = 2");
            db.sync();

            Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect(outcomes);

            assertThat(db.query("SELECT sum(n) FROM {db}.rpt GROUP BY day ORDER BY day"))
                    .isEqualTo(firstDay + "\n288");
        }
    }
}
