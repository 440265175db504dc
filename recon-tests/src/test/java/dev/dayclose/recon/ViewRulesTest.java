package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.cli.Dayclose;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a view may contain, and the definitions by which a report loses data. */
class ViewRulesTest extends OnOneNode {
    private static final String RATES = """
            CREATE TABLE {db}.rates (k UInt64, rate UInt64) ENGINE = MergeTree ORDER BY k;
            INSERT INTO {db}.rates VALUES (1, 100);
            CREATE DICTIONARY {db}.dict (k UInt64, rate UInt64) PRIMARY KEY k
            SOURCE(CLICKHOUSE(DB '{db}' TABLE 'rates')) LAYOUT(FLAT()) LIFETIME(0);
            """;
    private static final String RATE = "dictGet('{db}.dict', 'rate', toUInt64(1))";

    private void report(String name, String columns, String engine, String select) {
        db.query("CREATE TABLE {db}." + name + " (day Date, " + columns + ") ENGINE = " + engine
                + "MergeTree PARTITION BY day ORDER BY day SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0"
                + (db.query(
                                        "SELECT count() FROM system.merge_tree_settings WHERE name = 'allow_dimensions_outside_sorting_key'")
                                .equals("1")
                        ? ", allow_dimensions_outside_sorting_key = 1"
                        : ""));
        db.query("CREATE MATERIALIZED VIEW {db}." + name + "_mv TO {db}." + name + " AS "
                + select.replace("{day}", "toDate(ts) AS day").replace("{events}", "{db}.events"));
    }

    private Dayclose loadOneDay() {
        Events.insert(db, 0, 100);
        Events.insert(db, 100, 100);
        return Dayclose.on(db).closeThrough(Dayclose.DAY_1);
    }

    /** Each line has a reason, a report's columns, its engine and its view. One run judges them all. */
    private void assertAllHeld(String table, String... options) {
        List<String[]> cases = table.lines().map(line -> line.split(" *\\| ")).toList();
        IntStream.range(0, cases.size())
                .forEach(i -> report("r" + i, cases.get(i)[1], cases.get(i)[2], cases.get(i)[3]));
        List<DayResult> results = loadOneDay().run(options).results();
        assertThat(results).hasSameSizeAs(cases);
        assertSoftly(softly -> results.forEach(result -> {
            String[] expected =
                    cases.get(Integer.parseInt(result.report().table().substring(1)));
            softly.assertThat(result.outcome() + " " + result.reason())
                    .as(expected[3])
                    .startsWith("HELD")
                    .contains(expected[0]);
        }));
    }

    @Test
    void noOptionAllowsTheClockOrChanceToChooseRows() {
        Events.create(db, Events.DAILY, """
                ALTER TABLE {db}.events ADD COLUMN age Int64 ALIAS now() - ts, ADD COLUMN fresh UInt8 ALIAS age < 60;
                CREATE TABLE {db}.allowed (t UInt8, until Date) ENGINE = Memory;""");
        assertAllHeld("""
                now() in WHERE            | n UInt64 | Summing | SELECT {day}, count() AS n FROM {events} WHERE ts > now() - 60 GROUP BY day
                today() in WHERE          | n UInt64 | Summing | WITH today() - 1 AS cut SELECT {day}, 1 AS n FROM (SELECT ts FROM {events} WHERE ts > cut)
                now() in WHERE            | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} WHERE fresh
                now64() in WHERE          | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} WHERE ts > (SELECT now64())
                today() in WHERE          | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} WHERE tenant IN (SELECT t FROM {db}.allowed WHERE until > today())
                today() in a JOIN         | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} JOIN {db}.allowed ON t = tenant AND until > today()
                now() in column n         | n UInt64 | Summing | SELECT {day}, countIf(age < 60) AS n FROM {events} GROUP BY day
                today() in the key column | n UInt64 | Summing | SELECT greatest(toDate(ts), today() - 9999) AS day, 1 AS n FROM {events}
                rand() in WHERE           | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} WHERE rand() % 2
                rowNumberInBlock()        | n UInt64 | Summing | SELECT {day}, rowNumberInBlock() AS n FROM {events}
                """, "--accept-history-rewrite", "--max-change", "100%");
    }

