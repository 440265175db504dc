package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each column is compared by what it can promise. */
class ColumnsTest extends OnOneNode {

    private Dayclose load(String values) {
        return Events.load(
                db,
                Events.DAILY,
                "CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY day"
                        + " AS SELECT toDate(ts) AS day, " + values + " FROM {db}.events GROUP BY day;");
    }

    /** One report for each line of columns and their values, over the second day in seven blocks. */
    private Dayclose loadSumming(String reports) {
        Events.create(db, Events.DAILY, "");
        reports.lines()
                .map(line -> line.split(" *\\| "))
                .forEach(part -> db.execute("""
                CREATE TABLE {db}.%1$s (day Date, %2$s) ENGINE = SummingMergeTree PARTITION BY day ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.%1$s_mv TO {db}.%1$s AS SELECT toDate(ts) AS day, %3$s FROM {db}.events GROUP BY day;
                """.formatted(part[0], part[1], part[2])));
        IntStream.range(0, 7).forEach(block -> Events.insert(db, Events.PER_DAY + block * 41L, 41));
        return Dayclose.on(db).closeThrough(Dayclose.DAY_3);
    }

    @Test
    void columnsThatDependOnOrderAreListedAndNeverDrift() {
        Dayclose dayclose = load(
                "anyLastState(user) AS a, groupArrayState(5)(user) AS g, quantileTDigestState(0.5)(price) AS q, countState() AS n");
        assertThat(dayclose.expect("clean clean clean").results().get(1).notCompared())
                .containsExactly("a", "g", "q");
    }

    @Test
    void aDayIsCleanOnlyIfAReplayWouldShowOrCanChangeNothing() {
        Dayclose dayclose = loadSumming("""
                a_digest | q AggregateFunction(quantileTDigest, Float64), m SimpleAggregateFunction(max, UInt64) | quantileTDigestState(price) AS q, max(id) AS m
                b_ratio  | ratio Float64, n UInt64                                                              | sum(user) / count() AS ratio, countIf(tenant = 1) AS n
                c_any    | a AggregateFunction(any, UInt64), m SimpleAggregateFunction(max, UInt64)             | anyState(id) AS a, max(id) AS m
                d_test   | q AggregateFunction(quantileTDigest, Float64), n UInt64                              | quantileTDigestState(price) AS q, sum(tenant = 1) AS n
                e_flag   | q AggregateFunction(quantileTDigest, Float64), n UInt64                              | quantileTDigestState(price) AS q, sum(deleted) AS n
                f_null   | q AggregateFunction(quantileTDigest, Float64), n UInt64                              | quantileTDigestState(price) AS q, count(region) AS n
                g_all    | q AggregateFunction(quantileTDigest, Float64), n UInt64                              | quantileTDigestState(price) AS q, sum(toUInt8(1)) AS n
                h_zero   | q AggregateFunction(quantileTDigest, Float64), n UInt64                              | quantileTDigestState(price) AS q, toUInt64(0) AS n
                i_coded  | q AggregateFunction(quantileTDigest, Float64), n UInt64                              | quantileTDigestState(price) AS q, sum(toLowCardinality(toString(id)) = '300') AS n
                """);
        TableResult result = dayclose.expect("held held clean held held held clean held held");
        assertThat(reason(result, 0)).contains("(q)", "run --force --day");
        assertThat(reason(result, 1)).contains("(ratio)");
        dayclose.expect("held held unchanged held held held unchanged held held");
    }

