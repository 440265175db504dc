package dev.dayclose.recon.output;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.watermark.Pipeline;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.DayState;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.ReportLabel;
import dev.dayclose.engine.result.TableResult;
import java.io.UncheckedIOException;
import java.time.LocalDate;
import java.util.List;
import java.util.Objects;

/** Results as one JSON document, in ASCII so that no console's encoding can change it. Amounts are exact text. */
public final class JsonOutput {
    static final JsonMapper JSON = JsonMapper.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .enable(SerializationFeature.INDENT_OUTPUT)
            .disable(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
            .build();

    private JsonOutput() {}

    public static String run(List<TableResult> tables) {
        return text(withOutcomes(JSON.createObjectNode(), tables));
    }

    /** Adds {@code days}, {@code pipelines} and {@code incidents}; {@code results} holds the latest outcomes on record. */
    public static String status(List<TableResult> tables) {
        ObjectNode document = JSON.createObjectNode();
        ArrayNode days = document.putArray("days");
        ArrayNode pipelines = document.putArray("pipelines");
        ArrayNode incidents = document.putArray("incidents");
        for (TableResult table : tables) {
            for (DayState day : table.state().days()) {
                add(days, table.detail())
                        .put("day", day.day().toString())
                        .put("closed", day.closed())
                        .put("reason", Words.whyPending(table, day).orElse(day.reason()))
                        .put("end", day.end().toString())
                        .put("frozen", day.frozen());
            }
            for (Pipeline pipeline : table.state().pipelines()) {
                add(pipelines, table.detail())
                        .put("name", pipeline.name())
                        .put("state", pipeline.state())
                        .put("backfill", pipeline.backfill())
                        .put("holdsDays", pipeline.holdsDays())
                        .put("watermark", Objects.toString(pipeline.watermark(), null))
                        .put("lastSeen", pipeline.lastSeen().toString());
            }
            for (Incident incident : table.incidents()) {
                add(incidents, table.detail())
                        .put("pipeline", incident.pipeline())
                        .put("kind", incident.kind().label())
                        .put("at", incident.at().toString())
                        .putPOJO(
                                "days",
                                incident.days().stream()
                                        .map(LocalDate::toString)
                                        .toList())
                        .put("cause", incident.cause());
            }
        }
        return text(withOutcomes(document, tables));
    }

    private static ObjectNode withOutcomes(ObjectNode document, List<TableResult> tables) {
        ArrayNode results = document.putArray("results");
        ArrayNode problems = document.putArray("problems");
        for (TableResult table : tables) {
            table.results()
                    .forEach(result -> result(add(results, table.detail()), table.label(result.report()), result));
            table.problems().forEach(problems::add);
        }
        return document;
    }

    private static void result(ObjectNode json, ReportLabel label, DayResult result) {
        outcome(named(json, label).put("day", result.day().toString()), result);
        result.shards()
                .forEach((shard, own) ->
                        outcome(json.withArrayProperty("shards").addObject().put("shard", shard), own));
        Cause cause = result.cause();
        json.putPOJO("notCompared", result.notCompared())
                .put("cause", cause == null ? null : cause.sentence())
                .put("causeKind", cause == null ? null : cause.kind().label())
                .putNull("span");
        if (cause != null) {
            json.putObject("span")
                    .put("from", cause.span().from().toString())
                    .put("to", cause.span().to().toString());
        }
    }

    private static void outcome(ObjectNode json, DayResult result) {
        RepairMethod method = result.drift().method();
        json.put("outcome", result.outcome().label())
                .put("method", method == null ? null : method.label())
                .put("driftedKeys", result.drift().keys())
                .putPOJO("excess", Drift.texts(result.drift().excess()))
                .put("reason", result.reason());
    }

    /** A new entry of the array, about this table. */
    static ObjectNode add(ArrayNode entries, TableName table) {
        return entries.addObject().put("table", table.toString());
    }

    static ObjectNode named(ObjectNode json, ReportLabel label) {
        return json.put("report", label.report().toString()).put("view", Objects.toString(label.view(), null));
    }

    static String text(ObjectNode document) {
        try {
            return JSON.writeValueAsString(document) + "\n";
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