    @Test
    void holdsWhatEachBlockComputesDifferently() {
        Events.create(db, Events.DAILY, "CREATE TABLE {db}.names (t UInt8) ENGINE = Memory;");
        assertAllHeld("""
                column n from the groups | n UInt64 | Summing | SELECT day, count() AS n FROM (SELECT {day}, user FROM {events} GROUP BY day, user) GROUP BY day
                column n from the groups | n UInt64 | Summing | SELECT day, sum(user) AS n FROM (SELECT {day}, user FROM {events} GROUP BY day, user) GROUP BY day
                column n from the groups | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} GROUP BY day, user
                column n from the groups | n UInt64 | Summing | SELECT {day}, count() + 1 AS n FROM {events} GROUP BY day
                column user from the groups | user UInt64, n UInt64 | Summing | SELECT {day}, user, count() AS n FROM {events} GROUP BY day, user
                column n from the groups | n UInt64 | Summing | SELECT day, sumIf(c, c > 1) AS n FROM (SELECT {day}, count() AS c FROM {events} GROUP BY day, user) GROUP BY day
                column n from the groups | n SimpleAggregateFunction(max, UInt64) | Aggregating | SELECT day, max(c) AS n FROM (SELECT {day}, count() AS c FROM {events} GROUP BY day, user) GROUP BY day
                count() in WHERE         | n UInt64 | Summing | SELECT day, n FROM (SELECT {day}, count() AS n FROM {events} GROUP BY day, user) WHERE n > 1
                count() in GROUP BY      | n UInt64 | Summing | SELECT day, sum(c) AS n FROM (SELECT {day}, count() AS c FROM {events} GROUP BY day, user) GROUP BY day, c
                key column day from min() | n UInt64 | Summing | SELECT toDate(min(ts)) AS day, count() AS n FROM {events} GROUP BY user
                DISTINCT                 | n UInt64 | Summing | SELECT day, 1 AS n FROM (SELECT DISTINCT {day}, user FROM {events})
                LIMIT BY                 | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} LIMIT 1 BY user
                LIMIT                    | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} LIMIT 5
                ROLLUP                   | n UInt64 | Summing | SELECT {day}, count() AS n FROM {events} GROUP BY day, user WITH ROLLUP
                WITH TOTALS              | n UInt64 | Summing | SELECT {day}, count() AS n FROM {events} GROUP BY day WITH TOTALS
                WITH FILL                | n UInt64 | Summing | SELECT {day}, count() AS n FROM {events} GROUP BY day ORDER BY day WITH FILL
                a window function        | n UInt64 | Summing | SELECT {day}, count() OVER (PARTITION BY user) AS n FROM {events}
                RIGHT JOIN               | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} RIGHT JOIN {db}.names ON t = tenant
                ANY INNER JOIN           | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} ANY INNER JOIN {db}.names ON t = tenant
                does not read            | n UInt64 | Summing | SELECT day, n FROM (SELECT {day}, 1 AS n FROM {events} UNION ALL SELECT toDate('2026-03-07'), 1)
                the setting apply_deleted_mask | n UInt64 | Summing | SELECT {day}, 1 AS n FROM {events} SETTINGS max_threads = 1, apply_deleted_mask = 0
                """, "--accept-history-rewrite");
    }

    @Test
    void holdsAReportThatLosesDataByItsDefinition() {
        Events.create(db, Events.DAILY, "");
        assertAllHeld("""
                total of                 | total Decimal(38, 2) | Aggregating | SELECT {day}, sum(amount) AS total FROM {events} GROUP BY day
                SimpleAggregateFunction  | top UInt64 | Aggregating | SELECT {day}, max(user) AS top FROM {events} GROUP BY day
                filled with groupArray() | ids Array(UInt64), n UInt64 | Summing | SELECT {day}, groupArray(id) AS ids, count() AS n FROM {events} GROUP BY day
                selects revenue          | takings UInt64, n UInt64 | Summing | SELECT {day}, count() AS n, sum(user) AS revenue FROM {events} GROUP BY day SETTINGS allow_materialized_view_with_bad_select = 1
                region is not in the sorting key | region Nullable(String), n UInt64 | Summing | SELECT {day}, region, count() AS n FROM {events} GROUP BY day, region
                tags is not in the sorting key | tags Array(String), n UInt64 | Summing | SELECT {day}, tags, 1 AS n FROM {events}
                """);
    }

    @Test
    void aColumnOutsideTheKeyIsJudgedDayByDay() {
        Events.create(db, Events.DAILY, "");
        report(
                "rpt",
                "edition String, n UInt64",
                "Summing",
                "SELECT {day}, toString(version) AS edition, count() AS n FROM {events} GROUP BY day, edition");
        Events.insert(db, 0, 3 * Events.PER_DAY);
        Events.insert(db, Events.PER_DAY, 1, 2, 0);
        db.query("ALTER TABLE {db}.rpt UPDATE edition = 'x' WHERE day = '2026-03-09' SETTINGS mutations_sync = 1");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);

