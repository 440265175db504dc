package dev.dayclose.recon.adapter;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.sql.TableName;
import java.io.Serializable;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The table that a command is about, and what the user says about it and about the others that may feed its reports.
 *
 * @param configured for the tables that have settings of their own
 * @param common for any further table
 * @param cluster the value of {@code --cluster}
 * @param staleAfter how long a run may be silent before its staging tables are removed
 */
public record Address(
        TableName table,
        TableOptions own,
        Map<TableName, TableOptions> configured,
        TableOptions common,
        @Nullable String cluster,
        Duration staleAfter)
        implements Serializable {
    public static final Duration STALE_AFTER = Duration.ofMinutes(10);

    public Address(TableName table, TableOptions options, @Nullable String cluster, Duration staleAfter) {
        this(table, options, Map.of(), options, cluster, staleAfter);
    }

    public String stateDatabase() {
        return own.stateDatabase(table);
    }

    /** Settings may stand under the name of a Distributed table over the given one. */
    TableOptions of(TableName detail, Catalog catalog) {
        return catalog.storedIn(table).equals(detail)
                ? own
                : configured.entrySet().stream()
                        .filter(entry -> catalog.storedIn(entry.getKey()).equals(detail))
                        .map(Map.Entry::getValue)
                        .findFirst()
                        .orElse(common);
    }
}
