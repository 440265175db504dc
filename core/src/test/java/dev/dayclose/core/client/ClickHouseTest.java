package dev.dayclose.core.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.clickhouse.jdbc.ConnectionImpl;
import dev.dayclose.core.check.InsertConnection;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.Scratch;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClickHouseTest {
    private final TestServer server = TestServer.single();

    private Endpoint endpoint(String url) {
        return new Endpoint(url, server.user(), server.password(), Map.of());
    }

    private ClickHouse connect(String url) {
        return new ClickHouse(endpoint(url), Duration.ofMinutes(1));
    }

    @Test
    void aWriteThatAProxyAnswersWith429Or503IsSentOnceAndAReadAgain() throws Exception {
        try (TestDatabase db = server.createDatabase();
                FaultProxy proxy = FaultProxy.start(server.urls());
                ClickHouse client = connect(proxy.url());
                ConnectionImpl driver = (ConnectionImpl) InsertConnection.open(
                        OwnDriver.get(), endpoint(proxy.url() + "/?retry=0&socket_timeout=60000"), Map.of())) {
            db.query("CREATE TABLE {db}.t (n UInt8) ENGINE = Memory");
            String insert = "INSERT INTO " + db.name() + ".t VALUES (1)";

            proxy.plantOnce(any -> true, FaultProxy.Interceptor.onReply(any -> FaultProxy.Action.unavailable()));
            driver.getClient().query(insert).join().close();
            assertThat(db.query("SELECT count() FROM {db}.t"))
                    .as("the driver alone")
                    .isEqualTo("2");

            for (FaultProxy.Action busy :
                    List.of(FaultProxy.Action.unavailable(), FaultProxy.Action.tooManyRequests())) {
                db.query("TRUNCATE {db}.t");
                proxy.plantOnce(any -> true, FaultProxy.Interceptor.onReply(any -> busy));
                assertThatThrownBy(() -> client.execute(Query.of(insert)))
                        .hasMessageMatching(".* answered HTTP (429|503), .*")
                        .matches(failure -> ClickHouseException.mayPass((RuntimeException) failure));

                proxy.plantOnce(any -> true, FaultProxy.Interceptor.onReply(any -> busy));
                assertThat(client.one(Query.of("SELECT count() AS n FROM " + db.name() + ".t"))
                                .number("n"))
                        .isEqualTo(1);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "/?use_server_time_zone=false&use_time_zone=Pacific/Kiritimati"})
    void anAnswerKeepsEveryValueAndTellsNullFromEmpty(String parameters) {
        try (ClickHouse client = connect(server.url() + parameters)) {
            Row row = client.one(Query.of("""
                    SELECT NULL AS nothing, '' AS empty, concat('\\\\N', char(9, 10, 13), 'é') AS text,
                           toInt256('-10000000000000000000000000000000000000001') AS wide, toDecimal256('-0.000000001', 9) AS small,
                           toUInt64(-1) AS large, toDate('2026-03-08') AS day, [] AS none, ['a''b', ''] AS texts, [-1, 2] AS numbers,
                           toLowCardinality(toNullable('x')) AS wrapped, true AS yes"""));

            assertThat(List.of(row.isNull("nothing"), row.isNull("empty"), row.flag("yes")))
                    .containsExactly(true, false, true);
            assertThat(Stream.of("nothing", "text", "wide", "large", "wrapped").map(row::text))
                    .containsExactly(
                            "",
                            "\\N\t\n\ré",
                            "-10000000000000000000000000000000000000001",
                            "18446744073709551615",
                            "x");
            assertThat(new BigDecimal(row.text("small"))).isEqualByComparingTo("-0.000000001");
            assertThat(row.date("day")).isEqualTo("2026-03-08");
            assertThat(Stream.of("none", "texts", "numbers").map(row::texts))
                    .containsExactly(List.of(), List.of("a'b", ""), List.of("-1", "2"));
        }
    }

    @Test
    void aProxysSizeLimitIsNamedAndItsTimeOutMayPass() {
        try (FaultProxy proxy = FaultProxy.start(server.urls());
                ClickHouse client = connect(proxy.url())) {
            proxy.plantOnce(any -> true, FaultProxy.Interceptor.onRequest(any -> FaultProxy.Action.status(413)));
            assertThatThrownBy(client::now).hasMessageContainingAll("HTTP 413", "Raise its limit");

            proxy.plantOnce(any -> true, FaultProxy.Interceptor.onRequest(any -> FaultProxy.Action.status(408)));
            assertThatThrownBy(client::now).matches(failure -> ClickHouseException.mayPass((RuntimeException) failure));
        }
    }

    @Test
    void aFailingNodeBehindALoadBalancerIsLeft() {
        try (FaultProxy balancer =
                        FaultProxy.start(List.of(server.url(), server.url())).routeByConnection(1);
                ClickHouse client = connect(balancer.url())) {
            client.now();
            int sick = balancer.statements().get(0).node();
            balancer.plant(
                    statement -> statement.node() == sick,
                    FaultProxy.Interceptor.onRequest(any -> FaultProxy.Action.error(242, "Read-only")));
            RetryPolicy tries = RetryPolicy.times(30).withoutPauses();

            assertThatThrownBy(() -> tries.call(Clock.MONOTONIC, client::now, ClickHouseException::mayPass))
                    .hasMessageContaining("Read-only");
            tries.call(Clock.MONOTONIC, new Failover(client)::now, ClickHouseException::mayPass);

            assertThat(balancer.statements()).last().matches(statement -> statement.node() != sick);
        }
    }

    @Test
    void staysWithOneOfSeveralUrlsUntilAskedToMoveAndPassesOverOneThatIsDown() {
        String down = "http://127.0.0.1:" + Scratch.freePort();
        try (FaultProxy first = FaultProxy.start(server.urls());
                FaultProxy second = FaultProxy.start(server.urls())) {
            String urls = down + "," + first.url() + ", " + second.url() + "/";
            try (ClickHouse client = connect(urls)) {
                client.now();
                client.close();
                client.now();
                for (int move = 0; move < 3; move++) {
                    client.moveToNextAddress();
                    client.now();
                }
            }
            assertThat(first.statements()).hasSize(3);
            assertThat(second.statements()).hasSize(2);

            InsertConnection.readBack(endpoint(urls), Map.of());
            assertThat(first.statements()).hasSizeGreaterThan(3);
        }
        try (ClickHouse client = connect(down + "," + down)) {
            assertThatThrownBy(client::now).hasMessageContaining("No answer from ClickHouse at " + down);
        }
    }

    @Test
    void commasSeparateUrlsOrHostsButNotTheValuesOfAParameter() {
        String tail = "/shop?custom_settings=a=1,b=2";
        for (String url : List.of(
                "jdbc:clickhouse://a:1,b:2" + tail,
                "http://a:1 , http://b:2" + tail,
                "jdbc:ch://a:1" + tail + ",jdbc:ch://b:2" + tail)) {
            assertThat(endpoint(url).servers())
                    .extracting(Endpoint::jdbcUrl)
                    .containsExactly("jdbc:clickhouse:http://a:1" + tail, "jdbc:clickhouse:http://b:2" + tail);
        }
        for (String url : List.of("http://a,https://b", "http://a/shop,http://b/other")) {
            assertThatThrownBy(() -> endpoint(url)).hasMessageContaining("differ in more than host and port");
        }
        for (String url : List.of("", "http://a,", "http://a,,b", "http://user:se,cret@a")) {
            assertThatThrownBy(() -> endpoint(url))
                    .isInstanceOf(ConfigurationException.class)
                    .hasMessageNotContaining("cret");
        }
    }
}
