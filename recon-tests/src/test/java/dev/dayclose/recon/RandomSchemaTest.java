package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random views under random duplicates, updates and deletes. {@code -Ddayclose.schemas=N} runs more seeds. */
class RandomSchemaTest extends OnOneNode {
    private static final List<String> TIMES =
            List.of("toDate(ts)", "toStartOfHour(ts)", "toStartOfFifteenMinutes(ts)", "ts", "toDate(ts, 'Asia/Tokyo')");
    private static final List<String> PARTITIONS = List.of("toYYYYMMDD(t)", "toYYYYMM(t)", "toMonday(t)");
    private static final List<String> KEYS =
            List.of("tenant", "region", "arrayJoin(tags)", "user % 5", "toLowCardinality(toString(version))");
    private static final List<String> FILTERS =
            List.of("1", "amount > 12", "version = 1", "region IS NOT NULL", "deleted = 0 AND tenant != 1");
    private static final List<String> VALUES = List.of(
            "sumSimpleState(amount)",
            "sumState(user)",
            "uniqExactState(user)",
            "minSimpleState(price)",
            "maxState(amount)",
            "sumSimpleState(price)",
            "countIfState(region = '1')",
            "avgState(user)",
            "groupBitOrSimpleState(user)",
            "uniqExactIfState(region, tenant = 1)",
            "sumArrayState([user, 1])",
            "sumForEachState([user, 1])",
            "quantileExactState(0.9)(user)",
            "uniqState(user)",
            "argMaxState(user, id)");

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Integer.getInteger("dayclose.schemas", 2));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void isCleanWithoutDriftAndEqualsTheTruthOrIsHeldAfterARun(long seed) {
        Random random = new Random(seed * 7919);
        Function<List<String>, String> any = list -> list.get(random.nextInt(list.size()));
        String view =
                "CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY %s ORDER BY (%s) SETTINGS allow_nullable_key = 1"
                                .formatted(any.apply(PARTITIONS), any.apply(List.of("t, k", "k, t")))
                        + " AS SELECT %s AS t, %s AS k, countState() AS n, %s AS x, %s AS y, anyState(id) AS z FROM {db}.events WHERE %s GROUP BY t, k;"
                                .formatted(
                                        any.apply(TIMES),
                                        any.apply(KEYS),
                                        any.apply(VALUES),
                                        any.apply(VALUES),
                                        any.apply(FILTERS));
        Dayclose dayclose = Events.load(db, Events.DAILY, view);
        assertThat(dayclose.run().results())
                .as(view)
                .isNotEmpty()
                .allMatch(result -> result.outcome() == Outcome.CLEAN);

        for (int fault = 0; fault < 4; fault++) {
            int from = random.nextInt(3 * Events.PER_DAY - 40);
            int count = 1 + random.nextInt(40);
            switch (random.nextInt(5)) {
                case 0 -> Events.insert(db, from, count);
                case 1 -> Events.insert(db, from, count, 2 + fault, 0);
                case 2 -> Events.insert(db, from, count, 2 + fault, 1);
                case 3 -> db.query("DELETE FROM {db}.events WHERE id BETWEEN " + from + " AND " + (from + count));
                default -> db.query("OPTIMIZE TABLE {db}.events FINAL");
            }
        }
        TableResult braked = dayclose.run();
        if (braked.exitCode() != 0) {
            assertThat(braked.results())
                    .as(view)
                    .filteredOn(result -> result.exitCode() != 0)
                    .allMatch(result -> result.outcome() == Outcome.HELD);
            assertThat(dayclose.run("--max-change", "100%", "--from", "2026-03-01", "--accept-deletes")
                            .exitCode())
                    .as(view)
                    .isZero();
        }
        assertThat(Truth.wrongReports(db, "z")).as(view).isEmpty();
    }
}
