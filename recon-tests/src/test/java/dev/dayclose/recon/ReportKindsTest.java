package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reports with several feeds, copies, partial sums, newest rows, and those that need or allow no comparison. */
class ReportKindsTest extends OnOneNode {
    private static final String DAY = "2026-03-08";

    private Dayclose loadSecondDay(String reports) {
        Events.create(db, Events.DAILY, reports);
        Events.insert(db, Events.PER_DAY, 100);
        Events.insert(db, Events.PER_DAY + 100, Events.PER_DAY - 100);
        return Dayclose.on(db).closeThrough(Dayclose.DAY_3);
    }

    private List<String> rows(String select) {
        return db.query(select).lines().sorted().toList();
    }

    /** Each report is wrong, then repaired, then as wrong as before once the repair is undone. */
    private void assertRepairedAndUndone(Dayclose dayclose, Map<String, String> truths) {
        List<List<String>> before = truths.keySet().stream().map(this::rows).toList();
        truths.forEach((report, truth) -> assertThat(rows(report)).as(report).isNotEqualTo(rows(truth)));
        assertThat(dayclose.command("diff", "--day", DAY).exitCode()).isEqualTo(1);

        dayclose.expect("rebuilt ".repeat(truths.size()).strip());
        truths.forEach((report, truth) -> assertThat(rows(report)).as(report).isEqualTo(rows(truth)));
        dayclose.expect("unchanged ".repeat(truths.size()).strip());

        dayclose.succeed("undo", "--day", DAY);
        assertThat(truths.keySet().stream().map(this::rows)).isEqualTo(before);
    }

    @Test
    void aPlainMergeTreeIsRepairedRowByRowOrByItsGroups() {
        Dayclose dayclose = loadSecondDay("""
                CREATE TABLE {db}.copy (ts DateTime('UTC'), region Nullable(String), amount Decimal(18, 2), tags Array(String), seen DateTime DEFAULT now())
                    ENGINE = MergeTree PARTITION BY toYYYYMM(ts) ORDER BY (tags, ts);
                CREATE MATERIALIZED VIEW {db}.copy_mv TO {db}.copy AS SELECT toStartOfHour(ts) AS ts, region, amount, tags FROM {db}.events WHERE deleted = 0;
                CREATE TABLE {db}.partial (day Date, tenant UInt8, n UInt64, top Decimal(18, 2)) ENGINE = MergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.partial_mv TO {db}.partial AS
                    SELECT toDate(ts) AS day, tenant, count() AS n, max(amount) AS top FROM {db}.events GROUP BY day, tenant;""");
        Events.driftSecondDay(db);

        assertRepairedAndUndone(
                dayclose,
                Map.of(
                        "SELECT ts, region, amount, tags FROM {db}.copy",
                                "SELECT toStartOfHour(ts), region, amount, tags FROM {db}.events FINAL",
                        "SELECT tenant, sum(n), max(top) FROM {db}.partial GROUP BY tenant",
                                "SELECT tenant, count(), max(amount) FROM {db}.events FINAL GROUP BY tenant"));
    }

    @Test
    void aReplacingMergeTreeIsComparedUnderFinal() {
        Dayclose dayclose = loadSecondDay("""
                CREATE TABLE {db}.rpt (ts DateTime('UTC'), id UInt64, amount Decimal(18, 2), version UInt32)
                    ENGINE = ReplacingMergeTree(version) PARTITION BY toDate(ts) ORDER BY (id, ts);
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT ts, id, amount, version FROM {db}.events WHERE deleted = 0;""");
        Events.insert(db, Events.PER_DAY + 5, 4);
        dayclose.expect("clean");

        Events.insert(db, Events.PER_DAY + 150, 1, 2, 1);
        db.query("DETACH TABLE {db}.mv");
        Events.insert(db, Events.PER_DAY + 140, 3, 2, 0);
        db.query("INSERT INTO {db}.events (ts, id) VALUES ('2026-03-08 12:00:01', 9999)");
        db.query("ATTACH TABLE {db}.mv");
        assertRepairedAndUndone(
                dayclose,
                Map.of("SELECT * FROM {db}.rpt FINAL", "SELECT ts, id, amount, version FROM {db}.events FINAL"));
    }

