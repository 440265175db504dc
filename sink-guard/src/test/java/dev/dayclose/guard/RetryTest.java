package dev.dayclose.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A batch whose reply is lost is sent again, to any of three replicas. */
@Tag("pipeline")
class RetryTest {
    /** {@code -Ddayclose.retryRows=900000} tries three full days. */
    private static final int ROWS = Integer.getInteger("dayclose.retryRows", 300);

    private static Event[] threeDays() {
        long first = Instant.parse("2024-03-01T00:00:00Z").toEpochMilli();
        return IntStream.range(0, ROWS)
                .mapToObj(i -> new Event("row" + i, first + 3L * 86_400_000 * i / ROWS))
                .toArray(Event[]::new);
    }

    private record Holding(String password, String url) implements Sink<Event> {
        @Override
        public SinkWriter<Event> createWriter(WriterInitContext context) {
            throw new AssertionError("It is refused before it runs.");
        }
    }

    @Test
    void aGuardedJdbcSinkTakesAProxysPathAndAPasswordFile(@TempDir Path directory) throws IOException {
        TestServer user = TestServer.single().assumeUser("v25_3");
        String file = Files.writeString(directory.resolve("password"), user.password())
                .toString();
        try (Shop behindPath = new Shop(TestServer.single())) {
            behindPath.proxy.onlyAt("/sales/db");
            GuardedSinkBuilder<Event> builder = GuardedSink.<Event>builder()
                    .setUrl(behindPath.proxy.url() + "/sales/db?compress=false")
                    .setUsername(user.user())
                    .setPasswordFile(file)
                    .setTable(behindPath.database.name() + ".events")
                    .setPipelineName("live")
                    .setEventTime(event -> event.millis);
            String insert = behindPath.insert("");

            Job.of(builder.setSink(connection -> Shop.jdbc(insert).buildAtLeastOnce(connection.jdbcProvider()))
                            .build())
                    .run(Event.at("2024-03-01T12:00:00Z"));

            assertThat(behindPath.reportRows()).isEqualTo(1);
            assertThatThrownBy(
                            builder.setSink(connection -> new Holding(connection.password(), connection.url()))::build)
                    .hasMessageContaining("holds the password from the password file");
        }
    }

    @Test
    void withoutTheGuardARetryIsCountedTwice() {
        try (Shop shop =
                new Shop(TestServer.replicas()).as(TestServer.replicas().assumeUser("v25_3"))) {
            shop.loseOneReply();
            Job.of(shop.bare("", "")).run(threeDays());

            assertThat(shop.detailRows()).isEqualTo(ROWS);
            assertThat(shop.reportRows()).isEqualTo(2L * ROWS);
        }
    }

    @ParameterizedTest
    @CsvSource({"default, false", "v25_3, false", "v25_3, true"})
    void withTheGuardARetryIsCountedOnceOnEveryReplica(String user, String rowBinary) {
        TestServer server = TestServer.replicas();
        try (Shop shop = new Shop(server).as(user.equals("default") ? server : server.assumeUser(user))) {
            shop.proxy.routeByRequest(1);
            shop.loseOneReply();
            Job.of(shop.guarded()
                            .setProperty("beta.row_binary_for_simple_insert", rowBinary)
                            .build())
                    .run(threeDays());

            assertThat(shop.proxy.statements().stream().filter(Shop::isRows))
                    .hasSize(2)
                    .allSatisfy(insert -> assertThat(insert.parameters())
                            .containsEntry("deduplicate_blocks_in_dependent_materialized_views", "1")
                            .containsEntry("async_insert", "0"));
            assertThat(shop.detailRows()).isEqualTo(ROWS);
            for (int node = 0; node < server.urls().size(); node++) {
                assertThat(shop.database.query(node, "SELECT sum(rows), sum(amount) FROM {db}.rpt"))
                        .isEqualTo(ROWS + "\t" + ROWS);
            }
            assertThat(shop.whyOpen("2024-03-02")).isEmpty();
            assertThat(shop.whyOpen("2024-03-03")).isPresent();
        }
    }
}
