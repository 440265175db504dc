package dev.dayclose.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.core.client.Lz4Block;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.testkit.FaultProxy.Action;
import dev.dayclose.testkit.FaultProxy.Interceptor;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows that only the server rejects, and columns that change under a batch. The rows have the ids 1 to 10. */
class RejectedRowsTest {
    private final Rig rig = new Rig(TestServer.single().createDatabase());

    @AfterEach
    void close() {
        rig.close();
    }

    private String ids(String table) {
        return rig.database.query(
                "SELECT arraySort(groupArray(toInt64(id))) FROM {db}." + table + " WHERE toInt64(id) NOT IN (4, 7)");
    }

    private String deadIds() {
        return rig.database.query("SELECT arraySort(groupArray(toInt64(row['id']))) FROM {db}.dead");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ALTER TABLE {db}.events ADD CONSTRAINT sane CHECK id NOT IN (4, 7)                              | the constraint sane of
            ALTER TABLE {db}.events ADD COLUMN share Int64 MATERIALIZED intDiv(1, (id - 4) * (id - 7))      | the default of column share of
            ALTER TABLE {db}.events ADD INDEX odd intDiv(1, (id - 4) * (id - 7)) TYPE minmax                | the index odd of
            ALTER TABLE {db}.mv MODIFY QUERY SELECT e.id + throwIf(e.id IN (4, 7)) AS id, ts FROM {db}.events AS e | the view
            ALTER TABLE {db}.rpt ADD COLUMN n Int8 DEFAULT toInt8(if(id IN (4, 7), '', '1'))                | the default of column n of
            ALTER TABLE {db}.rpt ADD CONSTRAINT sane CHECK id NOT IN (4, 7)                                 | the constraint sane of
            CREATE MATERIALIZED VIEW {db}.above ENGINE = Null AS SELECT sum(throwIf(id IN (4, 7))) AS n FROM {db}.rpt | above
            CREATE MATERIALIZED VIEW {db}.both ENGINE = Null AS SELECT throwIf(id IN (4, 7)) AS n FROM {db}.events UNION ALL SELECT throwIf(id = 1) FROM {db}.events | both
            """)
    void theJobFailsNamingWhatRejectsARowUntilADeadLetterTableTakesItOnce(String change, String name)
            throws IOException {
        rig.database.query(change);
        Committable committable = rig.committable(1, 10);
        assertThatThrownBy(() -> rig.committer().commitNew(committable))
                .hasMessageContainingAll("The row is rejected by", name, "dead-letter table");

        rig.addDeadLetterTable();
        // The task dies after the dead letters are stored, and finds them again.
        CommitProtocol dying = rig.committer(Duration.ZERO);
        rig.proxy.plantOnce(
                statement -> statement.sql().matches("(?s)INSERT INTO \\S*dead.*"),
                Interceptor.onReply(statement -> Action.drop()));
        assertThatThrownBy(() -> dying.commitRestored(committable)).hasMessageContaining("No answer");
        rig.committer().commitRestored(committable);

        assertThat(List.of(ids("events"), ids("rpt"))).containsOnly("[1,2,3,5,6,8,9,10]");
        assertThat(deadIds()).isEqualTo("[4,7]");
        assertThat(rig.database.query("SELECT any(pipeline), any(row['ts']), any(reason) FROM {db}.dead"))
                .contains("live\t2024-03-01 12:00:00", name);
        assertThat(rig.incidents()).isEmpty();
    }

    @Test
    void rowsAreFoundAllOverALargeBatch() throws IOException {
        rig.database.query("ALTER TABLE {db}.events ADD CONSTRAINT sane CHECK id % 3 != 0");
        rig.database.query(
                "ALTER TABLE {db}.mv MODIFY QUERY SELECT id + throwIf(id = 20000) AS id, ts FROM {db}.events");
        rig.addDeadLetterTable();

        rig.committer().commitNew(rig.committable(1, 30_000));

        assertThat(rig.counts()).containsOnly(19_999L);
        assertThat(rig.database.query(
                        "SELECT count(), uniqExact(row['id']), countIf(toInt64(row['id']) % 3 = 0) FROM {db}.dead"))
                .isEqualTo("10001\t10001\t10000");
    }

    @Test
    void aFailureThatNoRowCausesSendsNoneToTheDeadLetterTable() throws IOException {
        rig.database.execute("""
                CREATE TABLE {db}.known (id Int64) ENGINE = Memory;
                ALTER TABLE {db}.mv MODIFY QUERY SELECT id, ts FROM {db}.events WHERE id NOT IN (SELECT id FROM {db}.known);
                DROP TABLE {db}.known SYNC""");
        rig.addDeadLetterTable();
        Committable committable = rig.committable(1, 10);

        assertThatThrownBy(() -> rig.committer().commitNew(committable)).hasMessageContaining("known");

        assertThat(deadIds()).isEqualTo("[]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            DateTime64(3, 'UTC')      | 2024-03-01 12:00:00.000
            Nullable(DateTime('UTC')) | 2024-03-01 12:00:00
            DateTime('Asia/Tokyo')    | 2024-03-01 21:00:00
            """)
    void aBatchThatWasSentBeforeItsColumnChangedIsConvertedAndCountsOnce(String type, String value) throws IOException {
        rig.commitWithLostReply(() -> rig.database.query("ALTER TABLE {db}.events MODIFY COLUMN ts " + type));
        rig.committer().commitNew(rig.committable(1, 10));

        assertThat(rig.counts()).containsOnly(20L);
        assertThat(rig.database.query("SELECT DISTINCT ts FROM {db}.events WHERE id > 10"))
                .isEqualTo(value);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Float32", "Date", "UInt16"})
    void aValueThatTheNewTypeWouldChangeIsRefusedAndNeverMisread(String type) throws IOException {
        Committable committable = rig.committable(2, 10);
        rig.database.execute("ALTER TABLE {db}.events MODIFY COLUMN ts " + type);

        assertThatThrownBy(() -> rig.committer().commitNew(committable))
                .hasMessageContainingAll("the change of column ts", "to " + type);

        rig.database.execute("ALTER TABLE {db}.events MODIFY COLUMN ts DateTime('UTC')");
        rig.committer().commitRestored(committable);
        assertThat(rig.counts()).containsOnly(20L);
    }

    @Test
    void aBatchOfFormat1IsTakenApartByTheServer() throws IOException {
        Committable made = rig.committable(1, 10);
        byte[] bytes = ((Payload.InMemory) made.batches().get(0).payload()).bytes();
        Batch old = made.batches().get(0).with(new Payload.InMemory(Arrays.copyOf(bytes, Lz4Block.length(bytes, 0))));
        rig.database.query("ALTER TABLE {db}.events ADD CONSTRAINT sane CHECK id NOT IN (4, 7)");
        rig.addDeadLetterTable();

        rig.committer()
                .commitRestored(new Committable(made.origin(), made.stateDatabase(), 1, List.of(old), made.progress()));

        assertThat(rig.counts()).containsOnly(8L);
        assertThat(deadIds()).isEqualTo("[4,7]");
    }
}
