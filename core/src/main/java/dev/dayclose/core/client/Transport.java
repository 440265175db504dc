package dev.dayclose.core.client;

import com.clickhouse.client.api.Client;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.util.Iterator;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hc.client5.http.ConnectTimeoutException;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.CloseableHttpResponse;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.io.entity.HttpEntityWrapper;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.net.URIAuthority;
import org.jspecify.annotations.Nullable;

/**
 * Wraps the driver's HTTP client, so that each request is sent at most once, and to an address that {@link Addresses}
 * chooses. The driver has an option for neither: it repeats any request after HTTP 429 or 503, and it can connect to a
 * given address only with the check of the certificate's host name turned off. It also takes a reply that the
 * server did not finish for a success, which this does not.
 */
final class Transport extends CloseableHttpClient {
    private static final String SUMMARY = "X-ClickHouse-Summary";

    /** Statuses that the driver either repeats or does not tell apart. */
    private static final Set<Integer> FROM_A_PROXY = Set.of(408, 413, 429, 503, 504);

    private final CloseableHttpClient http;
    private final Addresses addresses;
    private volatile String summary = "";

    /** A proxy or a load balancer answered in the server's place. The statement may have run all the same. */
    static final class ProxyReply extends IOException {
        private static final long serialVersionUID = 1;

        final int status;

        ProxyReply(int status) {
            super("HTTP " + status);
            this.status = status;
        }
    }

    private Transport(CloseableHttpClient http, Addresses addresses) {
        this.http = http;
        this.addresses = addresses;
    }

    /** The driver has no way to supply an HTTP client, so this replaces the one in its private field. TransportTest fails if that moves. */
    static Transport install(Client driver, Addresses addresses) {
        try {
            Object helper = field(driver, "httpClientHelper").get(driver);
            Field client = field(helper, "httpClient");
            Transport transport = new Transport((CloseableHttpClient) client.get(helper), addresses);
            client.set(helper, transport);
            return transport;
        } catch (ReflectiveOperationException | ClassCastException e) {
            throw new ConfigurationException("This build of ClickHouse's Java client cannot be kept from repeating"
                    + " statements (" + e + "). Use the clickhouse-jdbc that Dayclose depends on.");
        }
    }

    private static Field field(Object owner, String name) throws NoSuchFieldException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    @Override
    protected CloseableHttpResponse doExecute(
            @Nullable HttpHost ignored, ClassicHttpRequest request, HttpContext context) throws IOException {
        request.setEntity(new HttpEntityWrapper(request.getEntity()) {
            @Override
            public boolean isRepeatable() {
                return false;
            }
        });
        if (addresses.takeRetirement()) {
            request.setHeader(HttpHeaders.CONNECTION, "close");
        }
        summary = "";
        CloseableHttpResponse response = sendToFirstThatAccepts(request, context);
        if (response.containsHeader(SUMMARY)) {
            summary = response.getLastHeader(SUMMARY).getValue();
        }
        int status = response.getCode();
        boolean unfinished = status < HttpStatus.SC_CLIENT_ERROR && summary.isEmpty();
        if ((unfinished || FROM_A_PROXY.contains(status)) && !response.containsHeader("X-ClickHouse-Exception-Code")) {
            response.close();
            // A server that sends progress headers says 200 OK before it has done anything.
            throw response.containsHeader("X-ClickHouse-Progress")
                    ? new IOException("the reply ended before the statement had")
                    : new ProxyReply(status);
        }
        return response;
    }

    /** A figure of the latest reply, such as written_rows; empty if the server did not give it. */
    Optional<Long> summary(String name) {
        Matcher figure = Pattern.compile('"' + name + "\":\"([0-9]+)").matcher(summary);
        return figure.find() ? Optional.of(Long.parseLong(figure.group(1))) : Optional.empty();
    }

    /** Goes on to the next address only after failures that come before anything is sent. */
    private CloseableHttpResponse sendToFirstThatAccepts(ClassicHttpRequest request, HttpContext context)
            throws IOException {
        Iterator<HttpHost> candidates = addresses.inOrder().iterator();
        while (true) {
            HttpHost address = candidates.next();
            request.setAuthority(new URIAuthority(address.getHostName(), address.getPort()));
            try {
                addresses.used(address);
                return CloseableHttpResponse.adapt(http.executeOpen(address, request, context));
            } catch (ConnectException | ConnectTimeoutException | NoRouteToHostException | UnknownHostException e) {
                addresses.failed(address);
                if (!candidates.hasNext()) {
                    throw e;
                }
            }
        }
    }

    @Override
    public void close(CloseMode mode) {
        http.close(mode);
    }

    @Override
    public void close() throws IOException {
        http.close();
    }
}
