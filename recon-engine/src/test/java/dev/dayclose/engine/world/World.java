package dev.dayclose.engine.world;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.port.ScratchTables;
import dev.dayclose.engine.port.ShardFacts;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/** One or two detail tables, their report and the job's stored state, on replicas in memory. Nothing in it happens by itself. */
public final class World {
    static final TableName DETAIL = new TableName("shop", "events");
    static final TableName SECOND_DETAIL = new TableName("shop", "refunds");
    static final TableName REPORT = new TableName("shop", "rpt");
    static final Days DAYS = new Days(ZoneOffset.UTC);

    /** Three closed days, and an open one in the next month. */
    public static final List<LocalDate> CLOSED =
            LocalDate.of(2026, 3, 29).datesUntil(LocalDate.of(2026, 4, 1)).toList();

    public static final LocalDate TODAY = LocalDate.of(2026, 4, 1);

    static final MemoryTable.Engine<ReportRow> AGGREGATING =
            new MemoryTable.Engine<>(rows -> List.copyOf(ReportRow.folded(rows).values()), ReportRow::hash);

    /** An insert between its start and its acknowledgement. Its detail part commits before its view's part. */
    final class Insert {
        final String id = "insert-" + ++lastId;
        final String replica;
        final List<DetailRow> rows;
        final LocalDate day;

        /** The rows that the detail did not have before; null until it has them. */
        List<DetailRow> newInDetail;

        private long block;

        private Insert(String replica, List<DetailRow> rows) {
            this.replica = replica;
            this.rows = rows;
            this.day = rows.get(0).day();
            this.block = table().allocate(schema.detailPartitions.of(day));
        }

        private MemoryTable<DetailRow> table() {
            return details.get(rows.get(0).feed());
        }

        void advance() {
            String partition = schema.reportPartitions.of(day);
            if (newInDetail == null) {
                newInDetail =
                        rows.stream().filter(row -> !written.contains(row)).toList();
                written.addAll(newInDetail);
                table().commit(replica, schema.detailPartitions.of(day), block, rows);
                lastWrites.put(day, now);
                block = report.allocate(partition);
                return;
            }
            List<ReportRow> counted = List.copyOf(schema.view(rows).values());
            if (counted.isEmpty()) {
                report.abandon(partition, block);
            } else {
                report.commit(replica, partition, block, counted);
            }
            acknowledged.addAll(rows);
            inserts.remove(this);
        }

        /** It ends unacknowledged. If the detail has its rows, the view has missed them. */
        void fail() {
            if (newInDetail == null) {
                table().abandon(schema.detailPartitions.of(day), block);
            } else {
                report.abandon(schema.reportPartitions.of(day), block);
                report.changes++;
                missedByTheView.addAll(newInDetail);
                daysWithMissedRows.add(day);
            }
            inserts.remove(this);
        }
    }

    /** Rows that a mutation or a dropped part took from a detail table. */
    record Loss(
            int feed, String partition, List<DetailRow> rows, boolean byMutation, boolean oldestFirst, Instant at) {}

    /** Rows that another writer put into the report. */
    record ForeignInsert(List<DetailRow> rows, Instant at) {}

    /** A table of the job's own, which only one replica has. It holds rows in parts, or what scans have staged. */
    record Scratch(
            ScratchTables.Entry entry, String replica, MemoryTable<ReportRow> table, List<MemoryScanner.Pass> passes) {}

    /**
     * One moment at which the job changed the report.
     *
     * @param scan the scan that an update was worked out from; null for a replacement
     * @param caughtUp whether the replica of a replacement had all rows of the partition
     */
    record Repair(
            SortedMap<Key, ReportRow> before,
            SortedMap<Key, ReportRow> after,
            MemoryScanner.Pass scan,
            boolean caughtUp) {}

    final Schema schema;
    final List<String> replicas;
    final List<MemoryTable<DetailRow>> details = new ArrayList<>();
    final MemoryTable<ReportRow> report;
    final Map<TableName, Scratch> scratch = new LinkedHashMap<>();

    /** Replicated like the report. Each has one part, and a replica that has fetched it has the edits. */
    final Map<TableName, MemoryTable<ReportRow>> editTables = new LinkedHashMap<>();

