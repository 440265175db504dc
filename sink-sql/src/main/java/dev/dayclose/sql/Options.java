package dev.dayclose.sql;

import static org.apache.flink.configuration.ConfigOptions.key;

import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.guard.GuardedSink;
import dev.dayclose.guard.GuardedSinkBuilder;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.FactoryUtil;

/** The options of one table. One that is not given keeps the builder's default. */
record Options(Configuration values) {
    static final String PROPERTIES = "properties.";

    static final ConfigOption<String> EVENT_TIME = text("event-time-column");
    static final ConfigOption<DeliveryGuarantee> GUARANTEE = key("sink.delivery-guarantee")
            .enumType(DeliveryGuarantee.class)
            .defaultValue(DeliveryGuarantee.EXACTLY_ONCE);

    private static final ConfigOption<String> URL = text("url");
    private static final ConfigOption<String> USERNAME =
            key("username").stringType().defaultValue("default");
    private static final ConfigOption<String> PASSWORD =
            key("password").stringType().defaultValue("");
    private static final ConfigOption<String> PASSWORD_FILE = text("password-file");
    private static final ConfigOption<String> TABLE = text("table-name");
    private static final ConfigOption<String> PIPELINE = text("pipeline-name");
    private static final ConfigOption<String> TIME_COLUMN = text("time-column");
    private static final ConfigOption<String> TIME_ZONE = text("time-zone");
    private static final ConfigOption<String> STATE_DATABASE = text("state-database");
    private static final ConfigOption<String> DEAD_LETTERS = text("sink.dead-letter-table");
    private static final ConfigOption<String> SPILL_DIRECTORY = text("sink.spill-directory");
    private static final ConfigOption<MemorySize> BATCH_SIZE =
            key("sink.batch-size").memoryType().noDefaultValue();
    private static final ConfigOption<MemorySize> MEMORY_LIMIT =
            key("sink.memory-limit").memoryType().noDefaultValue();
    private static final ConfigOption<Duration> COMMIT_TIMEOUT = duration("sink.commit-timeout");
    private static final ConfigOption<Duration> LATENESS = duration("sink.lateness");
    private static final ConfigOption<Duration> IDLE_TIMEOUT = duration("sink.idle-timeout");
    private static final ConfigOption<Duration> PUBLISH_INTERVAL = duration("sink.publish-interval");
    private static final ConfigOption<Duration> CHECK_INTERVAL = duration("sink.check-interval");
    private static final ConfigOption<Duration> STARTUP_TIMEOUT = duration("sink.startup-timeout");
    private static final ConfigOption<Duration> RETRY_HORIZON = duration("sink.retry-horizon");
    private static final ConfigOption<Boolean> BACKFILL =
            key("sink.backfill").booleanType().defaultValue(false);
    private static final ConfigOption<Boolean> FLINK_WATERMARKS =
            key("sink.require-flink-watermarks").booleanType().defaultValue(false);
    private static final ConfigOption<List<String>> WAIVE =
            key("sink.waive").stringType().asList().noDefaultValue();

    static final Set<ConfigOption<?>> REQUIRED = Set.of(URL, TABLE, PIPELINE);
    static final Set<ConfigOption<?>> OPTIONAL = Set.of(
            USERNAME,
            PASSWORD,
            PASSWORD_FILE,
            EVENT_TIME,
            TIME_COLUMN,
            TIME_ZONE,
            GUARANTEE,
            STATE_DATABASE,
            DEAD_LETTERS,
            SPILL_DIRECTORY,
            BATCH_SIZE,
            MEMORY_LIMIT,
            COMMIT_TIMEOUT,
            LATENESS,
            IDLE_TIMEOUT,
            PUBLISH_INTERVAL,
            CHECK_INTERVAL,
            STARTUP_TIMEOUT,
            RETRY_HORIZON,
            BACKFILL,
            FLINK_WATERMARKS,
            WAIVE,
            FactoryUtil.SINK_PARALLELISM);

    private static ConfigOption<String> text(String name) {
        return key(name).stringType().noDefaultValue();
    }

    private static ConfigOption<Duration> duration(String name) {
        return key(name).durationType().noDefaultValue();
    }