    @Test
    void aPlainMergeTreeNeedsNoTimeInItsKeys() {
        Dayclose dayclose = loadSecondDay("""
                CREATE TABLE {db}.by_id (id UInt64, ts DateTime('UTC'), raw UInt64 EPHEMERAL, owner String DEFAULT toString(raw)) ENGINE = MergeTree ORDER BY id;
                CREATE MATERIALIZED VIEW {db}.by_id_mv TO {db}.by_id AS SELECT id, ts, user AS raw FROM {db}.events;
                CREATE TABLE {db}.open_month (tenant UInt8, day Date, events UInt64) ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY tenant;
                CREATE MATERIALIZED VIEW {db}.open_month_mv TO {db}.open_month AS
                    SELECT tenant, toDate(events.ts) AS day, count() AS events FROM {db}.events GROUP BY tenant, day;""");
        Events.driftSecondDay(db);

        assertRepairedAndUndone(
                dayclose,
                Map.of(
                        "SELECT id, ts, owner FROM {db}.by_id", "SELECT id, ts, user FROM {db}.events FINAL",
                        "SELECT tenant, sum(events) FROM {db}.open_month GROUP BY tenant",
                                "SELECT tenant, count() FROM {db}.events FINAL GROUP BY tenant"));
    }

    @Test
    void aStarLeavesOutTheComputedColumnsOfItsTableAsTheServerDoes() {
        Dayclose dayclose = loadSecondDay("""
                ALTER TABLE {db}.events ADD COLUMN odd UInt8 MATERIALIZED id % 2, ADD COLUMN next UInt64 ALIAS id + 1;
                CREATE TABLE {db}.copy ({columns}, odd UInt8, third UInt8 MATERIALIZED id % 3) ENGINE = MergeTree ORDER BY ts;
                CREATE MATERIALIZED VIEW {db}.copy_mv TO {db}.copy AS SELECT * FROM {db}.events WHERE next > 300;
                CREATE TABLE {db}.width (day Date, columns UInt64, n UInt64) ENGINE = SummingMergeTree ORDER BY (day, columns);
                CREATE MATERIALIZED VIEW {db}.width_mv TO {db}.width AS
                    SELECT toDate(ts) AS day, cityHash64(toString(tuple(*))) % 5 + third AS columns, count() AS n FROM {db}.copy GROUP BY ALL;""".replace("{columns}", Events.COLUMNS));
        List<String> reports =
                List.of("SELECT * FROM {db}.copy", "SELECT columns, sum(n) FROM {db}.width GROUP BY columns");
        List<List<String>> inserted = reports.stream().map(this::rows).toList();
        Events.insert(db, Events.PER_DAY + 130, 4);

        dayclose.expect("rebuilt rebuilt");

        assertThat(reports.stream().map(this::rows)).isEqualTo(inserted);
    }

    @Test
    void theNamedTableMayBeEmptyWhileAnotherFeedsTheReport() {
        Events.create(db, Events.DAILY, Events.BY_DAY + """
                CREATE TABLE {db}.idle AS {db}.events;
                CREATE MATERIALIZED VIEW {db}.idle_mv TO {db}.rpt AS SELECT toDate(ts) AS day, tenant, count() AS n FROM {db}.idle GROUP BY day, tenant;""");
        Events.insert(db, Events.PER_DAY, Events.PER_DAY);
        Events.insert(db, Events.PER_DAY, 4);

        Dayclose.on(db)
                .closeThrough(Dayclose.DAY_3)
                .table("idle")
                .closeThrough(Dayclose.DAY_3)
                .expect("rebuilt", "--rebuild-within", "1d");

        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("288");
    }

