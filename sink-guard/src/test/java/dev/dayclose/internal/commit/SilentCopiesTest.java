package dev.dayclose.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.watermark.Progress;
import dev.dayclose.testkit.FaultProxy.Action;
import dev.dayclose.testkit.FaultProxy.Interceptor;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whatever keeps the server from recognising a retry is on record, with the days. */
class SilentCopiesTest {
    private final Rig rig = new Rig(TestServer.single().createDatabase());

    @AfterEach
    void close() {
        rig.close();
    }

    private void assertInDoubt(String why) {
        assertThat(rig.counts().get(0)).isEqualTo(10);
        assertThat(rig.sentences()).singleElement().asString().contains("[batch-in-doubt]", why, "Rows of 2024-03-01");
    }

    @Test
    void aViewThatIsRenamedBeforeARetry() throws IOException {
        rig.commitWithLostReply(() -> rig.database.query("RENAME TABLE {db}.mv TO {db}.renamed"));
        assertInDoubt("a view, a table or the server's version had changed");
    }

    @Test
    void aServerThatIsUpgradedBeforeARetry() throws IOException {
        rig.commitWithLostReply(() -> rig.proxy.rewriteAll(sql -> sql.replace("SELECT version()", "SELECT '99.1'")));
        assertInDoubt("a view, a table or the server's version had changed");
    }

    @Test
    void aReportsPartitionThatIsReplacedBeforeARetry() throws IOException {
        rig.commitWithLostReply(() -> rig.database.execute("""
                CREATE TABLE {db}.copy ENGINE = MergeTree ORDER BY id AS SELECT * FROM {db}.rpt;
                ALTER TABLE {db}.rpt REPLACE PARTITION tuple() FROM {db}.copy"""));
        assertInDoubt("may have been replaced");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            arrived DateTime DEFAULT now() | id, ts                 | now()
            arrived DateTime               | id, ts, now() AS arrived | now()
            arrived UInt32 DEFAULT rand() % 2 | id, ts              | rand()
            """)
    void aPartitionKeyThatDependsOnTheMomentOfTheInsert(String column, String select, String function)
            throws IOException {
        rig.database.query("CREATE TABLE {db}.arrivals (id Int64, ts DateTime('UTC'), " + column
                + ") ENGINE = MergeTree PARTITION BY arrived ORDER BY id {window}");
        rig.database.query(
                "CREATE MATERIALIZED VIEW {db}.feed TO {db}.arrivals AS SELECT " + select + " FROM {db}.events");

        rig.commitWithLostReply(() -> {});

        assertInDoubt("arrivals depends on " + function);
    }

    @Test
    void theClockInAColumnOutsideThePartitionKeyIsNoReasonForDoubt() throws IOException {
        rig.database.query("ALTER TABLE {db}.rpt ADD COLUMN arrived DateTime DEFAULT now()");
        rig.commitWithLostReply(() -> {});
        assertThat(rig.counts()).containsOnly(10L);
        assertThat(rig.incidents()).isEmpty();
    }

    @Test
    void aRequestWithoutAnAnswerWhoseTokenIsForgottenWithinTheRetryHorizon() throws IOException {
        CommitProtocol committer = rig.committer();
        rig.proxy.plantOnce(Rig::isRows, Interceptor.onRequest(statement -> Action.drop()));
        Committable first = rig.committable(1, 10);
        committer.commitNew(first);
        assertThat(rig.incidents()).isEmpty();
        rig.passTheWindow();

        committer.commitNew(new Committable(
                first.origin(),
                first.stateDatabase(),
                2,
                List.of(),
                new Progress(Progress.Phase.FINISHED, null, null, Set.of(), Progress.Basis.EVENT_TIMES)));

        assertInDoubt("its first request, which got no answer");
    }

    @Test
    void theTokenIsInTheStatementAndAnUnfinishedReplyIsNoAcknowledgement() throws IOException {
        rig.proxy.plantOnce(Rig::isRows, Interceptor.onRequest(statement -> Action.unfinished()));
        Committable committable = rig.committable(1, 10);

        rig.committer().commitNew(committable);

        assertThat(rig.counts()).containsOnly(10L);
        assertThat(rig.proxy.statements())
                .filteredOn(Rig::isRows)
                .hasSize(2)
                .allSatisfy(insert -> assertThat(insert.sql())
                        .contains("insert_deduplication_token = '" + committable.token(1) + "'", "async_insert = '0'"));
    }
}
