package dev.dayclose.testkit;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** A whole HTTP/1.1 request or response on its way through {@link FaultProxy}. */
final class HttpMessage {
    private static final Pattern HOP_BY_HOP = Pattern.compile("(?i)(connection|keep-alive|expect):.*");
    private static final Pattern FRAMING = Pattern.compile("(?i)(content-length|transfer-encoding):.*");
    private static final String LAST_CHUNK = "0\r\n\r\n";

    private final List<String> head;
    private final byte[] body;

    private HttpMessage(List<String> head, byte[] body) {
        this.head = head;
        this.body = body;
    }

    /** The request as it is sent on: with a plain length, and asking the server to close when it has answered. */
    static HttpMessage readRequest(InputStream in, OutputStream client) throws IOException {
        List<String> head = readHead(in);
        if (header(head, "Expect").isPresent()) {
            client.write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(StandardCharsets.ISO_8859_1));
        }
        byte[] body = header(head, "Transfer-Encoding").isPresent()
                ? readChunks(in)
                : readExactly(
                        in,
                        header(head, "Content-Length").map(Integer::parseInt).orElse(0));
        head.removeIf(HOP_BY_HOP.asMatchPredicate().or(FRAMING.asMatchPredicate()));
        head.addAll(List.of("Content-Length: " + body.length, "Connection: close"));
        return new HttpMessage(head, body);
    }

    /** The body keeps the server's framing, because ClickHouse reports a late error by breaking it. */
    static HttpMessage readResponse(InputStream in) throws IOException {
        List<String> head = readHead(in);
        byte[] body = in.readAllBytes();
        head.removeIf(HOP_BY_HOP.asMatchPredicate());
        if (head.stream().noneMatch(FRAMING.asMatchPredicate())) {
            head.add("Content-Length: " + body.length);
        }
        return new HttpMessage(head, body);
    }

    static HttpMessage empty(int status) {
        return new HttpMessage(List.of("HTTP/1.1 " + status + " Busy", "Content-Length: 0"), new byte[0]);
    }

    static HttpMessage unfinished() {
        return new HttpMessage(
                List.of("HTTP/1.1 200 OK", "X-ClickHouse-Progress: {}", "Content-Length: 0"), new byte[0]);
    }

    static HttpMessage error(int code, String text) {
        byte[] body = ("Code: " + code + ". DB::Exception: " + text + "\n").getBytes(StandardCharsets.UTF_8);
        return new HttpMessage(
                List.of(
                        "HTTP/1.1 500 Internal Server Error",
                        "Content-Type: text/plain; charset=UTF-8",
                        "X-ClickHouse-Exception-Code: " + code,
                        "Content-Length: " + body.length),
                body);
    }

    /** The statement is in the URL if the body holds rows. */
    HttpMessage withStatement(String text) {
        if (parameters().containsKey("query")) {
            List<String> lines = new ArrayList<>(head);
            lines.set(
                    0,
                    head.get(0).replaceFirst("(?<=[?&]query=)[^& ]*", URLEncoder.encode(text, StandardCharsets.UTF_8)));
            return new HttpMessage(lines, body);
        }
        byte[] replacement = text.getBytes(StandardCharsets.UTF_8);
        List<String> framed = new ArrayList<>(head);
        framed.removeIf(FRAMING.asMatchPredicate());
        framed.add("Content-Length: " + replacement.length);
        return new HttpMessage(framed, replacement);
    }

    String path() {
        return head.get(0).split("[ ?]", -1)[1];
    }

    HttpMessage withoutPath() {
        List<String> lines = new ArrayList<>(head);
        lines.set(0, head.get(0).replaceFirst(" /[^ ?]*", " /"));
        return new HttpMessage(lines, body);
    }

    int bodyBytes() {
        return body.length;
    }

    boolean isCutShort() {
        if (header(head, "Transfer-Encoding").isEmpty()) {
            return header(head, "Content-Length").map(Integer::parseInt).orElse(0) > body.length;
        }
        int tail = Math.min(body.length, LAST_CHUNK.length());
        return !new String(body, body.length - tail, tail, StandardCharsets.ISO_8859_1).equals(LAST_CHUNK);
    }

    String bodyText() {
        return new String(body, StandardCharsets.UTF_8);
    }

    Map<String, String> parameters() {
        return parameters(head.get(0).split(" ", -1)[1]);
    }

    /** The decoded query string of a request's target. */
    static Map<String, String> parameters(String target) {
        Map<String, String> parameters = new LinkedHashMap<>();
        for (String pair : target.substring(target.indexOf('?') + 1).split("&", -1)) {
            String[] sides = pair.split("=", 2);
            if (sides.length == 2) {
                parameters.put(
                        URLDecoder.decode(sides[0], StandardCharsets.UTF_8),
                        URLDecoder.decode(sides[1], StandardCharsets.UTF_8));
            }
        }
        return Collections.unmodifiableMap(parameters);
    }

    void writeTo(OutputStream out) throws IOException {
        ByteArrayOutputStream whole = new ByteArrayOutputStream(body.length + 1024);
        whole.writeBytes((String.join("\r\n", head) + "\r\n\r\n").getBytes(StandardCharsets.ISO_8859_1));
        whole.writeBytes(body);
        whole.writeTo(out);
    }

    private static Optional<String> header(List<String> head, String name) {
        return head.stream()
                .filter(line -> line.regionMatches(true, 0, name + ":", 0, name.length() + 1))
                .map(line -> line.substring(name.length() + 1).strip())
                .findFirst();
    }

    private static List<String> readHead(InputStream in) throws IOException {
        List<String> lines = new ArrayList<>();
        for (String line = readLine(in); !line.isEmpty(); line = readLine(in)) {
            lines.add(line);
        }
        return lines;
    }

    private static byte[] readChunks(InputStream in) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (int size = readChunkSize(in); size > 0; size = readChunkSize(in)) {
            body.writeBytes(readExactly(in, size));
            readLine(in);
        }
        readHead(in);
        return body.toByteArray();
    }

    private static int readChunkSize(InputStream in) throws IOException {
        return Integer.parseInt(readLine(in).split(";", 2)[0].strip(), 16);
    }

    private static byte[] readExactly(InputStream in, int length) throws IOException {
        byte[] bytes = in.readNBytes(length);
        if (bytes.length < length) {
            throw new EOFException();
        }
        return bytes;
    }

    private static String readLine(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            if (next != '\r') {
                line.append((char) next);
            }
        }
        return line.toString();
    }
}
