package dev.dayclose.internal.encode;

import dev.dayclose.core.check.InsertSetting;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Upload;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.BatchSender;
import dev.dayclose.internal.batch.OpenBatches;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** Encodes records as the sink does and inserts them into a database of its own, without Flink. */
final class Loader implements AutoCloseable {
    final TestDatabase database;
    private final ClickHouse server;
    private final BatchSender sender;

    Loader(TestServer on) {
        Endpoint endpoint = new Endpoint(on.url(), on.user(), on.password(), Map.of());
        database = on.createDatabase();
        server = new ClickHouse(endpoint, Duration.ofSeconds(60));
        sender = BatchSender.open(server, endpoint, InsertSetting.portable(Set.of()));
    }

    static RowFormat<Object[], ?> columns(String... names) {
        return new MappedFormat<Object[]>(List.of(names), row -> row);
    }

    static Object[] row(Object... values) {
        return values;
    }

    <T> RowEncoder<T, ?> encoder(String table, RowFormat<T, ?> format) {
        return new RowEncoder<>(server, Target.read(server, new TableName(database.name(), table)), format);
    }

    /** Returns the batches that it took. */
    <T> List<Batch> insert(String table, RowFormat<T, ?> format, List<T> records) throws IOException {
        RowEncoder<T, ?> encoder = encoder(table, format);
        OpenBatches open = new OpenBatches(encoder.layout(), ZoneOffset.UTC, Integer.MAX_VALUE);
        List<Batch> batches = new ArrayList<>();
        for (T record : records) {
            open.add(encoder.encode(record), 0, 0, batches::add);
        }
        open.flush(batches::add);
        for (Batch batch : batches) {
            Upload upload = sender.send(
                    batch,
                    ((Payload.InMemory) batch.payload()).bytes(),
                    UUID.randomUUID().toString(),
                    Map.of());
            if (upload.failure() != null) {
                throw upload.failure();
            }
        }
        return batches;
    }

    @Override
    public void close() {
        sender.close();
        server.close();
        database.close();
    }
}
