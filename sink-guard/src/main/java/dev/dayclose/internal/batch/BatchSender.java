package dev.dayclose.internal.batch;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.client.Upload;
import dev.dayclose.core.client.Uploader;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Inserts batches. It makes one attempt for each call, and counts the uploads that the server may have carried out. */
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
            Map.entry("input_format_try_infer_dates", "0"),
            Map.entry("input_format_json_read_bools_as_numbers", "0"),
            Map.entry("input_format_try_infer_datetimes", "0"),
            Map.entry("input_format_json_try_infer_numbers_from_strings", "0"),
            Map.entry("input_format_allow_errors_num", "0"),
            Map.entry("input_format_allow_errors_ratio", "0"),
            Map.entry("skip_unavailable_shards", "0"),
            Map.entry("timeout_overflow_mode", "throw"));

    private final Uploader uploader;
    private final Map<String, String> settings;
    private final AtomicInteger uploads = new AtomicInteger();

    private BatchSender(Endpoint endpoint, Map<String, String> settings) {
        this.uploader = new Uploader(endpoint);
        this.settings = settings;
    }

    /** Adds the pinned settings that this server has to the guard's. Fails if the user's profile forbids one. */
    public static BatchSender open(Statements server, Endpoint endpoint, Map<String, String> guardSettings) {
        Map<String, String> settings = new HashMap<>(guardSettings);
        Query trial = Query.of("SELECT 1");
        for (var row : server.query(Query.of("SELECT name FROM system.settings WHERE name IN {names:Array(String)}")
                .bind("names", PINNED.keySet()))) {
            String name = row.text("name");
            settings.put(name, PINNED.getOrDefault(name, ""));
            trial = trial.setting(name, PINNED.getOrDefault(name, ""));
        }
        try {
            server.query(trial);
        } catch (ClickHouseException e) {
            if (!e.refusesASetting()) {
                throw e;
            }
            throw new ConfigurationException("The sink must fix how the server cuts a batch into blocks, or a retry"
                    + " could count twice, but the profile of user " + endpoint.user() + " forbids that. Lift this"
                    + " constraint: " + e.getMessage());
        }
        return new BatchSender(endpoint, settings);
    }

    /** Whether a failed statement of the sink may succeed when it is repeated unchanged. */
    public static boolean mayPass(RuntimeException failure) {
        return failure instanceof ClickHouseException e && (e.isTransient() || WORTH_WAITING.contains(e.code()));
    }

    public void send(Batch batch, byte[] bytes, String token) {
        Map<String, String> all = new TreeMap<>(settings);
        all.put("insert_deduplication_token", token);
        Upload upload = uploader.insert(
                batch.table().sql()
                        + batch.columns().stream().map(Sql::identifier).collect(joining(", ", " (", ") SETTINGS "))
                        + all.entrySet().stream()
                                .map(setting -> setting.getKey() + " = " + Sql.literal(setting.getValue()))
                                .collect(joining(", ")),
                bytes,
                token);
        if (upload.reach() == Upload.Reach.TABLES) {
            uploads.incrementAndGet();
        }
        if (upload.failure() != null) {
            throw upload.failure();
        }
    }

    /** How many uploads so far may have stored rows. */
    public int uploads() {
        return uploads.get();
    }

    @Override
    public void close() {
        uploader.close();
    }
}
