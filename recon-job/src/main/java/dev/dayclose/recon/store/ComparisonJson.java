package dev.dayclose.recon.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dayclose.core.sql.Labelled;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Origin;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.Span;
import java.util.Set;
import java.util.function.Function;

/** The stored form of a comparison, of its drift and of the drift's origin. A reason is stored as its words. */
final class ComparisonJson {
    private ComparisonJson() {}

    static ObjectNode write(Drift drift) {
        return Json.object()
                .put("keys", drift.keys())
                .putPOJO("excess", drift.excess())
                .putPOJO("truth", drift.truth())
                .putPOJO("byHour", drift.byHour())
                .putPOJO(
                        "worstKeys",
                        drift.worstKeys().stream()
                                .map(key -> Json.object().put("key", key.key()).putPOJO("excess", key.excess()))
                                .toList())
                .putPOJO("method", Json.orNull(drift.method(), RepairMethod::name));
    }

    static Drift drift(JsonNode json) {
        return new Drift(
                json.required("keys").asLong(),
                Json.amounts(json, "excess"),
                Json.amounts(json, "truth"),
                Json.map(
                        json,
                        "byHour",
                        Integer::valueOf,
                        hour -> Json.amounts(Json.object().set("amounts", hour), "amounts")),
                Json.list(json, "worstKeys", key -> new Drift.Key(Json.text(key, "key"), Json.amounts(key, "excess"))),
                Json.orNull(json, "method", method -> RepairMethod.valueOf(method.asText())));
    }

    static ObjectNode write(Comparison comparison) {
        Differences differences = comparison.differences();
        return Json.object()
                .putPOJO("drift", write(comparison.drift()))
                .putPOJO("report", write(comparison.report()))
                .putPOJO("truth", write(comparison.truth()))
                .putPOJO("kinds", differences.keys())
                .putPOJO("distance", differences.distance())
                .putPOJO("differing", differences.columns())
                .putPOJO("filled", differences.filledColumns())
                .put("foreignRows", differences.foreignRows())
                .putPOJO("reportByHour", differences.reportByHour())
                .putPOJO("truthByHour", differences.truthByHour())
                .putPOJO("columns", comparison.columns())
                .putPOJO("ignored", comparison.ignored())
                .putPOJO("obstacle", Json.orNull(comparison.obstacle(), Wording::of));
    }

    /** Format 1 has the drift, the sides and the foreign rows alone. */
    static Comparison comparison(JsonNode json) {
        Function<String, Set<String>> names = field -> Set.copyOf(Json.list(json, field, JsonNode::asText));
        Differences differences = new Differences(
                Json.map(json, "kinds", Differences.Kind::valueOf, JsonNode::asLong),
                Json.amounts(json, "distance"),
                names.apply("differing"),
                names.apply("filled"),
                json.required("foreignRows").asLong(),
                Json.map(json, "reportByHour", Integer::valueOf, JsonNode::asLong),
                Json.map(json, "truthByHour", Integer::valueOf, JsonNode::asLong));
        return new Comparison(
                drift(json.required("drift")),
                side(json.required("report")),
                side(json.required("truth")),
                differences,
                names.apply("columns"),
                names.apply("ignored"),
                Json.orNull(json, "obstacle", text -> new Reason.Quoted(text.asText())));
    }

    private static ObjectNode write(Comparison.Side side) {
        return Json.object()
                .put("keys", side.keys())
                .putPOJO("magnitudes", side.magnitudes())
                .put("digest", side.digest());
    }

    private static Comparison.Side side(JsonNode json) {
        return new Comparison.Side(
                json.required("keys").asLong(),
                Json.amounts(json, "magnitudes"),
                json.required("digest").asLong());
    }

    static ObjectNode write(Origin origin) {
        return Json.object()
                .putPOJO(
                        "events",
                        origin.events().stream()
                                .map(event -> Json.object()
                                        .put("kind", event.kind().label())
                                        .put("evidence", Wording.of(event.evidence())))
                                .toList())
                .put("byRetention", origin.byRetention())
                .put("from", origin.span().from().toString())
                .put("to", origin.span().to().toString());
    }

    static Origin origin(JsonNode json) {
        return new Origin(
                Json.list(
                        json,
                        "events",
                        event -> new Origin.Event(
                                Labelled.of(Cause.Kind.class, Json.text(event, "kind")),
                                new Reason.Quoted(Json.text(event, "evidence")))),
                json.required("byRetention").asBoolean(),
                new Span(Json.instant(json, "from"), Json.instant(json, "to")));
    }
}
