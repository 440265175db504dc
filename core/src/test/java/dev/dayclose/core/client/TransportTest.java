package dev.dayclose.core.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.clickhouse.client.api.Client;
import com.sun.net.httpserver.HttpServer;
import dev.dayclose.core.sql.Query;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What reaches the server, and which replies count. */
class TransportTest {
    private final TestServer server = TestServer.single();

    private Endpoint endpoint(String url) {
        return new Endpoint(url, server.user(), server.password(), Map.of());
    }

    @Test
    void theDriverSendsThroughTheFieldThatTransportReplaces() throws Exception {
        TestServer.assumeNoFront("row counts in replies");
        Endpoint endpoint = endpoint(server.url());
        try (Client client = OwnDriver.client(endpoint)) {
            Transport transport = Transport.install(client, new Addresses(endpoint));
            client.query("SELECT 1").join().close();
            assertThat(transport.summary("read_rows"))
                    .as(
                            "This driver no longer uses the HTTP client that Transport.install replaces. Port Transport before you upgrade, or statements are repeated in silence.")
                    .isPresent();
        }
    }

    @Test
    void onlyAReplyThatTheServerFinishedCounts() {
        try (FaultProxy proxy = FaultProxy.start(server.urls());
                ClickHouse client = new ClickHouse(endpoint(proxy.url()), Duration.ofMinutes(1))) {
            proxy.plantOnce(any -> true, FaultProxy.Interceptor.onRequest(any -> FaultProxy.Action.unfinished()));
            assertThatThrownBy(() -> client.execute(Query.of("SELECT 1")))
                    .hasMessageContaining("the reply ended before the statement had");
            proxy.plantOnce(any -> true, FaultProxy.Interceptor.onRequest(any -> FaultProxy.Action.status(200)));
            assertThatThrownBy(() -> client.execute(Query.of("SELECT 1")))
                    .hasMessageContaining("without ClickHouse's headers");
        }
    }

    @Test
    void aReplyThatLacksSomeOfItsRowsIsNoAnswer() throws IOException {
        HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        proxy.createContext("/", exchange -> {
            byte[] twoRows = "\1\1n\5UInt8\1\2".getBytes(StandardCharsets.US_ASCII);
            String promised =
                    new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8).replaceAll("\\D", "");
            exchange.getResponseHeaders()
                    .add("X-ClickHouse-Summary", "{\"written_rows\":\"0\",\"result_rows\":\"" + promised + "\"}");
            exchange.sendResponseHeaders(200, twoRows.length);
            exchange.getResponseBody().write(twoRows);
            exchange.close();
        });
        proxy.start();
        try (ClickHouse client =
                new ClickHouse(endpoint("http://127.0.0.1:" + proxy.getAddress().getPort()), Duration.ofMinutes(1))) {
            assertThat(client.query(Query.of("SELECT n FROM t LIMIT 2"))).hasSize(2);
            assertThatThrownBy(() -> client.query(Query.of("SELECT n FROM t LIMIT 3")))
                    .hasMessageContaining("cut short");
            assertThat(client.query(Query.of("KILL MUTATION WHERE parts_to_do = 4")))
                    .hasSize(2);
        } finally {
            proxy.stop(0);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "/sales/db, /sales/db, default",
        "/sales/db, /sales/db/, default",
        "/sales, /sales, default",
        "/sales, /sales/system, system",
        "/, /system, system"
    })
    void aPathLeadsThroughAProxyAndMayEndWithADatabase(String route, String path, String database) {
        try (FaultProxy proxy = FaultProxy.start(server.urls()).onlyAt(route);
                ClickHouse client =
                        new ClickHouse(endpoint(proxy.url() + path + "?compress=false"), Duration.ofMinutes(1))) {
            assertThat(client.one(Query.of("SELECT currentDatabase() AS name")).text("name"))
                    .isEqualTo(database);
        }
    }

    @Test
    void aPathWithoutAPortGetsTheUsualOneBeforeIt() {
        assertThat(endpoint("https://proxy/sales/db?a=1").jdbcUrl())
                .isEqualTo("jdbc:clickhouse:https://proxy:8443/sales/db?a=1");
    }

    @Test
    void aNullIsToldFromAnyText() {
        try (ClickHouse client = new ClickHouse(endpoint(server.url()), Duration.ofMinutes(1))) {
            Row row = client.one(
                    Query.of("SELECT NULL AS a, '' AS b, {c:String} AS c").bind("c", "\\N"));
            assertThat(Stream.of("a", "b", "c").map(row::isNull)).containsExactly(true, false, false);
            assertThat(Stream.of("a", "b", "c").map(row::text)).containsExactly("", "", "\\N");
        }
    }

    @Test
    void aPasswordFileIsReadAsEditorsSaveItAndAtEachUse(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("password");
        Endpoint endpoint =
                endpoint(server.url()).withPasswordFile(file.toString()).withCredentialsApart();
        assertThatThrownBy(endpoint::password).hasMessageContaining(file + " cannot be read");
        for (String saved : List.of(" pä ss", " pä ss\n", "\uFEFF pä ss\r\n", " pä ss\n\n")) {
            Files.writeString(file, saved);
            assertThat(endpoint.password()).isEqualTo(" pä ss");
        }
        assertThat(endpoint.redact("not pä ss!")).isEqualTo("not***!");
        Files.writeString(file, "secret", StandardCharsets.UTF_16);
        assertThatThrownBy(endpoint::password).hasMessageContaining("Save it as UTF-8");
    }
}
