package dev.dayclose.internal.encode;

import static dev.dayclose.internal.encode.Loader.columns;
import static dev.dayclose.internal.encode.Loader.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.internal.batch.Batch;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class DefaultsTest {
    private static final Loader LOADER = new Loader(TestServer.single());

    @AfterAll
    static void close() {
        LOADER.close();
    }

    @Test
    void aNullTakesAConstantDefaultWithoutAnotherInsert() throws IOException {
        LOADER.database.execute("""
                CREATE TABLE {db}.constants (id Int8, plan LowCardinality(String) DEFAULT 'basic',
                    tags Array(String) DEFAULT [upper('a')], ok Bool DEFAULT true, note Nullable(String) DEFAULT 'kept',
                    needed Int8 DEFAULT throwIf(1))
                ENGINE = MergeTree ORDER BY id""");

        List<Batch> batches = LOADER.insert(
                "constants",
                columns("id", "plan", "tags", "ok", "note", "needed"),
                List.of(row(1, null, List.of(), null, null, 0), row(2, "gold", null, false, "x", 0)));

        assertThat(batches).hasSize(1);
        assertThat(LOADER.database.query("SELECT * FROM {db}.constants ORDER BY id FORMAT Values"))
                .isEqualTo("(1,'basic',[],true,NULL,0),(2,'gold',['A'],false,'x',0)");
    }

    @Test
    void theServerComputesADefaultThatDiffersBetweenRows() throws IOException {
        LOADER.database.execute("""
                CREATE TABLE {db}.computed (id Int8, twice Int32 DEFAULT 2 * id, token UUID DEFAULT generateUUIDv4(),
                    doc JSON DEFAULT '{"a": "b"}')
                ENGINE = MergeTree ORDER BY id""");

        List<Batch> batches = LOADER.insert(
                "computed",
                columns("id", "twice", "token", "doc"),
                List.of(row(1, null, null, "{}"), row(2, 7, null, null), row(3, null, null, "{}")));

        assertThat(batches).extracting(Batch::rows).containsExactly(2, 1);
        assertThat(LOADER.database.query(
                        "SELECT id, twice, doc, uniqExact(token) OVER () FROM {db}.computed ORDER BY id"))
                .isEqualTo("1\t2\t{}\t3\n2\t7\t{\"a\":\"b\"}\t3\n3\t6\t{}\t3");
    }

    @Test
    void theLastRowOfAKeyWinsWhicheverDefaultsItsRowsTake() throws IOException {
        LOADER.database.execute("CREATE TABLE {db}.latest (id Int8, n Int32, twice Int32 DEFAULT 2 * n)"
                + " ENGINE = ReplacingMergeTree ORDER BY id");
        Random random = new Random(5);
        List<Object[]> rows = new ArrayList<>();
        TreeMap<Integer, String> expected = new TreeMap<>();
        for (int n = 0; n < 40; n++) {
            int id = random.nextInt(12);
            boolean given = n < 5 || random.nextBoolean();
            rows.add(row(id, n, given ? -1 : null));
            expected.put(id, id + "\t" + n + "\t" + (given ? -1 : 2 * n));
        }

        LOADER.insert("latest", columns("id", "n", "twice"), rows);

        assertThat(LOADER.database.query("SELECT * FROM {db}.latest FINAL ORDER BY id"))
                .isEqualTo(String.join("\n", expected.values()));
    }

    @Test
    void aDefaultCannotPutARetryIntoAnotherPartition() throws IOException {
        LOADER.database.execute("""
                CREATE TABLE {db}.placed (ts DateTime DEFAULT now(), bucket UInt8 DEFAULT rand() % 4, day Date MATERIALIZED ts)
                ENGINE = MergeTree PARTITION BY (day, bucket) ORDER BY ()""");

        List<Batch> batches = LOADER.insert("placed", columns("ts", "bucket"), List.<Object[]>of(row(null, 1)));

        assertThat(batches.get(0).columns())
                .as("the time is fixed in the batch")
                .contains("ts");
        assertThat(LOADER.database.query("SELECT abs(now() - ts) < 600 FROM {db}.placed"))
                .isEqualTo("1");
        assertThatThrownBy(
                        () -> LOADER.encoder("placed", columns("ts", "bucket")).encode(row(Instant.EPOCH, null)))
                .isInstanceOf(BadValueException.class)
                .hasMessageContainingAll("Column bucket", "another partition");
    }

    @Test
    void withoutADeclaredDefaultANullIsABadRow() {
        LOADER.database.execute(
                "CREATE TABLE {db}.plain (id Int8, given Int8 EPHEMERAL) ENGINE = MergeTree ORDER BY id");
        RowEncoder<Object[], ?> encoder = LOADER.encoder("plain", columns("id", "given"));

        assertThatThrownBy(() -> encoder.encode(row(null, 1))).hasMessageContainingAll("Column id", "not Nullable");
        assertThatThrownBy(() -> encoder.encode(row(1, null))).hasMessageContainingAll("Column given", "not Nullable");
    }

    @Test
    void theTimeOfArrivalCostsNoInsertWhereTheOrderOfRowsMatters() throws IOException {
        LOADER.database.execute(
                "CREATE TABLE {db}.seen (id Int8, at DateTime DEFAULT now()) ENGINE = ReplacingMergeTree ORDER BY id");

        List<Batch> batches =
                LOADER.insert("seen", columns("id", "at"), List.of(row(1, null), row(1, Instant.EPOCH), row(1, null)));

        assertThat(batches).hasSize(1);
        assertThat(LOADER.database.query("SELECT abs(now() - at) < 600 FROM {db}.seen FINAL"))
                .isEqualTo("1");
    }
}
