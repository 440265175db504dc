package dev.dayclose.core.client;

import com.clickhouse.client.api.ServerException;
import dev.dayclose.core.client.ClickHouseException.Silence;
import java.net.SocketTimeoutException;
import java.security.GeneralSecurityException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLPeerUnverifiedException;

/** Turns whatever the driver throws into one line that names the cause and the fix. */
public final class Failures {
    private static final Set<Integer> BAD_CREDENTIALS = Set.of(192, 193, 194, 516);
    private static final Pattern RECEIVED_FROM = Pattern.compile("Received from (\\S+?)\\.?(?:\\s|$)");
    private static final int END_OF_INPUT = 32;
    private static final int LONGEST = 500;
    private static final int KEPT_END = 200;

    private Failures() {}

    /** A {@link ConfigurationException} where trying again cannot help, else a {@link ClickHouseException}. */
    public static RuntimeException explain(Endpoint endpoint, Throwable failure) {
        Throwable root = failure;
        while (!(root instanceof ServerException) && root.getCause() != null) {
            root = root.getCause();
        }
        String message = oneLine(endpoint.redact(
                Objects.toString(root.getMessage(), root.getClass().getSimpleName())));
        if (root instanceof Transport.ProxyReply reply) {
            return fromProxy(endpoint, reply.status);
        }
        if (root instanceof ServerException server && server.getCode() > 0) {
            Matcher otherNode = RECEIVED_FROM.matcher(String.valueOf(server.getMessage()));
            if (BAD_CREDENTIALS.contains(server.getCode()) && otherNode.find()) {
                return new ClickHouseException(
                        ClickHouseException.REPLICA_REFUSED_LOGIN,
                        "The replica at " + otherNode.group(1) + " refused the login that the nodes of the cluster use"
                                + " among themselves. Give the cluster a <secret> in remote_servers, or a Replicated"
                                + " database a collection_name with working credentials.");
            }
            if (server.getCode() == END_OF_INPUT && message.contains("while executing")) {
                // A function could not parse a value. A broken connection has the same code.
                return new ClickHouseException(END_OF_INPUT, message).asPermanent();
            }
            return BAD_CREDENTIALS.contains(server.getCode())
                    ? new ConfigurationException("ClickHouse at " + endpoint + " rejected user " + endpoint.user()
                            + ": the password is wrong or there is no such user. Correct the user or the password.")
                    : new ClickHouseException(server.getCode(), message);
        }
        if (root instanceof ServerException server && server.getTransportProtocolCode() / 100 == 4) {
            return new ConfigurationException(
                    message.contains("is for clickhouse-client")
                            ? endpoint
                                    + " is ClickHouse's native port. Use its HTTP port, usually 8123, or 8443 for https."
                            : endpoint + " answered HTTP " + server.getTransportProtocolCode()
                                    + ", but not as ClickHouse does. Use the URL of ClickHouse's HTTP interface.");
        }

        if (root instanceof GeneralSecurityException || root instanceof SSLPeerUnverifiedException) {
            return new ConfigurationException("The certificate of " + endpoint + " is not trusted (" + message
                    + "). Use a host name that it lists, and give its CA with --ca-file or the driver's sslrootcert.");
        }
        String silent = "No answer from ClickHouse at " + endpoint + " (" + message
                + "). Check that it is up, and that the URL names its HTTP port with the right scheme.";
        return root instanceof SocketTimeoutException
                ? new ClickHouseException(Silence.TIMED_OUT, silent)
                : new ClickHouseException(ClickHouseException.NO_ANSWER, silent);
    }

    private static ClickHouseException fromProxy(Endpoint endpoint, int status) {
        String answered = endpoint + " answered HTTP " + status;
        return switch (status) {
            case 429, 503 ->
                new ClickHouseException(
                        Silence.BUSY_PROXY,
                        answered + ", so ClickHouse or a proxy before it is overloaded or down. Try again later.");
            case 413 ->
                new ClickHouseException(
                        Silence.TOO_LARGE,
                        "A proxy in front of " + endpoint
                                + " refuses a request of this size (HTTP 413). Raise its limit, such as nginx's client_max_body_size.");
            case 408, 504 ->
                new ClickHouseException(
                        Silence.PROXY_TIMED_OUT,
                        answered + ", so a proxy stopped waiting for ClickHouse. Raise its time-out.");
            default ->
                new ClickHouseException(
                        Silence.OTHER_SERVER,
                        answered
                                + ", but without ClickHouse's headers. Use the URL of ClickHouse's HTTP interface, and have any proxy pass on the X-ClickHouse-* headers.");
        };
    }

    private static String oneLine(String message) {
        String line = message.replaceAll("\\s+", " ")
                .replaceAll("DB::Exception: | \\(version [0-9].*| Stack trace:.*", "")
                .strip();
        // The end of a message names the view that failed, and the error.
        return line.length() > LONGEST + KEPT_END
                ? line.substring(0, LONGEST) + " ... " + line.substring(line.length() - KEPT_END)
                : line;
    }
}
