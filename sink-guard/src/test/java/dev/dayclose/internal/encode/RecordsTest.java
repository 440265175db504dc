package dev.dayclose.internal.encode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class RecordsTest {
    private static final Loader LOADER = new Loader(TestServer.single());

    private record Place(double lat, double lon) {}

    private record Item(int qty, String sku) {}

    private record Sale(
            long id,
            Instant soldAt,
            BigDecimal amount,
            Integer userID,
            DayOfWeek day,
            Place place,
            List<Item> items,
            Map<String, long[]> counts,
            Place doc,
            Object anything) {}

    static class Identified {
        static int notData;
        long id;
    }

    static final class Pojo extends Identified {
        transient String cached = "";
        String day = "MONDAY";
    }

    @BeforeAll
    static void createTable() {
        LOADER.database.execute("""
                CREATE TABLE {db}.sales (
                    note String DEFAULT 'none', amount Decimal(9, 2), id UInt32, sold_at DateTime('UTC'),
                    user_id Nullable(Int64), day LowCardinality(String), place Tuple(lon Float64, lat Float64),
                    items Nested(sku String, qty UInt8), counts Map(String, Array(Int8)), doc JSON, anything Dynamic,
                    twice UInt64 MATERIALIZED 2 * id)
                ENGINE = MergeTree ORDER BY id""");
    }

    @AfterAll
    static void close() {
        LOADER.close();
    }

    private static Sale sale(long id) {
        Place berlin = new Place(52.5, 13.25);
        return new Sale(
                id,
                Instant.EPOCH,
                BigDecimal.TEN,
                null,
                DayOfWeek.FRIDAY,
                berlin,
                List.of(new Item(2, "a"), new Item(3, "b")),
                Map.of("k", new long[] {1}),
                berlin,
                true);
    }

    @Test
    void aRecordsComponentsGoToTheColumnsAndTupleFieldsOfTheirNames() throws IOException {
        LOADER.insert("sales", new RecordFormat<>(Sale.class), List.of(sale(1)));

        assertThat(LOADER.database.query("SELECT * FROM {db}.sales WHERE id = 1"))
                .isEqualTo("none\t10\t1\t1970-01-01 00:00:00\t\\N\tFRIDAY\t(13.25,52.5)\t['a','b']\t[2,3]\t{'k':[1]}"
                        + "\t{\"lat\":52.5,\"lon\":13.25}\ttrue");
    }

    @Test
    void aPojoHasItsInheritedFieldsButNoStaticOrTransientOnes() throws IOException {
        Pojo pojo = new Pojo();
        pojo.id = 2;
        LOADER.insert("sales", new RecordFormat<>(Pojo.class), List.of(pojo));

        assertThat(LOADER.database.query("SELECT day, note FROM {db}.sales WHERE id = 2"))
                .isEqualTo("MONDAY\tnone");
    }

    @Test
    void valuesAreCheckedRowByRow() {
        RowEncoder<Sale, ?> encoder = LOADER.encoder("sales", new RecordFormat<>(Sale.class));

        assertThatThrownBy(() -> encoder.encode(sale(-1)))
                .isInstanceOf(BadValueException.class)
                .hasMessageContainingAll("Column id", "-1 is outside the range");
        assertThat(encoder.text(sale(-1))).containsEntry("id", "-1").containsEntry("place", "{lat: 52.5, lon: 13.25}");
    }

    @Test
    void aFieldThatCanNeverBeWrittenIsRefusedAtTheStartWithBothNames() {
        record Stray(long id, String shopName) {}
        record WrongType(long soldAt, List<Instant> day, Map<String, List<String>> counts, java.util.Date amount) {}
        record Corner(double lat, double height) {}
        record Swapped(Corner place) {}
        record Twice(Instant soldAt, Instant sold_at) {}
        record Computed(long twice) {}

        assertRefused(Stray.class, "Stray.shopName has no column in", "note, amount, id, sold_at");
        assertRefused(
                WrongType.class,
                "Column sold_at",
                "is DateTime('UTC'): it takes no value of the field WrongType.soldAt, which is a long",
                "WrongType.day",
                "WrongType.counts",
                "WrongType.amount");
        assertRefused(Swapped.class, "Column place", "by position lat would not go into its namesake");
        assertRefused(Twice.class, "Two fields go into the column sold_at");
        assertRefused(Computed.class, "Column twice is MATERIALIZED");
    }

    private static void assertRefused(Class<?> type, String... words) {
        assertThatThrownBy(() -> LOADER.encoder("sales", new RecordFormat<>(type)))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContainingAll(words);
    }
}
