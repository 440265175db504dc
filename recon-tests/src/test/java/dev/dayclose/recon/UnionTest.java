package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Views with a UNION. Their truth is what the server itself inserted before a replay, and not what their text suggests. */
class UnionTest extends OnOneNode {
    private static final String DAY = "2026-03-08";
    private static final String ALL =
            "SELECT toDate(ts) AS day, 'all' AS kind, count() AS n FROM {db}.events GROUP BY day";
    private static final String EACH = "SELECT toDate(ts), toString(tenant), count() FROM {db}.events GROUP BY 1, 2";
    private static final String BOTH = ALL + " UNION ALL " + EACH;
    private static final String WITH = "WITH live AS (SELECT * FROM {db}.events WHERE user > 5) ";
    private static final String BOTH_OVER_WITH = BOTH.replace("{db}.events", "live");

    private Dayclose load(List<String> views) {
        Events.create(db, Events.DAILY, "CREATE TABLE {db}.other AS {db}.events;");
        db.query("INSERT INTO {db}.other (ts) VALUES ('2026-03-08 01:00:00')");
        for (int i = 0; i < views.size(); i++) {
            db.execute("""
                    CREATE TABLE {db}.rpt%1$s (day Date, kind String, n UInt64) ENGINE = SummingMergeTree ORDER BY (day, kind);
                    CREATE MATERIALIZED VIEW {db}.mv%1$s TO {db}.rpt%1$s AS %2$s""".formatted(i, views.get(i)));
        }
        Events.insert(db, Events.PER_DAY, 100);
        Events.insert(db, Events.PER_DAY + 100, Events.PER_DAY - 100);
        return Dayclose.on(db).closeThrough(Dayclose.DAY_3);
    }

    private List<String> contents(int reports) {
        return IntStream.range(0, reports)
                .mapToObj(i -> db.query("SELECT kind, sum(n) FROM {db}.rpt" + i + " GROUP BY kind ORDER BY kind"))
                .toList();
    }

    private Dayclose assertAReplayIsRepairedAndUndone(int kinds, String... views) {
        Dayclose dayclose = load(List.of(views));
        List<String> inserted = contents(views.length);
        assertThat(inserted).allSatisfy(rows -> assertThat(rows).hasLineCount(kinds));
        Events.insert(db, Events.PER_DAY + 130, 6);
        List<String> drifted = contents(views.length);

        dayclose.expect("rebuilt ".repeat(views.length).strip());
        assertThat(contents(views.length)).isEqualTo(inserted);

        dayclose.succeed("undo", "--day", DAY);
        assertThat(contents(views.length)).isEqualTo(drifted);
        return dayclose;
    }

    @Test
    void everyBranchCountsInASubquery() {
        Dayclose dayclose = assertAReplayIsRepairedAndUndone(
                4,
                "SELECT * FROM (" + BOTH + ")",
                "WITH pairs AS (" + BOTH + ") SELECT * FROM pairs",
                WITH + "SELECT * FROM (" + BOTH_OVER_WITH + ")",
                "SELECT * FROM (" + BOTH + ") UNION ALL " + ALL);

        assertThat(dayclose.succeed("run", "--explain")).containsOnlyOnce("is a UNION");
    }

    @Test
    void aBranchGetsTheNamesAndTypesOfTheWholeUnion() {
        String counted = "SELECT toDate(ts) AS day, %s AS kind, count() AS n FROM (%s UNION ALL %s) GROUP BY day, kind";
        assertAReplayIsRepairedAndUndone(
                3,
                counted.formatted(
                        "toString(bitNot(x))",
                        "SELECT ts, tenant AS x FROM {db}.events",
                        "SELECT ts, id % toUInt64(id * 0 + 3) FROM {db}.events"),
                "WITH 2 AS c "
                        + counted.formatted(
                                "toString(a)",
                                "SELECT * FROM (SELECT ts, tenant % c AS a, deleted AS b FROM {db}.events)",
                                "SELECT * FROM (SELECT ts, toUInt8(5) AS b, tenant % c AS a FROM {db}.events)"));
    }

    @Test
    void aDistinctCountOverSeveralBranchesIsHeldSinceTheirOwnDoNotAddUp() {
        Dayclose dayclose = load(List.of("""
                SELECT toDate(ts) AS day, 'all' AS kind, uniqExact(id) AS n
                FROM (SELECT ts, id FROM {db}.events UNION ALL SELECT ts, id FROM {db}.events) GROUP BY day"""));

        assertThat(reason(dayclose.expect("held"), 0)).contains("column n from several branches");
    }

    @Test
    void onlyTheFirstBranchCountsOfAViewThatIsAUnion() {
        Dayclose dayclose = assertAReplayIsRepairedAndUndone(
                1,
                BOTH,
                WITH + BOTH_OVER_WITH,
                "(" + ALL + " SETTINGS max_threads = 1) UNION DISTINCT " + EACH,
                ALL + " UNION ALL " + EACH.replace("events", "other"));

        assertThat(dayclose.command("check").out()).contains("mv0 is a UNION", "only the first SELECT");
    }

    @Test
    void aViewThatIsAUnionIsHeldOnAServerThatWasNotMeasured() {
        Dayclose dayclose = load(List.of(BOTH, "SELECT * FROM (" + BOTH + ")"));
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            proxy.rewriteAll(sql -> sql.replace("splitByChar('.', version())", "['26', '12', '1']"));

            assertThat(reason(dayclose.via(proxy.url()).expect("held clean"), 0))
                    .contains("mv0 is a UNION", "Make a view of each SELECT");
        }
    }
}