    @Test
    void sumsInsideAMapOrATupleStillAddUpAndAValueThatNeedsAllBlocksIsHeld() {
        String view = """
                CREATE MATERIALIZED VIEW {db}.%s ENGINE = %sMergeTree ORDER BY day AS
                    SELECT toDate(ts) AS day, %s FROM {db}.events GROUP BY day;
                """;
        Dayclose dayclose = loadSecondDay(view.formatted(
                        "a",
                        "",
                        "count() AS n, sumMap(map(tenant, id)) AS m, (sum(id), count()) AS t, groupBitXor(id) AS x")
                + view.formatted("b", "", "count() AS n, (sum(id), max(id)) AS t")
                + view.formatted("c", "Replacing", "avg(id) AS mean"));
        String read = "SELECT sum(n), sumMap(m), sum(t.1), sum(t.2), groupBitXor(x) FROM {db}.a";
        String inserted = db.query(read);
        Events.insert(db, Events.PER_DAY, 3);

        TableResult result = dayclose.run();

        assertThat(db.query(read)).isEqualTo(inserted);
        assertThat(result.results())
                .extracting(day -> result.label(day.report()).shown().table() + " "
                        + day.outcome().label())
                .containsExactlyInAnyOrder("a rebuilt", "b held", "c held");
        assertThat(result.results())
                .anyMatch(day -> String.valueOf(day.reason()).contains("Store the sum itself"))
                .anyMatch(day -> String.valueOf(day.reason()).contains("filled with avg()"));
    }

    @Test
    void twoTablesFeedAReportAndTheOneBelowIt() throws IOException {
        Dayclose dayclose = loadSecondDay(Events.BY_DAY + """
                CREATE TABLE {db}.refunds (at DateTime('Asia/Tokyo'), ticket String, amount Decimal(18, 2)) ENGINE = MergeTree PARTITION BY toYYYYMM(at) ORDER BY at;
                CREATE MATERIALIZED VIEW {db}.refunds_mv TO {db}.rpt AS
                    SELECT toDate(at, 'UTC') AS day, 0 AS tenant, count() AS n, sum(amount) AS amount FROM {db}.refunds GROUP BY day;
                CREATE TABLE {db}.total (day Date, n UInt64) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.total_mv TO {db}.total AS SELECT day, sum(n) AS n FROM {db}.rpt GROUP BY day;""");
        String refunds =
                "INSERT INTO {db}.refunds SELECT toDateTime('2026-03-08 00:30:00', 'UTC') + 3600 * number, toString(number), 1 FROM numbers";
        db.query(refunds + "(24)");
        db.query(refunds + "(22, 2)");
        Events.driftSecondDay(db);

        assertThat(reason(dayclose.expect("open open", "--day", DAY, "--row-id", "ticket"), 0))
                .contains("refunds, which feeds the report too");
        dayclose.table("refunds").closeThrough(Dayclose.DAY_3);
        assertThat(reason(dayclose.expect("held held", "--day", DAY), 0)).contains("refunds has identical rows");

        Dayclose.Output both =
                dayclose.command("run", "--database", db.name(), "--day", DAY, "--row-id", "*", "--format", "json");
        assertThat(both.json().findValuesAsText("outcome"))
                .as(both.out() + both.err())
                .containsExactly("rebuilt", "rebuilt");
        assertThat(db.query("SELECT sum(n), (SELECT sum(n) FROM {db}.total) FROM {db}.rpt"))
                .isEqualTo("311\t311");
        dayclose.table("refunds").expect("unchanged unchanged", "--day", DAY, "--row-id", "*");
    }

