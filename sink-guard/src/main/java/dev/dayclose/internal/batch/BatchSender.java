package dev.dayclose.internal.batch;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.SettingsClause;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.client.Upload;
import dev.dayclose.core.client.Uploader;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Inserts batches. It makes one attempt for each call, with the token and all settings inside the statement. */
public final class BatchSender implements AutoCloseable {
    /** A quota, a query id in use, the memory limit, a full disk, too few live replicas for a quorum, and an overloaded server. */
    private static final Set<Integer> WORTH_WAITING = Set.of(201, 216, ClickHouseException.MEMORY_LIMIT, 243, 285, 745);

    /**
     * A block's id is the token and the block's number, so every attempt must cut the same blocks, whatever a profile
     * says by then. The others keep the server from passing over rows, or from refusing a batch with many days.
     */
    private static final Map<String, String> PINNED = Map.ofEntries(
            Map.entry("max_insert_block_size", "1048449"),
            Map.entry("max_insert_block_size_bytes", "0"),
            Map.entry("input_format_max_block_size_bytes", "0"),
            Map.entry("input_format_max_block_wait_ms", "0"),
            Map.entry("min_insert_block_size_rows", "1048449"),
            Map.entry("min_insert_block_size_bytes", "268402944"),
            Map.entry("min_insert_block_size_rows_for_materialized_views", "0"),
            Map.entry("min_insert_block_size_bytes_for_materialized_views", "0"),
            Map.entry("max_block_size", "65409"),
            Map.entry("max_partitions_per_insert_block", "0"),
            Map.entry("input_format_with_names_use_header", "1"),
            Map.entry("input_format_with_types_use_header", "1"),
            Map.entry("input_format_binary_decode_types_in_binary_format", "0"),
            Map.entry("input_format_binary_read_json_as_string", "1"),
            Map.entry("output_format_binary_write_json_as_string", "1"),
            Map.entry("date_time_input_format", "best_effort"),
            Map.entry("input_format_try_infer_dates", "0"),
            Map.entry("input_format_json_read_bools_as_numbers", "0"),
            Map.entry("input_format_try_infer_datetimes", "0"),
            Map.entry("input_format_json_try_infer_numbers_from_strings", "0"),
            Map.entry("input_format_allow_errors_num", "0"),
            Map.entry("input_format_allow_errors_ratio", "0"),
            Map.entry("skip_unavailable_shards", "0"),
            Map.entry("timeout_overflow_mode", "throw"));

    private static final String QUORUM = "insert_quorum";
    private static final String TIME_LIMIT = "max_execution_time";
    private static final String MEMORY_LIMIT = "max_memory_usage";

    private final Uploader uploader;
    private final Map<String, String> settings;

    /** What the user's profile and URL ask for. */
    private final Map<String, String> given;

    private BatchSender(Uploader uploader, Map<String, String> settings, Map<String, String> given) {
        this.uploader = uploader;
        this.settings = settings;
        this.given = given;
    }

    /** Adds the pinned settings that this server has to the guard's. Fails if the user's profile forbids one. */
    public static BatchSender open(Statements server, Endpoint endpoint, Map<String, String> guardSettings) {
        Map<String, String> given;
        try (Uploader reader = new Uploader(endpoint)) {
            given = reader.settings(Stream.concat(PINNED.keySet().stream(), Stream.of(QUORUM, TIME_LIMIT, MEMORY_LIMIT))
                    .toList());
        }
        Map<String, String> settings = new HashMap<>(PINNED);
        settings.keySet().retainAll(given.keySet());
        requireAllowed(
                server,
                endpoint,
                settings,
                "fix how the server cuts a batch into blocks, or a retry could count twice");
        settings.putAll(guardSettings);
        return new BatchSender(new Uploader(endpoint), settings, given);
    }

    public static void requireAllowed(
            Statements server, Endpoint endpoint, Map<String, String> settings, String purpose) {
        try {
            server.query(Query.of("SELECT 1 " + SettingsClause.of(settings)));
        } catch (ClickHouseException e) {
            if (!e.refusesASetting()) {
                throw e;
            }
            throw new ConfigurationException("The sink must " + purpose + ", but the profile of user " + endpoint.user()
                    + " forbids that. Lift this constraint: " + e.getMessage());
        }
    }

    /** Whether a failed statement of the sink may succeed when it is repeated unchanged. */
    public static boolean mayPass(RuntimeException failure) {
        return failure instanceof ClickHouseException e && (e.isTransient() || WORTH_WAITING.contains(e.code()));
    }

    /** The bytes are a batch in its stored form, or some of its rows. The extra settings go with this insert only. */
    public Upload send(Batch batch, byte[] bytes, String token, Map<String, String> extra) {
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(extra);
        all.put("insert_deduplication_token", token);
        String columns = batch.columns().stream().map(Sql::identifier).collect(joining(", "));
        return uploader.insert(batch.table().sql() + " (" + columns + ") " + SettingsClause.of(all), bytes, token);
    }

    /** The settings under which the server reads and writes rows as a batch holds them. */
    public Map<String, String> formatSettings() {
        Map<String, String> format = new HashMap<>(settings);
        format.keySet().removeIf(name -> !name.contains("put_format_"));
        return format;
    }

    /** Whether the user has asked for a quorum. */
    public boolean hasOwnQuorum() {
        return !given.getOrDefault(QUORUM, "0").matches("[01]");
    }

    /** The server's limit on one insert; 0 if it has none. */
    public double limitSeconds() {
        return Double.parseDouble(given.getOrDefault(TIME_LIMIT, "0"));
    }

    /** The same for its memory. */
    public double limitBytes() {
        return Double.parseDouble(given.getOrDefault(MEMORY_LIMIT, "0"));
    }

    /** How long the next insert waits for its answer. */
    public Duration timeout() {
        return uploader.timeout();
    }

    public void waitAtLeast(Duration time) {
        uploader.waitAtLeast(time);
    }

    @Override
    public void close() {
        uploader.close();
    }
}
