package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.recon.schema.Measure.Promise;
import dev.dayclose.recon.schema.Measure.Replay;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Holds the table of aggregate functions against the server. Each function that is compared has a column in one of several reports,
 * and a key that feeds that column alone, so the number of drifted keys is the number of functions that showed a change.
 * {@code -Ddayclose.aggregates=N} runs more seeds.
 */
class AggregateTest {
    /** Names, parameters and arguments. The first line that matches counts. */
    private static final List<String> SIGNATURES = """
            .*MappedArrays|sumMapWithOverflow;;[small], [whole]
            sumMapFiltered.*;([0, 1, 2]);[small], [whole]
            groupBitAnd;;if(extra, 1, 3)
            groupBitOr;;if(extra, 4, small % 4)
            groupArrayIntersect;;[if(extra, 9, 1), 2, small]
            groupArraySorted;(40);whole
            groupBitmapOr;;bitmapBuild([whole])
            distinctDynamicTypes;;if(extra, 'a'::Dynamic, whole::Dynamic)
            distinctJSONPaths.*;;concat('{"k', toString(small), '":1}')::JSON
            uniqUpTo;(20);small
            arg(And)?Min;;whole, -id
            arg(And)?Max;;whole, id
            retention;;small = 1, extra
            intervalLengthSum|maxIntersections.*;;toInt64(if(extra, 5000, whole)), toInt64(if(extra, 5009, whole + 9))
            quantiles?DD;(0.01, 0.5);whole
            quantile.*Weighted.*;(0.5);whole, small + 1
            quantile.*;(0.5);whole
            meanZTest;(1.5, 1.5, 0.95);fraction, toUInt8(id % 2)
            .*Test;;fraction, toUInt8(id % 2)
            categoricalInformationValue;;small < 2, toUInt8(id % 2)
            contingency|cramersV.*|theilsU;;small, intDiv(small, 2) + whole % 2
            avgWeighted|covar.*|corr.*|rankCorr|simpleLinearRegression;;fraction, whole
            avg|(var|stddev|skew|kurt).*|sumKahan;;fraction
            max|min;;if(extra, id * (id % 2 * 2 - 1), small)
            .*;;whole""".lines().toList();

    private static final List<String> COMBINED = """
            sumIf;;whole, small > 0
            sumArray;;[fraction, 1]
            sumOrNull;;toDecimal64(fraction, 2)
            sumDistinct;;whole
            sumDistinct;;fraction
            sumForEach;;[whole, small]
            sumForEach;;[fraction, 1]
            sumMap;;map(toString(small), fraction)
            sumMap;;[small], [fraction]
            sumCount;;fraction
            sumResample;(0, 9, 3);whole, small
            sumArgMax;;whole, small
            countMap;;map(small, whole)
            avgMap;;map(small, fraction)
            avgForEach;;[fraction]
            maxMap;;map(small, whole)
            uniqExactMap;;map(small, whole)
            uniqArray;;[whole, id]
            uniqCombinedIf;(12);id, small > 0
            groupArrayArray;;[toString(whole), 'x']
            groupArrayDistinct;;whole
            argMaxIf;;toString(whole), id, small > 0
            argMaxOrNull;;nullIf(whole, 3), id
            quantileExactIf;(0.9);nullIf(fraction, 3), small > 0
            quantilesExactArray;(0.1, 0.9);[fraction, whole]""".lines().toList();

    private record Call(String name, String parameters, String arguments) {
        static Call of(String line) {
            String[] parts = line.split(";", -1);
            return new Call(parts[0], parts[1], parts[2]);
        }

        /** Without a filter in the state's own type, and fed by one key. */
        String state(int key) {
            return "%sStateIf%s(%s, k = %d)".formatted(name, parameters, arguments, key);
        }

