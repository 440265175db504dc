package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reports outlive their detail. */
class ExpiryTest extends OnOneNode {
    private static final String TOTALS = "SELECT sum(n) FROM {db}.rpt GROUP BY day ORDER BY day";

    /** A TTL that ends a row's life just now if the row is from noon of the first day. */
    private String ttlReachingFirstNoon(String column) {
        return column + " + INTERVAL " + db.query("SELECT now() - toDateTime('2026-03-07 12:00:00', 'UTC')")
                + " SECOND";
    }

    @Test
    void aPartlyExpiredDayIsLeftAloneEvenAfterTheTtlIsGone() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        db.query("ALTER TABLE {db}.events MODIFY TTL " + ttlReachingFirstNoon("ts") + " SETTINGS mutations_sync = 1");
        assertThat(db.query("SELECT count() FROM {db}.events WHERE toDate(ts) = '2026-03-07'"))
                .isEqualTo("143");

        assertThat(dayclose.expect("expired rebuilt clean", "--max-change", "100%")
                        .exitCode())
                .isZero();
        db.query("ALTER TABLE {db}.events REMOVE TTL");
        dayclose.expect("expired unchanged unchanged", "--max-change", "100%");

        assertThat(db.query(TOTALS)).isEqualTo("288\n287\n288");
    }

    @Test
    void aTtlOnAColumnCountsOnlyIfTheViewReadsIt() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.query("ALTER TABLE {db}.events MODIFY COLUMN price Float64 TTL " + ttlReachingFirstNoon("ts")
                + " SETTINGS mutations_sync = 1");
        dayclose.expect("clean clean clean");
        db.query("ALTER TABLE {db}.events MODIFY COLUMN amount Decimal(18, 2) TTL " + ttlReachingFirstNoon("ts")
                + " SETTINGS mutations_sync = 1");
        assertThat(Dayclose.outcomes(dayclose.run())).startsWith("expired").doesNotContain("rebuilt");
    }

    @Test
    void aStrayRowDoesNotBringBackADroppedDayUntilTheOperatorSaysSo() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260307");
        dayclose.expect("expired clean clean");
        Events.insert(db, 5, 1);
        dayclose.expect("expired unchanged unchanged", "--max-change", "100%", "--from", "2026-03-07");
        assertThat(db.query(TOTALS)).isEqualTo("289\n288\n288");

        Events.insert(db, 0, Events.PER_DAY);
        dayclose.succeed("release", "--expired", "--from", "2026-03-07", "--to", "2026-03-07");
        dayclose.expect("rebuilt unchanged unchanged", "--max-change", "100%", "--accept-deletes");
        assertThat(Truth.wrongReports(db)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(longs = {1_772_971, 1_772_884_800})
    void aStrayRowInAnOlderDayDoesNotStopLaterDaysFromExpiring(long second) {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260307");
        dayclose.expect("expired clean clean");
        db.query("INSERT INTO {db}.events (ts, id) VALUES (" + second + ", 1)");
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260308");

        dayclose.expect("expired expired unchanged", "--max-change", "100%", "--from", "2026-03-07");
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt WHERE day = '2026-03-08'"))
                .isEqualTo("288");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sum(net)", "sum(COLUMNS('^amo'))"})
    void aTtlOnAColumnCountsIfTheViewReadsItByAnotherName(String sum) {
        db.execute("CREATE TABLE {db}.events (" + Events.COLUMNS + ", net Decimal(18, 2) ALIAS amount) ENGINE = "
                + Events.DAILY + ";\n"
                + Events.BY_DAY
                        .replace("sum(amount) AS amount", sum + " AS total")
                        .replace("amount Decimal", "total Decimal"));
        Events.insert(db, 0, 100);
        db.query("ALTER TABLE {db}.events MODIFY COLUMN amount Decimal(18, 2) TTL " + ttlReachingFirstNoon("ts")
                + " SETTINGS mutations_sync = 1");

        Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect("expired", "--max-change", "100%");
    }

    @Test
    void aMonthCarriesExpiredAndFrozenDaysOverUnchanged() {
        Dayclose dayclose =
                Events.load(db, Events.DAILY, Events.BY_DAY.replace("PARTITION BY day", "PARTITION BY toYYYYMM(day)"));
        Events.driftSecondDay(db);
        Events.insert(db, 2 * Events.PER_DAY, 2);
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260307");
        dayclose.succeed("freeze", "--from", "2026-03-09", "--to", "2026-03-09", "--reason", "it's audited");

        assertThat(reason(dayclose.expect("expired rebuilt frozen"), 2)).isEqualTo("it's audited");

        assertThat(db.query(TOTALS)).isEqualTo("288\n287\n290");
    }

    @Test
    void aDayThatTheReportsTtlRemovedIsNotBroughtBack() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        db.query("ALTER TABLE {db}.rpt MODIFY TTL " + ttlReachingFirstNoon("toDateTime(day, 'UTC')")
                + ", day TO VOLUME 'default' SETTINGS mutations_sync = 1");
        dayclose.expect("expired rebuilt clean");
        assertThat(db.query(TOTALS)).isEqualTo("287\n288");
    }

    @Test
    void theTtlIsToldFromPartsWhereTheServerHidesDefinitions() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE MATERIALIZED VIEW {db}.mv ENGINE = AggregatingMergeTree PARTITION BY day ORDER BY day AS
                SELECT toDate(ts) AS day, countState() AS n FROM {db}.events GROUP BY day;""");
        Events.insert(db, 2 * Events.PER_DAY, 5);
        db.query("ALTER TABLE {db}.events MODIFY TTL " + ttlReachingFirstNoon("ts") + " SETTINGS mutations_sync = 1");
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            String shown = "engine, engine_full, create_table_query,";
            proxy.plant(
                    statement -> statement.sql().contains(shown),
                    FaultProxy.Interceptor.onRequest(statement -> FaultProxy.Action.rewrite(
                            statement.sql().replace(shown, "engine, '' AS engine_full, '' AS create_table_query,"))));
            // Parts tell the time only to within a day, so the day after is left alone too.
            dayclose.via(proxy.url()).expect("expired expired rebuilt");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            UInt8 DEFAULT 10                          | ts + toIntervalYear(other)                  | held
            DateTime DEFAULT '2030-01-01'             | other + INTERVAL 30 YEAR                    | held
            DateTime DEFAULT '2100-01-01'             | other                                       | held
            DateTime DEFAULT ts + INTERVAL 30 YEAR    | other                                       | rebuilt
            DateTime DEFAULT now()                    | other + INTERVAL 30 YEAR                    | rebuilt
            UInt8                                     | ts + INTERVAL 1 DAY DELETE WHERE deleted = 1 | rebuilt
            """)
    void aTtlOnAnotherColumnHoldsDriftUnlessItCanBeTold(String other, String ttl, String outcome) {
        db.execute("CREATE TABLE {db}.events (" + Events.COLUMNS + ", other " + other + ") ENGINE = " + Events.DAILY
                + " TTL " + ttl + ";\n" + Events.BY_DAY);
        Events.insert(db, 0, 100);
        Events.insert(db, 0, 2);
        db.query("OPTIMIZE TABLE {db}.events FINAL");
        TableResult result = Dayclose.on(db).closeThrough(Dayclose.DAY_3).expect(outcome);
        assertThat(String.valueOf(reason(result, 0)).contains("depends on column other"))
                .isEqualTo(outcome.equals("held"));
    }

    @Test
    void aTtlWithAConditionExpiresADayOnlyForTheViewsThatReadItsRows() {
        Dayclose dayclose = Events.load(
                db,
                Events.DAILY,
                Events.BY_DAY
                        + Events.BY_DAY
                                .replace(".rpt", ".some")
                                .replace(".mv", ".some_mv")
                                .replace("GROUP BY", "WHERE tenant != 1 AND user >= 0 GROUP BY"));
        Events.insert(db, 0, 6);
        db.execute(
                "ALTER TABLE {db}.events MODIFY TTL ts + INTERVAL 1 DAY DELETE WHERE tenant IN (1) SETTINGS mutations_sync = 1;\nOPTIMIZE TABLE {db}.events FINAL");

        dayclose.expect("expired rebuilt", "--to", "2026-03-07");
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt WHERE day = '2026-03-07'"))
                .isEqualTo("294");
    }

    @Test
    void strayTimestampsAreDaysLikeAnyOther() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        db.query("INSERT INTO {db}.events (ts, id) VALUES (0, 1), (4000000000, 2)");
        assertThat(dayclose.expect("clean clean clean clean open").exitCode()).isZero();
        db.query("ALTER TABLE {db}.events DROP PARTITION 20260307");
        dayclose.expect("unchanged expired unchanged unchanged open");
    }

    @Test
    void theOldestDayOfATrimmedTableStaysAsItIsAfterAnotherReportHasExpiredIt() {
        Dayclose dayclose =
                Events.load(db, "ReplacingMergeTree PARTITION BY toYYYYMM(ts) ORDER BY (ts, id)", Events.BY_DAY + """
        CREATE TABLE {db}.tokyo (day Date, n UInt64) ENGINE = SummingMergeTree PARTITION BY toYYYYMM(day) ORDER BY day;
        CREATE MATERIALIZED VIEW {db}.tokyo_mv TO {db}.tokyo AS SELECT toDate(ts, 'Asia/Tokyo') AS day, count() AS n FROM {db}.events GROUP BY day""");
        dayclose.run();
        db.query("ALTER TABLE {db}.events DELETE WHERE ts < '2026-03-08 01:00:00' SETTINGS mutations_sync = 1");

        for (int night = 0; night < 2; night++) {
            assertThat(dayclose.run().results().get(1).outcome().label()).isEqualTo("expired");
            assertThat(db.query("SELECT sum(n), (SELECT sum(n) FROM {db}.tokyo) FROM {db}.rpt"))
                    .isEqualTo("864\t864");
        }
    }

    @Test
    void aTtlOnSomeOfTheReportsRowsHidesNoReplayInTheOthers() {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, Events.PER_DAY, 3);
        db.query(
                "ALTER TABLE {db}.rpt MODIFY TTL day + INTERVAL 1 DAY WHERE tenant = 0 AND day < '2026-03-09' SETTINGS mutations_sync = 1");
        Events.insert(db, 2 * Events.PER_DAY, 3);

        assertThat(reason(dayclose.expect("expired held rebuilt"), 1)).contains("bring back rows");
    }
}
