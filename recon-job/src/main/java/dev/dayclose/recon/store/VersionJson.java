package dev.dayclose.recon.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.segment.Slice;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.TreeSet;

/** The stored form of a version, and of the days of a detail table that it is about. */
final class VersionJson {
    private VersionJson() {}

    static ObjectNode write(Version version) {
        return Json.object()
                .put("scope", version.scope())
                .putPOJO("parts", write(version.parts()))
                .putPOJO("blocks", write(version.blocks()))
                .put("checksum", version.checksum())
                .put("rowCount", version.rowCount())
                .put("numbersTakenAt", version.numbersTakenAt().toString())
                .put("at", version.at().toString());
    }

    static Version version(JsonNode json) {
        return new Version(
                Json.text(json, "scope"),
                fingerprint(json.required("parts")),
                blocks(json.required("blocks")),
                Json.orNull(json, "checksum", JsonNode::asText),
                Json.orNull(json, "rowCount", JsonNode::decimalValue),
                Json.instant(json, "numbersTakenAt"),
                Json.instant(json, "at"));
    }

    static ObjectNode write(Fingerprint parts) {
        return Json.object()
                .put("versions", parts.versions())
                .put("rows", parts.rows())
                .put("span", parts.span())
                .put("names", parts.names())
                .put("content", parts.content())
                .put("mutating", parts.mutating());
    }

    static Fingerprint fingerprint(JsonNode json) {
        return new Fingerprint(
                Json.text(json, "versions"),
                Json.text(json, "rows"),
                Json.text(json, "span"),
                Json.text(json, "names"),
                Json.text(json, "content"),
                json.required("mutating").asBoolean());
    }

    static List<List<Object>> write(List<Version.Blocks> parts) {
        return parts.stream()
                .map(part -> List.<Object>of(
                        part.partition(),
                        part.min(),
                        part.max(),
                        part.mutation(),
                        part.modified().getEpochSecond()))
                .toList();
    }

    static List<Version.Blocks> blocks(JsonNode json) {
        return Json.list(
                json,
                part -> new Version.Blocks(
                        part.required(0).asText(),
                        part.required(1).asLong(),
                        part.required(2).asLong(),
                        part.required(3).asLong(),
                        Instant.ofEpochSecond(part.required(4).asLong())));
    }

    static ObjectNode write(Slice slice, Version version) {
        ObjectNode json = write(version).put("table", slice.scope().table().toString());
        return slice instanceof Slice.OfDays days
                ? json.putPOJO(
                                "days",
                                days.days().stream().map(LocalDate::toString).toList())
                        .put("keepsCopies", days.keepsCopies())
                : json.putPOJO("partitions", slice.scope().partitions());
    }

    static Slice slice(JsonNode json) {
        TableName table = Json.table(Json.text(json, "table"));
        return json.has("days")
                ? new Slice.OfDays(
                        table,
                        new TreeSet<>(Json.list(json, "days", day -> LocalDate.parse(day.asText()))),
                        json.required("keepsCopies").asBoolean())
                : new Slice.Partitions(new Scope(table, Json.list(json, "partitions", JsonNode::asText)));
    }
}
