package dev.dayclose.recon.output;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.dayclose.recon.compare.DriftedKey;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;

/** Drifted keys as one JSON document. */
final class DiffJson implements DiffOutput {
    private final JsonGenerator json;

    DiffJson(PrintWriter out) throws IOException {
        json = JsonOutput.JSON.createGenerator(out);
        json.writeStartObject();
        json.writeArrayFieldStart("keys");
    }

    @Override
    public void add(Columns report, DriftedKey key) throws IOException {
        json.writeTree(JsonOutput.named(JsonOutput.JSON.createObjectNode(), report.label())
                .putPOJO("key", key.key())
                .putPOJO("found", key.found())
                .putPOJO("truth", key.truth()));
    }

    @Override
    public void end(List<String> problems) throws IOException {
        json.writeEndArray();
        json.writePOJOField("problems", problems);
        json.writeEndObject();
        json.writeRaw('\n');
        json.flush();
    }
}
