package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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

    @Test
    void aTypeThatHoldsEachBlocksSumNeedNotHoldTheDays() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.a (day Date, n UInt64, cents Decimal(18, 2), share Float64) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.a_mv TO {db}.a AS
                WITH blocks AS (SELECT toDate(ts) AS day, toUInt8(count()) AS rows, sum(amount * 5000) AS total FROM {db}.events GROUP BY day)
                SELECT day, rows AS n, toDecimal32(total, 2) AS cents, CAST(rows, 'UInt8') * 0.5 AS share FROM blocks;
                CREATE TABLE {db}.b (day Date, n UInt8) ENGINE = Null;
                CREATE MATERIALIZED VIEW {db}.b_mv TO {db}.b AS SELECT toDate(ts) AS day, count() AS n FROM {db}.events GROUP BY day;
                CREATE MATERIALIZED VIEW {db}.c ENGINE = AggregatingMergeTree ORDER BY day AS
                SELECT day, sumState(n) AS state, sumSimpleState(n) AS total FROM {db}.b GROUP BY day;""");
        IntStream.range(0, 4).forEach(block -> Events.insert(db, 72L * block, 72));
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        dayclose.expect("clean clean");

        Events.insert(db, 0, 5);
        dayclose.expect("rebuilt rebuilt");
        assertThat(db.query("SELECT sum(n), sum(share) FROM {db}.a")).isEqualTo("288\t144");
        assertThat(db.query("SELECT sumMerge(state), sum(total) FROM {db}.c")).isEqualTo("288\t288");
    }

    @Test
    void aSumBeyond64BitsIsHeldUnlessItIsDeclaredToWrap() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.a (day Date, nanos UInt64) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.a_mv TO {db}.a AS
                SELECT toDate(ts) AS day, sum(version * 1000000000000000000) AS nanos FROM {db}.events GROUP BY day;
                CREATE TABLE {db}.b (day Date, hash SimpleAggregateFunction(sumWithOverflow, UInt64)) ENGINE = AggregatingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.b_mv TO {db}.b AS SELECT toDate(ts) AS day, sum(cityHash64(id)) AS hash FROM {db}.events GROUP BY day;
                CREATE TABLE {db}.c (day Date, net UInt64) ENGINE = SummingMergeTree ORDER BY day SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
                CREATE MATERIALIZED VIEW {db}.c_mv TO {db}.c AS SELECT toDate(ts) AS day, sum(if(id < 10, -1, 3)) AS net FROM {db}.events GROUP BY day;""");
        IntStream.range(0, 2).forEach(block -> Events.insert(db, 10L * block, 10));
        db.query("OPTIMIZE TABLE {db}.a FINAL");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);

        String reason = reason(dayclose.expect("held clean clean"), 0);

        assertThat(reason).endsWith("MODIFY COLUMN nanos Int128");
        db.query(reason.replaceFirst(".*Run: ", ""));
        dayclose.expect("rebuilt", "--report", db.name() + ".a");
        assertThat(db.query("SELECT sum(nanos) FROM {db}.a")).isEqualTo("20000000000000000000");
    }

    @Test
    void theAllowanceForRoundingGoesByTheRowsThatNeedItThroughAnyViews() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.a (day Date, total UInt64) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.a_mv TO {db}.a AS
                SELECT toDate(ts) AS day, toUInt64(sum(price)) + toUInt64(sumIf(price, tenant = 7)) AS total FROM {db}.events GROUP BY day;
                CREATE TABLE {db}.b (day Date, seconds UInt64) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.b_mv TO {db}.b AS SELECT t.day AS day, intDiv(t.millis, 1000) AS seconds
                FROM (SELECT toDate(ts) AS day, sum(toUInt64(price * 1000)) AS millis FROM {db}.events GROUP BY day) AS t;
                CREATE TABLE {db}.c (hour DateTime('UTC'), price Float64) ENGINE = Null;
                CREATE MATERIALIZED VIEW {db}.c_mv TO {db}.c AS SELECT toStartOfHour(ts) AS hour, sum(price) AS price FROM {db}.events GROUP BY hour;
                CREATE TABLE {db}.d (day Date, price UInt64) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.d_mv TO {db}.d AS SELECT toDate(hour) AS day, sum(price) AS price FROM {db}.c GROUP BY day;""");
        String insert =
                "INSERT INTO {db}.events (ts, id, price) SELECT '2026-03-0%d 10:00:00', %d + number, %s FROM numbers(%d)";
        for (int block = 0; block < 4; block++) {
            db.query(insert.formatted(7, 10 * block, "1", 10));
            db.query(insert.formatted(8, 10 * block, "1.5", 3));
        }
        List.of("a_mv", "b_mv", "c_mv").forEach(view -> db.query("DETACH TABLE {db}." + view));
        db.query(insert.formatted(7, 50, "1", 1));
        List.of("a_mv", "b_mv", "c_mv").forEach(view -> db.query("ATTACH TABLE {db}." + view));

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("rebuilt clean rebuilt clean rebuilt clean");
        assertThat(db.query("SELECT sum(price) FROM {db}.d GROUP BY day ORDER BY day"))
                .isEqualTo("41\n16");
    }

    @Test
    void centsThatACastCutsOffAFloatSumAreNoDrift() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, total Decimal(18, 1)) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, sum(price) AS total FROM {db}.events GROUP BY day;""");
        IntStream.range(0, 5)
                .forEach(block -> db.query(
                        "INSERT INTO {db}.events (ts, id, price) VALUES (1772971200, %1$d, 0.1), (1772971201, %1$d, 0.7)"
                                .formatted(block)));
        assertThat(db.query("SELECT sum(total) FROM {db}.rpt")).isEqualTo("3.5");

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("clean");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            arrived DateTime64(9) MATERIALIZED now64(9)                                                  | ReplacingMergeTree | (id, arrived)
            arrived DateTime64(9) DEFAULT now64(9), lag Int64 DEFAULT toUnixTimestamp64Nano(arrived) - id | MergeTree          | id
            """)
    void aStampInTheKeyOrInAColumnComputedFromItHidesNoCopy(String columns, String engine, String key) {
        db.execute("CREATE TABLE {db}.events (" + Events.COLUMNS + ", " + columns + ") ENGINE = " + engine
                + " PARTITION BY toDate(ts) ORDER BY (ts, " + key.replaceAll("[()]", "") + ");\n" + Events.BY_DAY);
        Events.insert(db, 0, 100);
        Events.insert(db, 0, 2);

        assertThat(reason(Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("held"), 0))
                .contains("differ only in arrived");
    }

    @Test
    void aTimeThatAViewStampsHidesNoCopy() {
        db.execute("""
                CREATE TABLE {db}.queue (id UInt64, tenant UInt8, amount Decimal(18, 2)) ENGINE = Null;
                CREATE TABLE {db}.events (ts DateTime('UTC'), id UInt64, tenant UInt8, amount Decimal(18, 2)) ENGINE = MergeTree PARTITION BY toDate(ts) ORDER BY id;
                CREATE MATERIALIZED VIEW {db}.stamp TO {db}.events AS SELECT now() AS ts, id, tenant, amount FROM {db}.queue;
                """ + Events.BY_DAY
                + "INSERT INTO {db}.events VALUES ('2026-03-08 10:00:00', 1, 1, 5), ('2026-03-08 10:00:30', 1, 1, 5)");

        assertThat(reason(Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("held"), 0))
                .contains("differ only in ts");
    }

    private Dayclose withVerifiedSets() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, n SimpleAggregateFunction(sum, UInt64), users AggregateFunction(uniqExact, UInt64))
                ENGINE = AggregatingMergeTree PARTITION BY toYYYYMM(day) ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, count() AS n, uniqExactState(user) AS users FROM {db}.events GROUP BY day;""");
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");
        dayclose.expect("clean clean clean");
        return dayclose;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE {db}.rpt UPDATE users = {others} WHERE day = '2026-03-08' SETTINGS mutations_sync = 1",
                "CREATE TABLE {db}.copy AS {db}.rpt; INSERT INTO {db}.copy SELECT day, n, if(day = '2026-03-08', {others}, users) FROM {db}.rpt; ALTER TABLE {db}.rpt REPLACE PARTITION 202603 FROM {db}.copy",
                "CREATE TABLE {db}.copy ENGINE = Memory AS SELECT day, n, {others} AS others FROM {db}.rpt WHERE day = '2026-03-08'; DELETE FROM {db}.rpt WHERE day = '2026-03-08';"
                        + " INSERT INTO {db}.rpt SELECT * FROM {db}.copy; OPTIMIZE TABLE {db}.rpt FINAL"
            })
    void aSetThatGetsAsManyOtherMembersIsNotUnchanged(String change) {
        Dayclose dayclose = withVerifiedSets();

        db.execute(
                change.replace("; ", ";\n")
                        .replace(
                                "{others}",
                                "arrayReduce('uniqExactState', range(toUInt64(1000), toUInt64(1000 + finalizeAggregation(users))))"));

        dayclose.expect("held", "--day", "2026-03-08");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SimpleAggregateFunction(sum, Float64) | sum(1000000.0) | ALTER TABLE {db}.rpt UPDATE value = value + 0.5 WHERE day = '2026-03-08' AND 'dayclose_backup_' != '' SETTINGS mutations_sync = 1
            SimpleAggregateFunction(sum, Float64) | sum(1000000.0) | INSERT INTO {db}.rpt VALUES ('2026-03-08', 0, 0.5)
            AggregateFunction(avg, UInt8) | avgState(toUInt8(7)) | ALTER TABLE {db}.rpt UPDATE value = arrayReduce('avgState', [toUInt8(7)]) WHERE day = '2026-03-08' SETTINGS mutations_sync = 1
            AggregateFunction(avg, UInt8) | avgState(toUInt8(7)) | INSERT INTO {db}.rpt SELECT '2026-03-08', 0, avgState(toUInt8(7))
            """)
    void aChangeThatLeavesTheChecksumAsItWasIsNotUnchanged(String type, String aggregate, String change) {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, n SimpleAggregateFunction(sum, UInt64), value %s)
                ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, count() AS n, %s AS value FROM {db}.events GROUP BY day;""".formatted(type, aggregate));
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");
        dayclose.expect("clean clean clean");

        db.query(change);

        dayclose.expect("unchanged held unchanged");
    }

    @Test
    void anUndoThatBringsBackAsManyOtherMembersIsNotUnchanged() {
        Dayclose dayclose = withVerifiedSets().onlyOn(Dayclose.DAY_2);
        db.query(
                "ALTER TABLE {db}.rpt UPDATE users = arrayReduce('uniqExactState', range(toUInt64(1000), toUInt64(1000 + finalizeAggregation(users))))"
                        + " WHERE day = '2026-03-08' SETTINGS mutations_sync = 1");
        dayclose.expect("rebuilt", "--accept-other-writers");
        dayclose.succeed("undo", "--day", "2026-03-08");
        dayclose.succeed("release", "--from", "2026-03-08", "--to", "2026-03-08");

        dayclose.expect("drifted", "--dry-run");
    }

    @Test
    void setsStayUnchangedWhenAnotherDayOfTheirPartIsRepairedOrWritten() {
        Dayclose dayclose = withVerifiedSets();
        Events.driftSecondDay(db);
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");
        dayclose.expect("unchanged rebuilt unchanged");

        Events.insert(db, 3 * Events.PER_DAY, 10);
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");

        dayclose.expect("unchanged unchanged unchanged clean");
    }
}
