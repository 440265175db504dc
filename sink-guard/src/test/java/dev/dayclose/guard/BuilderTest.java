package dev.dayclose.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.connector.jdbc.JdbcConnectionOptions;
import org.apache.flink.connector.jdbc.JdbcExactlyOnceOptions;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Building contacts no server. */
class BuilderTest {
    private static final String INSERT = "INSERT INTO shop.events (id) VALUES (?)";

    private static GuardedSinkBuilder<Event> builder() {
        return GuardedSink.<Event>builder()
                .setUrl("jdbc:clickhouse://localhost:8123/shop")
                .setTable("shop.events")
                .setPipelineName("live")
                .setEventTime(event -> event.millis)
                .setSink(connection -> Shop.jdbc(INSERT).buildAtLeastOnce(connection.jdbcProvider()));
    }

    private static void assertRefused(UnaryOperator<GuardedSinkBuilder<Event>> change, String message) {
        assertThatThrownBy(() -> change.apply(builder()).build())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }

    @Test
    void badOptionsAreNamed() {
        assertRefused(builder -> GuardedSink.builder(), "setUrl");
        assertRefused(builder -> builder.setUrl("localhost:9000"), "Write it as http://host:8123");
        assertRefused(builder -> builder.setTable("events"), "database.table");
        assertRefused(builder -> builder.setPipelineName(" "), "setPipelineName");
        assertRefused(builder -> builder.setEventTime(null), "setEventTime");
        assertRefused(builder -> builder.setPassword(null), "setPassword");
        assertRefused(builder -> builder.setLateness(Duration.ofSeconds(-1)), "setLateness");
        assertRefused(builder -> builder.setIdleTimeout(Duration.ZERO), "setIdleTimeout");
        assertRefused(builder -> builder.waive("async-insert"), "cannot be waived");
        assertRefused(builder -> builder.waive("everything"), "no check named");
    }

    @Test
    void aRecordTypeStandsInPlaceOfColumnsAndAMapper() {
        assertRefused(builder -> builder.setRecordType(Event.class), "has no use for");
        assertRefused(builder -> builder.setRecordType(Object.class), "not a record or a POJO");
        assertThatThrownBy(() -> ownInserts().buildExactlyOnce()).hasMessageContaining("setRecordType or setColumns");
        assertThatThrownBy(() ->
                        ownInserts().setRecordType(Event.class).setColumns("id").buildExactlyOnce())
                .hasMessageContaining("Remove it, or both of those");
    }

    @Test
    void thePasswordOfAFileStaysOutOfTheJobGraph(@TempDir Path directory) throws IOException {
        String file =
                Files.writeString(directory.resolve("password"), "s3cret\n").toString();

        for (Sink<Event> sink : List.of(
                builder().setPasswordFile(file).build(),
                ownInserts().setRecordType(Event.class).setPasswordFile(file).buildExactlyOnce())) {
            assertThat(new String(InstantiationUtil.serializeObject(sink), StandardCharsets.ISO_8859_1))
                    .contains(file)
                    .doesNotContain("s3cret");
        }
        assertRefused(builder -> builder.setPasswordFile(file).setPassword("other"), "Remove that password");
        assertRefused(builder -> builder.setPasswordFile(file).setUrl("http://db?password=x"), "Remove that password");
    }

    private static GuardedSinkBuilder<Event> ownInserts() {
        return GuardedSink.<Event>builder()
                .setUrl("http://localhost:8123")
                .setTable("shop.events")
                .setPipelineName("live");
    }

    @Test
    void aSinkThatCannotBeWrappedFaithfullyIsRefused() {
        JdbcConnectionOptions own = new JdbcConnectionOptions.JdbcConnectionOptionsBuilder()
                .withUrl("jdbc:clickhouse://localhost:8123")
                .build();
        assertRefused(
                builder -> builder.setSink(connection -> Shop.jdbc(INSERT).buildAtLeastOnce(own)),
                "connection of its own");
        assertRefused(
                builder -> builder.setSink(connection ->
                        Shop.jdbc(INSERT).buildExactlyOnce(JdbcExactlyOnceOptions.defaults(), () -> null)),
                "no XA");
        assertRefused(
                builder -> builder.setSink(connection -> new Plain(connection.httpUrl())),
                "does not carry this guard's settings");
        assertRefused(builder -> builder.setSink(connection -> new Plain(new Object())), "NotSerializableException");
        assertRefused(builder -> builder.setSink(Shuffling::new), "SupportsPreWriteTopology");
        assertRefused(builder -> builder.setSink(connection -> builder().build()), "guarded already");
    }

