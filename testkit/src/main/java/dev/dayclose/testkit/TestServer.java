package dev.dayclose.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.opentest4j.TestAbortedException;

/** A real ClickHouse of one node or several replicas, as seen by one user. */
public final class TestServer implements AutoCloseable {
    /** The password of {@code v25_3}, {@code forced_async}, {@code unsafe_final} and {@code reader}. */
    public static final String PASSWORD = "pw";

    private static final Duration TIMEOUT = Duration.ofMinutes(10);
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .connectTimeout(Duration.ofSeconds(10))
            .build();

    private static @Nullable TestServer single;
    private static @Nullable TestServer replicas;

    private static @Nullable TestServer shards;

    private final Nodes nodes;
    private final String user;
    private final String password;
    private final Set<Integer> crashed;

    private TestServer(Nodes nodes, String user, String password, Set<Integer> crashed) {
        this.nodes = nodes;
        this.user = user;
        this.password = password;
        this.crashed = crashed;
    }

    /** One node, shared by the whole JVM: {@code DAYCLOSE_TEST_URL}, else a container, else the embedded engine. */
    public static synchronized TestServer single() {
        if (single == null) {
            single = Environment.get("DAYCLOSE_TEST_URL")
                    .map(url -> given(List.of(url)))
                    .orElseGet(() -> started(startOne(ZoneId.of("UTC"))));
        }
        return single;
    }

    /** A throw-away node of the caller's own, in the given server time zone. Closing it ends it. */
    public static TestServer start(ZoneId zone) {
        return started(startOne(zone));
    }

    /** Replicas shared by the whole JVM: {@code DAYCLOSE_TEST_REPLICAS}, else containers, else the test is skipped. */
    public static synchronized TestServer replicas() {
        if (replicas == null) {
            Optional<String> urls = Environment.get("DAYCLOSE_TEST_REPLICAS");
            if (urls.isPresent()) {
                replicas = given(List.of(urls.get().split("\\s*,\\s*")));
            } else if (Containers.available()) {
                replicas = started(Containers.replicas());
            } else {
                throw unavailable(
                        "this test needs replicas. Start Docker, or list their URLs in DAYCLOSE_TEST_REPLICAS.");
            }
        }
        return replicas;
    }

    /**
     * Two shards of two replicas from {@code DAYCLOSE_TEST_SHARDS}, else the test is skipped. The even nodes are the
     * first shard of the cluster {@code default}.
     */
    public static synchronized TestServer shards() {
        if (shards == null) {
            shards = given(List.of(Environment.get("DAYCLOSE_TEST_SHARDS")
                    .orElseThrow(() -> unavailable(
                            "this test needs two shards of two replicas. List their URLs in DAYCLOSE_TEST_SHARDS."))
                    .split("\\s*,\\s*")));
        }
        return shards;
    }

    private static Nodes startOne(ZoneId zone) {
        return EngineWheel.chosen().isEmpty() && Containers.available()
                ? Containers.single(zone)
                : EmbeddedServer.start(zone);
    }

    private static TestServer started(Nodes nodes) {
        return new TestServer(nodes, "default", "", ConcurrentHashMap.newKeySet());
    }

    private static TestServer given(List<String> urls) {
        return started(new Nodes(urls, () -> {}))
                .as(
                        Environment.get("DAYCLOSE_TEST_USER").orElse("default"),
                        Environment.get("DAYCLOSE_TEST_PASSWORD").orElse(""));
    }

    /** What to throw when a test cannot run here: a loud skip, or a failure under DAYCLOSE_REQUIRE_REPLICAS. */
    public static RuntimeException unavailable(String why) {
        if (Environment.get("DAYCLOSE_REQUIRE_REPLICAS")
                .map(Boolean::parseBoolean)
                .orElse(false)) {
            return new IllegalStateException("DAYCLOSE_REQUIRE_REPLICAS forbids skipping, but " + why);
        }
        System.err.println("*** SKIPPED, NOT VERIFIED: " + why);
        return new TestAbortedException(why);
    }

    /** Skips a test that needs what an engine behind the testkit's HTTP front lacks, such as logs and query ids. */
    public static void assumeNoFront(String needed) {
        if (EngineWheel.chosen().filter(EngineWheel::needsFront).isPresent()) {
            throw unavailable("this test needs " + needed + ", which this version's embedded engine lacks.");
        }
    }

    /** Skips a test that uses a table's UUID again, on the build that never removes a dropped table's files. */
    public static void assumeDropRemovesFiles() {
        if (EngineWheel.chosen().equals(Optional.of(EngineWheel.V25_5))) {
            throw unavailable(
                    "this test needs DROP to remove a table's files, which this version's embedded engine never does.");
        }
    }

    /** Skips a test that updates a report with a projection, on the versions where the job holds such a day. */
    public static void assumeUpdatesBesideProjections() {
        if (EngineWheel.chosen()
                .filter(wheel -> wheel.compareTo(EngineWheel.V26_3) < 0)
                .isPresent()) {
            throw unavailable(
                    "this test needs mutations that read subqueries beside a projection, which this version lacks.");
        }
    }