    @Test
    void aTieOfArgMaxIsNoDriftButAValueThatNoRowHasIs() {
        Events.create(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY day AS
                    SELECT toDate(ts) AS day, argMaxState(id, tenant) AS tied FROM {db}.events GROUP BY day;""");
        Events.insert(db, 50, 50);
        Events.insert(db, 0, 50);
        db.execute("OPTIMIZE TABLE {db}.mv FINAL;\nOPTIMIZE TABLE {db}.events FINAL");
        assertThat(
                        db.query(
                                "SELECT argMaxMerge(tied) != (SELECT argMax(id, tenant) FROM {db}.events), argMaxMerge(tied) FROM {db}.mv"))
                .isEqualTo("1\t50");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        dayclose.expect("clean");

        Events.insert(db, 50, 1, 2, 1);
        dayclose.expect("rebuilt");
    }

    @Test
    void roundedSumsAllowForEachBlockAndStillShowAReplay() {
        Dayclose dayclose = loadSumming("""
                a | n UInt64         | toUInt64(sum(toFloat32(price))) AS n
                b | n Int64          | sum(price) AS n
                c | n Int64          | CAST(sum(-price) AS Int64) AS n
                d | n Float64        | round(sum(price / 7), 1) AS n
                e | n Decimal(18, 1) | sum(amount / 7) AS n
                f | n UInt64         | sum(user) / 7 AS n
                """);
        assertThat(db.query("SELECT sum(n) < (SELECT toUInt64(sum(price)) FROM {db}.events) - 1 FROM {db}.b"))
                .isEqualTo("1");
        dayclose.expect("clean ".repeat(6).strip(), "--dry-run");
        Events.insert(db, Events.PER_DAY, 12);
        dayclose.expect("rebuilt ".repeat(6).strip());
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void nestedMapsAreComparedByTheirKeys() {
        Dayclose dayclose = loadSumming("""
                a | xMap Nested(k UInt8, v UInt64, w Float64)  | groupArray(tenant) AS `xMap.k`, groupArray(user) AS `xMap.v`, groupArray(price) AS `xMap.w`
                b | xMap Nested(k UInt8, v UInt64)             | sumMap([tenant], [user]).1 AS `xMap.k`, sumMap([tenant], [user]).2 AS `xMap.v`
                c | xMap Nested(k String, aID UInt8, v UInt64) | ['x'] AS `xMap.k`, [1] AS `xMap.aID`, [count()] AS `xMap.v`
                """);
        db.query("OPTIMIZE TABLE {db}.a FINAL");
        assertThat(dayclose.expect("clean clean clean", "--dry-run").results())
                .allMatch(result -> result.notCompared().isEmpty());
        Events.insert(db, Events.PER_DAY, 3);
        dayclose.expect("rebuilt rebuilt rebuilt");
        assertThat(db.query("SELECT sum(arraySum(xMap.v)) FROM {db}.c")).isEqualTo("287");
    }

    @Test
    void aDayWhoseSumsCancelIsRepairedToNoRows() {
        Dayclose dayclose = loadSumming("""
                a | n Int64                                                   | sum(if(id % 7 = 0, -6, 1)) AS n
                b | n Float64, s String, m SimpleAggregateFunction(max, UInt8) | sum(if(id % 7 = 0, -6, 1)) AS n, 'x' AS s, max(deleted) AS m
                """);
        Events.insert(db, Events.PER_DAY, 1);
        dayclose.expect("rebuilt rebuilt", "--max-change", "100%");
        assertThat(db.query("SELECT count() FROM {db}.a")).isEqualTo("0");
        assertThat(db.query("SELECT sum(n) FROM {db}.b")).isEqualTo("0");
        dayclose.expect("clean clean", "--full");
    }

    @Test
    void regroupingListsChosenStatesAndCascadesAreCompared() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.a (hour DateTime('UTC'), shift String, names SimpleAggregateFunction(groupArrayArray, Array(String)),
                    first AggregateFunction(argMin, UInt64, DateTime('UTC')), labels String, chosen AggregateFunction(count, UInt64),
                    newest SimpleAggregateFunction(anyLast, Float64), n SimpleAggregateFunction(sum, UInt64))
                ENGINE = SummingMergeTree PARTITION BY toDate(hour) ORDER BY (hour, labels);
                CREATE MATERIALIZED VIEW {db}.a_mv TO {db}.a AS SELECT * FROM (
                    SELECT toStartOfHour(ts) AS hour, toString(toHour(hour) > 11) AS shift, argMinState(user, ts) AS first,
                           arrayFilter(x -> x != '1', groupArray(toString(user))) AS names, map('t', tenant) AS labels,
                           multiIf(deleted = 0, countState(), countStateIf(false)) AS chosen, anyLast(price) AS newest, count() AS n
                    FROM {db}.events GROUP BY hour, shift, labels, deleted);
                CREATE MATERIALIZED VIEW {db}.b ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY day AS
                SELECT toDate(hour) AS day, argMinMergeState(first) AS first, groupArrayArraySimpleState(names) AS names,
                       anyLastSimpleState(newest) AS newest, sumSimpleState(n) AS n, uniqExactState(labels) AS kinds
                FROM {db}.a GROUP BY day;
                """);
        Events.insert(db, Events.PER_DAY + 100, 100);
        Events.insert(db, Events.PER_DAY, 100);
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        assertThat(dayclose.expect("clean clean").results())
                .extracting(DayResult::notCompared)
                .containsOnly(List.of("newest"));
        db.query(
                "ALTER TABLE {db}.a UPDATE names = arrayPushBack(names, names[1]) WHERE toHour(hour) = 3 SETTINGS mutations_sync = 1");
        dayclose.expect("unchanged rebuilt", "--accept-other-writers");
    }

