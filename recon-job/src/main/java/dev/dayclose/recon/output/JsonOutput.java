package dev.dayclose.recon.output;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.DayState;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.PipelineState;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.TableResult;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Results as one JSON document, in ASCII so that no console's encoding can change it. Amounts are exact text. */
public final class JsonOutput {
    static final JsonFactory JSON =
            JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

    private interface Fields<T> {
        void write(JsonGenerator json, TableResult table, T item) throws IOException;
    }

    private interface Body {
        void write(JsonGenerator json) throws IOException;
    }

    private JsonOutput() {}

    public static String run(List<TableResult> tables) {
        return document(json -> outcomes(json, tables));
    }

    /** Adds {@code days}, {@code pipelines} and {@code incidents}; {@code results} holds the latest outcomes on record. */
    public static String status(List<TableResult> tables) {
        return document(json -> {
            objects(json, "days", tables, TableResult::days, JsonOutput::day);
            objects(json, "pipelines", tables, TableResult::pipelines, JsonOutput::pipeline);
            objects(json, "incidents", tables, TableResult::incidents, JsonOutput::incident);
            outcomes(json, tables);
        });
    }

    private static void outcomes(JsonGenerator json, List<TableResult> tables) throws IOException {
        objects(json, "results", tables, TableResult::results, JsonOutput::result);
        texts(
                json,
                "problems",
                tables.stream().flatMap(table -> table.problems().stream()).toList());
    }

    private static void result(JsonGenerator json, TableResult table, DayResult result) throws IOException {
        json.writeStringField("table", table.detail().toString());
        json.writeStringField("report", result.report().toString());
        json.writeStringField(
                "view", Objects.toString(table.label(result.report()).view(), null));
        json.writeStringField("day", result.day().toString());
        outcome(json, result);
        if (!result.shards().isEmpty()) {
            json.writeArrayFieldStart("shards");
            for (Map.Entry<Integer, DayResult> shard : result.shards().entrySet()) {
                json.writeStartObject();
                json.writeNumberField("shard", shard.getKey());
                outcome(json, shard.getValue());
                json.writeEndObject();
            }
            json.writeEndArray();
        }
        texts(json, "notCompared", result.notCompared());
        cause(json, result.cause());
    }

    private static void outcome(JsonGenerator json, DayResult result) throws IOException {
        json.writeStringField("outcome", result.outcome().label());
        RepairMethod method = result.drift().method();
        json.writeStringField("method", method == null ? null : method.label());
        json.writeNumberField("driftedKeys", result.drift().keys());
        json.writeObjectFieldStart("excess");
        for (Map.Entry<String, BigDecimal> excess : result.drift().excess().entrySet()) {
            json.writeStringField(excess.getKey(), Drift.text(excess.getValue()));
        }
        json.writeEndObject();
        json.writeStringField("reason", result.reason());
    }

    private static void cause(JsonGenerator json, @Nullable Cause cause) throws IOException {
        json.writeStringField("cause", cause == null ? null : cause.sentence());
        json.writeStringField("causeKind", cause == null ? null : cause.kind().label());
        if (cause == null) {
            json.writeNullField("span");
            return;
        }
        json.writeObjectFieldStart("span");
        json.writeStringField("from", cause.span().from().toString());
        json.writeStringField("to", cause.span().to().toString());
        json.writeEndObject();
    }

    private static void day(JsonGenerator json, TableResult table, DayState day) throws IOException {
        json.writeStringField("table", table.detail().toString());
        json.writeStringField("day", day.day().toString());
        json.writeBooleanField("closed", day.closed());
        json.writeStringField("reason", Words.whyPending(table, day).orElse(day.reason()));
        json.writeStringField("end", day.end().toString());
        json.writeStringField("frozen", day.frozen());
    }

    private static void pipeline(JsonGenerator json, TableResult table, PipelineState pipeline) throws IOException {
        json.writeStringField("table", table.detail().toString());
        json.writeStringField("name", pipeline.name());
        json.writeStringField("state", pipeline.state());
        json.writeBooleanField("backfill", pipeline.backfill());
        json.writeBooleanField("holdsDays", pipeline.holdsDays());
        json.writeStringField("watermark", Objects.toString(pipeline.watermark(), null));
        json.writeStringField("lastSeen", pipeline.lastSeen().toString());
    }

    private static void incident(JsonGenerator json, TableResult table, Incident incident) throws IOException {
        json.writeStringField("table", table.detail().toString());
        json.writeStringField("pipeline", incident.pipeline());
        json.writeStringField("kind", incident.kind().label());
        json.writeStringField("at", incident.at().toString());
        texts(json, "days", incident.days().stream().map(day -> day.toString()).toList());
        json.writeStringField("cause", incident.cause());
    }

    private static <T> void objects(
            JsonGenerator json,
            String name,
            List<TableResult> tables,
            Function<TableResult, List<T>> items,
            Fields<T> fields)
            throws IOException {
        json.writeArrayFieldStart(name);
        for (TableResult table : tables) {
            for (T item : items.apply(table)) {
                json.writeStartObject();
                fields.write(json, table, item);
                json.writeEndObject();
            }
        }
        json.writeEndArray();
    }

    static void texts(JsonGenerator json, String name, List<String> texts) throws IOException {
        json.writeFieldName(name);
        json.writeArray(texts.toArray(String[]::new), 0, texts.size());
    }

    private static String document(Body body) {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = JSON.createGenerator(text).useDefaultPrettyPrinter()) {
            json.writeStartObject();
            body.write(json);
            json.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text + "\n";
    }
}
