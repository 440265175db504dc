package dev.dayclose.recon.store;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import java.time.LocalDate;
import java.util.Set;

/** The stored form of a segment's record and of a repair's. Each body names its format; {@link Format1} reads those that name none. */
final class RecordJson {
    private static final int FORMAT = 2;

    private RecordJson() {}

    static boolean isFormat1(JsonNode json) {
        if (json.path("format").asInt(FORMAT) != FORMAT) {
            throw new IllegalArgumentException(
                    "it is in format " + json.get("format") + ", and this release reads formats 1 and " + FORMAT);
        }
        return !json.has("format");
    }

    /** {@code identities} are the report's UUIDs. */
    static ObjectNode write(SegmentRecord record, Set<String> identities) {
        return Json.object()
                .put("format", FORMAT)
                .putPOJO("identities", identities)
                .put("meaning", record.meaning())
                .putPOJO("detail", Json.object(record.detail(), VersionJson::write))
                .putPOJO("report", VersionJson.write(record.report()))
                .putPOJO("comparison", ComparisonJson.write(record.comparison()))
                .putPOJO("origin", Json.orNull(record.origin(), ComparisonJson::write))
                .putPOJO(
                        "verified",
                        Json.orNull(
                                record.verified(),
                                verified -> Json.object()
                                        .put("view", verified.view())
                                        .put("at", verified.at().toString())
                                        .putPOJO(
                                                "comparison", Json.orNull(verified.comparison(), ComparisonJson::write))
                                        .putPOJO("parts", Json.object(verified.parts(), VersionJson::write))))
                .put("run", record.run())
                .putPOJO("rebuilt", Json.orNull(record.rebuilt(), ComparisonJson::write))
                .put("sizeWhenExpired", record.sizeWhenExpired());
    }

    static SegmentRecord segment(JsonNode json) {
        return new SegmentRecord(
                Json.text(json, "meaning"),
                Json.map(json, "detail", Json::table, VersionJson::version),
                VersionJson.version(json.required("report")),
                ComparisonJson.comparison(json.required("comparison")),
                Json.orNull(json, "origin", ComparisonJson::origin),
                Json.orNull(
                        json,
                        "verified",
                        verified -> new SegmentRecord.Verified(
                                Json.text(verified, "view"),
                                Json.instant(verified, "at"),
                                Json.orNull(verified, "comparison", ComparisonJson::comparison),
                                Json.map(verified, "parts", Json::table, VersionJson::blocks))),
                Json.text(json, "run"),
                Json.orNull(json, "rebuilt", ComparisonJson::drift),
                Json.orNull(json, "sizeWhenExpired", JsonNode::decimalValue));
    }

    static ObjectNode write(RepairRecord repair) {
        return Json.object()
                .put("format", FORMAT)
                .put("id", repair.id())
                .put("report", repair.report().toString())
                .put("method", repair.method().name())
                .putPOJO("partitions", repair.partitions())
                .put("view", repair.view())
                .put("at", repair.at().toString())
                .putPOJO("segments", Json.object(repair.segments(), RecordJson::write))
                .putPOJO("additions", Json.orNull(repair.additions(), TableName::toString))
                .putPOJO(
                        "backup",
                        Json.orNull(
                                repair.backup(),
                                backup -> Json.object()
                                        .put("table", backup.table().toString())
                                        .put("content", backup.content().name())
                                        .putPOJO("parts", VersionJson.write(backup.parts()))
                                        .put("keptUntil", backup.keptUntil().toString())))
                .put("stage", repair.stage().name())
                .putPOJO(
                        "verification",
                        Json.orNull(
                                repair.verification(),
                                seen -> Json.object()
                                        .put("run", seen.run())
                                        .put("at", seen.at().toString())
                                        .putPOJO("report", VersionJson.write(seen.report()))
                                        .put("backupIsComplete", seen.backupIsComplete())
                                        .putPOJO("digests", seen.digests())));
    }

    static RepairRecord repair(JsonNode json) {
        return new RepairRecord(
                Json.text(json, "id"),
                Json.table(Json.text(json, "report")),
                RepairMethod.valueOf(Json.text(json, "method")),
                Json.list(json, "partitions", JsonNode::asText),
                Json.text(json, "view"),
                Json.instant(json, "at"),
                Json.map(json, "segments", id -> id, RecordJson::note),
                Json.orNull(json, "additions", name -> Json.table(name.asText())),
                Json.orNull(
                        json,
                        "backup",
                        backup -> new RepairRecord.Backup(
                                Json.table(Json.text(backup, "table")),
                                RepairRecord.Backup.Content.valueOf(Json.text(backup, "content")),
                                VersionJson.fingerprint(backup.required("parts")),
                                Json.instant(backup, "keptUntil"))),
                RepairRecord.Stage.valueOf(Json.text(json, "stage")),
                Json.orNull(
                        json,
                        "verification",
                        seen -> new RepairRecord.Verification(
                                Json.text(seen, "run"),
                                Json.instant(seen, "at"),
                                VersionJson.version(seen.required("report")),
                                seen.required("backupIsComplete").asBoolean(),
                                Json.map(seen, "digests", id -> id, JsonNode::asLong))));
    }

    private static ObjectNode write(RepairRecord.Note note) {
        return Json.object()
                .put("day", note.day().toString())
                .putPOJO("days", note.days().stream().map(LocalDate::toString).toList())
                .putPOJO(
                        "detail",
                        note.detail().entrySet().stream()
                                .map(slice -> VersionJson.write(slice.getKey(), slice.getValue()))
                                .toList())
                .putPOJO("repaired", Json.orNull(note.repaired(), ComparisonJson::write))
                .putPOJO("origin", Json.orNull(note.origin(), ComparisonJson::write))
                .put("onlyAdding", note.onlyAdding());
    }

    private static RepairRecord.Note note(JsonNode json) {
        return new RepairRecord.Note(
                LocalDate.parse(Json.text(json, "day")),
                Json.list(json, "days", day -> LocalDate.parse(day.asText())),
                Json.list(json, "detail", slice -> slice).stream()
                        .collect(toMap(VersionJson::slice, VersionJson::version)),
                Json.orNull(json, "repaired", ComparisonJson::comparison),
                Json.orNull(json, "origin", ComparisonJson::origin),
                json.required("onlyAdding").asBoolean());
    }
}
