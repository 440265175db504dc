package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Reports that equal a naive truth, and are wrong all the same. */
class VerdictTest extends OnOneNode {

    @Test
    void identicalRowsAreHeldUntilTheUserSaysHowTheyCount() {
        Events.create(db, "MergeTree PARTITION BY toDate(ts) ORDER BY id", Events.BY_DAY);
        Events.insert(db, 0, 100);
        Events.insert(db, 0, 2);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);

        assertThat(reason(dayclose.expect("held"), 0)).contains("identical rows", "--row-id '*'", "--row-id none");
        dayclose.expect("clean", "--row-id", "none", "--dry-run");
        dayclose.expect("rebuilt", "--row-id", "*");
    }

    @Test
    void rowsThatDifferOnlyInAnArrivalStampAreNotClean() {
        db.execute("CREATE TABLE {db}.events (" + Events.COLUMNS
                + ", arrived DateTime64(9) DEFAULT now64(9)) ENGINE = MergeTree PARTITION BY toDate(ts) ORDER BY id;\n"
                + Events.BY_DAY);
        Events.insert(db, 0, 100);
        Events.insert(db, 0, 2);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);

        assertThat(reason(dayclose.expect("held", "--row-id", "*"), 0)).contains("differ only in arrived");
        dayclose.expect("rebuilt", "--row-id", "id");
    }

    @Test
    void aNarrowColumnAWeightAndANewValueAtTheSameTimeAllShow() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.a (day Date, small UInt8) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.a_mv TO {db}.a AS SELECT toDate(ts) AS day, sum(3) AS small FROM {db}.events GROUP BY day;
                CREATE TABLE {db}.b (day Date, mean AggregateFunction(avg, UInt8)) ENGINE = AggregatingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.b_mv TO {db}.b AS SELECT toDate(ts) AS day, avgState(deleted) AS mean FROM {db}.events GROUP BY day;
                CREATE TABLE {db}.c (day Date, last AggregateFunction(argMax, Decimal(18, 2), DateTime('UTC'))) ENGINE = AggregatingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.c_mv TO {db}.c AS SELECT toDate(ts) AS day, argMaxState(amount, ts) AS last FROM {db}.events GROUP BY day;""");
        Events.insert(db, 0, 100);
        Events.insert(db, 99, 1, 2, 0);
        db.query("OPTIMIZE TABLE {db}.c FINAL");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);

        TableResult result = dayclose.expect("held rebuilt rebuilt");

        assertThat(db.query("SELECT argMaxMerge(last) FROM {db}.c")).isEqualTo("13");
        assertThat(reason(result, 0)).endsWith("MODIFY COLUMN small Int64");
        db.query(reason(result, 0).replaceFirst(".*Run: ", ""));
        dayclose.expect("rebuilt", "--report", db.name() + ".a");
        assertThat(db.query("SELECT sum(small) FROM {db}.a")).isEqualTo("300");
    }

    @Test
    void aRoundedSumOfWholeNumbersGetsNoAllowance() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, total UInt64) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, toUInt64(sum(version / 1)) AS total FROM {db}.events GROUP BY day;""");
        IntStream.range(0, 5).forEach(block -> Events.insert(db, 10L * block, 10));
        db.query("DETACH TABLE {db}.mv");
        Events.insert(db, 50, 1);
        db.query("ATTACH TABLE {db}.mv");

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("rebuilt");
        assertThat(db.query("SELECT sum(total) FROM {db}.rpt")).isEqualTo("51");
    }
}
