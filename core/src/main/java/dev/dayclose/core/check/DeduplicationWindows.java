package dev.dayclose.core.check;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Asks whether a table and its reports still remember an insert. Where it cannot tell, it answers that they may not. */
public record DeduplicationWindows(Statements server, String user) {
    private static final Set<Code> WITHOUT_A_KNOWN_WINDOW =
            Set.of(Code.TABLE_SETTINGS_HIDDEN, Code.VIEW_HIDDEN, Code.REPORT_ENGINE, Code.WINDOW_ZERO);

    /** What would let a retry into this table count twice at once, if it may reach any node that has {@code written}. */
    public List<Finding> check(Table table, Table written) {
        Catalog catalog = Catalog.read(server);
        if (Distribution.isDistributed(table)) {
            return new ShardCheck(server, catalog, table, user)
                    .run((node, tables, local) -> new TableCheck(node, tables, user).run(local), rows -> List.of());
        }
        if (Distribution.of(server, written)
                .filter(rows -> rows.shards().size() > 1)
                .isPresent()) {
            return List.of(
                    Finding.violation(
                            Code.TABLE_ENGINE,
                            written.name() + " has several shards, so a retry into " + table.name()
                                    + " can reach another shard and be stored twice. Name a Distributed table over it, with a key such as cityHash64(reason)."));
        }
        Table detail = catalog.requireLocal(written.name());
        if (table.engine().endsWith("MergeTree") && detail.isOnEveryReplica() && !table.isOnEveryReplica()) {
            return List.of(Finding.violation(
                    Code.TABLE_ENGINE,
                    table.name() + " is a " + table.engine() + " table, but " + detail.name()
                            + " is replicated. A retry that reaches another replica is stored twice. Make it a Replicated"
                            + table.engine() + " table."));
        }
        return TableCheck.engine(table).map(List::of).orElseGet(() -> new TableCheck(server, catalog, user).run(table));
    }

    /** Why an insert made at that time may have been forgotten by now; empty if every window still holds it. */
    public Optional<String> whyForgotten(TableName table, Instant insertedAt) {
        Catalog catalog = Catalog.read(server);
        Distribution rows = Distribution.of(server, catalog.require(table)).orElse(null);
        if (rows != null) {
            return rows.shards().stream()
                    .flatMap(shard -> new DeduplicationWindows(rows.on(server, shard), user)
                                    .whyForgotten(rows.local(), insertedAt)
                                    .map(why -> "on shard " + shard.number() + ", " + why)
                                    .stream())
                    .findFirst();
        }
        TableCheck tables = new TableCheck(server, catalog, user);
        Optional<Finding> unknown = tables.run(catalog.require(table)).stream()
                .filter(found -> WITHOUT_A_KNOWN_WINDOW.contains(found.check()))
                .findFirst();
        if (unknown.isPresent()) {
            return Optional.of("the check " + unknown.get().code() + " fails");
        }
        long seconds = Duration.between(insertedAt, server.now()).toSeconds() + 1;
        return tables.windows().stream()
                .flatMap(window -> whyForgotten(window, insertedAt, seconds).stream())
                .findFirst();
    }

    private Optional<String> whyForgotten(Window window, Instant insertedAt, long seconds) {
        if (seconds >= window.seconds()) {
            return Optional.of(window.table() + " remembers a block for " + window.seconds() + " seconds, and up to "
                    + seconds + " had passed");
        }
        try {

            Row counted = countBlocks(window, insertedAt);
            if (counted.flag("cut_off")) {
                return Optional.of("the replica of " + window.table()
                        + " that answered is read-only or has lost Keeper, so it cannot count the blocks");
            }
            long blocks = counted.number("total") + counted.number("backlog");
            return blocks > window.blocks()
                    ? Optional.of(window.table() + " remembers " + window.blocks() + " blocks, and had taken up to "
                            + blocks + " since")
                    : replacedPartition(window, insertedAt)
                            .map(partition -> "partition " + partition + " of " + window.table()
                                    + " may have been replaced since, which clears its tokens");
        } catch (ClickHouseException e) {
            if (e.code() != ClickHouseException.ACCESS_DENIED) {
                throw e;
            }
            return Optional.of(
                    "system.parts or system.replicas cannot be read to count the blocks of " + window.table());
        }
    }

    /**
     * REPLACE PARTITION uses up a block number, and numbers the new parts after it. So the partition then starts with a
     * recent part, and no part has the number before that one.
     */
    private Optional<String> replacedPartition(Window window, Instant since) {
        return server
                .query(Query.of("""
            WITH parts AS (SELECT partition_id, min_block_number, max_block_number, modification_time FROM system.parts
                           WHERE database = {database:String} AND table = {table:String} AND active AND rows > 0)
            SELECT partition_id
            FROM (SELECT partition_id, min(min_block_number) - 1 AS previous FROM parts GROUP BY partition_id
                  HAVING argMin(modification_time, min_block_number) >= {since:UInt32}) AS recent
            CROSS JOIN (SELECT groupArray((min_block_number, max_block_number)) AS ranges FROM parts) AS numbers
            WHERE if({replicated:UInt8}, previous >= 0,
                     previous >= 1 AND NOT arrayExists(range -> previous BETWEEN range.1 AND range.2, ranges))
            LIMIT 1""")
                        .bind(window.table())
                        .bind("since", since.getEpochSecond())
                        .bind("replicated", window.isReplicated() ? 1 : 0))
                .stream()
                .map(row -> row.text("partition_id"))
                .findFirst();
    }

    /**
     * An upper bound: the block numbers above the highest in any older part. Once merges have removed the older parts,
     * their blocks are counted too. Numbers run within each partition of a replicated table, and across any other.
     * The backlog is what the answering replica has yet to fetch or to read from the replication log.
     */
    private Row countBlocks(Window window, Instant since) {
        boolean replicated = window.isReplicated();
        String replica = replicated ? """
                SELECT max(is_readonly OR is_session_expired OR zookeeper_exception != '') AS cut_off,
                       sum(inserts_in_queue + greatest(0, toInt64(log_max_index) + 1 - toInt64(log_pointer))) AS backlog
                FROM system.replicas WHERE database = {database:String} AND table = {table:String}""" : "SELECT 0 AS cut_off, 0 AS backlog";
        // The right side of a join is read first, so a part that is fetched meanwhile is counted twice and not missed.
        return server.one(Query.of("""
                        SELECT total, cut_off, backlog FROM (
                            SELECT sum(blocks) AS total FROM (
                                SELECT max(max_block_number)
                                       - max(if(modification_time < {since:UInt32}, max_block_number, {first:Int8} - 1)) AS blocks
                                FROM system.parts WHERE database = {database:String} AND table = {table:String}
                                GROUP BY if({first:Int8} = 0, partition_id, ''))) AS parts
                        CROSS JOIN (%s) AS replica""".formatted(replica))
                .bind(window.table())
                .bind("since", since.getEpochSecond())
                .bind("first", replicated ? 0 : 1));
    }
}