        String value() {
            String call = name + parameters + "(" + arguments + ")";
            boolean list = Aggregate.named(name).kind().promise() == Promise.UNORDERED;
            // The last digits of a float depend on the order of rows.
            return "replaceRegexpAll(toString(tuple(%s)), '([.][0-9]{5})[0-9]+', '\\\\1')"
                    .formatted(list ? "arraySort(" + call + ")" : call);
        }
    }

    /** The time that older servers take to plan a comparison grows with the square of a report's columns. */
    private static final int REPORTS = 12;

    private static final Call SKETCH = Call.of("quantileTiming;(0.5);whole");

    static Stream<Arguments> seedsAndReports() {
        return LongStream.rangeClosed(1, Integer.getInteger("dayclose.aggregates", 1))
                .boxed()
                .flatMap(seed -> IntStream.range(0, REPORTS).mapToObj(report -> Arguments.of(seed, report)));
    }

    private static List<Call> calls(TestDatabase db, int report) {
        Stream<Call> plain = db.query(
                        "SELECT name FROM system.functions WHERE is_aggregate AND alias_to = '' ORDER BY name")
                .lines()
                .filter(name -> Aggregate.named(name).kind().promise() != Promise.NONE)
                .map(name -> SIGNATURES.stream()
                        .map(Call::of)
                        .filter(signature -> name.matches(signature.name))
                        .map(signature -> new Call(name, signature.parameters, signature.arguments))
                        .findFirst()
                        .orElseThrow());
        List<Call> all = Stream.concat(plain, COMBINED.stream().map(Call::of)).toList();
        return Stream.concat(
                        IntStream.range(0, all.size())
                                .filter(i -> i % REPORTS == report)
                                .mapToObj(all::get),
                        Stream.of(SKETCH))
                .toList();
    }

    /** The rows of every key and day. Those from 100 on are outliers. */
    private static String rows(long seed, int from, int to) {
        return """
                SELECT toInt64(number) AS id, id >= 100 AS extra, toUInt8(cityHash64(id, %1$d) %% 5 + extra * 4) AS small,
                       toUInt32(cityHash64(%1$d, id, 1) %% 300 + extra * 1000) AS whole, whole / 7 + small AS fraction
                FROM numbers(%2$d, %3$d)""".formatted(seed, from, to - from);
    }

    private static void insert(TestDatabase db, String rows, String days, List<Integer> keys) {
        db.query("INSERT INTO {db}.events SELECT toDate('2026-03-07') + d, k, id, extra, small, whole, fraction FROM ("
                + rows + ") ARRAY JOIN " + days + " AS d ARRAY JOIN " + keys + " AS k");
    }

    /** The functions whose own result the added rows change. */
    private static List<Integer> changedBy(TestDatabase db, List<Call> calls, String rows, String added) {
        String select = calls.stream().map(Call::value).collect(joining(", ", "SELECT ", " FROM "));
        String[] before = db.query(select + "(" + rows + ")").split("\t", -1);
        String[] after =
                db.query(select + "(" + rows + " UNION ALL " + added + ")").split("\t", -1);
        return IntStream.range(0, calls.size())
                .filter(i -> !before[i].equals(after[i]))
                .boxed()
                .toList();
    }

