package dev.dayclose.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** A local Flink, and its SQL. */
record Flink(StreamExecutionEnvironment streams, StreamTableEnvironment sql) {
    static final Map<String, String> CHECKPOINTS = Map.of("execution.checkpointing.interval", "100 ms");

    static final Map<String, String> RESTARTS = Map.of(
            "execution.checkpointing.interval", "100 ms",
            "restart-strategy.type", "fixed-delay",
            "restart-strategy.fixed-delay.delay", "10 ms");

    static Flink with(Map<String, String> settings) {
        Configuration configuration = Configuration.fromMap(Map.of(
                "parallelism.default", "1",
                "restart-strategy.type", "none",
                "rest.bind-address", "127.0.0.1",
                "jobmanager.bind-host", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1"));
        settings.forEach(configuration::setString);
        StreamExecutionEnvironment streams = StreamExecutionEnvironment.getExecutionEnvironment(configuration);
        return new Flink(
                streams,
                StreamTableEnvironment.create(
                        streams,
                        EnvironmentSettings.newInstance()
                                .withConfiguration(configuration)
                                .build()));
    }

    /** The connector's options for a table of this database. */
    static Map<String, String> options(TestDatabase database, String table) {
        TestServer server = database.server();
        return new HashMap<>(Map.of(
                "connector",
                "dayclose",
                "url",
                server.url(),
                "username",
                server.user(),
                "password",
                server.password(),
                "table-name",
                database.name() + "." + table,
                "pipeline-name",
                table,
                "event-time-column",
                "ts"));
    }

    Flink declare(String table, String columns, Map<String, String> options) {
        sql.executeSql("CREATE TABLE " + table + " (" + columns + ") WITH ("
                + options.entrySet().stream()
                        .map(option -> "'" + option.getKey() + "' = '" + option.getValue() + "'")
                        .collect(Collectors.joining(", "))
                + ")");
        return this;
    }

    static String failureOf(Runnable statement) {
        Throwable failure = catchThrowable(statement::run);
        assertThat(failure).isNotNull();
        return ExceptionUtils.stringifyException(failure);
    }
}
