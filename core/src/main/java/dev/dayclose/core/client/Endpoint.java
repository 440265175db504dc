package dev.dayclose.core.client;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Where ClickHouse is and who connects. It may name several replicas, which differ in host and port only.
 * {@link #toString()} shows those, and never a secret.
 */
public final class Endpoint implements Serializable {
    private static final long serialVersionUID = 1;
    private static final Pattern PREFIX = Pattern.compile("^jdbc:(?:clickhouse|ch):");

    /** A parameter's value may hold commas too, so only one before a scheme starts another URL. */
    private static final Pattern NEXT_URL = Pattern.compile("\\s*,\\s*(?=jdbc:|https?://)");

    private static final Pattern HOSTS = Pattern.compile("([a-z]+://)([^/?#]*)(.*)", Pattern.DOTALL);

    private final List<URI> uris;
    private final String user;
    private final Password password;
    private final Map<String, String> properties;

    /**
     * Takes {@code http(s)://}, {@code jdbc:clickhouse:} and {@code jdbc:ch:} URLs, and properties of the driver. Commas
     * separate several URLs, or several hosts in one.
     */
    public Endpoint(String url, String user, String password, Map<String, String> properties) {
        this(parseAll(url.strip()), user, new Password.Given(password), properties);
    }

    private Endpoint(List<URI> uris, String user, Password password, Map<String, String> properties) {
        this.uris = uris;
        this.user = user;
        this.password = password;
        this.properties = Map.copyOf(properties);
    }

    private static List<URI> parseAll(String urls) {
        List<URI> given = Stream.of(NEXT_URL.split(urls, -1))
                .flatMap(Endpoint::oneForEachHost)
                .map(Endpoint::parse)
                .toList();
        List<String> tails = given.stream()
                .map(Endpoint::tail)
                .filter(tail -> !tail.matches("/?"))
                .distinct()
                .toList();
        if (tails.size() > 1 || given.stream().map(URI::getScheme).distinct().count() > 1) {
            throw malformed("its URLs differ in more than host and port");
        }
        return tails.isEmpty() ? given : withTail(given, tails.get(0));
    }

    private static Stream<String> oneForEachHost(String url) {
        String bare = PREFIX.matcher(url).replaceFirst("").replaceFirst("^//", "http://");
        Matcher parts = HOSTS.matcher(bare);
        return !parts.matches() || parts.group(2).contains("@")
                ? Stream.of(bare)
                : Stream.of(parts.group(2).split("\\s*,\\s*", -1)).map(host -> parts.group(1) + host + parts.group(3));
    }

    /** The path and the parameters. */
    private static String tail(URI uri) {
        return uri.getRawPath() + (uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery());
    }

    private static List<URI> withTail(List<URI> uris, String tail) {
        return uris.stream().map(uri -> URI.create(origin(uri) + tail)).toList();
    }

    private static String origin(URI uri) {
        return uri.getScheme() + "://" + uri.getRawAuthority();
    }

    private static URI parse(String url) {
        URI parsed;
        try {
            parsed = new URI(url);
        } catch (URISyntaxException e) {
            throw malformed(e.getReason());
        }
        if (!"http".equals(parsed.getScheme()) && !"https".equals(parsed.getScheme())) {
            throw malformed("it does not name ClickHouse's HTTP interface");
        }
        String authority = parsed.getRawAuthority();
        if (authority != null && authority.contains("@")) {
            throw malformed("it holds credentials, which are given separately");
        }
        if ((authority + parsed.getRawPath()).matches(".*[;&=].*")) {
            throw malformed("its parameters must come after a ?, joined by &");
        }
        if (authority == null || !authority.matches("(\\[.*]|[^:,]+)(:[0-9]{1,5})?") || parsed.getPort() > 65535) {
            throw malformed("it needs a host, and a port up to 65535");
        }
        return parsed;
    }

    private static ConfigurationException malformed(String why) {
        return new ConfigurationException("The ClickHouse URL cannot be used: " + why
                + ". Write it as http://host:8123, https://host:8443 or jdbc:clickhouse://host:8123/database.");
    }

    /** One endpoint for each host. */
    public List<Endpoint> servers() {
        return uris.stream()
                .map(uri -> new Endpoint(List.of(uri), user, password, properties))
                .toList();
    }

    private URI first() {
        return uris.get(0);
    }

    /** The first host's whole URL in JDBC form. Its parameters may hold secrets. */
    public String jdbcUrl() {
        // Where the port is missing, the driver puts it after the path that leads to the server.
        String path = first().getRawPath();
        int database = path.lastIndexOf('/');
        return "jdbc:clickhouse:" + (database > 0 ? httpUrl() + tail(first()).substring(database) : first());
    }

    /** The URL's parameters, decoded, in their order. */
    public Map<String, String> parameters() {
        Map<String, String> parameters = new LinkedHashMap<>();
        for (String pair : Objects.toString(first().getRawQuery(), "").split("&", -1)) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                parameters.put(decode(pair.substring(0, equals)), decode(pair.substring(equals + 1)));
            }
        }
        return parameters;
    }

    /** The same servers with other URL parameters. */
    public Endpoint withParameters(Map<String, String> parameters) {
        String query = parameters.entrySet().stream()
                .map(entry -> encode(entry.getKey()) + "=" + encode(entry.getValue()))
                .collect(joining("&"));
        return new Endpoint(
                withTail(uris, first().getRawPath() + (query.isEmpty() ? "" : "?" + query)),
                user,
                password,
                properties);
    }

    /** The same scheme, parameters and user at other addresses, each a host and a port. */
    public Endpoint withHosts(List<String> addresses) {
        return new Endpoint(
                addresses.stream()
                        .map(address -> URI.create(first().getScheme() + "://" + address + tail(first())))
                        .toList(),
                user,
                password,
                properties);
    }

    /** The same servers with other properties of the driver. */
    public Endpoint withProperties(Map<String, String> others) {
        return new Endpoint(uris, user, password, others);
    }

    /** The same, with the password in a file. Only its path is serialized, and it is read for each new connection. */
    public Endpoint withPasswordFile(String path) {
        return new Endpoint(uris, user, new Password.InFile(path), properties);
    }

    /** The same with the whole path as the way to the server, if the path's last segment now names a database. */
    public Optional<Endpoint> withoutDatabase() {
        String path = first().getRawPath();
        return path.isEmpty() || path.endsWith("/")
                ? Optional.empty()
                : Optional.of(new Endpoint(
                        withTail(uris, path + "/" + tail(first()).substring(path.length())),
                        user,
                        password,
                        properties));
    }

    /** The same, with a user and password that were among the URL's parameters or the properties taken out of them. */
    public Endpoint withCredentialsApart() {
        Map<String, String> parameters = parameters();
        Map<String, String> rest = new HashMap<>(properties);
        Map<String, String> credentials = new HashMap<>();
        for (Map<String, String> source : List.of(rest, parameters)) {
            for (String name : List.of("user", "password")) {
                Optional.ofNullable(source.remove(name)).ifPresent(value -> credentials.put(name, value));
            }
        }
        return new Endpoint(
                        uris,
                        credentials.getOrDefault("user", user),
                        credentials.containsKey("password")
                                ? new Password.Given(credentials.get("password"))
                                : password,
                        rest)
                .withParameters(parameters);
    }

    /** The first host's HTTP interface as the driver finds it: the path's last segment is the database, and {@code ssl} counts. */
    public String httpUrl() {
        URI uri = first();
        boolean secure = uri.getScheme().equals("https")
                || Boolean.parseBoolean(parameters().get("ssl"))
                || Boolean.parseBoolean(properties.get("ssl"));
        String authority = uri.getRawAuthority();
        String port = authority.matches(".*:[0-9]+") ? "" : secure ? ":8443" : ":8123";
        return (secure ? "https://" : "http://")
                + authority
                + port
                + uri.getRawPath().replaceFirst("/[^/]*$", "");
    }

    public String user() {
        return user;
    }

    /** Fails with a {@link ConfigurationException} if it is in a file that cannot be read. */
    public String password() {
        return password.read();
    }

    /** False if the password is empty, or is the user's name too. */
    public boolean isPassword(String text) {
        return !text.isEmpty() && !text.equals(user) && text.equals(password.ifReadable());
    }

    public boolean hasPasswordFile() {
        return password instanceof Password.InFile;
    }

    public Map<String, String> properties() {
        return properties;
    }

    /** The text with every secret of this endpoint blotted out. */
    public String redact(String text) {
        List<String> secrets = new ArrayList<>(List.of(password.ifReadable()));
        Stream.concat(parameters().entrySet().stream(), properties.entrySet().stream())
                .filter(entry -> entry.getKey().matches("(?i).*(password|access_token|bearer|authorization|secret).*"))
                .forEach(entry -> secrets.add(entry.getValue()));
        String safe = text;
        for (String secret : secrets) {
            if (!secret.isEmpty()) {
                safe = safe.replace(secret, "***").replace(encode(secret), "***");
            }
        }
        return safe;
    }

    private static String decode(String text) {
        return URLDecoder.decode(text, StandardCharsets.UTF_8).strip();
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }

    @Override
    public String toString() {
        return uris.stream().map(Endpoint::origin).collect(joining(","));
    }
}