    @Test
    void whatNeedsOrAllowsNoComparisonSaysSoAndHoldsNoSibling(@TempDir Path folder) throws IOException {
        Dayclose dayclose = loadSecondDay(Events.BY_DAY + """
                CREATE MATERIALIZED VIEW {db}.a_seen ENGINE = ReplacingMergeTree(ts) ORDER BY user AS SELECT user, ts, region FROM {db}.events;
                CREATE MATERIALIZED VIEW {db}.b_span ENGINE = MergeTree ORDER BY (user, first) AS
                    SELECT user, min(ts) AS first, max(ts) AS last FROM {db}.events GROUP BY user;
                CREATE MATERIALIZED VIEW {db}.c_total ENGINE = SummingMergeTree ORDER BY user AS SELECT user, count() AS n FROM {db}.events GROUP BY user;
                CREATE MATERIALIZED VIEW {db}.d_fresh REFRESH EVERY 1 DAY ENGINE = MergeTree ORDER BY user EMPTY AS SELECT user FROM {db}.events;""");
        Events.driftSecondDay(db);

        TableResult result = dayclose.run();
        assertThat(result.results())
                .extracting(day -> result.label(day.report()).shown().table() + " "
                        + day.outcome().label())
                .containsExactlyInAnyOrder("a_seen unaffected", "b_span unaffected", "c_total held", "rpt rebuilt");

        Path metrics = folder.resolve("run.prom");
        Path page = folder.resolve("run.html");
        Dayclose.Output rest = dayclose.command(
                "run",
                "--skip-report",
                db.name() + ".c_total",
                "--metrics-file",
                metrics.toString(),
                "--html",
                page.toString());
        assertThat(rest.exitCode()).as(rest.out()).isZero();
        assertThat(rest.out()).contains("a_seen was not compared");
        assertThat(rest.err()).contains("d_fresh is refreshable");
        assertThat(Files.readString(metrics)).contains("outcome=\"unaffected\"} 1");
        assertThat(Files.readString(page)).contains("day unaffected");
    }

    @Test
    void aSourceThatKeepsNoRowsIsHeldWithWhatWouldHelp() {
        db.execute("CREATE TABLE {db}.events (" + Events.COLUMNS + ") ENGINE = Null;\n" + Events.BY_DAY);
        assertThat(reason(Dayclose.on(db).expect("held"), 0))
                .contains("nothing to compare with", "exactly-once sink", "detail table");
    }

    @Test
    void distinctCountsListsAndRatiosOfPartialSumsAreRightForTheirReaders() {
        Dayclose dayclose = loadSecondDay("""
                CREATE MATERIALIZED VIEW {db}.a ENGINE = MergeTree ORDER BY day AS
                    SELECT toDate(ts) AS day, count() AS n, uniqExact(user) AS users, groupArray(id) AS ids, sum(tenant) / count() AS mean FROM {db}.events GROUP BY day;
                CREATE TABLE {db}.b (tenant UInt8, users UInt64) ENGINE = MergeTree ORDER BY tenant;
                CREATE MATERIALIZED VIEW {db}.b_mv TO {db}.b AS SELECT tenant, count(DISTINCT user) AS users FROM {db}.events GROUP BY tenant;""");
        Events.insert(db, Events.PER_DAY, 4);

        dayclose.expect("rebuilt held");

        assertThat(db.query("SELECT sum(n), sum(users), sum(length(ids)), round(avgWeighted(mean, n), 6) FROM {db}.a"))
                .isEqualTo(db.query(
                        "SELECT count(), uniqExact(user), count(), round(avg(tenant), 6) FROM {db}.events FINAL"));
    }

    @Test
    void aReplacingReportGetsWholeRowsWhereItsKeyIsComputedFromThem() {
        Events.create(db, Events.DAILY, "");
        Events.insert(db, Events.PER_DAY, Events.PER_DAY);
        db.execute("""
                CREATE TABLE {db}.a (ts DateTime('UTC'), tenant UInt8, id UInt64) ENGINE = ReplacingMergeTree(ts) ORDER BY (toDate(ts), tenant);
                CREATE MATERIALIZED VIEW {db}.a_mv TO {db}.a AS SELECT ts, tenant, id FROM {db}.events;
                CREATE TABLE {db}.b (seen DateTime('UTC'), day Date MATERIALIZED toDate(seen), id UInt64, amount Decimal(18, 2)) ENGINE = ReplacingMergeTree ORDER BY (day, id);
                CREATE MATERIALIZED VIEW {db}.b_mv TO {db}.b AS SELECT ts AS seen, id, amount FROM {db}.events;""");
        Dayclose dayclose = Dayclose.on(db).closeThrough(Dayclose.DAY_3);
        dayclose.expect("rebuilt rebuilt");
        assertThat(rows("SELECT * FROM {db}.a FINAL"))
                .isEqualTo(rows("SELECT max(ts), tenant, max(id) FROM {db}.events GROUP BY tenant"));

        Events.insert(db, Events.PER_DAY, 3, 0, 0);
        db.query("INSERT INTO {db}.b VALUES ('2026-03-08 23:59:59', 300, 1)");
        dayclose.expect("rebuilt", "--report", db.name() + ".b", "--accept-other-writers");
        assertThat(rows("SELECT * FROM {db}.b FINAL")).isEqualTo(rows("SELECT ts, id, amount FROM {db}.events FINAL"));
    }

