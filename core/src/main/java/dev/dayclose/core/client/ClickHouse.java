package dev.dayclose.core.client;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.query.QuerySettings;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Dayclose's own connection. The driver's silent retries are off, and every wait has a time-out. Any statement is sent
 * again after Code 202, because the server raises it before it starts the statement. Only one that changes nothing is
 * sent again after HTTP 429 or 503.
 */
public final class ClickHouse implements Statements, AutoCloseable {
    /** For a statement that is harmless to repeat. */
    public static final RetryPolicy BEHIND_A_BUSY_PROXY = RetryPolicy.times(6);

    static final int CONNECT_MILLIS = 5000;

    /** The driver cannot read a result if a profile has turned this on. */
    static final String TYPES_IN_BINARY = "output_format_binary_encode_types_in_binary_format";

    private static final RetryPolicy UNDER_OVERLOAD = RetryPolicy.times(13);

    private final Addresses addresses;
    private final Duration timeout;
    private volatile Endpoint endpoint;
    private volatile boolean hasAnswered;
    private @Nullable Client client;

    /** Sends nothing until the first statement. The time-out bounds the wait for each answer. */
    public ClickHouse(Endpoint endpoint, Duration timeout) {
        this.endpoint = endpoint;
        this.addresses = new Addresses(endpoint);
        this.timeout = timeout;
    }

    @Override
    public List<Row> query(Query query) {
        return BEHIND_A_BUSY_PROXY.call(Clock.MONOTONIC, () -> queryOnce(query), ClickHouseException::isFromBusyProxy);
    }

    /** Like {@link #execute}, for a statement that may also give rows. */
    public List<Row> queryOnce(Query statement) {
        List<Row> rows = new ArrayList<>();
        stream(statement, rows::add);
        return rows;
    }

    @Override
    public void execute(Query statement) {
        stream(statement, row -> {});
    }

    /** Hands over each row as it arrives. The first comes once the server has the whole result. It is sent at most once. */
    public void stream(Query query, Consumer<Row> each) {
        UNDER_OVERLOAD.run(
                Clock.MONOTONIC,
                () -> sendByEitherPath(query, each),
                ClickHouseException.withCode(ClickHouseException.TOO_MANY_QUERIES));
    }

    /** The endpoint in the form in which the server answers. It asks only if the URL's path can be read in two ways. */
    public static Endpoint locate(Endpoint endpoint, Duration timeout) {
        try (ClickHouse server = new ClickHouse(endpoint, timeout)) {
            endpoint.withoutDatabase().ifPresent(other -> server.now());
            return server.endpoint;
        }
    }

    /** The last segment of the URL's path is the database. If no server answers that way, it may be part of a proxy's route. */
    private void sendByEitherPath(Query query, Consumer<Row> each) {
        try {
            sendOnce(query, each);
            hasAnswered = true;
        } catch (ClickHouseException | ConfigurationException e) {
            if (hasAnswered || !mayBeTheWrongPath(e)) {
                throw e;
            }
            endpoint = endpoint.withoutDatabase().filter(this::answers).orElseThrow(() -> e);
            close();
            sendByEitherPath(query, each);
        }
    }

    /** Each of these failures comes before the statement runs. */
    private static boolean mayBeTheWrongPath(RuntimeException failure) {
        return !(failure instanceof ClickHouseException e)
                || e.code() == ClickHouseException.UNKNOWN_DATABASE
                || e.is(ClickHouseException.Silence.OTHER_SERVER);
    }

    private boolean answers(Endpoint other) {
        try (ClickHouse server = new ClickHouse(other, timeout)) {
            server.now();
            return true;
        } catch (ConfigurationException e) {
            return false;
        } catch (ClickHouseException e) {
            if (e.isTransient() && !mayBeTheWrongPath(e)) {
                throw e;
            }
            return false;
        }
    }

    private void sendOnce(Query query, Consumer<Row> each) {
        // Buffering on the server makes a late error an error status, and not the tail of a result.
        QuerySettings settings = new QuerySettings().waitEndOfQuery(true);

        // A profile may turn the cache on, which gives stale answers and refuses system tables.
        settings.serverSetting("use_query_cache", "0");
        settings.serverSetting(TYPES_IN_BINARY, "0");
        query.settings().forEach(settings::serverSetting);
        query.values().forEach((name, value) -> settings.serverSetting("param_" + name, value));
        Client open = client();
        try {
            OwnDriver.query(open, query.text(), settings, each);
        } catch (CancellationException e) {
            throw e;
        } catch (Exception e) {
            throw Failures.explain(endpoint, e);
        }
    }

    private synchronized Client client() {
        if (client == null) {
            // The URL beats properties, so what must hold goes there. The user's server settings are for the sink.
            Map<String, String> parameters = new LinkedHashMap<>(endpoint.parameters());
            parameters.keySet().removeIf(ClickHouse::isForTheSink);
            parameters.put("retry", "0");
            parameters.put("compress", "false");
            parameters.put("socket_timeout", Long.toString(Math.min(timeout.toMillis(), Integer.MAX_VALUE)));
            parameters.putIfAbsent("connection_timeout", Integer.toString(CONNECT_MILLIS));
            Map<String, String> properties = new HashMap<>(endpoint.properties());
            properties.keySet().removeIf(ClickHouse::isForTheSink);
            properties.put("client_name", "dayclose");
            Client opened = OwnDriver.client(endpoint.withParameters(parameters).withProperties(properties));
            Transport.install(opened, addresses);
            client = opened;
        }
        return client;
    }

    private static boolean isForTheSink(String name) {
        return name.matches(
                "clickhouse_setting_.*|custom_settings|custom_http_params|default_query_settings|clickhouse.jdbc.v1");
    }

    @Override
    public void preferAnotherNode() {
        addresses.leaveCurrent();
        addresses.retireConnection();
    }

    /** Like {@link #close()}, and the new connection goes to the endpoint's next address, if it has several. */
    public void moveToNextAddress() {
        addresses.leaveCurrent();
        close();
    }

    /** Drops the connection. A later statement opens a new one, which a load balancer may send to another node. */
    @Override
    public synchronized void close() {
        if (client != null) {
            client.close();
            client = null;
        }
    }
}