    @Test
    void exactSetsOfEqualSizeDifferByTheirMembers() {
        Dayclose dayclose = load("uniqExactState(user) AS u");
        db.query(
                "ALTER TABLE {db}.events UPDATE user = user + 1000 WHERE toDate(ts) = '2026-03-08' SETTINGS mutations_sync = 1");
        dayclose.expect("rebuilt", "--day", "2026-03-08", "--accept-deletes");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void exactSetsAreMergedWhereOnePartHasSeveralRowsForAKey() {
        Events.create(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY day AS
                SELECT toDate(ts) AS day, uniqExactState(user) AS u FROM {db}.events GROUP BY day, tenant;""");
        db.query(
                "INSERT INTO {db}.events (ts, id, tenant, user) SETTINGS optimize_on_insert = 0 SELECT 1772971200, number, number % 3, number FROM numbers(9)");
        assertThat(db.query("SELECT count() FROM {db}.mv")).isEqualTo("3");
        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("clean");
    }

    @Test
    void floatSumsDifferOnlyBeyondTheTolerance() {
        Dayclose dayclose = load("sumSimpleState(price) AS p, sumState(toFloat32(price)) AS f");
        db.query("ALTER TABLE {db}.events UPDATE price = price + 1e-8 WHERE id = 0 SETTINGS mutations_sync = 1");
        db.query("ALTER TABLE {db}.events UPDATE price = price + 0.01 WHERE id = 300 SETTINGS mutations_sync = 1");
        dayclose.expect("clean drifted", "--dry-run", "--to", "2026-03-08");
        dayclose.expect("clean", "--day", "2026-03-08", "--dry-run", "--float-tolerance", "1e-3");
    }

    @Test
    void aRowOfZeroSumsEqualsAMissingRow() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, tenant UInt8, net Int64, small UInt8, best UInt64) ENGINE = SummingMergeTree((net, small))
                PARTITION BY day ORDER BY (day, tenant);
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, tenant, sum(if(tenant = 0, 0, 1)) AS net,
                sum(tenant) AS small, max(user) AS best FROM {db}.events GROUP BY day, tenant;
                """);
        assertThat(db.query("SELECT count() FROM {db}.rpt FINAL WHERE tenant = 0"))
                .isEqualTo("0");
        assertThat(dayclose.expect("clean", "--dry-run", "--day", "2026-03-07")
                        .results()
                        .get(0)
                        .notCompared())
                .containsExactly("best");
    }

    @Test
    void aCountByADefaultOfOneIsCompared() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, n UInt64 DEFAULT 1) ENGINE = SummingMergeTree PARTITION BY day ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day FROM {db}.events;
                """);
        Events.driftSecondDay(db);
        dayclose.expect("clean rebuilt clean");
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("863");
    }

    @Test
    void onlyAValueThatMergesLikeItsColumnIsCompared() {
        Dayclose dayclose = loadSumming(
                "rpt | a UInt64, b Float64, c UInt64, d SimpleAggregateFunction(max, UInt64), e UInt64, f UInt64, r UInt64,"
                        + " n UInt64, o Int64, p UInt64, q SimpleAggregateFunction(min, DateTime)"
                        + " | uniqExact(user) AS a, sum(user) / count() AS b, sumDistinct(user) AS c, max(id) - min(id) AS d,"
                        + " finalizeAggregation(uniqState(user)) AS f, finalizeAggregation(sumState(user)) AS r,"
                        + " toUInt64(sum(price)) * 100 AS e, toUInt64(sum(user)) AS n, 2 * sumIf(user, price > 1.5) - count() AS o,"
                        + " sum(toUInt64(price)) AS p, toStartOfHour(min(ts)) AS q");
        assertThat(dayclose.expect("clean").results().get(0).notCompared())
                .containsExactly("a", "b", "c", "d", "e", "f");
        db.query("ALTER TABLE {db}.rpt UPDATE p = p - 1 WHERE 1 SETTINGS mutations_sync = 1");
        dayclose.expect("drifted", "--dry-run");
    }

    @Test
    void aSumThatIsRoundedUpstreamIsComparedAsRoundedFurtherDown() {
        Dayclose dayclose = loadSumming("rpt | n UInt64 | sum(price) AS n");
        db.execute("""
                CREATE MATERIALIZED VIEW {db}.total ENGINE = SummingMergeTree PARTITION BY day ORDER BY day AS
                SELECT day, sum(n) AS m FROM {db}.rpt GROUP BY day;""");
        IntStream.range(0, 7).forEach(block -> Events.insert(db, block * 7L, 7));
        dayclose.expect("clean clean", "--day", "2026-03-07");
        Events.insert(db, 0, 12);
        dayclose.expect("rebuilt rebuilt", "--day", "2026-03-07", "--max-change", "100%");
    }

    @Test
    void aReplayTooSmallForTheDigestOfAFloatSumIsStillFound() {
        Events.create(db, "ReplacingMergeTree PARTITION BY toYYYYMM(ts) ORDER BY (ts, id)", """
        CREATE MATERIALIZED VIEW {db}.mv ENGINE = SummingMergeTree PARTITION BY toYYYYMM(day) ORDER BY day
        AS SELECT toDate(ts) AS day, sum(price) AS total FROM {db}.events GROUP BY day""");
        db.query(
                "INSERT INTO {db}.events (ts, id, price) VALUES ('2026-03-08 10:00:00', 1, 1e8), ('2026-03-08 11:00:00', 2, 1)");
        Dayclose dayclose = Dayclose.on(db).closeThrough(LocalDate.of(2026, 4, 30));
        dayclose.expect("clean");

        db.query("INSERT INTO {db}.events (ts, id, price) VALUES ('2026-03-08 11:00:00', 2, 1)");

        dayclose.expect("rebuilt");
    }
}
