package dev.dayclose.core.check;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.Labelled;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** The checks. Users write the labels into their code and scripts, so a label never changes. */
public enum Code implements Labelled {
    VIEW_DEDUPLICATION,
    ASYNC_INSERT,
    INSERT_DEDUPLICATE,
    DEDUPLICATE_INSERT,
    FIXED_TOKEN,
    VIEW_ERRORS_IGNORED,
    DRIVER_V1,
    INSERT_TARGET,
    INSERT_SELECT,
    TABLE_ENGINE,
    PARTITION_KEY,
    REPORT_ENGINE,
    WINDOW_ZERO,
    WINDOW_SMALLER,
    RETRY_HORIZON,
    TABLE_SETTINGS_HIDDEN,
    VIEW_HIDDEN,
    INSERT_RATE_HIDDEN,
    STATE_ACCESS,
    OWN_CONNECTION,
    UNGUARDED_WRITER,
    QUERY_LOG_HIDDEN,
    QUERY_LOG_SHORT,
    COPIES_COUNT,
    FOREGROUND_INSERT,
    SHARDING_KEY,
    SHARDS_HIDDEN,
    STATE_SPLIT,
    DRIVER_VERSION,
    EVENT_TIME_MISMATCH,
    FUTURE_WATERMARK,
    SHARED_PIPELINE_NAME,
    MIXED_SHARDS;

    /** Whether it stops a pipeline that is already running. */
    public boolean isAlwaysFatal() {
        return this == VIEW_DEDUPLICATION || this == ASYNC_INSERT;
    }

    public boolean isWaivable() {
        return !isAlwaysFatal()
                && !List.of(INSERT_TARGET, TABLE_ENGINE, PARTITION_KEY, SHARDS_HIDDEN, DRIVER_VERSION)
                        .contains(this);
    }

    /** Fails with a {@link ConfigurationException} unless the label names a check that can be waived. */
    public static Code waiver(String label) {
        Optional<Code> named = Labelled.find(Code.class, label);
        return named.filter(Code::isWaivable)
                .orElseThrow(() -> new ConfigurationException((named.isPresent()
                                ? "The check " + label + " cannot be waived; fix what it reports."
                                : "There is no check named '" + label + "'.")
                        + " These can be waived: "
                        + Arrays.stream(values())
                                .filter(Code::isWaivable)
                                .map(Code::label)
                                .collect(joining(", "))
                        + "."));
    }
}
