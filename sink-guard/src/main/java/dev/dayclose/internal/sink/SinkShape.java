package dev.dayclose.internal.sink;

import dev.dayclose.core.check.InsertSetting;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Endpoint;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.streaming.api.connector.sink2.SupportsPostCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;

/**
 * What the guard knows about the wrapped sink.
 *
 * @param ownConnection whether it connects without the guard's provider
 * @param inserts its statements, where they can be found
 */
public record SinkShape(String name, Flush flush, boolean ownConnection, List<String> inserts) implements Serializable {
    /** That of Dayclose's own sinks, which send the guard's settings with inserts that they write themselves. */
    public static final SinkShape OWN_INSERTS = new SinkShape("Dayclose", Flush.AT_CHECKPOINT, false, List.of());

    private static final String JDBC_SINK = "org.apache.flink.connector.jdbc.core.datastream.sink.JdbcSink";
    private static final String ASYNC_SINK = "org.apache.flink.connector.base.sink.AsyncSinkBase";

    /** What it takes to have every row acknowledged. */
    public enum Flush {
        /** {@code flush(false)}. */
        AT_CHECKPOINT,
        /** {@code flush(true)}, after which the writer can go on. */
        BY_DRAINING,
        /** Rows may wait in its state or for its committer. */
        UNKNOWN
    }

    /** Fails with a {@link ConfigurationException} for a sink that cannot be wrapped faithfully. */
    public static SinkShape of(Sink<?> sink, SinkConnection connection) {
        String name = sink.getClass().getName();
        if (sink instanceof ForwardingSink<?>) {
            throw new ConfigurationException("The sink is guarded already. Give setSink the bare sink.");
        }
        Stream.of(
                        SupportsPreWriteTopology.class,
                        SupportsPreCommitTopology.class,
                        SupportsPostCommitTopology.class,
                        SupportsWriterState.WithCompatibleState.class)
                .filter(feature -> feature.isInstance(sink))
                .findFirst()
                .ifPresent(feature -> {
                    throw new ConfigurationException(name + " implements " + feature.getSimpleName() + ", so it has"
                            + " operators or state that the guard cannot follow. Wrap a sink without it, or leave this"
                            + " one bare and close its days with: dayclose close");
                });
        List<Object> parts = partsOf(sink);
        boolean jdbc = inherits(sink, JDBC_SINK);
        List<String> inserts = jdbc ? JdbcParts.inserts(parts) : List.of();
        boolean provided = parts.stream()
                .anyMatch(part ->
                        part.getClass().getName().equals(SinkShape.class.getPackageName() + ".GuardedProvider"));
        boolean carriesSettings = parts.contains(connection)
                || parts.stream()
                        .anyMatch(part ->
                                part instanceof String text && text.contains(InsertSetting.VIEW_DEDUPLICATION.key()));
        if (!carriesSettings || (provided && !parts.contains(connection))) {
            throw new ConfigurationException(name + " does not carry this guard's settings, so its retries could be"
                    + " counted twice. In setSink, build it from connection.jdbcProvider(), connection.url() or"
                    + " connection.serverSettings().");
        }
        Endpoint endpoint = connection.subject().endpoint();
        if (endpoint.hasPasswordFile()
                && parts.stream().anyMatch(part -> part instanceof String text && endpoint.isPassword(text))) {
            throw new ConfigurationException(
                    name
                            + " holds the password from the password file, so the job graph would too. Build it from connection.jdbcProvider(), or keep the connection and call its password() where the sink connects.");
        }
        return new SinkShape(name, flushOf(sink, jdbc), !provided, inserts);
    }

    private static Flush flushOf(Sink<?> sink, boolean jdbc) {
        if (jdbc) {
            return Flush.AT_CHECKPOINT;
        }
        if (sink instanceof SupportsCommitter<?>) {
            return Flush.UNKNOWN;
        }
        if (inherits(sink, ASYNC_SINK)) {
            return Flush.BY_DRAINING;
        }
        return sink instanceof SupportsWriterState<?, ?> ? Flush.UNKNOWN : Flush.AT_CHECKPOINT;
    }

    boolean usesProvider() {
        return !ownConnection && !equals(OWN_INSERTS);
    }

    public void requireKnownFlush() {
        if (flush == Flush.UNKNOWN) {
            throw new ConfigurationException(name + " has writer state or a committer, so rows may still be waiting"
                    + " there after a flush, and a day could close before they arrive. If its flush(false) returns only"
                    + " when ClickHouse has every row, add .assumeFlushWritesEverything() to the builder.");
        }
    }

    /** By name, because a user's job need not have either class. */
    private static boolean inherits(Object object, String className) {
        return Stream.<Class<?>>iterate(object.getClass(), Objects::nonNull, Class::getSuperclass)
                .anyMatch(type -> type.getName().equals(className));
    }

    /** Every object that Flink would ship with the sink. Serializing finds them without opening private fields. */
    private static List<Object> partsOf(Sink<?> sink) {
        List<Object> parts = new ArrayList<>();
        try (ObjectOutputStream walk = new ObjectOutputStream(OutputStream.nullOutputStream()) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected Object replaceObject(Object part) {
                parts.add(part);
                return part;
            }
        }) {
            walk.writeObject(sink);
        } catch (IOException e) {
            throw new ConfigurationException(
                    "Flink cannot ship " + sink.getClass().getName() + ": " + e
                            + ". Make that part serializable, or create it in the writer.");
        }
        return parts;
    }
}
