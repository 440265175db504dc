package dev.dayclose.core.client;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.ClientConfigProperties;
import com.clickhouse.client.api.insert.InsertResponse;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseFormat;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Inserts rows that are already encoded and compressed. Each call sends them at most once. After a time-out it waits
 * longer for the next answer, since a slow insert is as slow when it is repeated. It is for one thread.
 */
public final class Uploader implements AutoCloseable {
    private static final String SOCKET_TIMEOUT = "socket_timeout";
    private static final Duration LONGEST_TIMEOUT = Duration.ofHours(1);

    /** Too many queries, and too few replicas for a quorum. A node raises these before it stores a row. */
    private static final Set<Integer> BEFORE_ANY_ROW = Set.of(ClickHouseException.TOO_MANY_QUERIES, 285);

    private final Endpoint endpoint;
    private final Addresses addresses;
    private final Duration usualTimeout;
    private Duration timeout;
    private @Nullable Connection connection;
    private Upload.Reach reach = Upload.Reach.NOWHERE;

    private record Connection(Client client, Transport transport) {}

    /** Sends nothing. The server settings in the endpoint's URL go with every insert. */
    public Uploader(Endpoint endpoint) {
        Map<String, String> options = new HashMap<>(endpoint.properties());
        options.putAll(endpoint.parameters());
        this.endpoint = endpoint;
        this.addresses = new Addresses(endpoint);
        long millis =
                Long.parseLong(options.getOrDefault(SOCKET_TIMEOUT, "60000").strip());
        this.usualTimeout = millis > 0 ? Duration.ofMillis(millis) : LONGEST_TIMEOUT;
        this.timeout = usualTimeout;
    }

    /** How long the next insert waits for its answer. */
    public Duration timeout() {
        return timeout;
    }

    /** Waits this long from now on, until an insert shows that less will do. */
    public void waitAtLeast(Duration time) {
        setTimeout(Collections.max(List.of(timeout, time)));
    }

    private void setTimeout(Duration wanted) {
        Duration allowed = Collections.max(List.of(usualTimeout, Collections.min(List.of(wanted, LONGEST_TIMEOUT))));
        if (!allowed.equals(timeout)) {
            timeout = allowed;
            close();
        }
    }

    /** The values that an insert gets for these server settings, from the profile and the URL. One that the server lacks is left out. */
    public Map<String, String> settings(Collection<String> names) {
        String text = "SELECT name, value FROM system.settings WHERE name IN " + Sql.array(names)
                + " SETTINGS use_query_cache = 0";
        Client client = connection().client();
        Map<String, String> values = new HashMap<>();
        try {
            OwnDriver.query(
                    client,
                    text,
                    new QuerySettings().serverSetting(ClickHouse.TYPES_IN_BINARY, "0"),
                    row -> values.put(row.text("name"), row.text("value")));
            return values;
        } catch (Exception e) {
            throw leaveNode(e);
        }
    }

    /**
     * The token is also the query id, so a node refuses a retry while it is still working on an earlier attempt.
     *
     * @param target what follows {@code INSERT INTO}: the table, its columns and the settings
     * @param rows RowBinaryWithNamesAndTypes in an {@link Lz4Block}; whatever follows that block is not sent
     */
    public Upload insert(String target, byte[] rows, String token) {
        InsertSettings request = new InsertSettings()
                .setQueryId(token)
                .serverSetting("wait_end_of_query", "1")
                .compressClientRequest(true)
                .useHttpCompression(false)
                .setOption(ClientConfigProperties.APP_COMPRESSED_DATA.getKey(), true);
        Connection open = connection();
        Instant start = Clock.MONOTONIC.now();
        reach = Upload.Reach.NOWHERE;
        ClickHouseException failure = null;
        try (InsertResponse unused = open.client()
                .insert(
                        target,
                        List.of(),
                        out -> {
                            reach = Upload.Reach.BROKEN_OFF;
                            out.write(rows, 0, Lz4Block.length(rows, 0));
                            reach = Upload.Reach.TABLES;
                        },
                        ClickHouseFormat.RowBinaryWithNamesAndTypes,
                        request)
                .join()) {
            // The answer has no body.
        } catch (RuntimeException e) {
            RuntimeException explained = leaveNode(e);
            if (!(explained instanceof ClickHouseException known)) {
                throw explained;
            }
            failure = known;
        }
        Duration took = Duration.between(start, Clock.MONOTONIC.now());
        if (failure == null) {
            setTimeout(Collections.min(List.of(timeout, took.multipliedBy(4))));
        } else if (reach == Upload.Reach.TABLES && storedNothing(failure, open.transport())) {
            reach = Upload.Reach.NOWHERE;
        } else if (reach == Upload.Reach.TABLES && failure.is(ClickHouseException.Silence.TIMED_OUT)) {
            waitAtLeast(timeout.multipliedBy(2));
        }
        return new Upload(
                failure, reach, took, open.transport().summary("memory_usage").orElse(0L));
    }

    /** When one shard refuses the rows, the others may have stored theirs. */
    private static boolean storedNothing(ClickHouseException failure, Transport transport) {
        return failure.is(ClickHouseException.Silence.TOO_LARGE)
                || transport.summary("written_rows").equals(Optional.of(0L))
                || (BEFORE_ANY_ROW.contains(failure.code())
                        && !failure.getMessage().contains("Received from")
                        && !failure.getMessage().contains("Insertion status"));
    }

    private RuntimeException leaveNode(Exception failure) {
        addresses.leaveCurrent();
        close();
        return Failures.explain(endpoint, failure);
    }

    private Connection connection() {
        if (connection == null) {
            Map<String, String> parameters = endpoint.parameters();
            parameters.putAll(
                    Map.of("retry", "0", "compress", "false", SOCKET_TIMEOUT, Long.toString(timeout.toMillis())));
            parameters.putIfAbsent(
                    "connection_timeout",
                    endpoint.properties()
                            .getOrDefault("connection_timeout", Integer.toString(ClickHouse.CONNECT_MILLIS)));
            Client client = OwnDriver.client(endpoint.withParameters(parameters));
            connection = new Connection(client, Transport.install(client, addresses));
        }
        return connection;
    }

    /** A later insert opens a new connection, which a load balancer may send to another node. */
    @Override
    public void close() {
        if (connection != null) {
            connection.client().close();
            connection = null;
        }
    }
}