    final List<Insert> inserts = new ArrayList<>();
    final Set<DetailRow> written = new LinkedHashSet<>();
    final Set<DetailRow> acknowledged = new LinkedHashSet<>();
    final Set<DetailRow> missedByTheView = new HashSet<>();
    final Set<LocalDate> daysWithMissedRows = new HashSet<>();
    final Map<LocalDate, Instant> lastWrites = new TreeMap<>();
    final List<Loss> losses = new ArrayList<>();
    final List<ForeignInsert> foreignInserts = new ArrayList<>();
    final List<Repair> repairs = new ArrayList<>();
    final MemoryState.Tables state = new MemoryState.Tables();
    final MemoryEvidence.Records records = new MemoryEvidence.Records();

    final Set<String> down = new TreeSet<>();
    final Set<String> notFetching = new TreeSet<>();
    boolean mergesStopped;
    boolean mutationsFail;

    /** Whether the server keeps query_log and part_log. */
    boolean logs;

    ShardFacts shards = new ShardFacts(false, Map.of(), null, null);
    Consumer<Repair> afterRepair = repair -> {};
    Instant now = DAYS.start(TODAY).plusSeconds(3600);
    long lastId;

    World(int replicaCount, Schema schema) {
        this.schema = schema;
        this.replicas = List.of("r0", "r1", "r2").subList(0, replicaCount);
        MemoryTable.Engine<DetailRow> engine = new MemoryTable.Engine<>(
                rows -> schema.detailEngine == Schema.DetailEngine.PLAIN ? rows : DetailRow.newest(rows),
                DetailRow::hash);
        for (int feed = 0; feed < schema.feeds; feed++) {
            details.add(new MemoryTable<>(replicas, engine, () -> now));
        }
        this.report = new MemoryTable<>(replicas, AGGREGATING, () -> now);
    }

    static List<DetailRow> rows(LocalDate day, long from, long count, int version) {
        return LongStream.range(from, from + count)
                .mapToObj(id -> new DetailRow(day, id, version, false))
                .toList();
    }

    static int feedOf(TableName detail) {
        return detail.equals(DETAIL) ? 0 : 1;
    }

    /** Null if there is no such table. */
    MemoryTable<?> table(TableName name) {
        if (name.equals(DETAIL) || name.equals(SECOND_DETAIL)) {
            return details.get(feedOf(name));
        }
        return name.equals(REPORT)
                ? report
                : scratch.containsKey(name) ? scratch.get(name).table : editTables.get(name);
    }

    Insert beginInsert(String replica, List<DetailRow> rows) {
        Insert insert = new Insert(replica, rows);
        inserts.add(insert);
        return insert;
    }

    void insert(String replica, List<DetailRow> rows) {
        Insert insert = beginInsert(replica, rows);
        insert.advance();
        insert.advance();
    }

    void insertPastTheView(String replica, List<DetailRow> rows) {
        Insert insert = beginInsert(replica, rows);
        insert.advance();
        insert.fail();
    }

    /** As another writer does it. */
    void insertIntoReport(String replica, List<DetailRow> rows) {
        report.insert(
                replica,
                schema.reportPartitions.of(rows.get(0).day()),
                List.copyOf(schema.view(rows).values()));
        foreignInserts.add(new ForeignInsert(rows, now));
    }

    /** Starts a mutation that deletes rows of a day from a detail table. */
    void deleteFromDetail(int feed, LocalDate day, Predicate<DetailRow> doomed, boolean oldestFirst) {
        String partition = schema.detailPartitions.of(day);
        details.get(feed).mutate("delete", partition, new MemoryTable.Rewrite<>() {
            private List<DetailRow> gone;

            @Override
            public List<DetailRow> rows(String replica, MemoryTable.StoredPart<DetailRow> part) {
                gone = part.rows().stream()
                        .filter(row -> row.day().equals(day) && doomed.test(row))
                        .toList();
                return part.rows().stream().filter(row -> !gone.contains(row)).toList();
            }

            @Override
            public void commit(Runnable publish) {
                losses.add(new Loss(feed, partition, gone, true, oldestFirst, now));
                publish.run();
            }
        });
    }

