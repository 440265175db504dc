package dev.dayclose.testkit;

import static java.util.stream.Collectors.joining;

import com.clickhouse.data.stream.Lz4InputStream;
import com.clickhouse.data.stream.Lz4OutputStream;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * ClickHouse's HTTP interface for a build of the engine that cannot listen. It hands each statement to engine.py with
 * the request's settings, and returns the engine's result or error as it is. It drops the query id, which such a build
 * cannot be given, and reports no row counts.
 */
@SuppressWarnings("deprecation") // The driver's newer streams for this format are internal.
final class HttpFront {
    private static final Set<String> NOT_SETTINGS =
            Set.of("query", "query_id", "database", "default_format", "compress", "decompress", "wait_end_of_query");
    private static final Pattern FORMAT_CLAUSE = Pattern.compile("(?is)\\s(?:SETTINGS\\s.*)?FORMAT\\s+(\\w+)\\s*$");
    private static final Pattern CODE = Pattern.compile("Code: (\\d+)");

    private final Map<String, Map<String, String>> users = FrontUsers.read();
    private final int enginePort;
    private final Path home;
    private final ZoneId zone;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Answer(String error, byte[] result) {}

    private HttpFront(int enginePort, Path home, ZoneId zone) {
        this.enginePort = enginePort;
        this.home = home;
        this.zone = zone;
    }

    /** Returns what stops it. */
    static Runnable start(int port, int enginePort, Path home, ZoneId zone) throws IOException {
        // Otherwise each answer waits for the acknowledgement of its own header.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 200);
        ExecutorService threads = Executors.newCachedThreadPool();
        server.setExecutor(threads);
        server.createContext("/", new HttpFront(enginePort, home, zone)::serve);
        server.start();
        return () -> {
            server.stop(0);
            threads.shutdownNow();
        };
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            Headers request = exchange.getRequestHeaders();
            Map<String, String> parameters =
                    HttpMessage.parameters(exchange.getRequestURI().toString());
            InputStream sent = exchange.getRequestBody();
            byte[] body = (isOn(parameters, "decompress") ? new Lz4InputStream(sent) : sent).readAllBytes();
            String format = header(request, "X-ClickHouse-Format")
                    .orElse(parameters.getOrDefault("default_format", "TabSeparated"));
            Map<String, String> profile = users.get(credentials(request));
            Answer answer = profile == null
                    ? new Answer("Code: 516. DB::Exception: Authentication failed.", new byte[0])
                    : run(request, parameters, profile, body, format);

            Headers response = exchange.getResponseHeaders();
            if (!answer.error().isEmpty()) {
                Matcher code = CODE.matcher(answer.error());
                response.set("X-ClickHouse-Exception-Code", code.find() ? code.group(1) : "1002");
                send(exchange, 500, answer.error().getBytes(StandardCharsets.UTF_8));
                return;
            }
            response.set("X-ClickHouse-Summary", "{}");
            response.set("X-ClickHouse-Format", format);
            response.set("X-ClickHouse-Timezone", zone.getId());
            send(exchange, 200, isOn(parameters, "compress") ? compressed(answer.result()) : answer.result());
        }
    }

    private Answer run(
            Headers request, Map<String, String> parameters, Map<String, String> profile, byte[] body, String format)
            throws IOException {
        Map<String, String> settings = new HashMap<>(profile);
        settings.putAll(parameters);
        settings.keySet().removeAll(NOT_SETTINGS);
        String database =
                header(request, "X-ClickHouse-Database").orElse(parameters.getOrDefault("database", "default"));
        String setup = "USE " + quote(database, "`")
                + set(settings.keySet().stream()
                        .map(name -> name + " = " + quote(settings.getOrDefault(name, ""), "'")));
        String reset = "USE default"
                + set(settings.keySet().stream()
                        .filter(name -> !name.startsWith("param_"))
                        .map(name -> name + " = DEFAULT"));
        String query = parameters.get("query");
        if (query == null || body.length == 0) {
            return ask(setup, query == null ? new String(body, StandardCharsets.UTF_8) : query, format, reset);
        }
        // The engine would look for the end of the statement inside binary rows.
        Path rows = Files.write(Files.createTempFile(home, "rows", ""), body);
        try {
            String fromFile = Matcher.quoteReplacement(" FROM INFILE " + quote(rows.toString(), "'")) + "$0";
            return ask(setup, FORMAT_CLAUSE.matcher(query).replaceFirst(fromFile), format, reset);
        } finally {
            Files.delete(rows);
        }
    }

    private Answer ask(String... fields) throws IOException {
        try (Socket engine = new Socket(InetAddress.getLoopbackAddress(), enginePort)) {
            engine.setTcpNoDelay(true);
            DataOutputStream out = new DataOutputStream(new BufferedOutputStream(engine.getOutputStream()));
            for (String field : fields) {
                byte[] bytes = field.getBytes(StandardCharsets.UTF_8);
                out.writeInt(bytes.length);
                out.write(bytes);
            }
            out.flush();
            DataInputStream in = new DataInputStream(engine.getInputStream());
            return new Answer(
                    new String(in.readNBytes(in.readInt()), StandardCharsets.UTF_8), in.readNBytes(in.readInt()));
        }
    }

    private static String set(Stream<String> assignments) {
        String list = assignments.collect(joining(", "));
        return list.isEmpty() ? "" : "; SET " + list;
    }

    private static String quote(String text, String mark) {
        return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark;
    }

    private static String credentials(Headers request) {
        return header(request, "Authorization")
                .map(basic ->
                        new String(Base64.getDecoder().decode(basic.replace("Basic ", "")), StandardCharsets.UTF_8))
                .orElse(header(request, "X-ClickHouse-User").orElse("default") + ":"
                        + header(request, "X-ClickHouse-Key").orElse(""));
    }

    private static Optional<String> header(Headers headers, String name) {
        return Optional.ofNullable(headers.getFirst(name));
    }

    private static boolean isOn(Map<String, String> parameters, String name) {
        return "1".equals(parameters.get(name));
    }

    private static byte[] compressed(byte[] bytes) throws IOException {
        ByteArrayOutputStream blocks = new ByteArrayOutputStream();
        try (OutputStream out = new Lz4OutputStream(blocks, 1 << 16, () -> {})) {
            out.write(bytes);
        }
        return blocks.toByteArray();
    }

    private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
    }
}
