package dev.dayclose.recon.adapter;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.engine.port.ScratchTables;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.recon.schema.EngineClause;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Replicas;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates, lists and drops scratch tables. Such a table's name says which run made it, and its comment for which detail table. No name is
 * used twice, so no late statement of an earlier attempt can reach a later one's table.
 *
 * @param allNodes those of every shard, since a table may have been created on any
 * @param owner the comment
 */
record ClickHouseScratch(
        JobClient session, Replicas replicas, Replicas allNodes, StateStore store, String database, String owner)
        implements ScratchTables {
    private static final Logger LOG = LoggerFactory.getLogger(ClickHouseScratch.class);
    private static final Pattern NAME = Pattern.compile("dayclose_(?:staging|backup)_([0-9a-f]{12})_[0-9a-f]{8}");
    private static final int ONLY_REPLICATED_ALLOWED = 56;

    /** Without merges, its parts keep their checksums. */
    private static final String PLAIN =
            "MergeTree ORDER BY tuple() SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0";

    /** A plain table with this column list. */
    TableName createStaging(String replica, String columns) {
        return createLocal("staging", replica, columns, PLAIN);
    }

    /**
     * The same for detail rows. A crash cannot take some of them once their insert has returned. That insert fails before it takes the
     * last tenth of the disk, and is not slowed down by the number of its own parts.
     */
    TableName createExtract(String replica, String columns) {
        return createLocal(
                "staging",
                replica,
                columns,
                PLAIN
                        + ", fsync_after_insert = 1, fsync_part_directory = 1, min_free_disk_ratio_to_perform_insert = 0.1,"
                        + " parts_to_delay_insert = 100000, parts_to_throw_insert = 100000");
    }

    /** A table whose parts the report can adopt. */
    TableName createStagingLike(Table report, String replica) {
        return createLocal(
                "staging", replica, "AS " + report.name().sql(), EngineClause.withoutMerges(report, Map.of()));
    }

    /**
     * The same for parts that are added to the report. A replicated table drops an attached part whose checksum it has seen before, so
     * each gets a UUID. It is replicated like the report, and no other node has an empty namesake, so any node that takes the statement has the rows.
     */
    TableName createAdditions(Table report, String replica) {
        String engine = EngineClause.withoutMerges(report, Map.of("assign_part_uuids", "1"));
        TableName name = newName("staging");
        return create(
                name,
                replica,
                "AS " + report.name().sql(),
                () -> report.isReplicated() ? replicated(engine, report, name, replicas.node(replica)) : engine);
    }

    TableName createBackup(Table report, String replica, String columns) {
        return createBackup(report, replica, columns, PLAIN);
    }

    TableName createBackupLike(Table report, String replica) {
        return createBackup(report, replica, "AS " + report.name().sql(), EngineClause.withoutMerges(report, Map.of()));
    }

    private TableName createBackup(Table report, String replica, String columns, String engine) {
        return create(
                newName("backup"),
                replica,
                columns,
                () -> (report.isReplicated() && store.inReplicatedDatabase() ? "Replicated" : "") + engine);
    }

    private TableName createLocal(String kind, String replica, String columns, String engine) {
        return ClickHouseException.unlessRefused(
                        ONLY_REPLICATED_ALLOWED, () -> create(newName(kind), replica, columns, () -> engine))
                .orElseGet(() -> create(newName(kind), replica, columns, () -> "Replicated" + engine));
    }

    /**
     * The replicated form of an engine clause whose name has brackets. Outside a Replicated database, its Keeper path lies beside the
     * report's, and a statement with it fails on any node but the given one.
     */
    String replicated(String engine, Table report, TableName name, Node node) {
        if (store.inReplicatedDatabase()) {
            return "Replicated" + engine;
        }
        String path = replicas.askAll(Query.of("SELECT zookeeper_path AS path FROM system.replicas WHERE "
                        + Replicas.is("table", report.name())))
                .values()
                .iterator()
                .next()
                .get(0)
                .text("path");
        int arguments = engine.indexOf('(') + 1;
        return "Replicated%sif(%s, %s, ''), toString((SELECT generateUUIDv4()))%s%s"
                .formatted(
                        engine.substring(0, arguments),
                        node.guard(),
                        Sql.literal(path + "_" + Fingerprint.digest(name.toString())),
                        engine.charAt(arguments) == ')' ? "" : ", ",
                        engine.substring(arguments));
    }

    private TableName newName(String kind) {
        return new TableName(
                database, "dayclose_" + kind + "_" + session.access().newId());
    }

    private TableName create(TableName name, String replica, String columns, Supplier<String> engine) {
        Node node = replicas.node(replica);
        Query create = StateStore.ddl("CREATE TABLE IF NOT EXISTS " + name.sql() + " " + columns + " ENGINE = "
                + engine.get() + " COMMENT " + Sql.literal(owner));
        Query exists = Query.of("SELECT count() AS found FROM system.tables WHERE " + Replicas.is("name", name)
                + " AND " + node.guard());
        if (!session.sendUntil(
                create,
                () -> replicas.topology().isOneServer()
                        || session.on(node, exists).get(0).flag("found"))) {
            throw new AttemptAbortedException("a table could not be created on replica " + replica);
        }
        return name;
    }

    @Override
    public List<Entry> list() {
        Query listing = Query.of("""
                SELECT name, toInt64(metadata_modification_time) * 1000 AS created FROM system.tables
                WHERE database = {database:String} AND startsWith(name, 'dayclose_') AND comment = {owner:String}""").bind("database", database).bind("owner", owner);
        Map<String, Entry> tables = new TreeMap<>();
        for (Row row : (replicas.topology().shard() == null ? replicas.askAll(listing) : allNodes.askAvailable(listing))
                .values().stream().flatMap(List::stream).toList()) {
            Matcher name = NAME.matcher(row.text("name"));
            if (name.matches()) {
                tables.put(
                        name.group(),
                        new Entry(new TableName(database, name.group()), name.group(1), row.instant("created")));
            }
        }
        return List.copyOf(tables.values());
    }

    @Override
    public boolean exists(TableName scratchTable) {
        return !allNodes.holders(scratchTable).isEmpty();
    }

    @Override
    public void discard(TableName scratchTable) {
        warnOnFailure(scratchTable, () -> session.execute(drop(scratchTable)));
    }

    /** Like {@link #discard}, and it goes on until no node has the table. */
    void discardEverywhere(TableName scratchTable) {
        warnOnFailure(scratchTable, () -> dropEverywhere(scratchTable));
    }

    private static void warnOnFailure(TableName scratchTable, Runnable drop) {
        try {
            drop.run();
        } catch (ClickHouseException e) {
            LOG.warn("{} was not dropped yet: {}", scratchTable, e.getMessage());
        }
    }

    @Override
    public boolean dropEverywhere(TableName scratchTable) {
        return session.sendUntil(drop(scratchTable), () -> !exists(scratchTable));
    }

    /** The server's limit on the size of a dropped table is there to protect users' tables, not these. */
    private Query drop(TableName scratchTable) {
        return session.access()
                .tuned(
                        StateStore.ddl("DROP TABLE IF EXISTS " + scratchTable.sql() + " SYNC"),
                        "max_table_size_to_drop",
                        0);
    }
}