    void dropDetailPart(int feed, String replica, MemoryTable.StoredPart<DetailRow> part) {
        losses.add(new Loss(feed, part.part().partition(), part.rows(), false, false, now));
        details.get(feed).drop(replica, part.part());
    }

    /** Makes a change of the job's to the report, and puts it on record. */
    void repair(MemoryScanner.Pass scan, boolean caughtUp, Runnable change) {
        SortedMap<Key, ReportRow> before = ReportRow.folded(report.rows(MemoryTable.EVENTUALLY, row -> true));
        change.run();
        Repair repair =
                new Repair(before, ReportRow.folded(report.rows(MemoryTable.EVENTUALLY, row -> true)), scan, caughtUp);
        repairs.add(repair);
        afterRepair.accept(repair);
    }

    /** Its inserts end unacknowledged, perhaps between the detail table and the view. */
    void crash(String replica) {
        down.add(replica);
        List.copyOf(inserts).stream()
                .filter(insert -> insert.replica.equals(replica))
                .forEach(Insert::fail);
    }

    /** Starts every replica, its fetches and its merges. */
    void heal() {
        down.clear();
        notFetching.clear();
        mergesStopped = false;
        mutationsFail = false;
    }

    List<MemoryTable<?>> replicatedTables() {
        List<MemoryTable<?>> tables = new ArrayList<>(details);
        tables.add(report);
        tables.addAll(editTables.values());
        return tables;
    }

    boolean runsMutations() {
        return !mergesStopped && !mutationsFail;
    }

    /** Every replica that can empties its queues and finishes its mutations. */
    void replicate() {
        List<MemoryTable<?>> tables = replicatedTables();
        List<String> fetching = fetching();
        for (boolean busy = true; busy; ) {
            busy = false;
            for (MemoryTable<?> table : tables) {
                for (String replica : fetching) {
                    while (table.queued(replica) > 0) {
                        table.fetch(replica, 0);
                    }
                }
            }
            for (MemoryTable<?> table : tables) {
                busy |= table.commitPart(down)
                        || (runsMutations() && !fetching.isEmpty() && table.beginPart(fetching.get(0), due -> 0));
            }
        }
    }

    void mergeAll(TableName name) {
        table(name).mergeAll(replicas.get(0));
    }

    void pass(Duration time) {
        now = now.plus(time);
    }

    List<String> live() {
        return down.isEmpty()
                ? replicas
                : replicas.stream().filter(replica -> !down.contains(replica)).toList();
    }

    List<String> fetching() {
        return notFetching.isEmpty()
                ? live()
                : live().stream()
                        .filter(replica -> !notFetching.contains(replica))
                        .toList();
    }

    /** All that the detail tables store of the day, copies and old versions included. */
    List<DetailRow> detailRows(String replica, LocalDate day) {
        List<DetailRow> rows = new ArrayList<>();
        details.forEach(
                table -> rows.addAll(table.rows(replica, row -> row.day().equals(day))));
        return rows;
    }

    SortedMap<Key, ReportRow> truth(String replica, LocalDate day) {
        return schema.view(DetailRow.newest(detailRows(replica, day)));
    }

    static SortedMap<Key, ReportRow> read(MemoryTable<ReportRow> table, String replica, LocalDate day) {
        return ReportRow.folded(table.rows(replica, row -> row.key().day().equals(day)));
    }

    /** How many rows of the day the report counts once all replicas have caught up. */
    long reported(LocalDate day) {
        return read(report, MemoryTable.EVENTUALLY, day).values().stream()
                .mapToLong(ReportRow::count)
                .sum();
    }

    /** Whether every column of the day equals its truth once all replicas have caught up, and the new rows in the detail have reached the report. */
    boolean isRight(LocalDate day) {
        SortedMap<Key, ReportRow> counted = read(report, MemoryTable.EVENTUALLY, day);
        for (Insert insert : inserts) {
            if (insert.newInDetail != null && insert.day.equals(day)) {
                schema.view(insert.newInDetail).forEach((key, row) -> counted.merge(key, row, ReportRow::plus));
            }
        }
        return counted.equals(truth(MemoryTable.EVENTUALLY, day));
    }
}