    @Test
    void eachFeedingTableClosesItsDaysByItsOwnSettings(@TempDir Path folder) throws IOException {
        Dayclose dayclose = loadSecondDay(Events.BY_DAY + """
                CREATE TABLE {db}.refunds (at DateTime('UTC'), ticket String, amount Decimal(18, 2)) ENGINE = MergeTree ORDER BY at;
                CREATE MATERIALIZED VIEW {db}.refunds_mv TO {db}.rpt AS
                    SELECT toDate(at) AS day, 0 AS tenant, count() AS n, sum(amount) AS amount FROM {db}.refunds GROUP BY day;
                CREATE TABLE {db}.span (user String, first DateTime('UTC')) ENGINE = MergeTree ORDER BY (user, first);
                CREATE MATERIALIZED VIEW {db}.span_a TO {db}.span AS SELECT toString(user) AS user, min(ts) AS first FROM {db}.events GROUP BY user;
                CREATE MATERIALIZED VIEW {db}.span_b TO {db}.span AS SELECT ticket AS user, min(at) AS first FROM {db}.refunds GROUP BY user;
                CREATE MATERIALIZED VIEW {db}.total ENGINE = SummingMergeTree ORDER BY tenant AS SELECT tenant, sum(n) AS n FROM {db}.rpt GROUP BY tenant;
                INSERT INTO {db}.refunds VALUES ('2026-03-08 10:00:00', 'a', 1), ('2026-03-08 10:00:00', 'a', 1);""");
        Path config = Files.writeString(folder.resolve("dayclose.yml"), """
                tables:
                  {db}.events:
                  {db}.refunds: {close-after: 2h, row-id: [ticket], skip-report: [{db}.total]}
                """.replace("{db}", db.name()));

        Dayclose.Output run = dayclose.command("run", "--config", config.toString(), "--format", "json");

        assertThat(run.json().findValuesAsText("outcome"))
                .as(run.out() + run.err())
                .containsExactly("rebuilt", "unaffected");

        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo("289");
    }

    @Test
    void aReportThatAQueueFeedsBesideADetailTableIsHeld() throws IOException {
        Dayclose dayclose = loadSecondDay(Events.BY_DAY + """
                CREATE TABLE {db}.intake AS {db}.events ENGINE = Null;
                CREATE MATERIALIZED VIEW {db}.intake_mv TO {db}.events AS SELECT * FROM {db}.intake;
                CREATE TABLE {db}.totals (day Date, n UInt64) ENGINE = SummingMergeTree ORDER BY day;
                CREATE MATERIALIZED VIEW {db}.totals_mv TO {db}.totals AS SELECT toDate(ts) AS day, count() AS n FROM {db}.intake GROUP BY day;""");

        Dayclose.Output run = dayclose.command("run", "--database", db.name(), "--format", "json");

        assertThat(run.json().findValuesAsText("outcome")).containsExactly("clean", "held");
        assertThat(run.out()).contains(".totals");
    }

    @Test
    void aLowCardinalityNumberIsAKeyLikeAnyOther() {
        Dayclose dayclose = loadSecondDay("""
                CREATE TABLE {db}.rpt (day Date, tenant LowCardinality(UInt16), n UInt64) ENGINE = SummingMergeTree ORDER BY (day, tenant)
                    SETTINGS allow_suspicious_low_cardinality_types = 1;
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, tenant, count() AS n FROM {db}.events GROUP BY day, tenant;""");
        Events.insert(db, Events.PER_DAY, 4);

        dayclose.expect("rebuilt");
    }
}
