package dev.dayclose.recon;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.TestDatabase;
import java.time.LocalDate;
import java.util.Locale;

/** A detail table with a column of every kind, for tests of schemas on one node. Row n is the same each time. */
final class Events {
    static final String COLUMNS = """
            ts DateTime('UTC'), id UInt64, tenant UInt8, user UInt64, amount Decimal(18, 2), price Float64,
            tags Array(String), region Nullable(String), version UInt32, deleted UInt8""";
    static final String DAILY = "ReplacingMergeTree(version, deleted) PARTITION BY toYYYYMMDD(ts) ORDER BY (ts, id)";
    static final String BY_DAY = """
            CREATE TABLE {db}.rpt (day Date, tenant UInt8, n UInt64, amount Decimal(38, 2)) ENGINE = SummingMergeTree
            PARTITION BY day ORDER BY (day, tenant);
            CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS
            SELECT toDate(ts) AS day, tenant, count() AS n, sum(amount) AS amount FROM {db}.events GROUP BY day, tenant;
            """;

    /** One row every five minutes. */
    static final int PER_DAY = 288;

    private Events() {}

    static void create(TestDatabase db, String engine, String reports) {
        db.execute("CREATE TABLE {db}.events (" + COLUMNS + ") ENGINE = " + engine + ";\n" + reports);
        // A background merge that folds rows between two runs would turn `unchanged` into `clean`.
        db.query("ALTER TABLE {db}.events MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 0");
    }

    /** Three closed days from {@link Dayclose#DAY_1}, in several blocks. */
    static Dayclose load(TestDatabase db, String engine, String reports) {
        create(db, engine, reports);
        insert(db, 0, 400);
        insert(db, 400, 3 * PER_DAY - 400);
        return Dayclose.on(db).closeThrough(LocalDate.of(2026, 4, 30));
    }

    static void insert(TestDatabase db, long from, long count) {
        insert(db, from, count, 1, 0);
    }

    static void insert(TestDatabase db, long from, long count, int version, int deleted) {
        insert(db, Dayclose.DAY_1, from, count, version, deleted);
    }

    static void insert(TestDatabase db, LocalDate first, long from, long count, int version, int deleted) {
        db.query(String.format(Locale.ROOT, """
                INSERT INTO {db}.events (ts, id, tenant, user, amount, price, tags, region, version, deleted)
                SELECT toDateTime('%s', 'UTC') + number * 300, number, number %% 3, intHash32(number + %4$d) %% 50,
                       10 + number %% 7 + %4$d, 0.1 * (number %% 11) + %4$d, arraySlice(['a', 'b', 'c'], 1, 1 + number %% 3),
                       if(number %% 4 = 0, NULL, toString(number %% 4)), %4$d, %5$d
                FROM numbers(%2$d, %3$d)""", first, from, count, version, deleted));
    }

    /** A replay, new versions and deletes, all around noon of the second day. */
    static void driftSecondDay(TestDatabase db) {
        insert(db, PER_DAY + 130, 4);
        insert(db, PER_DAY + 140, 3, 2, 0);
        insert(db, PER_DAY + 150, 1, 2, 1);
    }
}
