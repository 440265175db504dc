package dev.dayclose.core.check;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Checks that each window outlasts the latest retry, at the rate at which the table has lately been written. */
final class HorizonCheck {
    private static final long LONGEST_SAMPLE_SECONDS = 300;
    private static final long SHORTEST_SAMPLE_SECONDS = 30;

    private HorizonCheck() {}

    static List<Finding> run(Statements server, String user, List<Window> windows, Duration horizon) {
        long seconds = Math.max(1, horizon.toSeconds());
        List<Finding> findings = new ArrayList<>();
        windows.stream()
                .filter(window -> window.seconds() > 0 && window.seconds() < seconds)
                .forEach(window -> findings.add(Finding.violation(
                        Code.RETRY_HORIZON,
                        window.table() + " forgets a block after " + window.seconds() + " seconds, but a retry may come"
                                + " after " + seconds + " and would be counted twice. "
                                + window.raiseSeconds(2 * seconds))));
        try {
            for (Window window : windows) {
                long sample = Math.min(seconds, sampleSeconds(window));
                long blocks = blocksWithin(server, window, sample);
                long needed = blocks * seconds / sample;
                if (window.blocks() > 0 && needed > window.blocks()) {
                    findings.add(Finding.violation(
                            Code.RETRY_HORIZON,
                            window.table() + " took " + blocks + " blocks in the last " + sample + " seconds and"
                                    + " remembers " + window.blocks() + ", but a retry may come after " + seconds
                                    + " seconds and would be counted twice. Send larger batches, or widen the window. "
                                    + window.raiseBlocks(2 * needed)));
                }
            }
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            findings.add(Finding.unverified(
                    Code.INSERT_RATE_HIDDEN,
                    "system.parts cannot be read (Code " + e.code() + "), so inserts may be emptying a window before a"
                            + " retry comes. Run: GRANT SELECT ON system.parts TO " + Sql.display(user)));
        }
        return findings;
    }

    /**
     * Parts that were merged away longer ago than old_parts_lifetime can no longer be counted. A few seconds would show
     * a burst and not a rate, so under such a lifetime the parts that are left stand for the whole sample.
     */
    private static long sampleSeconds(Window window) {
        return window.oldPartsSeconds() < SHORTEST_SAMPLE_SECONDS
                ? LONGEST_SAMPLE_SECONDS
                : Math.min(window.oldPartsSeconds(), LONGEST_SAMPLE_SECONDS);
    }

    /**
     * Block numbers also count the blocks that this replica fetched only after they were merged. They run within each
     * partition of a replicated table, and across the whole of any other. A new part has level 1 if the insert merged it.
     */
    private static long blocksWithin(Statements server, Window window, long seconds) {
        return server.one(Query.of("""
                        SELECT sum(blocks) AS total FROM (
                            SELECT max(max_block_number) - min(min_block_number) + 1 AS blocks FROM system.parts
                            WHERE database = {database:String} AND table = {table:String}
                              AND level <= 1 AND min_block_number = max_block_number AND data_version = min_block_number
                              AND modification_time >= now() - {seconds:UInt32}
                            GROUP BY if({shared:UInt8}, partition_id, ''))""")
                        .bind(window.table())
                        .bind("seconds", seconds)
                        .bind("shared", window.isReplicated() ? 1 : 0))
                .number("total");
    }
}
