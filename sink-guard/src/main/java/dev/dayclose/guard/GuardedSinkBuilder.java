package dev.dayclose.guard;

import static dev.dayclose.guard.Arguments.positive;
import static dev.dayclose.guard.Arguments.required;
import static dev.dayclose.guard.Arguments.tableName;
import static dev.dayclose.guard.Arguments.text;

import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.check.Code;
import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.encode.RowFormat;
import dev.dayclose.internal.exactlyonce.AtLeastOnceSink;
import dev.dayclose.internal.exactlyonce.ExactlyOnceSink;
import dev.dayclose.internal.exactlyonce.RowOptions;
import dev.dayclose.internal.progress.WatermarkPolicy;
import dev.dayclose.internal.sink.ForwardingSink;
import dev.dayclose.internal.sink.Guard;
import dev.dayclose.internal.sink.GuardOptions;
import dev.dayclose.internal.sink.SinkConnection;
import dev.dayclose.internal.sink.SinkShape;
import java.time.Duration;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.MemorySize;
import org.jspecify.annotations.Nullable;

/**
 * Builds a guarded sink. The URL, table and pipeline name are required. {@link #build()} also needs the event time and a
 * sink to wrap, and {@link #buildExactlyOnce()} a record type, or columns and a row mapper. Nothing here contacts the
 * server: the checks run when the job starts.
 */
public final class GuardedSinkBuilder<T> {
    private final Map<String, String> properties = new HashMap<>();
    private final Set<String> waived = new HashSet<>();
    private final RowSettings<T> rows = new RowSettings<>();
    private @Nullable String url;
    private String username = "default";
    private String password = "";
    private @Nullable String passwordFile;
    private @Nullable String table;
    private @Nullable String timeColumn;
    private @Nullable ZoneId timeZone;
    private @Nullable String stateDatabase;
    private @Nullable String pipelineName;
    private @Nullable EventTime<T> eventTime;
    private @Nullable Function<GuardedConnection, ? extends Sink<T>> sink;
    private boolean backfill;
    private boolean flushWritesEverything;
    private boolean flinkWatermarksOnly;
    private Duration lateness = Duration.ofHours(1);
    private @Nullable Duration idleTimeout;
    private Duration publishInterval = Duration.ofSeconds(10);
    private Duration checkInterval = Duration.ofMinutes(5);
    private Duration startupTimeout = Duration.ofMinutes(2);
    private Duration retryHorizon = Duration.ofMinutes(5);

    GuardedSinkBuilder() {}

    /** A {@code jdbc:clickhouse:}, {@code jdbc:ch:} or {@code http(s)://} URL. */
    public GuardedSinkBuilder<T> setUrl(String url) {
        this.url = url;
        return this;
    }

    public GuardedSinkBuilder<T> setUsername(String username) {
        this.username = required(username, "setUsername");
        return this;
    }

    public GuardedSinkBuilder<T> setPassword(String password) {
        this.password = required(password, "setPassword");
        return this;
    }

    /** A file that holds the password. It is read wherever a connection is made, so the job graph holds only its path. */
    public GuardedSinkBuilder<T> setPasswordFile(String path) {
        this.passwordFile = text(path, "setPasswordFile");
        return this;
    }

    /** A property of clickhouse-jdbc. */
    public GuardedSinkBuilder<T> setProperty(String name, String value) {
        properties.put(required(name, "setProperty"), required(value, "setProperty"));
        return this;
    }

    /** The detail table, as {@code database.table}. */
    public GuardedSinkBuilder<T> setTable(String table) {
        this.table = table;
        return this;
    }

    /** The column that decides a row's day, where the table's keys do not show it. Give the job the same one. */
    public GuardedSinkBuilder<T> setTimeColumn(String column) {
        this.timeColumn = required(column, "setTimeColumn");
        return this;
    }

    /** The zone in which days are cut, in place of the one that the table shows. Give the job the same one. */
    public GuardedSinkBuilder<T> setTimeZone(ZoneId zone) {
        this.timeZone = required(zone, "setTimeZone");
        return this;
    }

    /** Where the {@code dayclose_*} tables are; by default, beside the detail table. */
    public GuardedSinkBuilder<T> setStateDatabase(String database) {
        this.stateDatabase = database;
        return this;
    }