    @Test
    void theWrapperHasExactlyTheFeaturesOfTheSink() {
        assertThat(builder().build()).isInstanceOf(SupportsWriterState.class).isInstanceOf(SupportsCommitter.class);
        assertThat(builder().setSink(HttpSink::of).build())
                .isInstanceOf(SupportsWriterState.class)
                .isNotInstanceOf(SupportsCommitter.class);
        assertThat(builder().setSink(connection -> new Plain(connection.url())).build())
                .isNotInstanceOfAny(SupportsWriterState.class, SupportsCommitter.class);
    }

    @Test
    void lineageIsForwarded() {
        assertThat(((LineageVertexProvider) builder().build())
                        .getLineageVertex()
                        .datasets())
                .singleElement()
                .satisfies(dataset -> assertThat(dataset.namespace() + " " + dataset.name())
                        .isEqualTo("clickhouse://localhost:8123 shop.events"));
    }

    @ParameterizedTest
    @CsvSource({
        "jdbc:clickhouse://db:8123/shop, http://db:8123",
        "jdbc:ch://db/shop?ssl=true&password=secret, https://db:8443",
        "https://db:1/proxy/shop, https://db:1/proxy"
    })
    void theConnectionOffersPlainValues(String url, String httpUrl) {
        List<GuardedConnection> given = new ArrayList<>();
        builder()
                .setUrl(url)
                .setSink(connection -> {
                    given.add(connection);
                    return new Plain(connection.serverSettings());
                })
                .build();

        assertThat(given.get(0).httpUrl()).isEqualTo(httpUrl);
        assertThat(given.get(0).url())
                .contains("clickhouse_setting_async_insert=0")
                .doesNotContain("secret");
        assertThat(given.get(0).serverSettings())
                .containsEntry("deduplicate_blocks_in_dependent_materialized_views", "1");
    }

    @Test
    void anotherSinkNeedsNoJdbcConnector() throws Exception {
        List<URL> jars = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(java.io.File.pathSeparator, -1)) {
            if (!entry.contains("flink-connector-jdbc")) {
                jars.add(Path.of(entry).toUri().toURL());
            }
        }
        try (URLClassLoader without =
                new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertThatThrownBy(() -> without.loadClass(JdbcConnectionOptions.class.getName()))
                    .isInstanceOf(ClassNotFoundException.class);
            Callable<?> build = (Callable<?>) without.loadClass(WithoutJdbc.class.getName())
                    .getConstructor()
                    .newInstance();

            assertThat(build.call().getClass().getClassLoader()).isSameAs(without);
        }
    }

    /** Builds and ships a guarded sink. */
    public static final class WithoutJdbc implements Callable<Object> {
        @Override
        public Object call() throws Exception {
            return InstantiationUtil.clone(GuardedSink.<Event>builder()
                    .setUrl("http://localhost:8123")
                    .setTable("shop.events")
                    .setPipelineName("live")
                    .setEventTime(event -> event.millis)
                    .setSink(HttpSink::of)
                    .build());
        }
    }

    private record Plain(Object part) implements Sink<Event> {
        @Override
        public SinkWriter<Event> createWriter(WriterInitContext context) {
            throw new AssertionError("Building must not start the sink.");
        }
    }

    private record Shuffling(GuardedConnection connection) implements Sink<Event>, SupportsPreWriteTopology<Event> {
        @Override
        public DataStream<Event> addPreWriteTopology(DataStream<Event> input) {
            return input.shuffle();
        }

        @Override
        public SinkWriter<Event> createWriter(WriterInitContext context) {
            throw new AssertionError("Building must not start the sink.");
        }
    }
}