        dayclose.expect("clean held drifted", "--dry-run");
        assertThat(reason(dayclose.expect("clean held rebuilt", "--accept-other-writers"), 1))
                .contains("edition", "('1')", "('2')", "Add the column");
    }

    @Test
    void aDictionaryBehindAnAliasNeedsTheOptionAndIsNeverRemembered() {
        Events.create(
                db,
                Events.DAILY,
                RATES + "ALTER TABLE {db}.events ADD COLUMN rate UInt64 ALIAS " + RATE
                        + ", ADD COLUMN fee UInt64 ALIAS rate * 1;");
        report("fees", "n UInt64", "Summing", "SELECT {day}, sum(fee) AS n FROM {events} GROUP BY day");
        report(
                "plain",
                "n UInt64",
                "Summing",
                "SELECT day, count() AS n FROM (SELECT {day}, fee FROM {events}) GROUP BY day");
        Dayclose dayclose = loadOneDay();
        dayclose.expect("clean clean", "--accept-history-rewrite");
        db.execute(
                "TRUNCATE TABLE {db}.rates;\nINSERT INTO {db}.rates VALUES (1, 150);\nSYSTEM RELOAD DICTIONARY {db}.dict;");

        assertThat(reason(dayclose.expect("held unchanged"), 0)).contains("a dictionary", "--accept-history-rewrite");
        assertThat(db.query("SELECT sum(n) FROM {db}.fees")).isEqualTo("20000");
        dayclose.expect("rebuilt unchanged", "--accept-history-rewrite");
        assertThat(db.query("SELECT sum(n) FROM {db}.fees")).isEqualTo("30000");
    }

    @Test
    void aDefaultThatOldPartsComputeIsPartOfTheDefinition() {
        Events.create(db, Events.DAILY, RATES);
        report("rpt", "n UInt64", "Summing", "SELECT {day}, count() AS n FROM {events} GROUP BY day");
        Dayclose dayclose = loadOneDay();
        db.execute("""
                ALTER TABLE {db}.events ADD COLUMN base UInt64 DEFAULT 1, ADD COLUMN weight UInt64 DEFAULT base;
                ALTER TABLE {db}.rpt_mv MODIFY QUERY SELECT toDate(ts) AS day, sum(weight) AS n FROM {db}.events GROUP BY day;""");
        dayclose.expect("clean");

        db.query("ALTER TABLE {db}.events MODIFY COLUMN base DEFAULT 2");
        dayclose.expect("drifted", "--dry-run");

        db.query("ALTER TABLE {db}.events MODIFY COLUMN base DEFAULT " + RATE);
        assertThat(reason(dayclose.expect("held"), 0)).contains("dictGet()", "2 parts", "MATERIALIZE COLUMN base");
        db.query("ALTER TABLE {db}.events MATERIALIZE COLUMN base SETTINGS mutations_sync = 1");
        dayclose.expect("rebuilt");
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("20000");
    }

    @Test
    void aTimeStampThatReadsNoRowIsNotCompared() {
        Events.create(db, Events.DAILY, "");
        report(
                "rpt",
                "n UInt64, at DateTime64(6)",
                "Summing",
                "SELECT {day}, count() AS n, now64(6) AS at FROM {events} GROUP BY day");
        assertThat(loadOneDay().run("--accept-history-rewrite").results())
                .singleElement()
                .returns(Outcome.CLEAN, DayResult::outcome)
                .returns(List.of("at"), DayResult::notCompared);
    }

    @Test
    void aDictionaryInADefaultOfTheReportNeedsTheOptionButATimeStampDoesNot() {
        Events.create(db, Events.DAILY, RATES);
        String select = "SELECT {day}, count() AS n FROM {events} GROUP BY day";
        report("fees", "n UInt64, fee UInt64 DEFAULT n * " + RATE, "Summing", select);
        report("stamped", "n UInt64, at DateTime DEFAULT now()", "Summing", select);

        assertThat(reason(loadOneDay().expect("held clean"), 0)).contains("a dictionary", "--accept-history-rewrite");
    }

    @Test
    void aStateThatTheEngineDoesNotListIsHeld() {
        Events.create(db, Events.DAILY, """
        CREATE MATERIALIZED VIEW {db}.mv ENGINE = SummingMergeTree((n)) PARTITION BY day ORDER BY day
        AS SELECT toDate(ts) AS day, count() AS n, uniqExactState(id) AS ids FROM {db}.events GROUP BY day""");
        Dayclose dayclose = loadOneDay();
        assertThat(db.query("SELECT n, finalizeAggregation(ids) FROM {db}.mv FINAL"))
                .isEqualTo("200\t100");

        assertThat(reason(dayclose.expect("held"), 0)).contains("Column ids", "not among the columns");
    }
}
