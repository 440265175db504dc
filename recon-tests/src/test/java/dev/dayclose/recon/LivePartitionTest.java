package dev.dayclose.recon;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestServer;
import java.time.LocalDate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Repairs of a closed day inside partitions that open days share, on one node. */
class LivePartitionTest extends OnOneNode {
    private static final String TOTALS =
            "SELECT toDate(hour) AS d, tenant, sum(n) FROM {db}.rpt GROUP BY d, tenant ORDER BY d, tenant";
    private static final String TRUE_TOTALS =
            "SELECT toDate(ts) AS d, tenant, count() FROM {db}.events FINAL GROUP BY d, tenant ORDER BY d, tenant";

    private Dayclose dayclose;

    /** Two closed days and an open one. The report has a count, and further columns written as {@code name type = expression}. */
    private void load(String engine, String... columns) {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (hour DateTime('UTC'), tenant UInt8, n SimpleAggregateFunction(sum, UInt64) %s) ENGINE = %s;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toStartOfHour(ts) AS hour, tenant, count() AS n %s
                FROM {db}.events GROUP BY hour, tenant;""".formatted(
                        Stream.of(columns)
                                .map(column -> ", " + column.split(" = ", 2)[0])
                                .collect(joining()),
                        engine,
                        Stream.of(columns)
                                .map(column -> ", " + column.split(" = ", 2)[1] + " AS " + column.split(" ", 2)[0])
                                .collect(joining())));
        Events.insert(db, 0, 3 * Events.PER_DAY);
        dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_2);
    }

    private void loadMonthly(String... columns) {
        load("AggregatingMergeTree PARTITION BY toYYYYMM(hour) ORDER BY (tenant, hour)", columns);
    }

    private void replay() {
        Events.insert(db, Events.PER_DAY + 130, 4);
    }

    private void assertUpdated(String outcomes, String... options) {
        assertThat(dayclose.expect(outcomes, options).results().get(1).drift().method())
                .isEqualTo(RepairMethod.UPDATE);
        assertThat(db.query(TOTALS)).isEqualTo(db.query(TRUE_TOTALS));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ORDER BY (tenant, hour)",
                "PARTITION BY tenant ORDER BY hour",
                "PARTITION BY (tenant, toYYYYMM(hour)) ORDER BY hour",
                "PARTITION BY toDayOfWeek(hour) ORDER BY (toHour(hour), hour, tenant)",
                "PARTITION BY intDiv(toUInt32(hour), 1000100) ORDER BY (hour, tenant)",
                "PARTITION BY (tenant, toDate(hour)) ORDER BY hour",
                "PARTITION BY (toDate(hour), tenant) ORDER BY tuple(toDate(hour))"
            })
    void aDayIsRepairedUnderAnyPartitionKeyAndThenLeftAlone(String keys) {
        load("SummingMergeTree " + keys);
        replay();

        assertUpdated("clean rebuilt open");
        Events.insert(db, 3 * Events.PER_DAY - 1, 1, 2, 0);
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");
        dayclose.expect("unchanged unchanged open");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        toDate(ts, 'Europe/Berlin')                            | PARTITION BY toYYYYMM(at) | clean rebuilt clean open open
        toDate(ts, 'Europe/Berlin')                            |                           | clean rebuilt clean open open
        toDate(ts, 'America/New_York')                         | PARTITION BY toYYYYMM(at) | clean clean rebuilt pending open
        toTimeZone(toStartOfHour(ts, 'Asia/Kolkata'), 'UTC')   |                           | clean rebuilt clean open open
        """)
    void aReportKeyedInAnotherZoneIsRepairedAsSoonAsItsOwnDaysAreClosed(
            String key, String partitions, String outcomes) {
        Events.create(db, Events.DAILY, """
        CREATE MATERIALIZED VIEW {db}.mv ENGINE = SummingMergeTree %s ORDER BY at
        AS SELECT %s AS at, count() AS n FROM {db}.events GROUP BY at""".formatted(partitions == null ? "" : partitions, key));
        Events.insert(db, 0, 4 * Events.PER_DAY);
        String totals = "SELECT at, sum(n) FROM {db}.mv GROUP BY at ORDER BY at";
        String right = db.query(totals);
        replay();

        dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        dayclose.expect(outcomes);

        assertThat(db.query(totals)).isEqualTo(right);
        dayclose.expect(outcomes.replaceAll("clean|rebuilt", "unchanged"));
    }

