package dev.dayclose.recon.store;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads what releases 0.1.0 and 0.2.0 stored about one detail table. Nothing writes this format. What it lacks reads as unknown,
 * so each such day is compared once more.
 *
 * @param database the state database
 */
record Format1(TableName detail, String database) {
    /** Those releases had no mark for an undo but a freeze whose note began so. */
    private static final String UNDONE_ON = "Its rebuild was undone on ";

    static DayMark.Kind kind(DayMark.Kind stored, String note) {
        return stored == DayMark.Kind.FROZEN && note.startsWith(UNDONE_ON) ? DayMark.Kind.UNDONE : stored;
    }

    SegmentRecord segment(JsonNode json) {
        Comparison comparison = ComparisonJson.comparison(json.required("comparison"));
        Instant verifiedAt = millis(json, "verifiedAt");
        boolean describesParts = !comparison.differs() && json.path("checksums").isEmpty();
        return new SegmentRecord(
                "",
                describesParts ? Map.of(detail, version(json.required("detail"), verifiedAt)) : Map.of(),
                Version.UNKNOWN,
                comparison,
                null,
                Json.text(json, "verifiedView").isEmpty()
                        ? null
                        : new SegmentRecord.Verified(
                                Json.text(json, "verifiedView"),
                                verifiedAt,
                                comparison.differs() ? null : comparison,
                                Map.of()),
                Json.text(json, "run"),
                Json.orNull(json, "rebuilt", ComparisonJson::drift),
                null);
    }

    RepairRecord repair(JsonNode json) {
        JsonNode inPlace = json.path("inPlace");
        Instant at = millis(json, "at");
        List<LocalDate> allDays = Json.map(json, "pieces", id -> id, Format1::days).values().stream()
                .flatMap(List::stream)
                .distinct()
                .sorted()
                .toList();
        List<String> partitions = Json.list(json, "detailPartitions", JsonNode::asText).stream()
                .sorted()
                .toList();
        // The partitions were stored for all days together. Their ids rise with their days.
        Function<List<LocalDate>, List<String>> partitionsOf = days -> allDays.size() == partitions.size()
                ? days.stream().map(day -> partitions.get(allDays.indexOf(day))).toList()
                : partitions;
        return new RepairRecord(
                Json.text(json, "id"),
                new TableName(
                        Json.text(json.required("report"), "database"), Json.text(json.required("report"), "table")),
                inPlace.isObject()
                        ? RepairMethod.valueOf(Json.text(inPlace, "method"))
                        : RepairMethod.REPLACE_PARTITION,
                Json.list(json, "partitions", JsonNode::asText),
                Json.text(json, "view"),
                at,
                Json.map(json, "pieces", id -> id, piece -> note(piece, partitionsOf.apply(days(piece)), at)),
                Json.orNull(inPlace, "source", name -> new TableName(database, name.asText())),
                Json.orNull(
                        json,
                        "backup",
                        backup -> new RepairRecord.Backup(
                                new TableName(database, Json.text(backup, "table")),
                                inPlace.isObject()
                                        ? RepairRecord.Backup.Content.SEGMENTS
                                        : RepairRecord.Backup.Content.PARTITIONS,
                                VersionJson.fingerprint(backup.required("parts")),
                                millis(backup, "keptUntil"))),
                RepairRecord.Stage.valueOf(Json.text(json, "stage")),
                Json.orNull(
                        json,
                        "verification",
                        seen -> new RepairRecord.Verification(
                                Json.text(seen, "run"),
                                millis(seen, "at"),
                                version(seen.required("report"), millis(seen, "at")),
                                seen.required("backupIsComplete").asBoolean(),
                                Json.map(seen, "digests", id -> id, JsonNode::asLong))));
    }

    private RepairRecord.Note note(JsonNode piece, List<String> partitions, Instant at) {
        List<LocalDate> days = days(piece);
        JsonNode checksums = piece.path("checksums");
        Map<Slice, Version> versions = partitions.isEmpty()
                ? Map.of(
                        new Slice.OfDays(
                                detail,
                                new TreeSet<>(days),
                                checksums.findValuesAsText("withCopies").contains("true")),
                        Version.UNKNOWN.withRows(
                                days.stream()
                                        .map(day -> checksums
                                                .path(day.toString())
                                                .path("rows")
                                                .asText())
                                        .collect(joining(" ")),
                                null))
                : Map.of(new Slice.Partitions(new Scope(detail, partitions)), version(piece.required("detail"), at));
        return new RepairRecord.Note(
                LocalDate.parse(Json.text(piece, "day")),
                days,
                versions,
                Json.orNull(piece, "mended", ComparisonJson::comparison),
                null,
                false);
    }

    private static List<LocalDate> days(JsonNode piece) {
        return Stream.concat(
                        Stream.of(Json.text(piece, "day")), Json.list(piece, "otherDays", JsonNode::asText).stream())
                .map(LocalDate::parse)
                .sorted()
                .toList();
    }

    private static Version version(JsonNode fingerprint, Instant at) {
        return new Version("", VersionJson.fingerprint(fingerprint), List.of(), null, null, Instant.MAX, at);
    }

    private static Instant millis(JsonNode json, String field) {
        return Instant.ofEpochMilli(json.required(field).asLong());
    }
}
