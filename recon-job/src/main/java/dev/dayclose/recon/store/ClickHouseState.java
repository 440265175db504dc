package dev.dayclose.recon.store;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What the job knows between runs: marks on days, and the records of segments and of repairs. */
public record ClickHouseState(StoredRows rows, ServerTime clock, Predicate<TableName> exists) implements StoredState {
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
                .forEach((place, marks) -> place.write(DAYS, marks, mark -> row(mark, read)));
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

    private ObjectNode row(DayMark mark, DayMarks read) {
        return Json.object()
                .put("kind", label(mark.kind()))
                .put("report", mark.kind().isAboutAReport() ? mark.subject().toString() : "")
                .put("day", mark.day().toString())
                .put("note", mark.note())
                .put("at", mark.at().getEpochSecond())
                .put("version", Math.max(read.version(mark) + 1, clock.version()));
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
        return newest(COMPARISONS, "piece", rest, RecordJson::segment, Format1::segment);
    }

    @Override
    public void store(ReportInfo report, Map<String, SegmentRecord> bySegment) {
        rows.named()
                .own()
                .write(
                        COMPARISONS,
                        bySegment.entrySet(),
                        entry -> Json.object()
                                .put("report", report.name().toString())
                                .put("piece", entry.getKey())
                                .put("body", Json.text(RecordJson.write(entry.getValue(), report.identities())))
                                .put("version", clock.version()));
    }

    /** The bodies are read only for the few that are wanted, so that a repair costs no more for the thousands before it. */
    @Override
    public List<RepairRecord> repairsSince(Instant time) {
        List<String> ids =
                StateTables.newest(
                                rows.aboutReports(REPAIRS, "id, toInt64(at) AS second, version", "")
                                        .keySet(),
                                "id")
                        .stream()
                        .filter(row -> row.number("version") == 1 || row.number("second") >= time.getEpochSecond())
                        .map(row -> row.text("id"))
                        .toList();
        return ids.isEmpty()
                ? List.of()
                : newest(REPAIRS, "id", "AND id IN " + Sql.array(ids), RecordJson::repair, Format1::repair)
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
                repairs,
                repair -> Json.object()
                        .put("id", repair.id())
                        .put("report", repair.report().toString())
                        .put("stage", label(repair.stage()))
                        .put("at", lastChange(repair).getEpochSecond())
                        .put("body", Json.text(RecordJson.write(repair)))
                        .put("version", RANKS.get(repair.stage())));
        repairs.forEach(repair -> own.awaitOnOwnShard(
                REPAIRS, "id = " + Sql.literal(repair.id()) + " AND version >= " + RANKS.get(repair.stage())));
    }

    /** The body with the greatest version for each value of the key. */
    private <T> Map<String, T> newest(
            StateTable table,
            String key,
            String rest,
            Function<JsonNode, T> read,
            BiFunction<Format1, JsonNode, T> readOld) {
        Map<Row, StateTables> found = rows.aboutReports(table, key + ", body, version", rest);
        return StateTables.newest(found.keySet(), key).stream().collect(toMap(row -> row.text(key), row -> {
            StateTables place = Objects.requireNonNull(found.get(row));
            Format1 old = new Format1(
                    place.store().detail(), place.store().nameOf(table).database());
            return place.parse(
                    table,
                    row.text("body"),
                    json -> RecordJson.isFormat1(json) ? readOld.apply(old, json) : read.apply(json));
        }));
    }
}