    @ParameterizedTest
    @CsvSource({"PARTITION BY toYYYYMM(day), DateTime('UTC')", "'', DateTime('UTC')", "'', Nullable(DateTime('UTC'))"})
    void rowsFromBeforeAFinerKeyWasAddedAreNotCountedTwice(String partitions, String type) {
        Events.create(db, Events.DAILY, """
        CREATE TABLE {db}.rpt (day Date, n UInt64) ENGINE = SummingMergeTree %s ORDER BY day SETTINGS allow_nullable_key = 1;
        CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, count() AS n FROM {db}.events GROUP BY day""".formatted(partitions));
        Events.insert(db, 0, 2 * Events.PER_DAY);
        db.execute("""
        ALTER TABLE {db}.rpt ADD COLUMN hour %s, MODIFY ORDER BY (day, hour);
        ALTER TABLE {db}.mv MODIFY QUERY SELECT toDate(ts) AS day, toStartOfHour(ts) AS hour, count() AS n FROM {db}.events GROUP BY day, hour""".formatted(type));
        dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_2);

        assertThat(reason(dayclose.expect("held held"), 0)).contains("have no value in hour", "twice");
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("576");

        db.execute("""
        ALTER TABLE {db}.rpt DELETE WHERE ifNull(hour = 0, 1) SETTINGS mutations_sync = 1;
        INSERT INTO {db}.events (ts, id) VALUES (0, 1)""");
        dayclose.expect("rebuilt rebuilt", "--from", "2026-03-07", "--accept-view-change");
        assertThat(db.query("SELECT sum(n), count() FROM {db}.rpt FINAL")).isEqualTo("577\t49");
    }

    @Test
    void anOnlyTimeKeyThatWasAddedLaterIsHeldButARowOfTimeZeroIsNot() {
        Events.create(db, Events.DAILY, """
        CREATE TABLE {db}.added (tenant UInt8, n UInt64) ENGINE = SummingMergeTree ORDER BY tenant;
        CREATE MATERIALIZED VIEW {db}.added_mv TO {db}.added AS SELECT tenant, count() AS n FROM {db}.events GROUP BY tenant;
        CREATE TABLE {db}.always (day Date, n UInt64) ENGINE = SummingMergeTree ORDER BY day;
        CREATE MATERIALIZED VIEW {db}.always_mv TO {db}.always AS SELECT toDate(ts) AS day, count() AS n FROM {db}.events GROUP BY day""");
        Events.insert(db, 0, Events.PER_DAY);
        db.execute("""
        INSERT INTO {db}.events (ts, id) VALUES (0, 1);
        ALTER TABLE {db}.events DROP PARTITION 19700101;
        ALTER TABLE {db}.added ADD COLUMN day Date, MODIFY ORDER BY (tenant, day);
        ALTER TABLE {db}.added_mv MODIFY QUERY SELECT tenant, toDate(ts) AS day, count() AS n FROM {db}.events GROUP BY tenant, day""");
        Events.insert(db, 0, 2);
        dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_1);

        assertThat(reason(dayclose.expect("held rebuilt", "--from", "2026-03-07", "--accept-view-change"), 0))
                .contains("have no value in day");
        dayclose.succeed("undo", "--day", "2026-03-07");
    }

    @Test
    void aPartitionThatBeginsAtAnOddSecondCanBeReplacedOnceItsDaysAreClosed() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (minute DateTime('UTC'), n UInt32) ENGINE = SummingMergeTree PARTITION BY intDiv(toUInt32(minute), 100003) ORDER BY minute;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toStartOfMinute(ts) AS minute, count() AS n FROM {db}.events GROUP BY minute""");
        Events.insert(db, 0, 3 * Events.PER_DAY);
        Events.insert(db, Events.PER_DAY, Events.PER_DAY);

        Dayclose.on(db)
                .closeThrough(LocalDate.of(2026, 4, 30))
                .expect("clean rebuilt clean", "--method", "replace-partition", "--max-change", "100%");

        assertThat(db.query("SELECT sum(n), max(n) FROM {db}.rpt")).isEqualTo(3 * Events.PER_DAY + "\t1");
    }

    @Test
    void aTenantWhosePartitionIsMissingGetsItBack() {
        load(
                "AggregatingMergeTree PARTITION BY (tenant, toDate(hour)) ORDER BY hour",
                "mean AggregateFunction(avg, Float64) = avgState(price)");
        db.query("ALTER TABLE {db}.rpt DROP PARTITION (2, '2026-03-08')");
        Events.insert(db, Events.PER_DAY + 132, 1);

        assertUpdated("clean rebuilt open");
        // The run has to remember the partition that it made itself, or it would not miss it.
        db.query("ALTER TABLE {db}.rpt DROP PARTITION (2, '2026-03-08')");
        assertUpdated("unchanged rebuilt open");
        dayclose.expect("unchanged unchanged open");
    }

    @Test
    void rowsThatSpanAWeekWaitForItAndRowsWithoutATimeHoldNoSibling() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.a_total (tenant UInt8, weekday UInt8, n Int64) ENGINE = SummingMergeTree ORDER BY (tenant, weekday);
                CREATE MATERIALIZED VIEW {db}.total_mv TO {db}.a_total AS SELECT tenant, toDayOfWeek(ts) AS weekday, count() AS n FROM {db}.events GROUP BY ALL;
                CREATE TABLE {db}.b_days (day Date, n Int64) ENGINE = SummingMergeTree PARTITION BY toYYYYMM(day) ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.days_mv TO {db}.b_days AS SELECT toDate(ts) AS day, count() AS n FROM {db}.events GROUP BY day;
                CREATE TABLE {db}.c_weeks (week Date, n Int64) ENGINE = SummingMergeTree ORDER BY week;
                CREATE MATERIALIZED VIEW {db}.weeks_mv TO {db}.c_weeks AS SELECT toMonday(day) AS week, sum(n) AS n FROM {db}.b_days GROUP BY week""");
        Events.insert(db, 0, 3 * Events.PER_DAY);
        replay();
        dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_1);
        dayclose.expect("held open open clean open open pending pending open open");

        TableResult result = dayclose.closeThrough(Dayclose.DAY_2)
                .expect("held held open unchanged rebuilt open rebuilt rebuilt rebuilt open", "--from", "2026-03-02");

        assertThat(reason(result, 0)).contains("cannot be told by day", "--skip-report");
        assertThat(db.query("SELECT sum(n) FROM {db}.c_weeks GROUP BY week ORDER BY week"))
                .as("no view fired twice")
                .isEqualTo("576\n288");
    }

    @Test
    void everyKindOfColumnIsSetToItsTruth() {
        loadMonthly(
                "small SimpleAggregateFunction(sum, Int64) = -sum(version)",
                "money SimpleAggregateFunction(sum, Decimal(38, 2)) = sum(amount)",
                "wide SimpleAggregateFunction(sum, UInt128) = sum(toUInt128(id))",
                "counted AggregateFunction(count) = countState()",
                "summed AggregateFunction(sum, UInt32) = sumState(version)",
                "signed AggregateFunction(sum, Int8) = sumState(toInt8(-1))",
                "some AggregateFunction(sumIf, Decimal(18, 2), UInt8) = sumIfState(amount, id > 5)",
                "maybe AggregateFunction(sum, Nullable(UInt64)) = sumState(toUInt64OrNull(region))",
                "matching AggregateFunction(countIf, Nullable(UInt8)) = countIfState(region = '3')",
                "chosen AggregateFunction(sumIf, UInt64, Nullable(UInt8)) = sumIfState(id, region = '3')",
                "users AggregateFunction(uniqExact, UInt64) = uniqExactState(user)",
                "least SimpleAggregateFunction(min, Float64) = min(price + 1)",
                "regions SimpleAggregateFunction(groupUniqArrayArray, Array(String)) = groupUniqArrayArray(tags)",
                "latest AggregateFunction(argMax, UInt64, DateTime('UTC')) = argMaxState(user, ts)",
                "half SimpleAggregateFunction(sum, Float64) = sum(id / 2)",
                "digest AggregateFunction(quantileTDigest, Float64) = quantileTDigestState(price)",
                "ids SimpleAggregateFunction(groupArrayArray, Array(UInt64)) = groupArray(id)",
                "sample SimpleAggregateFunction(any, UInt8) = any(tenant)");
        // A key's surplus row stays until the next merge, with empty states. An empty digest reads as NaN.
        String read =
                "SELECT sum(small), sum(money), sum(wide), countMerge(counted), sumMerge(summed), sumMerge(signed), sumIfMerge(some), sumMerge(maybe),"
                        + " countIfMerge(matching), sumIfMerge(chosen), sum(half), round(sum(ifNotFinite(finalizeAggregation(digest), 0)), 3), sum(length(ids)),"
                        + " uniqExactMerge(users), min(least), arraySort(groupUniqArrayArray(regions)), argMaxMerge(latest), max(n), max(finalizeAggregation(counted)) FROM {db}.rpt";
        String right = db.query(read);

        replay();
        assertThat(db.query(read)).isNotEqualTo(right);
        assertUpdated("clean rebuilt open");
        assertThat(db.query(read)).isEqualTo(right);
        assertThat(
                        db.query(
                                "SELECT DISTINCT JSONExtractString(drift, 'method') FROM {db}.dayclose_history WHERE outcome = 'rebuilt'"))
                .isEqualTo("UPDATE");
    }

    @Test
    void rowsThatTheViewMissedAreAddedAlsoToSets() {
        loadMonthly(
                "users AggregateFunction(uniqExact, UInt64) = uniqExactState(user)",
                "top SimpleAggregateFunction(max, UInt64) = max(id)");
        db.execute("""
                DETACH TABLE {db}.mv;
                INSERT INTO {db}.events (ts, id, tenant, user) VALUES ('2026-03-08 10:00:00', 5000, 1, 777), ('2026-03-08 10:00:00', 5001, 9, 778);
                ATTACH TABLE {db}.mv""");

        assertUpdated("clean rebuilt open");
        assertThat(db.query("SELECT uniqExactMerge(users), max(top) FROM {db}.rpt"))
                .isEqualTo("52\t5001");
    }

    @Test
    void aNarrowCountAndAFloatAreLoweredInPlaceWhereAReplacementMustWaitForTheMonth() {
        load(
                "SummingMergeTree PARTITION BY toYYYYMM(hour) ORDER BY (tenant, hour)",
                "narrow UInt32 = count()",
                "cost Float64 = sum(price)");
        replay();
        String drifted = db.query(TOTALS);
        String otherKeys =
                "SELECT sum(cityHash64(toString(tuple(*)))) FROM {db}.rpt WHERE hour NOT BETWEEN '2026-03-08 10:00:00' AND '2026-03-08 11:00:00'";
        String untouched = db.query(otherKeys);

        assertThat(reason(dayclose.expect("clean pending open", "--method", "replace-partition"), 1))
                .contains("once 2026-03-31 is closed", "--method update");
        assertThat(db.query(TOTALS)).isEqualTo(drifted);

        assertUpdated("unchanged rebuilt open");
        assertThat(db.query(otherKeys)).isEqualTo(untouched);
        assertThat(db.query("SELECT max(n), max(narrow), min(cost) >= 0 FROM {db}.rpt"))
                .isEqualTo("4\t4\t1");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void aSetShrinksEvenBesideAProjection() {
        TestServer.assumeUpdatesBesideProjections();
        load(
                "AggregatingMergeTree ORDER BY (tenant, hour) SETTINGS deduplicate_merge_projection_mode = 'rebuild'",
                "users AggregateFunction(uniqExact, UInt64) = uniqExactState(user)");
        db.query("ALTER TABLE {db}.rpt ADD PROJECTION by_hour (SELECT hour, n ORDER BY hour)");
        Events.driftSecondDay(db);
        assertThat(reason(dayclose.expect("clean held open", "--method", "replace-partition"), 1))
                .contains("ever closes", "--method update");
        assertUpdated("unchanged rebuilt open");
        assertThat(Truth.wrongReports(db)).isEmpty();
        assertUpdated("rebuilt rebuilt", "--force", "--from", "2026-03-07", "--to", "2026-03-08");
    }

    @Test
    void anUpdateIsUndoneBesideOpenWritesButNotAfterALateRow() {
        loadMonthly();
        replay();
        String drifted = db.query(TOTALS);
        dayclose.expect("clean rebuilt open");
        Events.insert(db, 4 * Events.PER_DAY, 1);

        dayclose.succeed("undo", "--day", "2026-03-08");
        assertThat(db.query(TOTALS)).startsWith(drifted);
        dayclose.expect("unchanged frozen open open");

        dayclose.succeed("release", "--from", "2026-03-08", "--to", "2026-03-08");
        dayclose.expect("unchanged rebuilt open open");
        db.query("INSERT INTO {db}.events (ts, id) VALUES ('2026-03-08 10:00:00', 5000)");
        assertThat(dayclose.command("undo", "--day", "2026-03-08").err()).contains("has been written since");
        assertThat(db.query(TOTALS)).isEqualTo(db.query(TRUE_TOTALS));
    }

    @Test
    void moreDriftedKeysThanAMutationsTextCouldListAreUpdated() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, id UInt64, n UInt32) ENGINE = SummingMergeTree ORDER BY (id, day);
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, id, count() AS n FROM {db}.events GROUP BY day, id""");
        for (int copy = 0; copy < 2; copy++) {
            db.query(
                    "INSERT INTO {db}.events (ts, id) SELECT toDateTime('2026-03-08 12:00:00', 'UTC') + 86400 * (number % 2), number FROM numbers(20100)");
        }

        Dayclose.on(db).closeThrough(Dayclose.DAY_2).expect("rebuilt open", "--max-change", "100%");

        assertThat(db.query("SELECT sum(n) FROM {db}.rpt GROUP BY day ORDER BY day"))
                .isEqualTo("10050\n20100");
    }

    @Test
    void aReportDayWithoutDetailIsFoundWhereNoPartitionShowsIt() {
        load("SummingMergeTree ORDER BY (tenant, hour)");
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260307");

        dayclose.expect("expired clean open");
    }

    @Test
    void aChangeToOneDayOfTheReportIsFoundAmongWritesToOpenDays() {
        loadMonthly();
        dayclose.expect("clean clean open");
        db.query("INSERT INTO {db}.rpt VALUES ('2026-03-07 23:00:00', 1, 1)");
        Events.insert(db, 3 * Events.PER_DAY - 1, 1, 2, 0);
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");

        assertThat(reason(dayclose.expect("held unchanged open"), 0)).contains("gained rows");
    }
}
