package dev.dayclose.internal.encode;

import static dev.dayclose.internal.encode.Loader.columns;
import static dev.dayclose.internal.encode.Loader.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class DistributedTypesTest {
    @Test
    void aValueMustFitTheLocalTableToo() throws IOException {
        try (Loader loader = new Loader(TestServer.shards())) {
            loader.database.execute("""
                    CREATE TABLE {db}.local (id Int32, note String) ENGINE = {R}MergeTree ORDER BY id {window};
                    CREATE TABLE {db}.wide (id Int64, note Nullable(String))
                    ENGINE = Distributed('{db}', '{db}', local, id);
                    INSERT INTO {db}.wide (id, note) SETTINGS distributed_foreground_insert = 1, async_insert = 0
                    VALUES (3000000000, 'unchecked');""");
            loader.database.sync();
            assertThat(loader.database.query("SELECT id FROM {db}.wide")).isEqualTo("-1294967296");
            RowEncoder<Object[], ?> encoder = loader.encoder("wide", columns("id", "note"));

            assertThatThrownBy(() -> encoder.encode(row(3_000_000_000L, "a")))
                    .hasMessageContainingAll("Column id of", ".local is Int32: 3000000000 is outside the range");
            assertThatThrownBy(() -> encoder.encode(row(1, null)))
                    .hasMessageContaining(".local is String: the value is null");
            loader.insert("wide", columns("id", "note"), List.<Object[]>of(row(7L, "fits")));
            await().until(() -> loader.database
                    .query("SELECT note FROM {db}.wide WHERE id = 7")
                    .equals("fits"));

            loader.database.execute("ALTER TABLE {db}.wide ADD COLUMN extra Int8");
            assertThatThrownBy(() -> loader.encoder("wide", columns("extra")))
                    .hasMessageContaining(".local has no column extra");
        }
    }
}
