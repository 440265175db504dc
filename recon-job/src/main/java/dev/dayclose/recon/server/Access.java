package dev.dayclose.recon.server;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import java.io.Serializable;
import java.math.BigInteger;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A way into the server that gives the same results under any user profile.
 *
 * @param run names this run in query ids, scratch tables and history
 * @param pinned the settings for every statement
 * @param heavy the further settings for statements that scan
 * @param light the further settings for questions about metadata
 * @param tunable those of the optional settings that this user may give any value
 */
public record Access(
        Endpoint endpoint,
        String run,
        Limits limits,
        Map<String, String> pinned,
        Map<String, String> heavy,
        Map<String, String> light,
        Set<String> tunable)
        implements Serializable {

    private static final Duration FIRST_CONTACT = Duration.ofSeconds(8);

    /** Needed even to read the profile, which then no longer shows its own values for them. */
    private static final Map<String, String> FOR_ANY_ANSWER = pairs("limit=0 offset=0 use_query_cache=0");

    /** Each can change a result, or make an insert lose rows. */
    private static final Map<String, String> REQUIRED = pairs("""
            additional_result_filter= additional_table_filters={} aggregate_functions_null_for_empty=0
            allow_experimental_analyzer=1 allow_experimental_parallel_reading_from_replicas=0
            apply_deleted_mask=1 apply_mutations_on_fly=0 apply_patch_parts=1 async_insert=0
            cast_keep_nullable=0 deduplicate_insert=disable distinct_overflow_mode=throw
            do_not_merge_across_partitions_select_final=0 empty_result_for_aggregation_by_empty_set=0
            enable_automatic_decision_for_merging_across_partitions_for_final=0
            enable_extended_results_for_datetime_functions=0 enable_positional_arguments=1 extremes=0 final=0
            group_by_overflow_mode=throw group_by_use_nulls=0
            insert_deduplicate=0 insert_deduplication_token= join_overflow_mode=throw join_use_nulls=0
            optimize_move_to_prewhere_if_final=0 prefer_column_name_to_alias=0
            query_plan_optimize_lazy_final=0 read_overflow_mode=throw read_overflow_mode_leaf=throw
            result_overflow_mode=throw session_timezone= set_overflow_mode=throw sort_overflow_mode=throw
            timeout_overflow_mode=throw timeout_overflow_mode_leaf=throw transfer_overflow_mode=throw
            transform_null_in=0 use_query_condition_cache=0 use_skip_indexes_if_final=0""");

    /** Without these a statement may fail, wait or take longer, but it cannot give a wrong answer. */
    private static final Map<String, String> PREFERRED = pairs("""
            allow_suspicious_low_cardinality_types=1
            alter_sync=1 compile_aggregate_expressions=0 compile_expressions=0 compile_sort_description=0 connections_with_failover_max_tries=1 force_index_by_date=0 force_primary_key=0 insert_quorum=0
            max_ast_elements=1000000 max_expanded_ast_elements=5000000 max_partitions_per_insert_block=0
            max_query_size=16777216 skip_unavailable_shards=1 use_hedged_requests=0
            local_filesystem_read_method=pread optimize_and_compare_chain=0 output_format_parallel_formatting=0 query_plan_remove_unused_columns=0""");

    /** Setting up threads and a parallel join costs a server more than it takes to answer from a few rows. */
    private static final Map<String, String> FOR_FEW_ROWS = pairs("""
            max_threads=1 join_algorithm=hash enable_join_runtime_filters=0 query_plan_optimize_join_order_limit=0""");

    /** Asks the server which of the settings it has and which this user may change. */
    public static Access negotiate(Endpoint endpoint, Limits limits) {
        Map<String, Row> known = new HashMap<>();
        try (ClickHouse server = new ClickHouse(endpoint, FIRST_CONTACT)) {
            server
                    .query(new Query(
                            "SELECT name, value, min, max, readonly FROM system.settings", Map.of(), FOR_ANY_ANSWER))
                    .stream()
                    .filter(row -> row.has("readonly"))
                    .forEach(row -> known.put(row.text("name"), row));
        }
        if (known.isEmpty()) {
            throw new ConfigurationException(
                    endpoint + " answered, but not as ClickHouse does. Use the URL of ClickHouse's HTTP interface.");
        }
        Map<String, String> pinned = new HashMap<>(FOR_ANY_ANSWER);
        REQUIRED.forEach((name, value) -> {
            Row setting = known.get(name);
            // A value that is right on this node is sent too, since another node may have another default.
            if (setting != null) {
                if (setting.flag("readonly") && !setting.text("value").equals(value)) {
                    throw new ConfigurationException(
                            "The profile of user " + endpoint.user() + " fixes " + name + " at '"
                                    + setting.text("value") + "', but exact results need '" + value
                                    + "'. Let the user change it, or use another user; readonly = 2 allows that.");
                }
                pinned.put(name, value);
            }
        });
        String wait = Long.toString(Math.max(1, limits.replicaTimeout().toSeconds()));
        pinned.putAll(allowed(known, PREFERRED));
        pinned.putAll(allowed(known, Map.of("distributed_ddl_task_timeout", wait)));
        String threads = Integer.toString(limits.maxThreads());
        Map<String, String> heavy = allowed(
                known,
                Map.of(
                        "max_threads",
                        threads,
                        "max_final_threads",
                        threads,
                        // More would cut staging into several parts, which the report then merges while it is being
                        // verified.
                        "max_insert_threads",
                        "1",
                        "skip_unavailable_shards",
                        "0",
                        // Folding copies by a row id holds every id of a day, so that goes to disk in time.
                        "max_bytes_before_external_group_by",
                        Long.toString(limits.maxMemory() / 4),
                        "max_memory_usage",
                        Long.toString(limits.maxMemory()),
                        "max_execution_time",
                        Long.toString(Math.max(1, limits.statementTimeout().toSeconds()))));
        String run = UUID.randomUUID().toString().replace("-", "").substring(0, 12);
        Set<String> tunable = Stream.of(
                        "max_block_size",
                        "max_insert_threads",
                        "min_insert_block_size_bytes",
                        "max_table_size_to_drop",
                        "max_partition_size_to_drop",
                        "allow_replace_partition_from_empty_source")
                .filter(name -> Optional.ofNullable(known.get(name))
                        .filter(row -> !row.flag("readonly") && (row.text("min") + row.text("max")).isEmpty())
                        .isPresent())
                .collect(toSet());
        return new Access(endpoint, run, limits, pinned, heavy, allowed(known, FOR_FEW_ROWS), tunable);
    }

    /** An id that was never used before. It begins with the run's. */
    public String newId() {
        return run + "_" + UUID.randomUUID().toString().substring(0, 8);
    }

    /** The same, for tables on shared storage: a node then learns of all parts before it reads them. */
    public Access withSequentialReads() {
        Map<String, String> settings = new HashMap<>(pinned);
        settings.put("select_sequential_consistency", "1");
        return new Access(endpoint, run, limits, settings, heavy, light, tunable);
    }

    /** The same run and settings at other addresses of the cluster. */
    public Access through(List<String> addresses) {
        return new Access(endpoint.withHosts(addresses), run, limits, pinned, heavy, light, tunable);
    }

    /** The query with a setting that cannot change its result, unless the profile forbids that. */
    public Query tuned(Query query, String setting, long value) {
        return tunable.contains(setting) ? query.setting(setting, Long.toString(value)) : query;
    }

    /** A short statement that may read many rows, within {@code --max-threads}. */
    Query withinThreadLimit(Query query) {
        String threads = heavy.get("max_threads");
        return threads == null ? query : query.setting("max_threads", threads);
    }

    /** An INSERT SELECT whose blocks stay well within the limit on memory. */
    public Query inSmallBlocks(Query insert) {
        return inBlocksOf(Math.min(256L << 20, limits.maxMemory() / 16), insert);
    }

    /** The same with a writer for each of {@code --max-threads}, for a table that may get any number of parts. */
    public Query inParallel(Query insert) {
        return inBlocksOf(
                Math.min(64L << 20, limits.maxMemory() / 16 / limits.maxThreads()),
                tuned(insert, "max_insert_threads", limits.maxThreads()));
    }

    private Query inBlocksOf(long bytes, Query insert) {
        return tuned(tuned(insert, "max_block_size", 8192), "min_insert_block_size_bytes", bytes);
    }

    /** The wanted values that the profile permits, lowered to its caps. */
    private static Map<String, String> allowed(Map<String, Row> known, Map<String, String> wanted) {
        Map<String, String> allowed = new HashMap<>();
        wanted.forEach((name, value) -> {
            Row setting = known.get(name);
            if (setting != null && !setting.flag("readonly")) {
                String cap = setting.text("max");
                boolean above = cap.matches("[0-9]+") && new BigInteger(value).compareTo(new BigInteger(cap)) > 0;
                allowed.put(name, above ? cap : value);
            }
        });
        return allowed;
    }

    private static Map<String, String> pairs(String text) {
        return Pattern.compile("(\\w+)=(\\S*)")
                .matcher(text)
                .results()
                .collect(Collectors.toMap(pair -> pair.group(1), pair -> pair.group(2)));
    }
}
