package dev.dayclose.core.check;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.sql.TableName;
import java.math.BigDecimal;
import java.util.Map;

/**
 * How long a table remembers the blocks that were inserted.
 *
 * @param seconds {@link Long#MAX_VALUE} without replication, where only the number of blocks counts
 * @param oldPartsSeconds how long system.parts still lists a part that was merged away
 */
record Window(TableName table, String blocksSetting, long blocks, long seconds, long oldPartsSeconds) {
    static final String SECONDS_SETTING = "replicated_deduplication_window_seconds";

    /** Takes the table's effective settings. */
    static Window of(Table table, Map<String, String> settings) {
        boolean shared = table.isOnEveryReplica();
        String blocks = shared ? "replicated_deduplication_window" : "non_replicated_deduplication_window";
        return new Window(
                table.name(),
                blocks,
                number(settings, blocks),
                shared ? number(settings, SECONDS_SETTING) : Long.MAX_VALUE,
                number(settings, "old_parts_lifetime"));
    }

    private static long number(Map<String, String> settings, String name) {
        return new BigDecimal(settings.getOrDefault(name, "0"))
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    String raiseBlocks(long to) {
        return "Run: ALTER TABLE " + table + " MODIFY SETTING " + blocksSetting + " = " + to;
    }

    String raiseSeconds(long to) {
        return "Run: ALTER TABLE " + table + " MODIFY SETTING " + SECONDS_SETTING + " = " + to;
    }

    /** Whether Keeper numbers its blocks, within each partition. Any other table numbers them across all partitions. */
    boolean isReplicated() {
        return blocksSetting.startsWith("replicated");
    }
}