    /** Skips a test that runs a lightweight UPDATE, on the version that has none. */
    public static void assumeSupported(String statement) {
        if (statement.startsWith("UPDATE ") && EngineWheel.chosen().equals(Optional.of(EngineWheel.V25_5))) {
            throw unavailable("this test needs the lightweight UPDATE, which this version lacks.");
        }
    }

    public List<String> urls() {
        return nodes.urls();
    }

    public String url() {
        return urls().get(0);
    }

    public String user() {
        return user;
    }

    public String password() {
        return password;
    }

    /** The same server as another user. */
    public TestServer as(String otherUser, String otherPassword) {
        return new TestServer(nodes, otherUser, otherPassword, crashed);
    }

    /** The same server as a user whose password is {@link #PASSWORD}; skips the test if there is none. */
    public TestServer assumeUser(String name) {
        TestServer other = as(name, PASSWORD);
        try {
            other.query("SELECT 1");
        } catch (QueryException e) {
            throw unavailable("this test needs the ClickHouse user " + name + ", which docs/testing.md describes.");
        }
        return other;
    }

    /** Runs a statement on the first node that has not been crashed. */
    public String query(String sql) {
        return query(liveNodes().get(0), sql);
    }

    /** Runs a statement and returns its tab-separated result without the last line break. */
    public String query(int node, String sql) {
        byte[] credentials = (user + ":" + password).getBytes(StandardCharsets.UTF_8);
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create(urls().get(node))
                                .resolve(
                                        "/?wait_end_of_query=1&output_format_parallel_formatting=0&local_filesystem_read_method=pread"))
                .header("Authorization", "Basic " + Base64.getEncoder().encodeToString(credentials))
                .timeout(TIMEOUT)
                .POST(HttpRequest.BodyPublishers.ofString(sql))
                .build();
        try {
            HttpResponse<String> response = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
            if (response.statusCode() != 200) {
                throw new QueryException(response.body().strip());
            }
            return response.body().strip();
        } catch (IOException e) {
            throw new UncheckedIOException("No answer from ClickHouse at " + urls().get(node), e);
        } catch (InterruptedException e) {
            throw Waiting.interrupted(e);
        }
    }

    /** The nodes that have not been crashed. */
    public List<Integer> liveNodes() {
        return IntStream.range(0, urls().size())
                .filter(node -> !crashed.contains(node))
                .boxed()
                .toList();
    }

    public void assumeCanCrash() {
        if (Environment.get(commandVariable()).isEmpty()) {
            throw unavailable("this test crashes a replica. Set " + commandVariable() + " to a command that takes"
                    + " 'stop N' and 'start N'.");
        }
    }

    /** Ends a node at once, and returns when it no longer answers. */
    public void crash(int node) {
        command("stop", node);
        crashed.add(node);
        Waiting.until("node " + node + " to stop", () -> !answers(node, "SELECT 1"));
    }

    /** Starts a crashed node, and returns when its replicas are writable. */
    public void restart(int node) {
        command("start", node);
        crashed.remove(node);
        String writable = "SELECT count() = 0 FROM system.replicas WHERE is_readonly OR is_session_expired";
        Waiting.until("node " + node + " to be writable", () -> answers(node, writable));
    }

    void restartCrashed() {
        List.copyOf(crashed).forEach(this::restart);
    }

    private String commandVariable() {
        synchronized (TestServer.class) {
            return shards != null && shards.nodes.equals(nodes)
                    ? "DAYCLOSE_TEST_SHARD_COMMAND"
                    : "DAYCLOSE_TEST_NODE_COMMAND";
        }
    }

    private void command(String verb, int node) {
        assumeCanCrash();
        String command = Environment.get(commandVariable()).orElseThrow();
        Commands.run(Path.of("."), "sh", "-c", command + " " + verb + " " + node);
    }

    boolean answers(int node, String condition) {
        try {
            return query(node, condition).equals("1");
        } catch (UncheckedIOException | QueryException notYet) {
            return false;
        }
    }

    static boolean answers(Nodes nodes) {
        return started(nodes).answers(0, "SELECT 1");
    }

    /** A database with a unique name; Replicated when there are several nodes. */
    public TestDatabase createDatabase() {
        return createDatabase(uniqueName());
    }

    /** Fails if the database exists, so that closing it never drops what somebody else made. */
    public TestDatabase createDatabase(String name) {
        return TestDatabase.create(
                this, name, urls().size() > 1 ? TestDatabase.Engine.REPLICATED : TestDatabase.Engine.ATOMIC);
    }

    /** An Atomic database of the same name on every node. DDL in it reaches one node only. */
    public TestDatabase createAtomicDatabase() {
        return TestDatabase.create(this, uniqueName(), TestDatabase.Engine.ATOMIC);
    }

    private static String uniqueName() {
        return "test_" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong(), 12);
    }

    /** Ends a server made by {@link #start}. The shared ones end with the JVM. */
    @Override
    public void close() {
        synchronized (TestServer.class) {
            if (Stream.of(single, replicas, shards).anyMatch(shared -> shared != null && shared.nodes.equals(nodes))) {
                return;
            }
        }
        nodes.stop().run();
    }
}
