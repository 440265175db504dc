package dev.dayclose.guard;

import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.connector.base.sink.AsyncSinkBase;
import org.apache.flink.connector.base.sink.writer.AsyncSinkWriter;
import org.apache.flink.connector.base.sink.writer.BufferedRequestState;
import org.apache.flink.connector.base.sink.writer.RequestEntryWrapper;
import org.apache.flink.connector.base.sink.writer.ResultHandler;
import org.apache.flink.connector.base.sink.writer.config.AsyncSinkWriterConfiguration;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Writes over HTTP in the way of ClickHouse's own connector. It sends only full batches, and retries for ever. */
final class HttpSink extends AsyncSinkBase<Event, String> {
    private static final long serialVersionUID = 1;
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final int BATCH = 100;
    private static final long LARGE = 100_000_000;

    private final String address;
    private final String authorization;

    HttpSink(String url, String user, String password, String database, Map<String, String> settings) {
        super((event, context) -> event.id + "," + event.millis, BATCH, 1, 10 * BATCH, LARGE, LARGE, LARGE);
        Map<String, String> parameters = new HashMap<>(settings);
        parameters.put("query", "INSERT INTO " + database + ".events (id, settle_ms) FORMAT CSV");
        this.address = parameters.entrySet().stream()
                .map(entry -> entry.getKey() + "=" + URLEncoder.encode(entry.getValue(), StandardCharsets.UTF_8))
                .collect(joining("&", url + "/?", ""));
        this.authorization =
                "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(StandardCharsets.UTF_8));
    }

    static HttpSink of(GuardedConnection connection) {
        return new HttpSink(
                connection.httpUrl(),
                connection.username(),
                connection.password(),
                connection.database(),
                connection.serverSettings());
    }

    @Override
    public SinkWriter<Event> createWriter(WriterInitContext context) {
        return restoreWriter(context, List.of());
    }

    @Override
    public StatefulSinkWriter<Event, BufferedRequestState<String>> restoreWriter(
            WriterInitContext context, Collection<BufferedRequestState<String>> state) {
        AsyncSinkWriterConfiguration configuration = AsyncSinkWriterConfiguration.builder()
                .setMaxBatchSize(BATCH)
                .setMaxBatchSizeInBytes(LARGE)
                .setMaxInFlightRequests(1)
                .setMaxBufferedRequests(10 * BATCH)
                .setMaxTimeInBufferMS(LARGE)
                .setMaxRecordSizeInBytes(LARGE)
                .build();
        return new AsyncSinkWriter<Event, String>(getElementConverter(), context, configuration, state) {
            @Override
            protected void submitRequestEntries(List<String> rows, ResultHandler<String> result) {
                HttpRequest request = HttpRequest.newBuilder(URI.create(address))
                        .header("Authorization", authorization)
                        .POST(HttpRequest.BodyPublishers.ofString(String.join("\n", rows)))
                        .build();
                Future<?> unused = HTTP.sendAsync(request, HttpResponse.BodyHandlers.discarding())
                        .whenComplete((response, failure) -> {
                            if (failure == null && response.statusCode() == 200) {
                                result.complete();
                            } else {
                                result.retryForEntries(rows);
                            }
                        });
            }

            @Override
            protected long getSizeInBytes(String row) {
                return row.length();
            }
        };
    }

    @Override
    public SimpleVersionedSerializer<BufferedRequestState<String>> getWriterStateSerializer() {
        return new TextSerializer<>(
                state -> state.getBufferedRequestEntries().stream()
                        .map(RequestEntryWrapper::getRequestEntry)
                        .collect(joining("\n")),
                text -> new BufferedRequestState<>(text.lines()
                        .map(row -> new RequestEntryWrapper<>(row, row.length()))
                        .toList()));
    }
}
