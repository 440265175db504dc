package dev.dayclose.engine.world;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.watermark.Progress;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.core.watermark.Watermarks;
import dev.dayclose.engine.port.RunHistory;
import dev.dayclose.engine.port.StoredState;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.HistoryEntry;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The ports for stored state and time, on the in-memory world. */
final class MemoryState implements StoredState, RunHistory, Clock {
    private static final Watermarks THROUGH_YESTERDAY = closedThrough(World.TODAY.minusDays(1));
    static final Watermarks NO_WATERMARKS = new WatermarkStore(null).read((table, columns) -> List.of());

    /** The state tables. */
    static final class Tables {
        final Map<TableName, Watermarks> watermarks = new HashMap<>();
        final Map<List<Object>, DayMark> marks = new LinkedHashMap<>();
        final Map<String, SegmentRecord> segments = new HashMap<>();
        final Map<String, RepairRecord> repairs = new LinkedHashMap<>();
        final Map<String, Instant> aliveUntil = new HashMap<>();
        final List<HistoryEntry> history = new ArrayList<>();
        Instant lastSuccess;
    }

    private final World world;
    private final Connection connection;
    private final Tables tables;
    private DayMarks lastMarks;
    private int readsSinceIntent = Integer.MAX_VALUE / 2;

    MemoryState(World world, Connection connection) {
        this.world = world;
        this.connection = connection;
        this.tables = world.state;
    }

    /** One pipeline, closed by hand. */
    static Watermarks closedThrough(LocalDate day) {
        return watermarks("close", World.DAYS.end(day));
    }

    /** One pipeline, which is still writing the day. */
    static Watermarks runningIn(LocalDate day) {
        return watermarks("subtask", World.DAYS.start(day));
    }

    private static Watermarks watermarks(String kind, Instant watermark) {
        String millis = Long.toString(watermark.toEpochMilli());
        Map<String, String> cells = new HashMap<>(Map.of(
                "pipeline",
                "loader",
                "kind",
                kind,
                "watermark_ms",
                millis,
                "seen_ms",
                millis,
                "parallelism",
                "1",
                "phase",
                Progress.Phase.RUNNING.label()));
        cells.put("reached_ms", millis);
        Stream.of("item", "version", "run", "backfill", "flink_watermarks").forEach(column -> cells.put(column, "0"));
        return new WatermarkStore(null).read((table, columns) -> List.of(new Row(cells)));
    }

    private <T> T read(String name, Supplier<T> answer) {
        connection.network().before(name);
        return answer.get();
    }

    private <T> void write(String name, Collection<T> rows, Consumer<T> effect) {
        if (!rows.isEmpty()) {
            connection.network().before(name);
            rows.forEach(effect);
            connection.network().after(name);
        }
    }

    @Override
    public Watermarks watermarks(TableName detail) {
        return read("watermarks", () -> tables.watermarks.getOrDefault(detail, THROUGH_YESTERDAY));
    }

    @Override
    public DayMarks marks() {
        if (++readsSinceIntent > 1 || connection.has(Protection.FREEZE_CHECK)) {
            lastMarks = read("marks", () -> {
                DayMarks marks = new DayMarks();
                tables.marks.values().forEach(mark -> marks.put(mark, 1));
                return marks;
            });
        }
        return lastMarks;
    }

    @Override
    public void mark(DayMarks read, List<DayMark> changes) {
        write("mark", changes, mark -> tables.marks.put(List.of(mark.kind(), mark.subject(), mark.day()), mark));
    }

    @Override
    public Map<String, SegmentRecord> segments(ReportInfo report) {
        return read("segments", () -> new HashMap<>(tables.segments));
    }

    @Override
    public void store(ReportInfo report, Map<String, SegmentRecord> bySegment) {
        write("store", bySegment.entrySet(), entry -> tables.segments.put(entry.getKey(), entry.getValue()));
    }

    @Override
    public List<RepairRecord> repairsSince(Instant time) {
        boolean skipped = ++readsSinceIntent == 2
                ? !connection.has(Protection.OVERLAP_CHECK)
                : connection.run().startsWith("freeze") && !connection.has(Protection.FREEZE_WAIT);
        return skipped
                ? List.of()
                : read(
                        "repairs",
                        () -> tables.repairs.values().stream()
                                .filter(repair -> repair.isUnverified()
                                        || !repair.at().isBefore(time)
                                        || (repair.verification() != null
                                                && !repair.verification().at().isBefore(time)))
                                .sorted(Comparator.comparing(RepairRecord::at))
                                .toList());
    }

    @Override
    public void record(List<RepairRecord> repairs) {
        boolean intends = repairs.stream().anyMatch(RepairRecord::isUnverified);
        readsSinceIntent = intends ? 0 : readsSinceIntent;
        if (!intends || connection.has(Protection.INTENT)) {
            write(
                    intends ? "intend" : "record",
                    repairs,
                    repair -> tables.repairs.merge(
                            repair.id(), repair, (old, next) -> next.stage().compareTo(old.stage()) >= 0 ? next : old));
        }
    }

    @Override
    public String run() {
        return connection.run();
    }

    @Override
    public String newId() {
        return run() + "_" + ++world.lastId;
    }

    @Override
    public void keepAlive() {
        write("keepAlive", List.of(run()), name -> tables.aliveUntil.put(name, world.now.plus(Command.STALE_AFTER)));
    }

    @Override
    public Map<String, Instant> aliveUntil() {
        return read("aliveUntil", () -> new HashMap<>(tables.aliveUntil));
    }

    @Override
    public void add(Collection<HistoryEntry> entries) {
        write("history", entries, tables.history::add);
    }

    @Override
    public void end(Instant started, Coverage coverage, int exitCode) {
        write("end", List.of(run()), name -> {
            tables.aliveUntil.put(name, Instant.EPOCH);
            tables.lastSuccess = coverage == Coverage.ALL_DAYS && exitCode == 0 ? world.now : tables.lastSuccess;
        });
    }

    @Override
    public List<DayResult> latest() {
        return List.copyOf(tables.history.stream()
                .map(HistoryEntry::result)
                .collect(toMap(DayResult::day, each -> each, (old, next) -> next, TreeMap::new))
                .values());
    }

    @Override
    public Optional<Instant> lastSuccess() {
        return Optional.ofNullable(tables.lastSuccess);
    }

    @Override
    public Instant now() {
        world.now = world.now.plusMillis(1);
        return world.now;
    }

    @Override
    public void backOff(Duration atMost) {
        world.pass(atMost);
        connection.network().before("wait");
    }
}