    /** Must stay the same across restarts, and differ from that of every other sink into the table. */
    public GuardedSinkBuilder<T> setPipelineName(String name) {
        this.pipelineName = name;
        return this;
    }

    /** A sink that writes the rows itself needs none for a table without a time. It then publishes no write watermark. */
    public GuardedSinkBuilder<T> setEventTime(EventTime<T> eventTime) {
        this.eventTime = required(eventTime, "setEventTime");
        return this;
    }

    /** Makes the sink to wrap from the given connection. It is called once, by {@link #build()}. */
    public GuardedSinkBuilder<T> setSink(Function<GuardedConnection, ? extends Sink<T>> sink) {
        this.sink = sink;
        return this;
    }

    /** Holds open only the days that this pipeline writes. */
    public GuardedSinkBuilder<T> asBackfill() {
        this.backfill = true;
        return this;
    }

    /** Without Flink watermarks, how far the write watermark trails the greatest event time. The default is 1 hour. */
    public GuardedSinkBuilder<T> setLateness(Duration lateness) {
        if (required(lateness, "setLateness").isNegative()) {
            throw new IllegalArgumentException("setLateness got " + lateness + ". Give zero or more.");
        }
        this.lateness = lateness;
        return this;
    }

    /** Never falls back on event times: until a Flink watermark arrives, days stay open. */
    public GuardedSinkBuilder<T> requireFlinkWatermarks() {
        this.flinkWatermarksOnly = true;
        return this;
    }

    /** Lets a subtask that gets nothing for this long follow the clock. An outage upstream looks just the same. */
    public GuardedSinkBuilder<T> setIdleTimeout(Duration timeout) {
        this.idleTimeout = positive(timeout, "setIdleTimeout");
        return this;
    }

    /** The least time between publications that change no day, and the timer without checkpoints. Default 10 seconds. */
    public GuardedSinkBuilder<T> setPublishInterval(Duration interval) {
        this.publishInterval = positive(interval, "setPublishInterval");
        return this;
    }

    /** How often the checks run again. The default is 5 minutes. */
    public GuardedSinkBuilder<T> setCheckInterval(Duration interval) {
        this.checkInterval = positive(interval, "setCheckInterval");
        return this;
    }

    /** How long an outage at start-up is waited out. The default is 2 minutes. */
    public GuardedSinkBuilder<T> setStartupTimeout(Duration timeout) {
        this.startupTimeout = positive(timeout, "setStartupTimeout");
        return this;
    }

    /** How long after an insert its retry may still come. The default is 5 minutes. */
    public GuardedSinkBuilder<T> setRetryHorizon(Duration horizon) {
        this.retryHorizon = positive(horizon, "setRetryHorizon");
        return this;
    }

    /** Accepts what the check with this code finds. */
    public GuardedSinkBuilder<T> waive(String code) {
        waived.add(required(code, "waive"));
        return this;
    }

    /**
     * Vouches that a sink with writer state or a committer has had every row acknowledged by ClickHouse when its {@code
     * flush(false)} returns. JdbcSink and subclasses of AsyncSinkBase do not need it.
     */
    public GuardedSinkBuilder<T> assumeFlushWritesEverything() {
        this.flushWritesEverything = true;
        return this;
    }

    /**
     * A record or a POJO, whose fields the sink writes to the columns of the same names; {@code soldAt} also matches
     * {@code sold_at}. Other columns get their defaults. It stands in place of the columns and the row mapper.
     */
    public GuardedSinkBuilder<T> setRecordType(Class<? super T> type) {
        rows.recordType(required(type, "setRecordType"));
        return this;
    }

    /** For the SQL connector. It is not part of the API. */
    @Internal
    public GuardedSinkBuilder<T> setRowFormat(RowFormat<T, ?> format) {
        rows.format(format);
        return this;
    }

    /** The columns that the sink writes itself, in the order of the row mapper's values. Others get their defaults. */
    public GuardedSinkBuilder<T> setColumns(String... columns) {
        rows.columns(required(columns, "setColumns"));
        return this;
    }

    public GuardedSinkBuilder<T> setRowMapper(RowMapper<T> mapper) {
        rows.mapper(required(mapper, "setRowMapper"));
        return this;
    }

    /** A table, as {@code database.table}, that takes the rows with a value that does not fit. Without it they fail. */
    public GuardedSinkBuilder<T> setDeadLetterTable(String table) {
        rows.deadLetterTable(tableName(table, "setDeadLetterTable"));
        return this;
    }

