package dev.dayclose.recon.store;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateTable;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.core.watermark.Watermarks;
import dev.dayclose.engine.port.StoredState;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.recon.server.ServerTime;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What the job knows between runs: marks on days, and the records of segments and of repairs. */
public final class ClickHouseState implements StoredState {
    private static final StateTable DAYS =
            new StateTable("dayclose_days", 1, """
            detail String,
            kind LowCardinality(String),
            report String,
            day Date32,
            note String,
            at DateTime('UTC'),
            version UInt64""", "ORDER BY (detail, kind, report, day)");

    static final StateTable COMPARISONS =
            new StateTable("dayclose_comparisons", 1, """
            detail String,
            report String,
            piece String,
            body String,
            version UInt64""", "ORDER BY (detail, report, piece)");

    static final StateTable REPAIRS =
            new StateTable("dayclose_swaps", 1, """
            detail String,
            id String,
            report String,
            stage LowCardinality(String),
            at DateTime('UTC'),
            body String,
            version UInt64""", "ORDER BY (detail, id)\nTTL at + INTERVAL 400 DAY");

    /** Every table that the job writes. */
    public static final List<StateTable> TABLES = List.of(
            DAYS,
            COMPARISONS,
            REPAIRS,
            ClickHouseHistory.RESULTS,
            ClickHouseHistory.RUNS,
            PartDaysStore.TABLE,
            CauseStore.TABLE);

    /** A repair's row has its stage as its version, so that no late write can take a stage back. */
    private static final Map<RepairRecord.Stage, Integer> RANKS = Map.of(
            RepairRecord.Stage.INTENDED,
            1,
            RepairRecord.Stage.VERIFIED,
            2,
            RepairRecord.Stage.REFUSED,
            3,
            RepairRecord.Stage.UNDONE,
            4);

    private final StoredRows rows;
    private final ServerTime clock;
    private final Predicate<TableName> exists;

    public ClickHouseState(StoredRows rows, ServerTime clock, Predicate<TableName> exists) {
        this.exists = exists;
        this.rows = rows;
        this.clock = clock;
    }

    @Override
    public Watermarks watermarks(TableName detail) {
        StateTables common = rows.of(detail).common();
        return new WatermarkStore(common.store()).read(common);
    }

    @Override
    public DayMarks marks() {
        DayMarks marks = new DayMarks();
        for (StoredRows.Places places : rows.tables()) {
            for (StateTables place :
                    Stream.of(places.own(), places.common()).distinct().toList()) {
                for (Row row : StateTables.newest(
                        place.read(DAYS, "kind, report, day, note, toInt64(at) * 1000 AS millis, version"),
                        "kind",
                        "report",
                        "day")) {
                    DayMark.Kind kind = Format1.kind(
                            DayMark.Kind.valueOf(row.text("kind").toUpperCase(Locale.ROOT)), row.text("note"));
                    // A mark about one shard can stand under the table's name from the time when it had no others.
                    if (place.equals(places.own()) || kind.isForAllShards()) {
                        marks.put(
                                new DayMark(
                                        kind,
                                        TableName.parse(row.text("report")).orElse(places.detail()),
                                        row.date("day"),
                                        row.text("note"),
                                        row.instant("millis")),
                                row.number("version"));
                    }
                }
            }
        }
        return marks;
    }

    @Override
    public void mark(DayMarks read, List<DayMark> changes) {
        long before = changes.isEmpty() ? 0 : clock.version();
        changes.stream()
                .collect(groupingBy(mark -> mark.kind().isForAllShards()
                        ? rows.of(mark.subject()).common()
                        : rows.of(mark.subject()).own()))
                .forEach((place, marks) -> place.write(
                        DAYS,
                        marks.stream()
                                .map(mark -> Map.<String, Object>of(
                                        "kind", label(mark.kind()),
                                        "report",
                                                mark.kind().isAboutAReport()
                                                        ? mark.subject().toString()
                                                        : "",
                                        "day", mark.day().toString(),
                                        "note", mark.note(),
                                        "at", mark.at().getEpochSecond(),
                                        "version", Math.max(read.version(mark) + 1, clock.version())))
                                .toList()));
        changes.stream()
                .filter(mark -> mark.kind() == DayMark.Kind.FROZEN || mark.kind() == DayMark.Kind.UNDONE)
                .findFirst()
                .ifPresent(mark -> rows.of(mark.subject())
                        .commonHere()
                        .awaitOnOwnShard(
                                DAYS,
                                "kind = '" + label(mark.kind()) + "' AND day = '" + mark.day() + "' AND version > "
                                        + before));
    }

