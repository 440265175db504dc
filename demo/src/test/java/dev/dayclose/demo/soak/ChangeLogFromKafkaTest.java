package dev.dayclose.demo.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Main;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A Debezium log goes from Kafka through Flink SQL into a table, whose view counts every change until the nightly run. */
class ChangeLogFromKafkaTest {
    private static final LocalDate FIRST = LocalDate.of(2024, 3, 1);
    private static final int CHANGES_PER_PARTITION = 100;

    private final TestServer server = TestServer.single();

    private record Order(int id, LocalDate day, String shop, int cents) {
        String json() {
            return "{\"id\": %d, \"day\": \"%s\", \"shop\": \"%s\", \"cents\": %d}".formatted(id, day, shop, cents);
        }
    }

    @Test
    void afterTheNightlyRunTheReportEqualsTheSource(@TempDir Path directory) throws Exception {
        Map<Integer, Order> source = new TreeMap<>();
        try (TestDatabase database = server.createDatabase();
                Broker kafka = new Broker(directory)) {
            database.execute("""
                    CREATE TABLE {db}.orders (id UInt64, day Date, shop String, cents UInt32, version UInt64, is_deleted UInt8)
                    ENGINE = ReplacingMergeTree(version, is_deleted) PARTITION BY day ORDER BY (day, id) {window};
                    CREATE TABLE {db}.sales (day Date, shop String, cents UInt64)
                    ENGINE = SummingMergeTree PARTITION BY day ORDER BY (day, shop) {window};
                    CREATE MATERIALIZED VIEW {db}.sales_view TO {db}.sales AS
                    SELECT day, shop, sum(cents) AS cents FROM {db}.orders GROUP BY day, shop;""");
            kafka.send(randomChanges(source));
            String truth = source.values().stream()
                    .collect(Collectors.groupingBy(
                            order -> order.day() + "\t" + order.shop(),
                            TreeMap::new,
                            Collectors.summingInt(Order::cents)))
                    .entrySet()
                    .stream()
                    .map(sum -> sum.getKey() + "\t" + sum.getValue())
                    .collect(Collectors.joining("\n"));
            String sums =
                    "SELECT day, shop, sum(cents) AS total FROM {db}.%s GROUP BY day, shop HAVING total > 0 ORDER BY day, shop";

            copy(kafka, database);
            assertThat(database.query(sums.formatted("orders FINAL"))).isEqualTo(truth);
            assertThat(database.query(sums.formatted("sales"))).isNotEqualTo(truth);

            dayclose(database, "close", "--pipeline", "orders", "--through", "2024-03-03");
            dayclose(database, "run", "--settle", "0s", "--max-change", "100%");
            assertThat(database.query(sums.formatted("sales"))).isEqualTo(truth);
        }
    }

    /** The broker deals the lines out in turn, so each key stays in one partition, as Debezium keeps it. */
    private static List<String> randomChanges(Map<Integer, Order> source) {
        Random random = new Random(24);
        List<String> changes = new ArrayList<>();
        for (int line = 0; line < CHANGES_PER_PARTITION * Broker.PARTITIONS; line++) {
            int id = random.nextInt(30) * Broker.PARTITIONS + line % Broker.PARTITIONS;
            Order before = source.remove(id);
            if (before != null && random.nextInt(4) == 0) {
                changes.add("{\"op\": \"d\", \"before\": " + before.json() + ", \"after\": null}");
                continue;
            }
            Order after = new Order(
                    id, FIRST.plusDays(random.nextInt(3)), "shop " + random.nextInt(3), 1 + random.nextInt(999));
            source.put(id, after);
            changes.add("{\"op\": \"%s\", \"before\": %s, \"after\": %s}"
                    .formatted(before == null ? "c" : "u", before == null ? "null" : before.json(), after.json()));
        }
        return changes;
    }

    private void copy(Broker kafka, TestDatabase database) throws Exception {
        TableEnvironment flink = TableEnvironment.create(Configuration.fromMap(Map.of(
                "execution.checkpointing.interval", "200 ms",
                "parallelism.default", "2",
                "rest.bind-address", "127.0.0.1",
                "jobmanager.bind-host", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1")));
        flink.executeSql("""
                CREATE TABLE changes (id BIGINT, `day` DATE, shop STRING, cents INT, version BIGINT METADATA FROM 'offset')
                WITH ('connector' = 'kafka', 'topic' = '%s', 'properties.bootstrap.servers' = '%s', 'format' = 'debezium-json',
                    'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset')""".formatted(Broker.TOPIC, kafka.address));
        flink.executeSql("""
                CREATE TABLE orders (id BIGINT, `day` DATE, shop STRING, cents INT, version BIGINT, PRIMARY KEY (id) NOT ENFORCED)
                WITH ('connector' = 'dayclose', 'url' = '%s', 'username' = '%s', 'password' = '%s',
                    'table-name' = '%s.orders', 'pipeline-name' = 'orders', 'event-time-column' = 'day')""".formatted(server.url(), server.user(), server.password(), database.name()));
        flink.executeSql("INSERT INTO orders SELECT * FROM changes").await(2, TimeUnit.MINUTES);
    }

    private void dayclose(TestDatabase database, String... words) {
        String[] arguments = Stream.concat(
                        Stream.of(words),
                        Stream.of(
                                "--url", server.url(), "--user", server.user(), "--table", database.name() + ".orders"))
                .toArray(String[]::new);
        StringWriter output = new StringWriter();
        PrintWriter printed = new PrintWriter(output, true);
        int exitCode = Main.execute(arguments, Map.of("CLICKHOUSE_PASSWORD", server.password()), printed, printed);
        assertThat(exitCode).as(output.toString()).isZero();
    }
}