    Endpoint endpoint() {
        Endpoint endpoint = new Endpoint(values.get(URL), values.get(USERNAME), values.get(PASSWORD), properties())
                .withCredentialsApart();
        return values.getOptional(PASSWORD_FILE).map(endpoint::withPasswordFile).orElse(endpoint);
    }

    TableName table() {
        return TableName.parse(values.get(TABLE))
                .orElseThrow(() -> new ValidationException("The option '" + TABLE.key() + "' is '" + values.get(TABLE)
                        + "'. Write it as database.table, such as shop.events."));
    }

    TimeOptions time() {
        return new TimeOptions(
                values.get(TIME_COLUMN),
                values.getOptional(TIME_ZONE).map(ZoneId::of).orElse(null));
    }

    /** Those of the driver. */
    private Map<String, String> properties() {
        return values.toMap().entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(PROPERTIES))
                .collect(Collectors.toMap(entry -> entry.getKey().substring(PROPERTIES.length()), Map.Entry::getValue));
    }

    /** A builder with everything but the rows' format and the event time. */
    GuardedSinkBuilder<RowData> builder() {
        if (values.get(GUARANTEE) == DeliveryGuarantee.NONE) {
            throw new ValidationException(
                    "The option '" + GUARANTEE.key() + "' is 'none'. Give 'exactly-once' or 'at-least-once'.");
        }
        if (values.contains(PASSWORD_FILE) && !values.get(PASSWORD).isEmpty()) {
            throw new ValidationException("The options '" + PASSWORD.key() + "' and '" + PASSWORD_FILE.key()
                    + "' are both set. Remove the first, which would be stored with the job.");
        }
        GuardedSinkBuilder<RowData> builder = GuardedSink.builder();
        apply(URL, builder::setUrl);
        apply(USERNAME, builder::setUsername);
        apply(PASSWORD, builder::setPassword);
        apply(PASSWORD_FILE, builder::setPasswordFile);
        apply(TABLE, builder::setTable);
        apply(PIPELINE, builder::setPipelineName);
        apply(TIME_COLUMN, builder::setTimeColumn);
        apply(TIME_ZONE, zone -> builder.setTimeZone(ZoneId.of(zone)));
        apply(STATE_DATABASE, builder::setStateDatabase);
        apply(DEAD_LETTERS, builder::setDeadLetterTable);
        apply(SPILL_DIRECTORY, builder::setSpillDirectory);
        apply(BATCH_SIZE, builder::setBatchSize);
        apply(MEMORY_LIMIT, builder::setMemoryLimit);
        apply(COMMIT_TIMEOUT, builder::setCommitTimeout);
        apply(LATENESS, builder::setLateness);
        apply(IDLE_TIMEOUT, builder::setIdleTimeout);
        apply(PUBLISH_INTERVAL, builder::setPublishInterval);
        apply(CHECK_INTERVAL, builder::setCheckInterval);
        apply(STARTUP_TIMEOUT, builder::setStartupTimeout);
        apply(RETRY_HORIZON, builder::setRetryHorizon);
        apply(WAIVE, codes -> codes.forEach(builder::waive));
        properties().forEach(builder::setProperty);
        if (values.get(BACKFILL)) {
            builder.asBackfill();
        }
        if (values.get(FLINK_WATERMARKS)) {
            builder.requireFlinkWatermarks();
        }
        return builder;
    }

    private <V> void apply(ConfigOption<V> option, Consumer<V> setter) {
        String name = "The option '" + option.key() + "'";
        values.getOptional(option).ifPresent(value -> {
            if (!option.equals(PASSWORD) && value instanceof String text && text.isBlank()) {
                throw new ValidationException(name + " is empty. Give it a value.");
            }
            try {
                setter.accept(value);
            } catch (IllegalArgumentException e) {
                // The builder's message starts with the setter's name.
                throw new ValidationException(String.valueOf(e.getMessage()).replaceFirst("^set\\w+", name));
            } catch (DateTimeException e) {
                throw new ValidationException(name + " got '" + value + "'. Give a zone such as Europe/Berlin.");
            }
        });
    }

    /** Shows no value, since one is a password. */
    @Override
    public String toString() {
        return values.keySet().toString();
    }
}