    private static String label(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }

    /** A report that was renamed has its records under its old name, and its UUID in their bodies. */
    @Override
    public Map<String, SegmentRecord> segments(ReportInfo report) {
        String rest = "AND (report = " + Sql.literal(report.name().toString())
                + (report.identities().isEmpty()
                        ? ")"
                        : " OR multiSearchAny(body, " + Sql.array(report.identities()) + "))");
        return newest(
                COMPARISONS,
                "piece",
                rest,
                (json, old) -> RecordJson.isFormat1(json) ? old.segment(json) : RecordJson.segment(json));
    }

    @Override
    public void store(ReportInfo report, Map<String, SegmentRecord> bySegment) {
        rows.named()
                .own()
                .write(
                        COMPARISONS,
                        bySegment.entrySet().stream()
                                .map(entry -> Map.<String, Object>of(
                                        "report", report.name().toString(),
                                        "piece", entry.getKey(),
                                        "body", Json.text(RecordJson.write(entry.getValue(), report.identities())),
                                        "version", clock.version()))
                                .toList());
    }

    /** The bodies are read only for the few that are wanted, so that a repair costs no more for the thousands before it. */
    @Override
    public List<RepairRecord> repairsSince(Instant time) {
        List<String> ids =
                StateTables.newest(rows.aboutReports(REPAIRS, "id, toInt64(at) AS second, version", ""), "id").stream()
                        .filter(row -> row.number("version") == 1 || row.number("second") >= time.getEpochSecond())
                        .map(row -> row.text("id"))
                        .toList();
        return ids.isEmpty()
                ? List.of()
                : newest(
                                REPAIRS,
                                "id",
                                "AND id IN " + Sql.array(ids),
                                (json, old) -> RecordJson.isFormat1(json) ? old.repair(json) : RecordJson.repair(json))
                        .values()
                        .stream()
                        .map(this::endedIfReportIsGone)
                        .filter(repair ->
                                repair.isUnverified() || !lastChange(repair).isBefore(time))
                        .sorted(Comparator.comparing(RepairRecord::at).thenComparing(RepairRecord::id))
                        .toList();
    }

    /** No run could ever verify it. Nothing is stored, since the report may only be detached. */
    private RepairRecord endedIfReportIsGone(RepairRecord repair) {
        return repair.isUnverified() && !rows.reports().contains(repair.report()) && !exists.test(repair.report())
                ? repair.reaching(RepairRecord.Stage.REFUSED, null)
                : repair;
    }

    private static Instant lastChange(RepairRecord repair) {
        return repair.verification() == null
                ? repair.at()
                : Collections.max(List.of(repair.at(), repair.verification().at()));
    }

    @Override
    public void record(List<RepairRecord> repairs) {
        StateTables own = rows.named().own();
        own.write(
                REPAIRS,
                repairs.stream()
                        .map(repair -> Map.<String, Object>of(
                                "id", repair.id(),
                                "report", repair.report().toString(),
                                "stage", label(repair.stage()),
                                "at", lastChange(repair).getEpochSecond(),
                                "body", Json.text(RecordJson.write(repair)),
                                "version", Objects.requireNonNull(RANKS.get(repair.stage()))))
                        .toList());
        repairs.forEach(repair -> own.awaitOnOwnShard(
                REPAIRS, "id = " + Sql.literal(repair.id()) + " AND version >= " + RANKS.get(repair.stage())));
    }

    /** The body with the greatest version for each value of the key. */
    private <T> Map<String, T> newest(
            StateTable table, String key, String rest, BiFunction<JsonNode, Format1, T> read) {
        Map<Row, StoredRows.Places> found = new HashMap<>();
        rows.aboutReports(table, key + ", body, version", rest, Map::entry)
                .forEach(entry -> found.put(entry.getValue(), entry.getKey()));
        return StateTables.newest(List.copyOf(found.keySet()), key).stream()
                .collect(toMap(row -> row.text(key), row -> {
                    StoredRows.Places places = Objects.requireNonNull(found.get(row));
                    return places.own()
                            .parse(
                                    table,
                                    row.text("body"),
                                    json -> read.apply(
                                            json,
                                            new Format1(
                                                    places.detail(),
                                                    places.own()
                                                            .store()
                                                            .nameOf(table)
                                                            .database())));
                }));
    }
}