    @ParameterizedTest
    @MethodSource("seedsAndReports")
    void blockCutsRaiseNoAlarmAndEveryChangeIsFound(long seed, int report) {
        try (TestDatabase db = TestServer.single().createDatabase()) {
            List<Call> calls = calls(db, report);
            List<Integer> all = IntStream.range(0, calls.size()).boxed().toList();
            IntFunction<Replay> claimed =
                    i -> Aggregate.named(calls.get(i).name).replay();
            db.execute("""
                    CREATE TABLE {db}.events (day Date, k UInt16, id Int64, extra UInt8, small UInt8, whole UInt32, fraction Float64)
                    ENGINE = ReplacingMergeTree PARTITION BY day ORDER BY (day, k, id);
                    CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY (day, k) AS
                    SELECT day, k, %s FROM {db}.events GROUP BY day, k;
                    """.formatted(
                    all.stream().map(i -> calls.get(i).state(i) + " AS c" + i).collect(joining(", "))));
            Random random = new Random(seed);
            int cut = 1 + random.nextInt(49);
            int secondCut = 50 + random.nextInt(49);
            for (String block : List.of(rows(seed, secondCut, 100), rows(seed, 0, cut), rows(seed, cut, secondCut))) {
                insert(db, block, "[0, 1, 2]", all);
            }

            String replay = rows(seed, cut, cut + 21);
            List<Integer> replayed = changedBy(db, calls, rows(seed, 0, 100), replay);
            List<Integer> immune = all.stream()
                    .filter(i -> claimed.apply(i) == Replay.NO_EFFECT)
                    .toList();
            assertThat(immune.stream().filter(replayed::contains).map(calls::get))
                    .isEmpty();
            insert(db, replay, "[0]", immune);
            List<Integer> shown = all.stream()
                    .filter(i -> replayed.contains(i) || claimed.apply(i) == Replay.CHANGES)
                    .toList();
            insert(db, replay, "[1]", shown);

            List<Integer> moved = changedBy(db, calls, rows(seed, 0, 100), rows(seed, 100, 130));
            insert(db, rows(seed, 100, 130), "[2]", moved);
            db.query("ALTER TABLE {db}.events DELETE WHERE extra SETTINGS mutations_sync = 1");
            List<Integer> untested = new ArrayList<>(all);
            untested.removeIf(i -> shown.contains(i) || moved.contains(i));
            assertThat(untested.stream().map(calls::get)).isEmpty();

            List<DayResult> days = Dayclose.on(db)
                    .closeThrough(Dayclose.DAY_3)
                    .run("--dry-run")
                    .results();

            assertThat(days)
                    .as(days.get(0).reason())
                    .extracting(day -> day.outcome().label())
                    // No count shows a replay in the weights of the sketch, so the equal day is not called clean.
                    .containsExactly("held", "drifted", "drifted");
            assertThat(days.get(0).notCompared()).isEmpty();
            assertThat(days.get(0).drift().worstKeys().stream()
                            .map(key -> calls.get(Integer.parseInt(key.key().replaceAll(".*,|\\)", "")))))
                    .isEmpty();
            assertThat(days).extracting(day -> (int) day.drift().keys()).containsExactly(0, shown.size(), moved.size());
        }
    }

    @Test
    void sketchesOfManyValuesDoNotDependOnBlocks() {
        try (TestDatabase db = TestServer.single().createDatabase()) {
            db.execute("""
                    CREATE TABLE {db}.events (day Date, id UInt64) ENGINE = ReplacingMergeTree PARTITION BY day ORDER BY (day, id);
                    CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY (day, k) AS
                    SELECT day, bitCount(id) AS k, countState() AS n, uniqState(id) AS a, uniqCombinedState(id) AS b, uniqCombined64State(id) AS c,
                           uniqHLL12State(id) AS d, quantileTimingState(0.9)(id % 20000) AS e, quantileDDState(0.01, 0.9)(id) AS f,
                           quantileBFloat16State(0.9)(id) AS g
                    FROM {db}.events GROUP BY day, k;
                    INSERT INTO {db}.events SELECT '2026-03-07', number FROM numbers(500000, 20);
                    INSERT INTO {db}.events SELECT '2026-03-07', number FROM numbers(500000) WHERE number % 7 = 0;
                    INSERT INTO {db}.events SELECT '2026-03-07', number FROM numbers(500000) WHERE number % 7 > 0;
                    """);
            DayResult day = Dayclose.on(db)
                    .closeThrough(Dayclose.DAY_1)
                    .expect("clean")
                    .results()
                    .get(0);
            assertThat(day.notCompared()).isEmpty();
        }
    }
}
