package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An update gives every kind of column its truth, however a key's rows lie in parts. */
class UpdateTest extends OnOneNode {

    @Test
    void everyKindOfColumnGetsItsTruthInAKeyOfSeveralParts() {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, edition UInt32, n UInt16, wide Int256, f Float32, amount Nullable(Decimal(38, 2)), top SimpleAggregateFunction(max, Float64),
                    rows AggregateFunction(count), total AggregateFunction(sum, Decimal(18, 2)), mean AggregateFunction(avg, Float64), users AggregateFunction(uniqExact, UInt64),
                    median AggregateFunction(quantileExact, UInt64), last AggregateFunction(argMax, Nullable(String), UInt64), byTag AggregateFunction(sumMap, Array(String), Array(UInt64)),
                    sample AggregateFunction(groupArray(1000), UInt8), CONSTRAINT positive CHECK f >= 0)
                    ENGINE = SummingMergeTree ORDER BY (edition, day) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, version AS edition, count() AS n, sum(user) AS wide, sum(toFloat32(tenant)) AS f,
                    sum(events.amount) AS amount, max(price) AS top, countState() AS rows, sumState(events.amount) AS total, avgState(price) AS mean, uniqExactState(user) AS users,
                    quantileExactState(id) AS median, argMaxState(region, id) AS last, sumMapState(tags, arrayMap(tag -> id, tags)) AS byTag, groupArrayState(1000)(deleted) AS sample
                    FROM {db}.events GROUP BY day, edition;""");
        Events.insert(db, Events.PER_DAY, 200);
        Events.insert(db, Events.PER_DAY + 190, 98);
        Events.insert(db, Events.PER_DAY + 7, 2, 2, 0);
        Events.insert(db, Events.PER_DAY + 7, 2, 3, 0);

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("rebuilt");

        assertThat(db.query("SELECT DISTINCT edition FROM {db}.rpt ORDER BY edition"))
                .isEqualTo("1\n3");
        assertThat(db.query("""
                SELECT edition, sum(n), sum(wide), sum(f), sum(amount), max(top), countMerge(rows), sumMerge(total), round(avgMerge(mean), 9), uniqExactMerge(users),
                    quantileExactMerge(median), argMaxMerge(last), sumMapMerge(byTag), length(groupArrayMerge(1000)(sample)) FROM {db}.rpt GROUP BY edition ORDER BY edition""")).isEqualTo(db.query("""
                        SELECT version, count(), sum(user), sum(tenant), sum(amount), max(price), count(), sum(amount), round(avg(price), 9), uniqExact(user),
                            quantileExact(id), argMax(region, id), sumMap(tags, arrayMap(tag -> id, tags)), count() FROM {db}.events FINAL GROUP BY version ORDER BY version"""));
    }

    @Test
    void aNewVersionThatLooksLikeATieOfArgMaxGetsItsTruthBesideTheCount() {
        Events.create(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.rpt ENGINE = AggregatingMergeTree ORDER BY day AS
                SELECT toDate(ts) AS day, countState() AS n, argMaxState(version, ts) AS last FROM {db}.events GROUP BY day;""");
        Events.insert(db, Events.PER_DAY, 200);
        Events.insert(db, Events.PER_DAY + 199, 1, 2, 0);
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");
        String read = "SELECT countMerge(n), argMaxMerge(last) FROM {db}.rpt";
        assertThat(db.query(read)).isEqualTo("201\t1");

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("rebuilt");

        assertThat(db.query(read)).isEqualTo("200\t2");
    }

    /** Which of two such rows a reader gets depends on the order in which they are merged. */
    @ParameterizedTest
    @CsvSource({"1, 2", "2, 1"})
    void anOldVersionThatTiesInAnUnmergedRowOfAReportWithoutACountIsRemoved(int first, int second) {
        Events.create(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, last AggregateFunction(argMax, UInt32, DateTime('UTC'))) ENGINE = AggregatingMergeTree
                    ORDER BY day SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS
                SELECT toDate(ts) AS day, argMaxState(version, ts) AS last FROM {db}.events GROUP BY day;""");
        Events.insert(db, Events.PER_DAY, 1, first, 0);
        Events.insert(db, Events.PER_DAY, 1, second, 0);

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("rebuilt", "--max-threads", "1");

        assertThat(db.query("SELECT countIf(finalizeAggregation(last) = 1), argMaxMerge(last) FROM {db}.rpt"))
                .isEqualTo("0\t2");
    }

    @Test
    void manyDriftedKeysAreUpdatedInSharesThatFitInMemory() {
        Events.create(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.rpt ENGINE = SummingMergeTree ORDER BY (day, id) AS SELECT toDate(ts) AS day, id, count() AS n FROM {db}.events GROUP BY day, id;""");
        String rows =
                "INSERT INTO {db}.events (ts, id) SELECT toDateTime('2026-03-08 12:00:00', 'UTC'), number FROM numbers(60000)";
        db.query(rows);
        db.query(rows);

        Dayclose.on(db)
                .closeThrough(Dayclose.DAY_3)
                .expect("rebuilt", "--max-memory", "128MiB", "--max-change", "100%");

        assertThat(db.query("SELECT sum(n), max(n), uniqExactIf(id, n = 1) FROM {db}.rpt"))
                .isEqualTo("60000\t1\t60000");
        assertThat(Integer.parseInt(
                        db.query("SELECT uniqExact(mutation_id) FROM system.mutations WHERE database = '{db}'")))
                .isGreaterThan(1);
    }

    @Test
    void aLateRowThatEqualsARemovedOneStaysWhenItMergesWithAnotherPart() {
        Events.create(db, "ReplacingMergeTree(version) PARTITION BY toDate(ts) ORDER BY (ts, id)", """
                CREATE TABLE {db}.rpt (day Date, user UInt64, n UInt64) ENGINE = SummingMergeTree ORDER BY (day, user)
                    SETTINGS max_bytes_to_merge_at_max_space_in_pool = 10000, max_bytes_to_merge_at_min_space_in_pool = 10000;
                SYSTEM STOP MERGES {db}.rpt;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, user, count() AS n FROM {db}.events GROUP BY day, user;""");
        String insert = "INSERT INTO {db}.events (ts, id, user, version) ";
        // Only the first part is too large for the merge below.
        db.query(insert
                + "SELECT '2026-03-08 10:00:00', number, if(number = 0, 1, cityHash64(number)), 1 FROM numbers(5000)");
        db.query(insert + "VALUES ('2026-03-08 10:00:00', 5000, 2, 1)");
        db.query(insert + "VALUES ('2026-03-08 10:00:00', 0, 3, 2), ('2026-03-08 10:00:00', 5000, 3, 2)");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);

        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.plantOnce(Sent::isMutation, FaultProxy.Interceptor.onRequest(mutation -> {
                db.query(insert + "VALUES ('2026-03-08 10:00:00', 5001, 1, 1)");
                db.query("SYSTEM START MERGES {db}.rpt");
                Awaitility.await().atMost(Duration.ofMinutes(1)).until(() -> {
                    db.query("OPTIMIZE TABLE {db}.rpt");
                    return db.query("SELECT uniqExact(_part) FROM {db}.rpt").equals("2");
                });

                return FaultProxy.Action.pass();
            }));
            dayclose.via(proxy.url()).expect("rebuilt");

            assertThat(proxy.statements()).as("rows that had to be put back").noneMatch(Sent::isAttach);
        }
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @Test
    void aRepeatedMutationLeavesARowAloneToWhichALateRowHasGivenItsOldValues() {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        String insert =
                "INSERT INTO {db}.events (ts, id, amount) SELECT '2026-03-08 10:00:00', number, 1 FROM numbers(%s)";
        db.query(insert.formatted("100"));
        db.query(insert.formatted("1"));
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");
        String mutation;
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            // Keeps the edits, as they are kept until a mutation has ended.
            proxy.plantOnce(Sent::isMutation, FaultProxy.Interceptor.onRequest(sent -> {
                db.query("CREATE TABLE {db}.kept ENGINE = Memory AS SELECT * FROM merge({db}, '^dayclose_edits_')");
                return FaultProxy.Action.pass();
            }));
            Dayclose.on(db).closeThrough(Dayclose.DAY_3).via(proxy.url()).expect("rebuilt");
            mutation = proxy.statements().stream()
                    .filter(Sent::isMutation)
                    .findFirst()
                    .orElseThrow()
                    .sql();
        }
        db.query(insert.formatted("100, 1"));
        db.query("OPTIMIZE TABLE {db}.rpt FINAL");

        db.query(mutation.replaceAll("dayclose_edits_\\w+", "kept")
                + " SETTINGS allow_nondeterministic_mutations = 1, mutations_sync = 1");

        assertThat(db.query("SELECT n, amount FROM {db}.rpt")).isEqualTo("101\t101");
    }

    @Test
    void aMutationThatFailsIsKilledAndLeavesTheReportAsItWas() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, Events.PER_DAY, 4);

        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.rewriteAll(sql -> sql.contains("`rpt` UPDATE ")
                    ? sql.replaceFirst("(IN PARTITION ID '\\w+' WHERE )", "$1 NOT throwIf(n > 0, 'no disk space') AND ")
                    : sql);
            assertThat(reason(dayclose.via(proxy.url()).expect("held", "--day", "2026-03-08"), 0))
                    .contains("no disk space");
        }

        assertThat(
                        db.query(
                                "SELECT sum(n), (SELECT count() FROM system.mutations WHERE database = '{db}' AND NOT is_done) FROM {db}.rpt"))
                .isEqualTo("868\t0");
    }

    @Test
    void anOldServerLeavesAReportAloneWhoseProjectionIndexOrTtlReadsAnUpdatedColumn() {
        String report = """
                CREATE TABLE {db}.%1$s (day Date, n UInt32 %2$s) ENGINE = SummingMergeTree PARTITION BY day ORDER BY day %3$s SETTINGS deduplicate_merge_projection_mode = 'rebuild';
                CREATE MATERIALIZED VIEW {db}.%1$s_mv TO {db}.%1$s AS SELECT toDate(ts) AS day, count() AS n FROM {db}.events GROUP BY day;
                """;
        Dayclose dayclose = Events.load(
                db,
                Events.DAILY,
                report.formatted("a", ", PROJECTION p (SELECT * ORDER BY day)", "")
                        + report.formatted("b", ", INDEX i n TYPE minmax", "")
                        + report.formatted("c", "", "TTL day + 9000 + n")
                        + report.formatted("d", ", INDEX i day TYPE minmax", "TTL day + 9000 WHERE n = 0"));
        Events.insert(db, Events.PER_DAY, 4);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.rewriteAll(sql -> sql.replace("splitByChar('.', version())", "['25', '8', '2']"));

            assertThat(dayclose.via(proxy.url())
                            .onlyOn(Dayclose.DAY_2)
                            .expect("held held held rebuilt")
                            .results()
                            .subList(0, 3))
                    .allSatisfy(day ->
                            assertThat(day.reason()).contains("before ClickHouse 26.3", "--method replace-partition"));
        }
        assertThat(db.query("SELECT sum(n) FROM {db}.a WHERE day = '2026-03-08'"))
                .isEqualTo("292");
    }
}