    /** The size of a full batch before compression. The default is 16 MiB. */
    public GuardedSinkBuilder<T> setBatchSize(MemorySize size) {
        rows.batchSize(required(size, "setBatchSize"));
        return this;
    }

    /** The most compressed rows that a subtask keeps in memory until they are committed. The default is 64 MiB. */
    public GuardedSinkBuilder<T> setMemoryLimit(MemorySize limit) {
        rows.memoryLimit(required(limit, "setMemoryLimit"));
        return this;
    }

    /** Where batches go past the memory limit; by default, beside the checkpoints. Every TaskManager must reach it. */
    public GuardedSinkBuilder<T> setSpillDirectory(String directory) {
        rows.spillDirectory(text(directory, "setSpillDirectory"));
        return this;
    }

    /** How long each step of a commit is retried before the task fails. The default is 2 minutes. */
    public GuardedSinkBuilder<T> setCommitTimeout(Duration timeout) {
        rows.commitTimeout(positive(timeout, "setCommitTimeout"));
        return this;
    }

    /** Throws {@link IllegalArgumentException} for a bad option, or a sink that cannot be wrapped faithfully. */
    public Sink<T> build() {
        rows.requireUnused();
        return validated(this::wrap);
    }

    /**
     * A sink that writes the rows itself when their checkpoint completes, so that a replay cannot count them twice.
     * Throws {@link IllegalArgumentException} for a bad option.
     */
    public Sink<T> buildExactlyOnce() {
        return validated(() -> new ExactlyOnceSink<>(rowOptions()));
    }

    /** A sink that writes the rows itself without waiting for a checkpoint. A retry counts once, and a replay again. */
    public Sink<T> buildAtLeastOnce() {
        return validated(() -> AtLeastOnceSink.guarded(rowOptions()));
    }

    private Sink<T> validated(Supplier<Sink<T>> assembly) {
        try {
            return assembly.get();
        } catch (ConfigurationException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private RowOptions<T> rowOptions() {
        if (sink != null) {
            throw new IllegalArgumentException("This sink writes the rows itself, so it cannot use the one from"
                    + " setSink. Remove setSink, or wrap that sink with build().");
        }
        return rows.options(guardOptions(), eventTime);
    }

    private Endpoint endpoint() {
        Endpoint endpoint = new Endpoint(text(url, "setUrl"), username, password, properties).withCredentialsApart();
        if (passwordFile == null) {
            return endpoint;
        }
        if (!endpoint.password().isEmpty()) {
            throw new IllegalArgumentException(
                    "setPasswordFile is set, and so is a password, by setPassword, the URL or"
                            + " a property. Remove that password, which would be stored with the job.");
        }
        return endpoint.withPasswordFile(passwordFile);
    }

    private GuardOptions guardOptions() {
        Endpoint endpoint = endpoint();
        TableName detail = tableName(table, "setTable");
        Subject subject = new Subject(
                endpoint,
                detail,
                new TimeOptions(timeColumn == null ? null : text(timeColumn, "setTimeColumn"), timeZone),
                stateDatabase == null ? detail.database() : text(stateDatabase, "setStateDatabase"),
                retryHorizon,
                waived.stream().map(Code::waiver).collect(Collectors.toUnmodifiableSet()));
        return new GuardOptions(
                subject,
                text(pipelineName, "setPipelineName"),
                backfill,
                UUID.randomUUID().toString(),
                eventTime == null ? null : new WatermarkPolicy(flinkWatermarksOnly ? null : lateness, idleTimeout),
                publishInterval,
                checkInterval,
                startupTimeout);
    }

    private Sink<T> wrap() {
        GuardOptions options = guardOptions();
        Subject subject = options.subject();
        EventTime<T> time = required(eventTime, "setEventTime");
        SinkConnection connection = new SinkConnection(subject);
        Sink<T> wrapped =
                required(required(sink, "setSink").apply(new GuardedConnection(subject, connection)), "setSink");
        SinkShape shape = SinkShape.of(wrapped, connection);
        if (!flushWritesEverything) {
            shape.requireKnownFlush();
        }
        return ForwardingSink.wrap(wrapped, new Guard<>(options, time::epochMillis, connection, shape));
    }
}
